// Usage: node time-timeline.js PAGE. Prints the seconds to a timeline's first picture. Then it zooms
// in to nanoseconds and out again, panning on the way, and prints the most milliseconds that a step
// took to be drawn, and to be drawn with all of its tiles.
"use strict";

const { Chromium } = require("../cli/browser/chromium.js");

const STEPS = `${"wwd".repeat(26)}${"ssa".repeat(26)}`;

/** Runs in the page before its own script, and notes when it first has all that it needs to draw. */
const WATCH = `new MutationObserver(() => {
	if (document.querySelector("main[aria-busy=false]")) {
		setTimeout(() => (window.firstPicture = window.firstPicture || performance.now()));
	}
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] })`;

/** A step counts from the start of the frame after the key, since the wait for that is the screen's. */
function timeStep(key) {
	return `(async () => {
		const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
		let start;
		requestAnimationFrame(() => (start = performance.now()));
		dispatchEvent(new KeyboardEvent("keydown", { key: "${key}" }));
		await frame();
		const drawn = performance.now() - start;
		while (document.querySelector("[aria-busy=true]")) {
			await frame();
		}
		return [drawn, performance.now() - start];
	})()`;
}

async function main(page) {
	const tab = new Chromium();
	try {
		await tab.openBlank();
		await tab.send("Page.addScriptToEvaluateOnNewDocument", { source: WATCH });
		await tab.visit(page);
		await tab.painted();
		const steps = [];
		for (const key of STEPS) {
			steps.push(await tab.evaluate(timeStep(key)));
		}
		const slowest = [0, 1].map((i) => Math.max(...steps.map((step) => step[i])));
		console.log((await tab.evaluate("window.firstPicture")) / 1000, ...slowest);
	} finally {
		await tab.close();
	}
}

main(process.argv[2]);
