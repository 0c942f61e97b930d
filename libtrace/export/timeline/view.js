// The picture: a ruler, the names of the tracks at the left, and beside them the plot.
/* global Sheet, TrackPainter, MIN_BOX_WIDTH, boxAt, trackTitle, groupTitle, formatAmount, formatCount */
/* exported View, formatTime */
"use strict";

const RULER_HEIGHT = 26;
const MIN_SPAN_NS = 8;
const MIN_TICK_GAP = 110;
/** How near the pointer must be to a narrow box, in pixels. */
const REACH = 3;
const MAX_ARROWS = 200;

/**
 * @typedef {Period & {count: number}} Crowd Boxes that are too narrow to tell apart.
 * @typedef {{band?: Band, box?: Box, crowd?: Crowd}} Target What lies under a point.
 */

/**
 * A time in the unit that suits it, with enough decimals to show a step.
 * @param {number} time
 * @param {number} step
 * @param {number} largest The greatest time that is shown beside it.
 */
function formatTime(time, step = 1, largest = Math.abs(time)) {
	const power = Math.max(0, Math.min(3, Math.floor(Math.log10(largest) / 3)));
	const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(step)));
	return `${(time / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

class View {
	/**
	 * @param {Trace} trace
	 * @param {Outline} outline
	 * @param {() => void} onDraw
	 */
	constructor(trace, outline, onDraw) {
		this.trace = trace;
		this.outline = outline;
		this.sheet = new Sheet(() => {
			this.draw();
			onDraw();
		});
		this.painter = new TrackPainter(this.sheet);
		const { start, end } = trace.about;
		const margin = Math.max((end - start) / 200, MIN_SPAN_NS / 2);
		/** @type {Period} */
		this.whole = { start: start - margin, end: end + margin };
		this.start = this.whole.start;
		this.end = this.whole.end;
		/** @type {Box | null} */
		this.selected = null;
		/** @type {Link[]} Of the selected box. */
		this.links = [];
		/** @type {Period | null} */
		this.period = null;
		/** @type {Search | null} */
		this.search = null;
		trace.onLoad = () => this.sheet.redraw();
	}

	/** The width of the names. */
	get gutter() {
		return this.sheet.scroller.clientWidth > 700 ? 196 : 104;
	}

	get plotWidth() {
		return Math.max(1, this.sheet.scroller.clientWidth - this.gutter);
	}

	/** Pixels for each nanosecond. */
	get scale() {
		return this.plotWidth / (this.end - this.start);
	}

	/** What to add to a height in the outline to get one on the canvas. */
	get offsetY() {
		return RULER_HEIGHT - Math.round(this.sheet.scroller.scrollTop);
	}

	/** @param {number} x On the canvas. */
	timeAt(x) {
		return this.start + (x - this.gutter) / this.scale;
	}

	/** @param {number} time Gives its place in the plot, which may be a little out of sight. */
	xOf(time) {
		return Math.max(-1e4, Math.min((time - this.start) * this.scale, this.plotWidth + 1e4));
	}

	/** @param {number} span */
	limitSpan(span) {
		// Far from the first event, a double no longer tells nanoseconds apart.
		const least = Math.max(MIN_SPAN_NS, Math.abs(this.start) * 2 ** -46);
		return Math.min(Math.max(span, least), this.whole.end - this.whole.start);
	}

	/** @param {Period} period Shown as nearly as the trace's bounds allow. */
	show({ start, end }) {
		const span = this.limitSpan(end - start);
		const centred = start - (span - (end - start)) / 2;
		this.start = Math.max(this.whole.start, Math.min(centred, this.whole.end - span));
		this.end = this.start + span;
		this.sheet.redraw();
	}

	/** @param {Period} period Shown with some room on both sides. */
	fit({ start, end }) {
		this.show({ start: start - (end - start) / 10, end: end + (end - start) / 10 });
	}

	/**
	 * @param {number} factor Above 1 zooms out.
	 * @param {number} time It stays where it is.
	 */
	zoom(factor, time) {
		const span = this.limitSpan((this.end - this.start) * factor);
		const start = time - ((time - this.start) / (this.end - this.start)) * span;
		this.show({ start, end: start + span });
	}

	/** @param {number} pixels */
	pan(pixels) {
		this.show({ start: this.start + pixels / this.scale, end: this.end + pixels / this.scale });
	}

	/** @param {number} y In the outline. */
	scrollTo(y) {
		this.sheet.setHeight(RULER_HEIGHT + this.outline.height);
		this.sheet.scroller.scrollTop = y;
	}

	/** @param {Place} place Its row is scrolled to, unless that is in sight. */
	scrollToRow(place) {
		const { scrollTop, clientHeight } = this.sheet.scroller;
		const { y, height } = this.outline.extentOf(place);
		if (y + height < scrollTop || y + this.offsetY > clientHeight) {
			this.scrollTo(y - clientHeight / 2);
		}
	}

	/** @param {Place} place Unfolds, scrolls and pans until it is in sight. */
	reveal(place) {
		this.outline.unfold(place.track);
		this.scrollToRow(place);
		if (place.start > this.end || place.start + place.dur < this.start) {
			this.pan((place.start - this.start) * this.scale - this.plotWidth / 3);
		}
		this.sheet.redraw();
	}

	/**
	 * Opens a track's tiles for as long as their summaries are too coarse for the zoom. A summary
	 * also stands in for a tile that is still being decoded, or was left out.
	 * @param {Track} track
	 */
	sceneOf(track) {
		const top = this.trace.peek(track, track.top);
		const visibleGrain = MIN_BOX_WIDTH / this.scale;
		/** @type {Scene} */
		const scene = { tiles: top ? [top] : [], summaries: [] };
		for (const tile of scene.tiles) {
			for (const summary of tile.summaries.filter(({ start, end }) => start <= this.end && end >= this.start)) {
				// The summary in a top tile is for pages that have no room for more.
				const below = (summary.grain >= visibleGrain || tile === top) && this.trace.peek(track, summary.id);
				if (below) {
					scene.tiles.push(below);
				} else {
					scene.summaries.push({ tile, summary });
				}
			}
		}
		return scene;
	}

	/** @param {Track} track Waits until its scene is whole, though it may be out of sight. */
	async decode(track) {
		for (this.sceneOf(track); this.trace.loading.size > 0; this.sceneOf(track)) {
			await Promise.all(this.trace.loading.values());
		}
	}

	/**
	 * The box of a row with the least score, among those that are decoded for the present view.
	 * @param {Track} track
	 * @param {number} row
	 * @param {(start: number, end: number) => number} score Infinity rules a box out.
	 */
	bestBox(track, row, score) {
		/** @type {Box | undefined} */
		let best;
		let least = Infinity;
		for (const tile of this.sceneOf(track).tiles) {
			const { length, row: rows, start, dur } = tile.boxes;
			for (let i = 0; i < length; i++) {
				const value = rows[i] === row ? score(start[i], start[i] + dur[i]) : Infinity;
				if (value < least) {
					[best, least] = [boxAt(track, tile, i), value];
				}
			}
		}
		return best;
	}

	/** @param {{x: number, y: number}} point On the canvas. */
	isOnRuler({ y }) {
		return y < RULER_HEIGHT;
	}

	/**
	 * @param {{x: number, y: number}} point On the canvas.
	 * @returns {Target}
	 */
	targetAt(point) {
		const y = point.y - this.offsetY;
		const [band] = this.isOnRuler(point) ? [] : this.outline.between(y, y);
		if (!band?.heading || point.x < this.gutter) {
			return { band };
		}
		const [track] = band.tracks;
		const first = this.outline.extentOf({ track, row: 0 });
		const row = Math.floor((y - first.y) / first.height);
		const [time, reach] = [this.timeAt(point.x), REACH / this.scale];
		/** @type {(start: number, end: number) => number} */
		const distance = (start, end) => {
			const gap = Math.max(start - time, time - end, 0);
			return gap <= reach ? gap : Infinity;
		};
		const box = this.bestBox(track, row, distance);
		for (const { tile: { clusters }, summary } of box ? [] : this.sceneOf(track).summaries) {
			for (let i = summary.firstCluster; i < summary.endCluster; i++) {
				const [start, end] = [clusters.start[i], clusters.start[i] + clusters.dur[i]];
				if (clusters.row[i] === row && distance(start, end) < Infinity) {
					return { crowd: { start, end, count: clusters.count[i] } };
				}
			}
		}
		return { box };
	}

	draw() {
		const { pen, scroller } = this.sheet;
		this.sheet.setHeight(RULER_HEIGHT + this.outline.height);
		const bands = this.outline.between(scroller.scrollTop, scroller.clientHeight - this.offsetY);
		/** @type {Set<Tile>} */
		const inUse = new Set();
		pen.save();
		pen.translate(this.gutter, this.offsetY);
		bands.filter(({ heading }) => heading).forEach((band) => this.drawTrack(band, inUse));
		pen.restore();
		this.drawGrid();
		this.drawNames(bands);
		pen.save();
		pen.translate(this.gutter, 0);
		pen.beginPath();
		pen.rect(0, 0, this.plotWidth, scroller.clientHeight);
		pen.clip();
		this.drawSelection();
		this.drawRuler();
		this.drawPeriod();
		pen.restore();
		this.trace.trimCache(inUse);
	}

	/**
	 * @param {Band} band
	 * @param {Set<Tile>} inUse
	 */
	drawTrack(band, inUse) {
		const { scrollTop, clientHeight } = this.sheet.scroller;
		const [track] = band.tracks;
		const { y, height: rowHeight } = this.outline.extentOf({ track, row: 0 });
		const firstRow = Math.max(0, Math.floor((scrollTop - y) / rowHeight));
		const endRow = Math.min(track.rows, Math.ceil((scrollTop + clientHeight - y) / rowHeight));
		const area = { y, rowHeight, firstRow, endRow, width: this.plotWidth, start: this.start, scale: this.scale };
		if (firstRow >= endRow) {
			return;
		}
		const scene = this.sceneOf(track);
		scene.tiles.forEach((tile) => inUse.add(tile));
		if (track.kind === "counter") {
			this.painter.paintCounter(track, scene, area);
		} else {
			this.painter.paintSlices(scene, area, this.search);
			this.drawNarrowMatches(track, scene, area);
		}
	}

	/**
	 * @param {Track} track
	 * @param {Scene} scene
	 * @param {Area} area
	 */
	drawNarrowMatches(track, scene, { y, rowHeight, firstRow, endRow, width, start, scale }) {
		const { pen, theme } = this.sheet;
		const isWideShown = !this.outline.isFolded(this.outline.bandOf(track));
		const marked = new Uint8Array(this.search ? width * (endRow - firstRow) : 0);
		pen.fillStyle = theme.accent;
		this.search?.forEachMark(track, scene.tiles, this, (row, from, dur) => {
			const x = Math.max(0, Math.floor((from - start) * scale));
			const at = (row - firstRow) * width + x;
			if (x < width && marked[at] === 0 && !(isWideShown && dur * scale >= MIN_BOX_WIDTH)) {
				marked[at] = 1;
				pen.fillRect(x, y + row * rowHeight, Math.max(1.5, this.xOf(from + dur) - x), Math.max(1, rowHeight - 1));
			}
		});
	}

	/** The times of the ruler's ticks, which are 1, 2 or 5 times a power of ten apart. */
	ticks() {
		const least = Math.max(1, MIN_TICK_GAP / this.scale);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
		const first = Math.ceil(this.start / step);
		const length = Math.floor(this.end / step) - first + 1;
		return { step, times: Array.from({ length }, (_, i) => (first + i) * step) };
	}

	drawGrid() {
		const { pen, theme, scroller } = this.sheet;
		pen.globalCompositeOperation = "destination-over";
		pen.fillStyle = theme.line;
		for (const time of this.ticks().times) {
			pen.fillRect(this.gutter + Math.round(this.xOf(time)), 0, 0.5, scroller.clientHeight);
		}
		pen.globalCompositeOperation = "source-over";
	}

	/** @param {Band[]} bands */
	drawNames(bands) {
		const { pen, theme, scroller } = this.sheet;
		const { gutter, offsetY } = this;
		const family = getComputedStyle(document.body).fontFamily;
		pen.save();
		pen.fillStyle = theme.paper;
		pen.fillRect(0, 0, gutter, scroller.clientHeight);
		for (const band of bands) {
			const y = band.y + offsetY;
			const isHeading = !band.heading;
			pen.fillStyle = theme.panel;
			pen.fillRect(0, y, isHeading ? scroller.clientWidth : 0, band.height);
			pen.fillStyle = theme.line;
			pen.fillRect(0, y + band.height - 1, scroller.clientWidth, 1);
			pen.fillRect(gutter - 1, y, isHeading ? 0 : 1, band.height);
			pen.font = `${isHeading ? 600 : 400} 12px ${family}`;
			// The name of a tall track stays in sight while any of the track is.
			this.drawName(band, Math.min(Math.max(y, RULER_HEIGHT), y + band.height - 23) + 12);
		}
		pen.fillStyle = theme.paper;
		pen.fillRect(0, 0, gutter, RULER_HEIGHT);
		pen.fillStyle = theme.line;
		pen.fillRect(0, RULER_HEIGHT - 1, gutter, 1);
		pen.font = `12px ${family}`;
		this.writeWithin(`↔ ${formatAmount(this.end - this.start, "ns")}`, theme.muted, 16, RULER_HEIGHT / 2, gutter);
		pen.restore();
	}

	/**
	 * @param {Band} band
	 * @param {number} y
	 */
	drawName(band, y) {
		const { pen, theme, scroller } = this.sheet;
		const { heading, tracks } = band;
		const isFolded = this.outline.isFolded(band);
		const [title, remark] = heading
			? trackTitle(tracks[0])
			: [groupTitle(tracks[0]), isFolded ? formatCount(tracks.length, "track") : ""];
		const x = heading && this.gutter > 150 ? 30 : 22;
		const right = heading ? this.gutter - 6 : scroller.clientWidth;
		if (this.outline.isFoldable(band)) {
			pen.beginPath();
			(isFolded ? [[-2, -4], [3, 0], [-2, 4]] : [[-4, -2], [4, -2], [0, 3]]).forEach(([dx, dy]) =>
				pen.lineTo(x - 9 + dx, y + dy),
			);
			pen.fillStyle = theme.muted;
			pen.fill();
		}
		if (heading && remark && band.y + band.height + this.offsetY - y > 22) {
			this.writeWithin(title, theme.ink, x, y, right);
			this.writeWithin(remark, theme.muted, x, y + 15, right);
		} else {
			const room = Math.min(pen.measureText(` ${remark}`).width + 4, (right - x) / 2);
			const end = this.writeWithin(title, theme.ink, x, y, right - (remark ? room : 0));
			this.writeWithin(remark, theme.muted, end + 6, y, right);
		}
	}

	/**
	 * Writes as much of a text as ends before `right`, and gives where it ends.
	 * @param {string} text
	 * @param {string} color
	 * @param {number} x
	 * @param {number} y
	 * @param {number} right
	 */
	writeWithin(text, color, x, y, right) {
		const { pen } = this.sheet;
		let shown = text.slice(0, right);
		for (let width; shown.length > 1 && (width = pen.measureText(shown).width) > right - x; ) {
			shown = `${shown.slice(0, Math.min(shown.length - 2, (shown.length * (right - x)) / width))}…`;
		}
		pen.fillStyle = color;
		pen.fillText(shown, x, y);
		return x + pen.measureText(shown).width;
	}

	drawRuler() {
		const { pen, theme } = this.sheet;
		const { step, times } = this.ticks();
		const wholeScale = this.plotWidth / (this.whole.end - this.whole.start);
		pen.fillStyle = theme.paper;
		pen.fillRect(0, 0, this.plotWidth, RULER_HEIGHT);
		pen.fillStyle = theme.line;
		pen.fillRect(0, RULER_HEIGHT - 1, this.plotWidth, 1);
		pen.fillStyle = theme.muted;
		for (const time of times) {
			const x = Math.round(this.xOf(time));
			pen.fillRect(x, RULER_HEIGHT - 7, 1, 6);
			pen.fillText(formatTime(time, step, Math.abs(this.end)), x + 4, RULER_HEIGHT / 2 + 1);
		}
		if (this.scale > wholeScale) {
			// Where the view lies in the whole trace.
			pen.fillStyle = theme.accent;
			pen.fillRect((this.start - this.whole.start) * wholeScale, 0, Math.max(3, (this.end - this.start) * wholeScale), 2);
		}
	}

	drawPeriod() {
		const { pen, theme, scroller } = this.sheet;
		if (this.period) {
			const [left, right] = [this.xOf(this.period.start), this.xOf(this.period.end)];
			pen.fillStyle = theme.accent;
			[left, right].forEach((x) => pen.fillRect(Math.round(x), 0, 1, scroller.clientHeight));
			pen.globalAlpha = 0.07;
			pen.fillRect(left, 0, right - left, scroller.clientHeight);
			pen.globalAlpha = 1;
		}
	}

	/** A wider line in the colour of the paper goes first, so the ink stands out on any box. */
	drawSelection() {
		const { pen, theme } = this.sheet;
		for (const { color, lineWidth } of [{ color: theme.paper, lineWidth: 4 }, { color: theme.ink, lineWidth: 1.5 }]) {
			Object.assign(pen, { strokeStyle: color, fillStyle: color, lineWidth });
			if (this.selected) {
				const { start, dur } = this.selected;
				const { y, height } = this.outline.extentOf(this.selected);
				pen.strokeRect(this.xOf(start) - 1, y + this.offsetY - 0.5, this.xOf(start + dur) - this.xOf(start) + 1.5, height);
			}
			this.links.slice(0, MAX_ARROWS).forEach((link) => this.drawArrow(link));
		}
	}

	/** @param {Link} link From as late in its cause as is not after the effect's start. */
	drawArrow({ cause, effect }) {
		const { pen } = this.sheet;
		const [fromY, toY] = [cause, effect].map((place) => {
			const { y, height } = this.outline.extentOf(place);
			return y + height / 2 + this.offsetY;
		});
		const fromX = this.xOf(Math.max(cause.start, Math.min(effect.start, cause.start + cause.dur)));
		const toX = this.xOf(Math.max(effect.start, Math.min(cause.start, effect.start + effect.dur)));
		const bend = Math.max(24, Math.abs(toX - fromX) / 2);
		pen.beginPath();
		pen.moveTo(fromX, fromY);
		pen.bezierCurveTo(fromX + bend, fromY, toX - bend, toY, toX - 4, toY);
		pen.stroke();
		pen.beginPath();
		pen.arc(fromX, fromY, 2, 0, 2 * Math.PI);
		pen.moveTo(toX + 1, toY);
		pen.lineTo(toX - 7, toY - 4);
		pen.lineTo(toX - 7, toY + 4);
		pen.closePath();
		pen.stroke();
		pen.fill();
	}
}
