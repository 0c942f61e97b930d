// Drives one tab of headless Chromium over the DevTools protocol, on a pipe.
"use strict";

const assert = require("assert").strict;
const { spawn } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const os = require("os");
const path = require("path");
const { pathToFileURL } = require("url");

const FLAGS = [
	"--headless",
	"--remote-debugging-pipe",
	"--disable-gpu",
	"--disable-quic",
	"--no-first-run",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-sync",
	"--host-resolver-rules=MAP * ~NOTFOUND",
	...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];

class Chromium {
	constructor() {
		this.profile = fs.mkdtempSync(path.join(os.tmpdir(), "chromium-"));
		this.child = spawn(process.env.CHROMIUM || "chromium", [...FLAGS, `--user-data-dir=${this.profile}`], {
			env: { ...process.env, HOME: this.profile },
			stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
		});
		this.calls = [];
		/** Console messages and exceptions. */
		this.complaints = [];
		/** Ends a wait for a page that has failed, and may stay busy for ever. */
		this.complained = new Promise((_, reject) => (this.onComplaint = reject));
		/** The addresses that the tab asked for. */
		this.requests = [];
		let unread = "";
		this.child.stdio[4].setEncoding("utf8").on("data", (text) => {
			const messages = (unread + text).split("\0");
			unread = messages.pop();
			messages.forEach((message) => this.receive(JSON.parse(message)));
		});
	}

	receive({ id, result, error, method, params }) {
		if (id !== undefined) {
			this.calls[id](error ? Promise.reject(new Error(error.message)) : result);
		} else if (method === "Page.loadEventFired") {
			this.onLoad();
		} else if (method === "Network.requestWillBeSent") {
			this.requests.push(params.request.url);
		} else if (/exceptionThrown|consoleAPICalled|entryAdded/.test(method)) {
			this.complaints.push(JSON.stringify(params));
			this.onComplaint(new Error(JSON.stringify(params)));
		}
	}

	send(method, params = {}) {
		return new Promise((resolve) => {
			const id = this.calls.push(resolve) - 1;
			this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
		});
	}

	async openBlank() {
		const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
		this.session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
		await Promise.all(["Page", "Runtime", "Log", "Network"].map((name) => this.send(`${name}.enable`)));
		await this.emulate({});
	}

	visit(file, address = "") {
		return this.load("Page.navigate", { url: pathToFileURL(file).href + address });
	}

	async emulate({ width = 1340, height = 700, scale = 1, theme = "light" }) {
		await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: scale, mobile: false });
		await this.send("Emulation.setEmulatedMedia", {
			features: [
				{ name: "prefers-color-scheme", value: theme },
				{ name: "prefers-reduced-motion", value: "reduce" },
			],
		});
		await this.painted();
	}

	async load(method, params) {
		await Promise.all([new Promise((resolve) => (this.onLoad = resolve)), this.send(method, params)]);
		await this.painted();
	}

	async evaluate(expression) {
		const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
			expression,
			awaitPromise: true,
			returnByValue: true,
		});
		if (exceptionDetails) {
			throw new Error(result.description);
		}
		return result.value;
	}

	/** Waits for the next picture, and for those that follow while the page says that it is busy. */
	painted() {
		return this.evaluate(`(async () => {
			do {
				await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
			} while (document.querySelector("[aria-busy=true]"));
		})()`);
	}

	/** What a reader sees in an element, with single spaces. */
	async text(selector) {
		return (await this.evaluate(`document.querySelector("${selector}").innerText`)).replace(/\s+/g, " ").trim();
	}

	box(selector) {
		return this.evaluate(`document.querySelector("${selector}").getBoundingClientRect().toJSON()`);
	}

	async hover(point) {
		await this.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...point });
		await this.painted();
	}

	async click(point) {
		for (const type of ["mousePressed", "mouseReleased"]) {
			await this.send("Input.dispatchMouseEvent", { type, button: "left", clickCount: 1, ...point });
		}
		await this.painted();
	}

	async clickOn(selector) {
		const { x, y, width, height } = await this.box(selector);
		await this.click({ x: x + width / 2, y: y + height / 2 });
	}

	async drag(from, to) {
		for (const [type, point] of [["mousePressed", from], ["mouseMoved", to], ["mouseReleased", to]]) {
			await this.send("Input.dispatchMouseEvent", { type, button: "left", clickCount: 1, ...point });
		}
		await this.painted();
	}

	async turnWheel(point, deltaY) {
		await this.send("Input.dispatchMouseEvent", { type: "mouseWheel", deltaX: 0, deltaY, ...point });
		await this.painted();
	}

	/** Puts fingers down at some points, moves them to others, and lifts them. */
	async touch(from, to = from) {
		for (const [type, points] of [["touchStart", from], ["touchMove", to], ["touchEnd", []]]) {
			await this.send("Input.dispatchTouchEvent", { type, touchPoints: points.map((point, id) => ({ id, ...point })) });
		}
		await this.painted();
	}

	async press(key, { shift = false } = {}) {
		// Only an Enter that carries its text presses a button.
		const text = key === "Enter" ? "\r" : undefined;
		await this.send("Input.dispatchKeyEvent", { type: "keyDown", key, text, modifiers: shift ? 8 : 0 });
		await this.painted();
	}

	/** Clicks on a button, and gives what that put on the clipboard. */
	async copyWith(selector) {
		await this.evaluate('addEventListener("copy", (event) => (window.copied = event.clipboardData.getData("text")))');
		await this.clickOn(selector);
		return this.evaluate("window.copied");
	}

	/** The red, green, blue and alpha of a pixel of the canvas. */
	pixel(x, y) {
		return this.evaluate(`{
			const pen = new OffscreenCanvas(1, 1).getContext("2d");
			pen.drawImage(canvas, -Math.floor(${x}), -Math.floor(${y}));
			[...pen.getImageData(0, 0, 1, 1).data];
		}`);
	}

	/** Whether the page is no wider than its window. */
	fitsWindow() {
		return this.evaluate("document.documentElement.scrollWidth <= innerWidth");
	}

	async type(text) {
		await this.send("Input.insertText", { text });
		await this.painted();
	}

	async close() {
		this.session = undefined;
		this.send("Browser.close");
		await once(this.child, "exit");
		fs.rmSync(this.profile, { recursive: true, force: true, maxRetries: 5 });
	}
}

/** Opens a page, and runs a scenario on it. Any console message or other request is a failure. */
async function browse(page, scenario) {
	const tab = new Chromium();
	const folder = pathToFileURL(path.dirname(path.resolve(page))).href;
	try {
		await Promise.race([tab.openBlank().then(() => tab.visit(page)).then(() => scenario(tab)), tab.complained]);
		assert.deepEqual(tab.complaints, []);
		assert.deepEqual(tab.requests.filter((url) => !url.startsWith(folder) || !/\.(html|svg)$/.test(url)), []);
	} finally {
		await tab.close();
	}
}

module.exports = { Chromium, browse };
