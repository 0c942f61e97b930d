// The controls. The address keeps the view, so a link opens on the same place.
/* global byId, element, copyButton, setPressed, matcher, showTooltip, listenToKeys, addNotice, showLosses */
/* global formatAmount, formatCount, BOX_FLAGS, Trace, placeKey, Outline, View, Gestures, Search, sumPeriod */
/* global describeTarget, describeBox, describePeriod, filterCommand */
"use strict";

const KEY_ZOOM = 1.4;
const KEY_PAN_PIXELS = 120;
const CROWD_ZOOM = 16;
/** Browsers limit how often the address may change. */
const ADDRESS_DELAY_MS = 200;
/** A step to a match or along a link zooms in until the slice is about this wide. */
const LEGIBLE_PIXELS = 120;

/** @param {Place} place */
function periodOf({ start, dur }) {
	return { start, end: start + dur };
}

class Page {
	/** @param {Trace} trace */
	constructor(trace) {
		this.trace = trace;
		this.outline = new Outline(trace.tracks);
		this.view = new View(trace, this.outline, () => this.onDraw());
		this.gestures = new Gestures(this.view, this);
		this.searchBox = /** @type {HTMLInputElement} */ (byId("search"));
		this.cutCommand = element("code", "");
		/** Stops the work for the panel's content when something else is selected. */
		this.aborter = new AbortController();
		/** The address as it was last read or written. */
		this.knownAddress = "";
		this.addressTimer = 0;
		this.taskCount = 0;
	}

	start() {
		const { about, tracks } = this.trace;
		const events = tracks.reduce((sum, track) => sum + track.events, 0);
		const figures = [formatAmount(about.end - about.start, "ns"), formatCount(events, "event"), formatCount(tracks.length, "track")];
		byId("title").textContent = document.title;
		byId("summary").textContent = figures.join(" · ");
		byId("empty").hidden = tracks.length > 0;
		this.showNotices();
		this.listenToControls();
		this.readAddress();
	}

	showNotices() {
		const { losses, leftOut } = this.trace.about;
		showLosses(losses);
		if (leftOut.blobs > 0) {
			const what = leftOut.boxes > 0
				? `${formatCount(leftOut.boxes, "event")}, none longer than ${formatAmount(leftOut.grain, "ns")}, show only as density.`
				: "Some arguments or links are missing.";
			const copy = copyButton("the command", () => this.cutCommand.textContent || "");
			addNotice("remark", "Detail was left out.", `${what} For all of this view: `, this.cutCommand, " ", copy);
		}
		const checkEnd = () => byId("end") || addNotice("damage", "This file was cut short.", "Detail is missing.");
		if (document.readyState === "loading") {
			addEventListener("DOMContentLoaded", checkEnd);
		} else {
			checkEnd();
		}
	}

	listenToControls() {
		const { view, gestures } = this;
		const pivot = () => view.timeAt(gestures.hoverX ?? view.gutter + view.plotWidth / 2);
		const zoomIn = () => view.zoom(1 / KEY_ZOOM, pivot());
		const zoomOut = () => view.zoom(KEY_ZOOM, pivot());
		listenToKeys({
			w: zoomIn,
			s: zoomOut,
			a: () => view.pan(-KEY_PAN_PIXELS),
			d: () => view.pan(KEY_PAN_PIXELS),
			f: () => view.fit(view.selected ? periodOf(view.selected) : view.period || view.whole),
			c: () => (view.selected ? this.toggle(this.outline.bandOf(view.selected.track)) : this.foldAll()),
			t: () => this.measure(view.selected ? periodOf(view.selected) : view),
			ArrowLeft: () => this.selectBeside(-1),
			ArrowRight: () => this.selectBeside(1),
			ArrowUp: () => this.selectInNextRow(-1),
			ArrowDown: () => this.selectInNextRow(1),
			Escape: () => this.reset(),
		});
		const clicks = {
			fit: () => view.show(view.whole),
			fold: () => this.foldAll(),
			measure: () => this.measure(view),
			previous: () => this.stepSearch(-1),
			next: () => this.stepSearch(1),
			close: () => {
				this.select(null);
				view.sheet.canvas.focus();
			},
		};
		Object.entries(clicks).forEach(([id, action]) => byId(id).addEventListener("click", action));
		this.searchBox.addEventListener("input", () => this.search(this.searchBox.value));
		this.searchBox.addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && this.stepSearch(shiftKey ? -1 : 1));
		addEventListener("hashchange", () => this.readAddress());
	}

	/** Each press undoes one more thing. */
	reset() {
		const { view } = this;
		if (view.selected || view.period) {
			this.select(null);
		} else if (this.searchBox.value) {
			this.search("");
		} else {
			view.show(view.whole);
		}
	}

	/** @param {Promise<unknown>} task The page counts as busy until it ends. */
	async busyWith(task) {
		this.taskCount++;
		this.view.sheet.redraw();
		await task;
		this.taskCount--;
		this.view.sheet.redraw();
	}

	onDraw() {
		const isBusy = this.taskCount > 0 || this.trace.loading.size > 0 || this.view.sheet.isPending;
		document.querySelector("main")?.setAttribute("aria-busy", `${isBusy}`);
		this.cutCommand.textContent = `${filterCommand(this.trace.about, this.view)} | trace-fmt --timeline -o part.html`;
		setPressed(byId("fold"), this.outline.isCompact);
		clearTimeout(this.addressTimer);
		this.addressTimer = setTimeout(() => this.taskCount === 0 && this.writeAddress(), ADDRESS_DELAY_MS);
	}

	writeAddress() {
		const { start, end, whole, selected, period, sheet } = this.view;
		const parts = {
			view: end - start < whole.end - whole.start && `${Math.floor(start)}_${Math.ceil(end)}`,
			y: Math.round(sheet.scroller.scrollTop),
			compact: Number(this.outline.isCompact),
			folds: [...this.outline.toggled].join("_"),
			slice: selected && placeKey(selected),
			period: period && `${period.start}_${period.end}`,
			search: this.searchBox.value,
		};
		const given = Object.entries(parts).filter(([, value]) => value);
		const address = `#${new URLSearchParams(given.map(([key, value]) => [key, `${value}`]))}`;
		// An address that the reader has just entered is yet to be read, and must not be overwritten.
		if (location.hash === this.knownAddress && address !== (location.hash || "#")) {
			history.replaceState(null, "", address);
			this.knownAddress = location.hash;
		}
	}

	readAddress() {
		const { view, outline, trace } = this;
		const address = new URLSearchParams(location.hash.slice(1));
		/** @param {string} key */
		const words = (key) => (address.get(key) || "").split("_").filter(Boolean);
		/** @param {string} key */
		const periodIn = (key) => {
			const [start, end] = words(key).map(Number);
			return Number.isFinite(end - start) && start <= end ? { start, end } : null;
		};
		const [number, row, start, dur] = words("slice").map(Number);
		const period = periodIn("period");
		this.knownAddress = location.hash;
		outline.isCompact = address.has("compact");
		outline.toggled = new Set(words("folds"));
		outline.arrange();
		view.show(periodIn("view") || view.whole);
		this.search(address.get("search") || "");
		this.select(null);
		if (trace.tracks[number]) {
			byId("panel").hidden = false;
			this.busyWith(trace.find({ track: trace.tracks[number], row, start, dur }).then((box) => this.select(box)));
		} else if (period) {
			this.measure(period);
		}
		view.scrollTo(Number(address.get("y")));
	}

	/** @param {Band} band */
	toggle(band) {
		this.outline.toggle(band);
		this.view.sheet.redraw();
	}

	foldAll() {
		this.outline.isCompact = !this.outline.isCompact;
		this.outline.toggled.clear();
		this.outline.arrange();
		this.view.sheet.redraw();
	}

	/**
	 * @param {Target} target
	 * @param {MouseEvent} event
	 */
	onHover(target, event) {
		const { band, box, crowd } = target;
		this.view.sheet.canvas.style.cursor = box || crowd || (band && this.outline.isFoldable(band)) ? "pointer" : "";
		showTooltip(describeTarget(target), event);
	}

	/** @param {Target} target */
	onClick({ band, box, crowd }) {
		if (band) {
			this.toggle(band);
		} else if (crowd) {
			this.view.zoom(1 / CROWD_ZOOM, (crowd.start + crowd.end) / 2);
		} else {
			this.select(box || null);
		}
	}

	/** @param {Period} period */
	onPeriod(period) {
		this.measure(period);
	}

	/**
	 * Opens the panel and fills it, unless something else is selected first.
	 * @param {(signal: AbortSignal) => Promise<Node[]>} describe
	 */
	fillPanel(describe) {
		const { signal } = (this.aborter = new AbortController());
		const details = byId("details");
		byId("panel").hidden = false;
		const fill = (/** @type {Node[]} */ sections) => {
			if (details.contains(document.activeElement)) {
				this.view.sheet.canvas.focus();
			}
			details.replaceChildren(...sections);
			details.scrollTop = 0;
		};
		this.busyWith(describe(signal).then((sections) => signal.aborted || fill(sections)));
	}

	/** @param {Box | null} box */
	select(box) {
		const { view, trace } = this;
		this.aborter.abort();
		Object.assign(view, { selected: box, links: [], period: null });
		byId("panel").hidden = !box;
		showTooltip(null);
		view.sheet.redraw();
		if (box) {
			this.fillPanel(async (signal) => {
				const links = box.tile.boxes.flags[box.index] & BOX_FLAGS.hasLinks ? await trace.linksOf(box) : [];
				view.links = signal.aborted ? view.links : links;
				return describeBox(trace, box, links, (other) => this.goTo(other));
			});
			view.scrollToRow(box);
		}
	}

	/** @param {Box | undefined} box */
	selectAndReveal(box) {
		if (box) {
			this.select(box);
			this.view.reveal(box);
		}
	}

	/** @param {Box | undefined} box It may be anywhere, and too narrow to see. */
	goTo(box) {
		this.selectAndReveal(box);
		if (box && box.dur > 0 && box.dur * this.view.scale < LEGIBLE_PIXELS / 10) {
			this.view.zoom((box.dur * this.view.scale) / LEGIBLE_PIXELS, box.start);
		}
	}

	/** @param {number} direction */
	selectBeside(direction) {
		const { selected } = this.view;
		if (!selected) {
			this.selectInNextRow(1);
			return;
		}
		this.busyWith(this.trace.beside(selected, direction).then((box) => this.selectAndReveal(box)));
	}

	/** @param {number} direction Selects the nearest box in the next row that has one in view. */
	selectInNextRow(direction) {
		const { view, outline } = this;
		const { selected, sheet } = view;
		const time = selected ? Math.max(selected.start, view.start) : view.start;
		const fromY = selected ? outline.extentOf(selected).y : sheet.scroller.scrollTop - 1;
		const rows = outline.rowsBeyond(fromY, selected ? direction : 1);
		/** @type {(start: number, end: number) => number} */
		const distance = (start, end) => (start > view.end || end < view.start ? Infinity : Math.max(start - time, time - end + 1, 0));
		const search = async () => {
			for (const { track, row } of rows) {
				await view.decode(track);
				const box = view.bestBox(track, row, distance);
				if (box) {
					this.selectAndReveal(box);
					return;
				}
			}
		};
		this.busyWith(search());
	}

	/** @param {Period} bounds */
	measure(bounds) {
		const { about } = this.trace;
		const within = (/** @type {number} */ time) => Math.max(0, Math.min(time, about.end));
		const period = { start: within(Math.floor(bounds.start)), end: within(Math.ceil(bounds.end)) };
		/** @param {string} name */
		const onPick = (name) => this.search(`"${name}"`);
		this.select(null);
		this.view.period = period;
		byId("details").replaceChildren(...describePeriod(about, period, null, onPick));
		this.fillPanel(async (signal) => describePeriod(about, period, await sumPeriod(this.trace, period, signal), onPick));
	}

	/** @param {string} text */
	search(text) {
		const { view } = this;
		const test = text ? matcher(text, []) : null;
		this.searchBox.value = text;
		view.search?.aborter.abort();
		view.search = test && new Search(this.trace, test, () => this.showFound());
		this.showFound();
		if (view.search) {
			this.busyWith(view.search.done);
		}
	}

	showFound() {
		const { search, sheet } = this.view;
		let text = this.searchBox.value ? "bad pattern" : "";
		if (search) {
			const mark = !search.isDone ? "…" : search.isWhole ? "" : "+";
			text = search.count > 0 || mark ? search.count.toLocaleString("en") + mark : "no match";
		}
		byId("found").textContent = text;
		byId("previous").hidden = byId("next").hidden = !search?.count;
		sheet.redraw();
	}

	/** @param {number} direction */
	stepSearch(direction) {
		const { search, selected, start, end } = this.view;
		if (search) {
			const step = search.step(selected || (direction > 0 ? start : end), direction);
			this.busyWith(step.then((box) => search === this.view.search && this.goTo(box)));
		}
	}
}

Trace.open(JSON.parse(byId("about").textContent || "")).then((trace) => new Page(trace).start());
