// The controls. All that a reader chose is kept in the address, so Back undoes a zoom and a link
// opens on the same view.
/* global byId, element, button, copyButton, setPressed, matcher, showTooltip, listenToKeys, showLosses */
/* global abridge, formatAmount, formatShare, formatChange */
/* global Profile, ForwardLayout, ReversedLayout, nameKey, Graph */
/* global changeColor, frameFigures, chooseFunctions, listFunctions */
"use strict";

const MAX_CRUMBS = 4;
const CRUMB_LETTERS = 200;
const TOOLTIP_LETTERS = 1200;

/** @typedef {{series: number, inverted: boolean, search: string, zoom: string[]}} Choices */

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.functions = profile.functions();
		this.choices = this.readAddress();
		/** @type {Map<string, ForwardLayout | ReversedLayout>} */
		this.layouts = new Map();
		/** @type {Uint8Array | null} For each name, whether the search finds it. */
		this.matches = null;
		this.searchBox = /** @type {HTMLInputElement} */ (byId("search"));
		this.graph = new Graph(this.layout());
		this.seriesButtons = profile.data.series.map(({ label }) => element("button", "", label));
	}

	start() {
		const { differential, normalized, series } = this.profile.data;
		const totals = this.profile.total.map((total) => total[0]);
		const [first, second] = totals.map((total, i) => formatAmount(total, series[i].unit));
		document.body.classList.toggle("differential", differential);
		byId("title").textContent = document.title;
		const change = normalized ? "scaled to the same whole" : formatChange(totals);
		byId("summary").textContent = differential
			? `${second} → ${first} (${change})`
			: [...new Set([first, second])].join(" · ");
		byId("series").hidden = series[0].label === series[1].label;
		byId("series").append(...this.seriesButtons);
		byId("waits").hidden = differential || this.profile.waiting.every(([whole]) => whole === 0);
		showLosses(this.profile.data.losses);
		this.listenToControls();
		this.listenToPointer();
		this.render();
	}

	/** @returns {Choices} */
	readAddress() {
		const address = new URLSearchParams(location.hash.slice(1));
		return {
			series: Number(address.get("series") || this.profile.data.shown) === 1 ? 1 : 0,
			inverted: this.profile.data.inverted ? !address.has("upright") : address.has("inverted"),
			search: address.get("search") || "",
			zoom: (address.get("zoom") || "").split(".").filter(Boolean),
		};
	}

	/** @param {Partial<Choices>} changes */
	choose(changes) {
		const { series, inverted, search, zoom } = Object.assign(this.choices, changes);
		const parts = [
			series !== this.profile.data.shown && `series=${series}`,
			inverted !== this.profile.data.inverted && (inverted ? "inverted" : "upright"),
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
			this.choose({ zoom: frame.path().map(({ name }) => nameKey(this.profile.data.names[name])) });
		}
	}

	invert() {
		this.choose({ inverted: !this.choices.inverted, zoom: [] });
	}

	listenToControls() {
		this.seriesButtons.forEach((each, series) =>
			each.addEventListener("click", () => this.choose({ series })),
		);
		byId("invert").addEventListener("click", () => this.invert());
		this.searchBox.addEventListener("input", () => this.choose({ search: this.searchBox.value }));
		this.searchBox.addEventListener("keydown", ({ key }) => key === "Enter" && this.showMatches(this.graph.canvas));
		listenToKeys({
			Escape: () => this.choose(this.choices.search ? { search: "" } : { zoom: [] }),
			i: () => this.invert(),
			ArrowUp: () => this.zoomTo(this.graph.focus.parent),
			ArrowDown: () => this.zoomTo(this.graph.layout.children(this.graph.focus)[0]),
			ArrowLeft: () => this.zoomToSibling(-1),
			ArrowRight: () => this.zoomToSibling(1),
		});
		addEventListener("popstate", () => {
			this.choices = this.readAddress();
			this.render();
		});
	}

	listenToPointer() {
		const { canvas } = this.graph;
		canvas.addEventListener("click", (event) => this.zoomTo(this.graph.frameUnder(event)));
		canvas.addEventListener("mouseleave", () => this.hover(undefined));
		canvas.addEventListener("mousemove", (event) => this.hover(this.graph.frameUnder(event), event));
	}

	/**
	 * @param {Frame | undefined} frame
	 * @param {MouseEvent} [event]
	 */
	hover(frame, event) {
		const content = frame && [
			element("div", "whole-name", abridge(this.profile.data.names[frame.name], TOOLTIP_LETTERS)),
			frameFigures(this.layout(), frame, this.choices.inverted),
		];
		showTooltip(content || null, event);
		this.graph.hover(frame);
	}

	/** @param {number} step */
	zoomToSibling(step) {
		const { layout, focus } = this.graph;
		const siblings = focus.parent ? layout.children(focus.parent) : [];
		this.zoomTo(siblings[siblings.indexOf(focus) + step]);
	}

	/**
	 * Zooms out and scrolls until a match is in sight.
	 * @param {HTMLElement} [control] It gets the keyboard's focus.
	 */
	showMatches(control) {
		const { graph, matches } = this;
		control?.focus();
		if (matches && graph.layout.holdsMatch(graph.layout.root)) {
			if (!graph.layout.holdsMatch(graph.focus)) {
				this.choose({ zoom: [] });
			}
			graph.revealMatch();
		}
	}

	layout() {
		const { series, inverted } = this.choices;
		const key = `${series} ${inverted}`;
		const Kind = inverted === this.profile.data.inverted ? ForwardLayout : ReversedLayout;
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
		this.seriesButtons.forEach((each, i) => setPressed(each, i === series));
		setPressed(byId("invert"), inverted);
		byId("empty").hidden = layout.root.width > 0;
		this.hover(undefined);
		this.renderSearch();
		if (this.matches) {
			layout.setMatches(this.matches);
		}
		const active = /** @type {HTMLElement} */ (document.activeElement);
		this.renderCrumbs(layout.root, focus);
		this.renderFocus(layout, focus);
		this.renderFunctions();
		// The button that had the keyboard's focus was replaced, and its successor takes that over.
		if (!active.isConnected) {
			const listed = [...byId("functions").querySelectorAll("button")];
			(listed.find(({ title }) => title === active.title) || this.graph.canvas).focus();
		}
		this.graph.isSearching = this.matches !== null;
		this.graph.show(layout, focus, (frame) => this.colorOf(frame));
	}

	renderSearch() {
		const { search } = this.choices;
		const { names } = this.profile.data;
		const test = search ? matcher(search, names) : null;
		this.searchBox.value = search;
		this.matches = test && new Uint8Array(names.map((name) => Number(test(name))));
		byId("found").textContent = this.matches ? this.describeMatches(this.matches) : search && "bad pattern";
	}

	/** @param {Uint8Array} matches */
	describeMatches(matches) {
		const { profile } = this;
		const [shown, other] = [this.choices.series, 1 - this.choices.series];
		const weight = profile.matchedWeight(matches, shown);
		if (weight === 0 && profile.matchedWeight(matches, other) === 0) {
			return "no match";
		}
		const isOnlyInOther = weight === 0 && profile.data.differential;
		return isOnlyInOther ? `only ${profile.data.series[other].label.toLowerCase()}` : formatShare(weight, profile.total[shown][0]);
	}

	/**
	 * @param {Frame} root
	 * @param {Frame} focus
	 */
	renderCrumbs(root, focus) {
		const { names, series } = this.profile.data;
		const path = focus.path();
		const crumbs = [root, ...path.slice(-MAX_CRUMBS)].map((frame) =>
			button("name", () => this.zoomTo(frame), abridge(names[frame.name], CRUMB_LETTERS)),
		);
		if (path.length > MAX_CRUMBS) {
			crumbs.splice(1, 0, element("span", "", "…"));
		}
		const weight = formatAmount(focus.width, series[this.choices.series].unit);
		byId("crumbs").replaceChildren(...crumbs);
		byId("focus").textContent = `${weight} · ${formatShare(focus.width, root.width)}`;
	}

	/**
	 * The whole name and the figures of the frame in focus, for those who cannot point at it.
	 * @param {Layout} layout
	 * @param {Frame} focus
	 */
	renderFocus(layout, focus) {
		const name = this.profile.data.names[focus.name];
		const title = element("div", "title", element("div", "whole-name", name), copyButton("the name", () => name));
		byId("frame").hidden = !focus.parent;
		byId("frame").replaceChildren(title, frameFigures(layout, focus, this.choices.inverted));
	}

	/** A search narrows the list, but a whole name, as a click on the list gives, only joins it. */
	renderFunctions() {
		const { matches, functions, profile } = this;
		const { search, series } = this.choices;
		const found = matches ? chooseFunctions(profile, functions.filter(({ name }) => matches[name]), series, true) : [];
		const hottest = !matches || search.startsWith('"') ? chooseFunctions(profile, functions, series, false) : [];
		const buttons = listFunctions(profile, [...new Set([...hottest, ...found])], series, (name) => {
			this.choose({ search: search === `"${name}"` ? "" : `"${name}"` });
			this.showMatches();
		});
		buttons.forEach((each) => setPressed(each, search === `"${each.title}"`));
		byId("functions").replaceChildren(...buttons);
	}
}

new Page(new Profile(JSON.parse(byId("profile").textContent || ""))).start();
