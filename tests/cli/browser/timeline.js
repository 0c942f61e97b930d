// Usage: node timeline.js SCENARIO PAGE. Uses a page that timeline.bats made, as a reader would.
"use strict";

const assert = require("assert").strict;
const { execFileSync } = require("child_process");
const { browse } = require("./chromium.js");

const GUTTER = 196;
/** The middles of the ruler, of the first heading, and of the first track's first row. */
const [RULER_Y, HEADING_Y, FIRST_ROW_Y] = [13, 38, 61];
const ROW_HEIGHT = 17;
const TRACK_GAP = 6;

/** The lines that a shell command prints, split at tabs. */
function run(command) {
	const output = execFileSync("bash", ["-o", "pipefail", "-c", command], { encoding: "utf8" });
	return output.trim().split("\n").map((line) => line.split("\t"));
}

/** The height on the canvas of a row, counted through the tracks of the first process. */
function rowY(row, tracksAbove = 0) {
	return FIRST_ROW_Y + row * ROW_HEIGHT + tracksAbove * TRACK_GAP;
}

/** The point at a height of the canvas, so far across the plot. */
async function spot(tab, y, share) {
	const box = await tab.box("canvas");
	return { x: box.x + GUTTER + share * (box.width - GUTTER), y: box.y + y };
}

async function tooltipAt(tab, y, share) {
	await tab.hover(await spot(tab, y, share));
	return (await tab.box("#tooltip")).width > 0 ? tab.text("#tooltip") : "";
}

/** The address, once the page has brought it up to date. */
function address(tab) {
	return tab.evaluate("new Promise((done) => setTimeout(() => done(location.hash), ADDRESS_DELAY_MS + 10))");
}

async function shownPeriod(tab) {
	const [start, end] = new URLSearchParams((await address(tab)).slice(1)).get("view").split("_").map(Number);
	return { start, end, span: end - start };
}

async function goTo(tab, hash) {
	await tab.evaluate(`new Promise((done) => { onhashchange = () => done(); location.hash = "${hash}"; })`);
	await tab.painted();
}

async function search(tab, text) {
	await tab.press("/");
	await tab.type(text);
	return tab.text("#found");
}

function selectedName(tab) {
	return tab.text(".facts .whole-name");
}

/** Runs the command that the panel shows for its period, and compares one of its tables with that. */
async function checkAgainstTraceStat(tab, table = 0, options = "") {
	const rows = await tab.evaluate(`[...document.querySelectorAll("#details table")[${table}].rows].slice(1).map((row) =>
		[row.cells[0].innerText, row.cells[1].innerText.replace(/,/g, ""), ...row.title.match(/\\d+/g)])`);
	const expected = run(`${await tab.text(".period code")} -q --tsv --columns count,total,self ${options}`).slice(1);
	assert.ok(expected.length > 1);
	assert.deepEqual(rows.sort(), expected.sort());
}

/** How many of the plot's columns have something drawn at a height. */
function countDrawn(tab, y) {
	return tab.evaluate(`{
		const pen = new OffscreenCanvas(canvas.width - ${GUTTER}, 1).getContext("2d");
		pen.drawImage(canvas, -${GUTTER}, -${y});
		const { data } = pen.getImageData(0, 0, pen.canvas.width, 1);
		data.filter((value, at) => at % 4 === 3 && value > 100 && data[at - 3] !== 0xe7).length / pen.canvas.width;
	}`);
}

const scenarios = {
	async explore(tab) {
		assert.equal(await tab.text("#summary"), "1 ms · 9 events · 4 tracks");
		assert.equal(await tooltipAt(tab, rowY(0), 0.5), "main Start 0 ns Duration 1 ms Self 800 µs");
		assert.match(await tooltipAt(tab, rowY(1), 0.698), /^mark Start 700.000 µs$/);
		assert.match(await tooltipAt(tab, rowY(3, 2), 0.4), /^get a /);
		assert.match(await tooltipAt(tab, rowY(4, 2), 0.4), /^get b /);
		assert.equal(await tooltipAt(tab, rowY(5, 3), 0.9), "used Start 600.000 µs Value 2.5 Held for 400 µs");

		await tab.click(await spot(tab, rowY(1), 0.2));
		const [[ts, dur, self]] = run("trace-filter --name post app.json | trace-fmt --fields ts,dur,self");
		const facts = (await tab.text(".facts")).replace(/,/g, "");
		assert.equal(
			facts,
			`post Copy Start 100.000 µs (@${ts}ns) Duration 200 µs (${dur} ns) Self 200 µs (${self} ns) ` +
				"Category queue Track Thread 1 · app 1",
		);
		assert.equal(await tab.copyWith(".facts .copy"), "post");
		assert.equal(await tab.copyWith(".args .copy"), 'big: 18446744073709551615\nlist: [1,"a"]');
		assert.equal(await tab.copyWith(".stack .copy"), "post\nmain");
		assert.equal(await tab.text(".links"), "Links to work");
		const { x } = await spot(tab, 0, 0.3515);
		assert.ok((await tab.pixel(x, (rowY(1) + rowY(2, 1)) / 2 + 0.5))[3] > 0, "the arrow is drawn");
		await tab.clickOn(".links button");
		assert.match(await tab.text("#details"), /^work .* worker 2 · app 1 Links from post$/);

		const visited = [];
		for (const key of ["ArrowUp", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowUp", "ArrowDown"]) {
			await tab.press(key);
			visited.push(await selectedName(tab));
		}
		assert.deepEqual(visited, ["blink", "post", "blink", "mark", "main", "post"]);

		await tab.press("ArrowRight");
		await tab.press("f");
		assert.ok((await shownPeriod(tab)).span <= 10);
		await tab.load("Page.reload");
		assert.equal(await selectedName(tab), "blink");
		assert.equal(await tooltipAt(tab, rowY(1), 0.6), "blink Start 500.000 µs Duration 3 ns Self 3 ns");
		assert.equal(await tooltipAt(tab, rowY(1), 0.8), "");

		await goTo(tab, "view=400000_600000");
		await tab.turnWheel(await spot(tab, rowY(0), 0), -240);
		assert.equal((await shownPeriod(tab)).span, 100000);
		await tab.drag(await spot(tab, rowY(0), 0.75), await spot(tab, rowY(0), 0.25));
		assert.equal(Math.round((await shownPeriod(tab)).start / 1000), 450);
		const [left, middle, right] = await Promise.all([0, 0.25, 0.5].map((share) => spot(tab, rowY(0), share)));
		await tab.touch([left, middle], [left, right]);
		const pinched = await shownPeriod(tab);
		assert.equal(Math.round(pinched.span / 1000), 50);
		await tab.press("w");
		await tab.press("d");
		const moved = await shownPeriod(tab);
		assert.ok(moved.span < pinched.span && moved.start > pinched.start);
		await tab.press("Escape");
		assert.equal(await address(tab), "");

		await tab.drag(await spot(tab, RULER_Y, 0.25), await spot(tab, RULER_Y, 0.65));
		await checkAgainstTraceStat(tab);
		await tab.click(await spot(tab, HEADING_Y, 0.5));
		assert.equal(await tooltipAt(tab, rowY(0), 0.5), "");
		assert.equal(await search(tab, "/^get/"), "2");
		await tab.press("Enter");
		assert.match(await tooltipAt(tab, rowY(0), 0.5), /^main /, "a match unfolds its process");
	},

	async large(tab) {
		assert.equal(await tab.text("#summary"), "30 ms · 90,001 events · 1 track");
		assert.ok((await countDrawn(tab, rowY(3))) > 0.95, "slices of a hundredth of a pixel are drawn");
		await tab.press("t");
		await checkAgainstTraceStat(tab);
		await goTo(tab, "period=1234250_23456780");
		await checkAgainstTraceStat(tab);

		const starts = run("trace-filter --name needle jobs.json | trace-fmt --fields ts").flat();
		assert.equal(await search(tab, "needle"), "3");
		for (const [match, shift] of [[0, false], [1, false], [0, true], [2, true]]) {
			await tab.press("Enter", { shift });
			assert.match(await tab.text(".facts"), new RegExp(`^needle Copy Start .*@${starts[match]}ns`));
		}
		assert.match(await tab.text(".stack"), /^Stack Copy needle step\d job main$/);

		await tab.visit("small.html", "#view=15000000_15010000");
		assert.match(await tab.text("#notices"), /^Detail was left out. [\d,]+ events, none longer than /);
		assert.ok((await countDrawn(tab, rowY(3))) > 0.8, "what was left out is still drawn");
		assert.match(await tooltipAt(tab, rowY(0), 0.5), /^main /);
		await tab.press("t");
		assert.match(await tab.text("#details"), /are not counted.* main ≥ 1 ≥ 10 µs/);
		run(await tab.text("#notices code"));
		await tab.visit("part.html");
		assert.match(await tab.text("#summary"), /^10 µs · /);
		assert.match(await tooltipAt(tab, rowY(1), 0.05), /^job .* Duration 900 ns/);

		await tab.visit("cut.html");
		assert.match(await tab.text("#notices"), /^This file was cut short/);
	},

	async kinds(tab) {
		await tab.press("t");
		await checkAgainstTraceStat(tab);
		await tab.press("Escape");
		await tab.press("ArrowDown");
		assert.match(await tab.text(".facts"), /Track Spans · /);
		assert.match(await tab.text(".links"), /^Links (to|from) /);

		await tab.visit("jobs.html");
		await tab.press("t");
		await checkAgainstTraceStat(tab);

		await tab.visit("sched.html");
		await tab.press("ArrowDown");
		assert.match(await tab.text(".facts"), /Category sched Track CPU 0 · CPUs/);
		await tab.clickOn("#measure");
		await checkAgainstTraceStat(tab, 1, "--type sched");
		await checkAgainstTraceStat(tab, 2, "--type state");

		await tab.visit("samples.html");
		assert.equal(await tooltipAt(tab, rowY(0), 0.1), "main Start 0 ns Duration 3 ms Self 0 ns");
		assert.equal(await tooltipAt(tab, rowY(1), 0.1), "lex Start 0 ns Duration 2 ms Self 2 ms");
		assert.equal(await tooltipAt(tab, rowY(0), 0.6), "", "a thread that was not sampled did not run");
		assert.equal(await tooltipAt(tab, rowY(1), 0.95), "lex Start 8.000000 ms Duration 1 ms Self 1 ms");

		await tab.visit("threads.html");
		assert.equal(await search(tab, "task 2999"), "1");
		await tab.press("Enter");
		assert.match(await tab.text(".facts"), /Track Thread 2999 /);
		assert.ok((await tab.evaluate("scroller.scrollTop")) > 60000);

		await tab.visit("empty.html");
		assert.equal(await tab.text("#empty"), "There are no events to show.");
	},

	async hostile(tab) {
		const name = `</script><img src=x onerror=console.log(1)><!--${"y".repeat(5000)}`;
		assert.equal(await tab.text("h1"), "-it's <b>.json");
		assert.match(await tab.text("#notices"), /^The trace is damaged. 1 /);
		assert.match(await tooltipAt(tab, rowY(0), 0.5), /^<\/script><img .* more letters … y+ Start/);
		assert.match(await tooltipAt(tab, rowY(0), -0.1), /^<\/script><img /);
		for (const width of [1340, 420]) {
			await tab.emulate({ width, theme: "dark" });
			await tab.touch([await spot(tab, rowY(0), 0.5)]);
			assert.equal(await tab.copyWith(".facts .copy"), name);
			assert.ok(await tab.fitsWindow());
		}
		await tab.press("t");
		const command = await tab.text(".period code");
		assert.deepEqual(run(`{ ${command} --tsv --columns count; } 2>/dev/null || (($? == 3))`)[1], [name, "1"]);
		assert.ok(await tab.fitsWindow());
		assert.equal(await tab.evaluate("document.querySelectorAll('img, b').length"), 0);
	},
};

browse(process.argv[3], scenarios[process.argv[2]]);
