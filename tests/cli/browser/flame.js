// Usage: node flame.js SCENARIO PAGE. Uses a page that flame.bats made, as a reader would.
"use strict";

const assert = require("assert").strict;
const { browse } = require("./chromium.js");

const ROW_HEIGHT = 20;

/** The point in a row of the graph, so far across it. */
async function spot(tab, row, share) {
	const { x, y, width } = await tab.box("canvas");
	return { x: x + share * width, y: y + (row + 0.5) * ROW_HEIGHT };
}

async function tooltipAt(tab, row, share) {
	await tab.hover(await spot(tab, row, share));
	return tab.text("#tooltip");
}

/** The red, green and blue that are drawn there, above the label. */
async function colorAt(tab, row, share) {
	return (await tab.pixel((await tab.box("canvas")).width * share, row * ROW_HEIGHT + 2)).slice(0, 3);
}

/** How many pixels of the canvas have the accent colour of the light theme. */
function countMarked(tab) {
	return tab.evaluate(`{
		const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
		pen.drawImage(canvas, 0, 0);
		new Uint32Array(pen.getImageData(0, 0, canvas.width, canvas.height).data.buffer)
			.filter((pixel) => pixel === 0xff0c41c2).length;
	}`);
}

/** The contrast ratio of WCAG 2 between two colours. */
function contrast(...colors) {
	const [darker, lighter] = colors
		.map((color) => color.map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4))
		.map(([red, green, blue]) => 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)
		.sort((a, b) => a - b);
	return lighter / darker;
}

async function search(tab, text) {
	await tab.press("/");
	await tab.type(text);
	const found = await tab.text("#found");
	await tab.press("Enter");
	return found;
}

const scenarios = {
	async explore(tab) {
		assert.equal(await tab.text("#summary"), "100 samples");
		const parse = "parse Samples Share Total 60 samples 60.0% Self 10 samples 10.0%";
		const functions = "alloc 55.0% 55.0% lex 20.0% 20.0% draw 15.0% 40.0% parse 10.0% 60.0%";
		assert.equal(await tooltipAt(tab, 2, 0.3), parse);
		assert.equal(await tab.text("#functions"), functions);

		await tab.click(await spot(tab, 2, 0.8));
		assert.equal(await tab.text("nav"), "all main draw 40 samples · 40.0%");
		assert.match(await tooltipAt(tab, 3, 0.1), /^alloc .* Total 25 samples/);
		await tab.press("ArrowLeft");
		assert.equal(await tab.text("#crumbs"), "all main parse");
		await tab.load("Page.reload");
		assert.equal(await tab.text("#crumbs"), "all main parse");
		await tab.press("Escape");
		assert.equal(await tab.text("#crumbs"), "all");

		const [lex, alloc] = [await colorAt(tab, 3, 0.4), await colorAt(tab, 3, 0.1)];
		assert.equal(await search(tab, "ALL"), "55.0%");
		assert.notDeepEqual(await colorAt(tab, 3, 0.4), lex);
		assert.deepEqual(await colorAt(tab, 3, 0.1), alloc);
		assert.equal(await search(tab, "/^(parse|alloc)$/"), "85.0%");
		assert.equal(await search(tab, "/(/"), "bad pattern");
		assert.equal(await search(tab, '"all"'), "no match");

		await tab.clickOn("#invert");
		assert.match(await tooltipAt(tab, 1, 0.5), /^alloc .* Self 55 samples 55.0%$/);
		assert.match(await tooltipAt(tab, 2, 0.1), /^parse .* Self of alloc 30 samples/);
		assert.match(await tooltipAt(tab, 2, 0.5), /^draw .* Self of alloc 25 samples/);
		assert.match(await tooltipAt(tab, 3, 0.5), /^main .* Self of alloc 25 samples/);

		// The same address opens the same function in the page of another run.
		await tab.press("i");
		await tab.click(await spot(tab, 2, 0.8));
		await tab.visit("other.html", await tab.evaluate("location.hash"));
		assert.equal(await tab.text("#crumbs"), "all main draw");

		// A tree that was inverted before it was drawn gives the same figures.
		await tab.visit("inverted.html");
		assert.match(await tooltipAt(tab, 2, 0.1), /^parse .* Self of alloc 30 samples/);
		assert.equal(await tab.text("#functions"), functions);
		await tab.press("i");
		assert.equal(await tooltipAt(tab, 2, 0.3), parse);
	},

	async awkward(tab) {
		const longName = `${"x".repeat(2000)}_first`;
		assert.match(await tab.text("#notices"), /^The trace is damaged. 1 /);
		assert.match(await tab.text("#functions"), /^x+…x*_first .* x+…x*_second /);
		assert.match(await tooltipAt(tab, 2, 0.1), /^x+ … 806 more letters … x+_first Samples/);

		assert.equal(await search(tab, "/api/users/"), "10.0%");
		assert.equal(await tab.text("#functions"), "GET /api/users/ 0.00% 10.0%");
		assert.equal(await tab.evaluate("document.activeElement.id"), "canvas");
		await tab.press("Escape");

		// Every frame of "tiny" is narrower than a pixel.
		await tab.evaluate("document.querySelector('#functions [title=tiny]').focus()");
		assert.equal(await countMarked(tab), 0);
		await tab.press("Enter");
		assert.equal(await tab.evaluate("document.activeElement.title"), "tiny");
		assert.ok((await countMarked(tab)) > 100);
		await tab.press("Escape");

		const [running, waiting] = [await colorAt(tab, 1, 0.7), await colorAt(tab, 1, 0.9)];
		assert.ok(running[0] > running[2] && waiting[0] < waiting[2]);
		assert.match(await tooltipAt(tab, 1, 0.5), /Waiting 2,000 samples 20.0%$/);

		await tab.press("ArrowDown");
		await tab.press("ArrowDown");
		for (const width of [1340, 420]) {
			await tab.emulate({ width, theme: "dark" });
			const [crumb, weight] = [await tab.box("#crumbs > :last-child"), await tab.box("#focus")];
			assert.ok((await tab.fitsWindow()) && crumb.right <= weight.left);
			assert.ok((await tab.box("#functions")).height > 0 && (await tab.box("#waits")).width > 0);
			assert.match(await tab.text("#frame"), /_first Copy Samples Share Total 4,000 samples 40.0%/);
		}
		assert.equal(await tab.copyWith("#frame .copy"), longName);

		const [paper, ink, caller] = [[0x15, 0x14, 0x1a], [0xf1, 0xed, 0xe8], await tab.pixel(200, ROW_HEIGHT + 2)];
		assert.ok(contrast(ink, paper.map((part, i) => part + ((caller[i] - part) * caller[3]) / 255)) > 4.5);
		await tab.touch([await spot(tab, 1, 0.5)]);
		assert.match(await tab.text("#frame"), /^main Copy Samples Share Total 10,000 samples/);
	},

	async weights(tab) {
		assert.equal(await tab.text("#summary"), "10 ms · 4 calls");
		assert.match(await tooltipAt(tab, 3, 0.1), /^slow Time Calls Share Total 6 ms 1 call 60.0%/);
		await tab.clickOn("#series :last-child");
		assert.match(await tooltipAt(tab, 3, 0.1), /^quick Time Calls Share Total 2 ms 2 calls 50.0%/);
	},

	async markup(tab) {
		assert.equal(await tab.text("h1"), "</title><b>&amp;");
		assert.match(await tooltipAt(tab, 1, 0.5), /^<\/script><script>console.log\(1\)<\/script> /);
		assert.match(await tooltipAt(tab, 2, 0.5), /^<!--<script> /);
		assert.match(await tooltipAt(tab, 3, 0.5), /^<img src=x onerror=console.log\(2\)> /);
		await tab.click(await spot(tab, 3, 0.5));
		assert.equal(await tab.evaluate("document.querySelectorAll('img, b, script').length"), 2);
	},

	async picture(tab) {
		const elements = "[...new Set([...document.querySelectorAll('*')].map((e) => e.localName))]";
		assert.deepEqual(await tab.evaluate(elements), ["svg", "rect", "text", "tspan", "g", "title"]);
		assert.equal(
			await tab.evaluate("document.querySelectorAll('title')[1].textContent"),
			"</script><script>console.log(1)</script> (1 samples, 100.00%)",
		);
	},

	async large(tab) {
		await tab.click(await spot(tab, 1, 0.01));
		assert.equal(await tab.text("#focus"), "10,000 samples · 10.0%");
		assert.equal(await search(tab, '"e7"'), "10.0%");
		await tab.press("i");
		assert.match(await tooltipAt(tab, 1, 0.5), /^leaf .* Self 100,000 samples/);
	},

	async differential(tab) {
		assert.equal(await tab.text("#summary"), "50 samples → 70 samples (+40.0%)");
		assert.match(await tooltipAt(tab, 2, 0.1), /^grew Before After Change Total 20 samples 59 samples \+195.0%/);
		const [grew, shrank] = [await colorAt(tab, 2, 0.5), await colorAt(tab, 2, 0.95)];
		assert.ok(grew[0] > grew[2] && shrank[0] < shrank[2]);
		assert.equal(
			await tab.text("#functions"),
			"grew 20 samples 59 samples +195.0% shrank 20 samples 10 samples −50.0% " +
				"vanished 10 samples 0 samples gone main 0 samples 1 sample +1 sample",
		);
		assert.equal(await search(tab, "vanished"), "only before");
		await tab.clickOn("#series :last-child");
		assert.match(await tooltipAt(tab, 2, 0.9), /^vanished .* gone/);
	},
};

browse(process.argv[3], scenarios[process.argv[2]]);
