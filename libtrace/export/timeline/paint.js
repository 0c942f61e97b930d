// Draws one track from its tiles. A box that is too narrow to see is added to a picture of one
// pixel for each column and row, so the cost follows the width of the window.
/* global BOX_FLAGS */
/* exported PALETTE, MIN_BOX_WIDTH, TrackPainter */
"use strict";

/** Sixteen hues for names, then the colours that tile.c gives by meaning. Dark text suits each. */
const PALETTE = [
	"#f4845f", "#f9a464", "#fbc16a", "#eedc82", "#b9df8c", "#8fd19e", "#6fcbb0", "#72c9d4",
	"#7fb8ec", "#9aa9f2", "#b79ff0", "#d49ae6", "#ec98c8", "#f59aa2", "#e3b08c", "#a3d3c4",
	"#cfc9c1", "#6cc788", "#d3e58a", "#b4b8c4", "#f5a15a", "#8db8f2",
];

/** The same as the pixels of an ImageData, without their alpha. */
const PALETTE_PIXELS = PALETTE.map((color) =>
	[1, 3, 5].reduce((pixel, at, i) => pixel | (parseInt(color.slice(at, at + 2), 16) << (8 * i)), 0),
);
const UNMATCHED_PIXEL = 0x908888;

const MIN_BOX_WIDTH = 4;
const INSTANT_WIDTH = 8;
/** The least alpha of a pixel with anything in it, so that one short slice still shows. */
const FAINTEST = 0.5;

/**
 * @typedef {object} Scene What a track shows at the present zoom.
 * @property {Tile[]} tiles Their boxes are drawn.
 * @property {{tile: Tile, summary: Summary}[]} summaries Their clusters are drawn.
 *
 * @typedef {object} Area Where a track is drawn. The pen's origin is at the left of the plot.
 * @property {number} y Of its first row.
 * @property {number} rowHeight
 * @property {number} firstRow The rows in sight.
 * @property {number} endRow
 * @property {number} width
 * @property {number} start The time at the left edge.
 * @property {number} scale Pixels for each nanosecond.
 */

/** For each line and column of pixels: how much of it is covered, and by which colour most. */
class Density {
	/**
	 * @param {number} width
	 * @param {number} lines
	 */
	constructor(width, lines) {
		this.width = width;
		this.image = new ImageData(width, lines);
		this.pixels = new Uint32Array(this.image.data.buffer);
		this.covered = new Float32Array(width * lines);
		this.strongest = new Float32Array(width * lines);
	}

	/**
	 * @param {number} line
	 * @param {number} left
	 * @param {number} right
	 * @param {number} coverage From 0 to 1.
	 * @param {number} pixel
	 */
	add(line, left, right, coverage, pixel) {
		const last = Math.min(Math.floor(right), this.width - 1);
		for (let x = Math.max(0, Math.floor(left)); x <= last; x++) {
			const share = (Math.min(right, x + 1) - Math.max(left, x)) * coverage + 1e-6;
			const at = line * this.width + x;
			this.covered[at] += share;
			if (share > this.strongest[at]) {
				this.strongest[at] = share;
				this.pixels[at] = pixel;
			}
		}
	}

	/**
	 * Whether an instant has room for its triangle. In a crowd it stays a line like the rest.
	 * @param {number} line
	 * @param {number} x
	 */
	isClearAround(line, x) {
		const last = Math.min(x + INSTANT_WIDTH / 2, this.width - 1);
		let taken = 0;
		for (let column = Math.max(0, Math.floor(x) - INSTANT_WIDTH / 2); column <= last; column++) {
			taken += Number(this.covered[line * this.width + column] > 0);
		}
		return taken <= 2;
	}

	/** @param {number} opacity */
	finish(opacity) {
		const { covered, pixels } = this;
		for (let at = 0; at < covered.length; at++) {
			if (covered[at] > 0) {
				pixels[at] |= (255 * opacity * (FAINTEST + (1 - FAINTEST) * Math.min(1, covered[at]))) << 24;
			}
		}
		return this.image;
	}
}

class TrackPainter {
	/** @param {Sheet} sheet */
	constructor(sheet) {
		this.sheet = sheet;
		this.pen = sheet.pen;
		this.scratch = document.createElement("canvas");
		this.scratchPen = /** @type {CanvasRenderingContext2D} */ (
			this.scratch.getContext("2d", { willReadFrequently: true })
		);
	}

	/**
	 * @param {Scene} scene
	 * @param {Area} area
	 * @param {Search | null} search What it does not match is dimmed.
	 */
	paintSlices(scene, area, search) {
		const { firstRow, endRow, rowHeight, start, scale } = area;
		// The rows of a folded track may be less than a pixel high, and then share lines.
		const linesPerRow = Math.min(1, rowHeight);
		const density = new Density(area.width, Math.ceil((endRow - firstRow) * linesPerRow));
		/** @type {(row: number, from: number, dur: number, coverage: number, color: number) => void} */
		const addNarrow = (row, from, dur, coverage, color) => {
			const left = (from - start) * scale;
			const pixel = search ? UNMATCHED_PIXEL : PALETTE_PIXELS[color];
			density.add(Math.floor((row - firstRow) * linesPerRow), left, left + dur * scale, coverage, pixel);
		};
		for (const { tile, summary } of scene.summaries) {
			const { row, start: starts, dur, coverage, color } = tile.clusters;
			for (let i = summary.firstCluster; i < summary.endCluster; i++) {
				if (row[i] >= firstRow && row[i] < endRow) {
					addNarrow(row[i], starts[i], dur[i], coverage[i] / 255, color[i]);
				}
			}
		}
		/** @type {[Tile, number][]} */
		const distinct = [];
		const end = start + area.width / scale;
		for (const tile of scene.tiles) {
			const { length, row, start: starts, dur, flags } = tile.boxes;
			for (let i = 0; i < length; i++) {
				if (row[i] < firstRow || row[i] >= endRow || starts[i] > end || starts[i] + dur[i] < start) {
					continue;
				}
				const isWide = dur[i] * scale >= MIN_BOX_WIDTH;
				if (!isWide || rowHeight < INSTANT_WIDTH) {
					addNarrow(row[i], starts[i], dur[i], 1, tile.labelOf(i).color);
				}
				if (rowHeight >= INSTANT_WIDTH && (isWide || flags[i] & BOX_FLAGS.instant)) {
					distinct.push([tile, i]);
				}
			}
		}
		this.paintDensity(density.finish(search ? 0.4 : 1), area);
		const hasRoom = (/** @type {[Tile, number]} */ [{ boxes }, i]) =>
			boxes.dur[i] > 0 || density.isClearAround(boxes.row[i] - firstRow, (boxes.start[i] - start) * scale);
		this.paintBoxes(distinct.filter(hasRoom), area, search);
	}

	/**
	 * @param {ImageData} image
	 * @param {Area} area
	 */
	paintDensity(image, { y, rowHeight, firstRow, endRow, width }) {
		const { pen, scratch } = this;
		const top = y + firstRow * rowHeight;
		scratch.width = image.width;
		scratch.height = image.height;
		this.scratchPen.putImageData(image, 0, 0);
		pen.imageSmoothingEnabled = false;
		pen.drawImage(scratch, 0, top, width, (endRow - firstRow) * rowHeight);
		for (let row = firstRow + 1; row <= endRow && rowHeight >= INSTANT_WIDTH; row++) {
			pen.clearRect(0, y + row * rowHeight - 1, width, 1);
		}
	}

	/**
	 * @param {[Tile, number][]} boxes
	 * @param {Area} area
	 * @param {Search | null} search
	 */
	paintBoxes(boxes, area, search) {
		const { pen, sheet } = this;
		const height = area.rowHeight - 1;
		for (const [tile, i] of boxes) {
			const { row, start, dur, flags } = tile.boxes;
			const { name, color } = tile.labelOf(i);
			const isDim = search && !search.matchesBox(tile, i);
			const from = (start[i] - area.start) * area.scale;
			const left = Math.round(Math.max(0, from));
			const width = Math.round(Math.min(area.width, from + dur[i] * area.scale)) - left;
			const y = area.y + row[i] * area.rowHeight;
			pen.fillStyle = isDim ? sheet.theme.dim : PALETTE[color];
			if (flags[i] & BOX_FLAGS.instant) {
				this.paintInstant(left, y, height);
			} else if (width < 3 * MIN_BOX_WIDTH) {
				pen.fillRect(left, y, Math.max(1, width - 0.5), height);
			} else {
				pen.beginPath();
				pen.roundRect(left, y, width - 1, height, 2.5);
				pen.fill();
				const ink = isDim ? sheet.theme.muted : sheet.theme.frameInk;
				sheet.label(name, ink, left, y + height / 2 + 0.5, height > 12 ? width : 0);
			}
		}
	}

	/**
	 * @param {number} x
	 * @param {number} y
	 * @param {number} height
	 */
	paintInstant(x, y, height) {
		this.pen.beginPath();
		this.pen.moveTo(x - INSTANT_WIDTH / 2, y);
		this.pen.lineTo(x + INSTANT_WIDTH / 2, y);
		this.pen.lineTo(x, y + height * 0.6);
		this.pen.fill();
	}

	/**
	 * A chart for each series. Where a column holds several values, a line spans them all.
	 * @param {Track} track
	 * @param {Scene} scene
	 * @param {Area} area
	 */
	paintCounter(track, scene, area) {
		const { firstRow, endRow, width, start, scale } = area;
		const lows = new Float64Array(width * (endRow - firstRow)).fill(Infinity);
		const highs = lows.map(() => -Infinity);
		/** @type {(row: number, from: number, dur: number, low: number, high: number) => void} */
		const add = (row, from, dur, low, high) => {
			const last = Math.min(Math.floor((from + dur - start) * scale), width - 1);
			for (let x = Math.max(0, Math.floor((from - start) * scale)); x <= last; x++) {
				const at = (row - firstRow) * width + x;
				if (row >= firstRow && row < endRow) {
					lows[at] = Math.min(lows[at], low);
					highs[at] = Math.max(highs[at], high);
				}
			}
		};
		for (const { tile: { clusters }, summary } of scene.summaries) {
			for (let i = summary.firstCluster; i < summary.endCluster; i++) {
				add(clusters.row[i], clusters.start[i], clusters.dur[i], clusters.low[i], clusters.high[i]);
			}
		}
		for (const { boxes } of scene.tiles) {
			boxes.value.forEach((value, i) => add(boxes.row[i], boxes.start[i], boxes.dur[i], value, value));
		}
		for (let row = firstRow; row < endRow; row++) {
			const at = (row - firstRow) * width;
			this.paintSeries(track, row, lows.subarray(at, at + width), highs.subarray(at, at + width), area);
		}
	}

	/**
	 * @param {Track} track
	 * @param {number} row
	 * @param {Float64Array} lows For each column.
	 * @param {Float64Array} highs
	 * @param {Area} area
	 */
	paintSeries(track, row, lows, highs, { y, rowHeight, width }) {
		const { pen, sheet } = this;
		const series = track.series[row];
		const [least, most] = [Math.min(0, series.low), Math.max(0, series.high)];
		const top = y + row * rowHeight;
		/** @param {number} value */
		const yOf = (value) => top + ((most - value) / (most - least || 1)) * Math.max(1, rowHeight - 3);
		pen.fillStyle = PALETTE[(8 + 3 * (track.number + row)) % 16];
		for (let x = 0, run; x < width; x += run) {
			for (run = 1; highs[x + run] === highs[x] && lows[x + run] === lows[x]; ) {
				run++;
			}
			if (highs[x] >= lows[x]) {
				pen.globalAlpha = 0.3;
				pen.fillRect(x, yOf(highs[x]), run, yOf(0) - yOf(highs[x]));
				pen.globalAlpha = 1;
				pen.fillRect(x, yOf(highs[x]), run, yOf(lows[x]) - yOf(highs[x]) + 1.5);
			}
		}
		const range = `${series.low.toLocaleString("en")} to ${series.high.toLocaleString("en")}`;
		const caption = series.name === "value" ? range : `${series.name}: ${range}`;
		sheet.label(caption, sheet.theme.muted, 0, top + rowHeight - 11, rowHeight > 20 ? width : 0);
	}
}
