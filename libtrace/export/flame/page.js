// The controls. All that a reader chose is kept in the address, so Back undoes a zoom and a link
// opens on the same view.
/* global Profile, CallersFirst, CalleesFirst, Graph */
/* global element, formatWeight, formatShare, formatChange */
/* global changeColor, describeFrame, placeTooltip, listFunctions */
"use strict";

const MAX_CRUMBS = 4;

/** @typedef {{series: number, inverted: boolean, search: string, zoom: number[]}} Choices */

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {HTMLElement} button
 * @param {boolean} pressed
 */
function setPressed(button, pressed) {
	button.setAttribute("aria-pressed", `${pressed}`);
}

/**
 * Text is looked for in any case, "text" must be the whole name, and /text/ is a pattern.
 * @param {string} search
 * @returns {(name: string) => boolean}
 * @throws {SyntaxError} If the pattern is malformed.
 */
function matcher(search) {
	const inner = search.slice(1, -1);
	if (/^".+"$/s.test(search)) {
		return (name) => name === inner;
	}
	const pattern = /^\/.+\/$/.test(search)
		? new RegExp(inner)
		: new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
	return (name) => pattern.test(name);
}

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.functions = profile.functions();
		this.choices = this.readAddress();
		/** @type {Map<string, Layout>} */
		this.layouts = new Map();
		/** @type {Uint8Array | null} For each name, whether the search finds it. */
		this.matches = null;
		this.searchBox = /** @type {HTMLInputElement} */ (byId("search"));
		const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
		this.graph = new Graph(byId("graph"), canvas, this.layout());
		this.seriesButtons = profile.data.series.map(({ label }) => element("button", "", label));
	}

	start() {
		const { differential, normalized, series } = this.profile.data;
		const totals = this.profile.total.map((total) => total[0]);
		const [first, second] = totals.map((total, i) => formatWeight(total, series[i]));
		document.body.classList.toggle("differential", differential);
		byId("title").textContent = document.title;
		const change = normalized ? "scaled to the same whole" : formatChange(totals);
		byId("summary").textContent = differential
			? `${second} → ${first} (${change})`
			: [...new Set([first, second])].join(" · ");
		byId("series").hidden = series[0].label === series[1].label;
		byId("series").append(...this.seriesButtons);
		this.listenToControls();
		this.listenToPointer();
		this.render();
	}

	/** @returns {Choices} */
	readAddress() {
		const address = new URLSearchParams(location.hash.slice(1));
		return {
			series: Number(address.get("series") || this.profile.data.shown) === 1 ? 1 : 0,
			inverted: address.has("inverted"),
			search: address.get("search") || "",
			zoom: (address.get("zoom") || "").split(".").filter(Boolean).map(Number),
		};
	}

	/** @param {Partial<Choices>} changes */
	choose(changes) {
		const { series, inverted, search, zoom } = Object.assign(this.choices, changes);
		const parts = [
			series !== this.profile.data.shown && `series=${series}`,
			inverted && "inverted",
			search && new URLSearchParams({ search }),
			zoom.length > 0 && `zoom=${zoom.join(".")}`,
		];
		const address = `#${parts.filter(Boolean).join("&")}`;
		this.render();
		if ("search" in changes) {
			history.replaceState(null, "", address);
		} else if (address !== (location.hash || "#")) {
			history.pushState(null, "", address);
		}
	}

	/** @param {Frame | null | undefined} frame */
	zoomTo(frame) {
		if (frame) {
			this.choose({ zoom: frame.path().map(({ name }) => name) });
		}
	}

	invert() {
		this.choose({ inverted: !this.choices.inverted, zoom: [] });
	}

	listenToControls() {
		this.seriesButtons.forEach((button, series) =>
			button.addEventListener("click", () => this.choose({ series })),
		);
		byId("invert").addEventListener("click", () => this.invert());
		this.searchBox.addEventListener("input", () => this.choose({ search: this.searchBox.value }));
		addEventListener("keydown", (event) => this.onKey(event));
		addEventListener("popstate", () => {
			this.choices = this.readAddress();
			this.render();
		});
	}

	listenToPointer() {
		const { canvas } = this.graph;
		const tooltip = byId("tooltip");
		canvas.addEventListener("click", (event) => this.zoomTo(this.graph.frameUnder(event)));
		canvas.addEventListener("mouseleave", () => this.hover(undefined));
		canvas.addEventListener("mousemove", (event) => {
			this.hover(this.graph.frameUnder(event));
			placeTooltip(tooltip, event);
		});
	}

	/** @param {Frame | undefined} frame */
	hover(frame) {
		const tooltip = byId("tooltip");
		tooltip.hidden = !frame;
		if (frame && frame !== this.graph.hovered) {
			tooltip.replaceChildren(...describeFrame(this.profile, frame, this.choices.series));
		}
		this.graph.hover(frame);
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const { layout, focus } = this.graph;
		const siblings = focus.parent ? layout.children(focus.parent) : [];
		const typing = event.target === this.searchBox;
		/** @type {Record<string, () => void>} */
		const actions = {
			Escape: () => this.choose(this.choices.search ? { search: "" } : { zoom: [] }),
			"/": () => this.searchBox.select(),
			i: () => this.invert(),
			ArrowUp: () => this.zoomTo(focus.parent),
			ArrowDown: () => this.zoomTo(layout.children(focus)[0]),
			ArrowLeft: () => this.zoomTo(siblings[siblings.indexOf(focus) - 1]),
			ArrowRight: () => this.zoomTo(siblings[siblings.indexOf(focus) + 1]),
		};
		if (typing && (event.key === "Escape" || event.key === "Enter")) {
			this.searchBox.blur();
		} else if (typing || event.ctrlKey || event.metaKey || event.altKey) {
			return;
		}
		if (event.key in actions) {
			event.preventDefault();
			actions[event.key]();
		}
	}

	layout() {
		const { series, inverted } = this.choices;
		const key = `${series} ${inverted}`;
		const Kind = inverted ? CalleesFirst : CallersFirst;
		const layout = this.layouts.get(key) || new Kind(this.profile, series);
		this.layouts.set(key, layout);
		return layout;
	}

	/** @param {Frame} frame */
	colorOf(frame) {
		const { differential, palette, colors } = this.profile.data;
		if (this.matches && !this.matches[frame.name]) {
			return null;
		}
		return differential ? changeColor(frame.total) : palette[colors[frame.name]];
	}

	render() {
		const { series, inverted, zoom } = this.choices;
		const layout = this.layout();
		const focus = layout.follow(zoom);
		this.seriesButtons.forEach((button, i) => setPressed(button, i === series));
		setPressed(byId("invert"), inverted);
		byId("empty").hidden = layout.root.width > 0;
		this.hover(undefined);
		this.renderSearch();
		this.renderCrumbs(layout.root, focus);
		this.renderFunctions();
		this.graph.show(layout, focus, (frame) => this.colorOf(frame));
	}

	renderSearch() {
		const { search, series } = this.choices;
		const found = byId("found");
		this.searchBox.value = search;
		this.matches = null;
		found.textContent = "";
		if (search === "") {
			return;
		}
		try {
			const test = matcher(search);
			this.matches = new Uint8Array(this.profile.data.names.map((name) => Number(test(name))));
		} catch (malformed) {
			found.textContent = "bad pattern";
			return;
		}
		const weight = this.profile.matchedWeight(this.matches, series);
		found.textContent = weight > 0 ? formatShare(weight, this.profile.total[series][0]) : "no match";
	}

	/**
	 * @param {Frame} root
	 * @param {Frame} focus
	 */
	renderCrumbs(root, focus) {
		const { names, series } = this.profile.data;
		const path = focus.path();
		const crumbs = [root, ...path.slice(-MAX_CRUMBS)].map((frame) => {
			const crumb = element("button", "name", names[frame.name]);
			crumb.addEventListener("click", () => this.zoomTo(frame));
			return crumb;
		});
		if (path.length > MAX_CRUMBS) {
			crumbs.splice(1, 0, element("span", "", "…"));
		}
		const weight = formatWeight(focus.width, series[this.choices.series]);
		byId("crumbs").replaceChildren(...crumbs);
		byId("focus").textContent = `${weight} · ${formatShare(focus.width, root.width)}`;
	}

	renderFunctions() {
		const { matches, functions, profile, choices } = this;
		const exact = choices.search.startsWith('"');
		const rows = matches && !exact ? functions.filter(({ name }) => matches[name]) : functions;
		const buttons = listFunctions(profile, rows, choices.series, (name) =>
			this.choose({ search: choices.search === `"${name}"` ? "" : `"${name}"` }),
		);
		for (const button of buttons) {
			setPressed(button, choices.search === `"${button.title}"`);
		}
		byId("functions").replaceChildren(...buttons);
	}
}

new Page(new Profile(JSON.parse(byId("profile").textContent || ""))).start();
