// Usage: node flame.js SCENARIO PAGE. Uses a page that flame.bats made, as a reader would.
"use strict";

const assert = require("assert").strict;
const { pathToFileURL } = require("url");
const { Chromium } = require("./chromium.js");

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
function colorAt(tab, row, share) {
	return tab.evaluate(`{
		const pixel = new OffscreenCanvas(1, 1).getContext("2d");
		pixel.drawImage(canvas, -Math.round(canvas.width * ${share}), -${row * ROW_HEIGHT + 2});
		[...pixel.getImageData(0, 0, 1, 1).data.slice(0, 3)];
	}`);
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
		assert.equal(await tooltipAt(tab, 2, 0.3), "parse Samples Share Total 60 samples 60.0% Self 10 samples 10.0%");
		assert.match(await tab.text("#functions"), /^alloc 55.0% 55.0% lex 20.0% 20.0% draw 15.0% 40.0% parse 10.0% 60.0%$/);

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
		assert.match(await tooltipAt(tab, 1, 0.5), /^alloc .* Total 55 samples 55.0%$/);
		assert.match(await tooltipAt(tab, 2, 0.1), /^parse .* Total 30 samples/);
		assert.match(await tooltipAt(tab, 2, 0.5), /^draw .* Total 25 samples/);
		assert.match(await tooltipAt(tab, 3, 0.5), /^main .* Total 25 samples/);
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
		assert.match(await tooltipAt(tab, 1, 0.5), /^leaf .* Total 100,000 samples/);
	},

	async differential(tab) {
		assert.equal(await tab.text("#summary"), "50 samples → 70 samples (+40.0%)");
		assert.match(await tooltipAt(tab, 2, 0.1), /^grew Before After Change Total 20 samples 60 samples \+200.0%/);
		const [grew, shrank] = [await colorAt(tab, 2, 0.5), await colorAt(tab, 2, 0.97)];
		assert.ok(grew[0] > grew[2] && shrank[0] < shrank[2]);
		await tab.clickOn("#series :last-child");
		assert.match(await tooltipAt(tab, 2, 0.9), /^vanished .* gone/);
	},
};

async function main([scenario, page]) {
	const tab = new Chromium();
	try {
		await tab.open(page);
		await scenarios[scenario](tab);
		assert.deepEqual(tab.complaints, []);
		assert.deepEqual([...new Set(tab.requests)], [pathToFileURL(page).href]);
	} finally {
		await tab.close();
	}
}

main(process.argv.slice(2));
