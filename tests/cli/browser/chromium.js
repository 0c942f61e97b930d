// Drives one tab of headless Chromium over the DevTools protocol, on a pipe.
"use strict";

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
			stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
		});
		this.calls = [];
		/** Console messages and exceptions. */
		this.complaints = [];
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
		}
	}

	send(method, params = {}) {
		return new Promise((resolve) => {
			const id = this.calls.push(resolve) - 1;
			this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
		});
	}

	async open(file, { width = 1340, height = 700, scale = 1, theme = "light" } = {}) {
		const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
		this.session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
		await Promise.all(["Page", "Runtime", "Log", "Network"].map((name) => this.send(`${name}.enable`)));
		await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: scale, mobile: false });
		await this.send("Emulation.setEmulatedMedia", {
			features: [
				{ name: "prefers-color-scheme", value: theme },
				{ name: "prefers-reduced-motion", value: "reduce" },
			],
		});
		await this.load("Page.navigate", { url: pathToFileURL(file).href });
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

	painted() {
		return this.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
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

	async press(key) {
		await this.send("Input.dispatchKeyEvent", { type: "keyDown", key });
		await this.painted();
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

module.exports = { Chromium };
