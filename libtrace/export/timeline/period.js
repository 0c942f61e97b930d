// Time by name within a period. For slices these are the figures of trace-stat after
// trace-filter --since --until --clip.
/* global BOX_FLAGS, boxAt */
/* exported sumPeriod, SAMPLES_TABLE */
"use strict";

/** The last row that a track can have. It holds all that lies deeper, parents and children alike. */
const SHARED_ROW = 999;

const SAMPLES_TABLE = "Sampled frames, as drawn";

/** The table that each kind of track counts in. Summaries only repeat other slices. */
const TABLE_OF_KIND = new Map([
	["slices", "Slices"],
	["async", "Slices"],
	["spans", "Slices"],
	["samples", SAMPLES_TABLE],
	["cpu", "On the CPUs"],
	["states", "Thread states"],
]);

/**
 * @typedef {object} Sum
 * @property {Label} label
 * @property {number} count
 * @property {number} total Of the calls that lie in no other of their name.
 * @property {number} self
 * @property {boolean} lacksSelf Whether the self time of some slice is not known.
 *
 * @typedef {Box & {childStarts: number[], childEnds: number[]}} CutBox A parent that crosses an
 *     edge of the period. Its self time within the period is worked out from its children there.
 */

/**
 * For each of a tile's frames, whether a frame above it has the same name.
 * @param {Tile} tile
 */
function recursiveFrames({ labels, frameLabel, frameParent }) {
	return frameLabel.map((label, frame) => {
		let above = frameParent[frame];
		while (above >= 0 && labels[frameLabel[above]].name !== labels[label].name) {
			above = frameParent[above];
		}
		return Number(above >= 0);
	});
}

/**
 * The time that some intervals cover together. With starts and ends sorted apart, they overlap as
 * before, and each pair adds what lies past the end of the one before it.
 * @param {number[]} starts
 * @param {number[]} ends
 */
function unionLength(starts, ends) {
	const [from, to] = [starts, ends].map((times) => new Float64Array(times).sort());
	return from.reduce((sum, start, i) => sum + to[i] - Math.max(start, i > 0 ? to[i - 1] : start), 0);
}

/** Adds one track's boxes to a table. */
class TrackSummer {
	/**
	 * @param {Trace} trace
	 * @param {Track} track
	 * @param {Period} period
	 * @param {Map<string, Sum>} table
	 */
	constructor(trace, track, period, table) {
		this.trace = trace;
		this.track = track;
		this.period = period;
		this.table = table;
		/** @type {Map<number, CutBox[]>} By row. */
		this.cutBoxes = new Map();
	}

	/**
	 * @param {AbortSignal} signal
	 * @returns {Promise<boolean>} Whether no tile was left out of the page.
	 */
	async run(signal) {
		const { trace, track, period } = this;
		const seen = new Set();
		for (const edge of [period.start, period.end]) {
			const visit = (/** @type {Tile} */ tile) => seen.has(tile.id) || (seen.add(tile.id) && this.noteCutBoxes(tile));
			await trace.walk(track, { start: edge, end: edge }, visit, signal);
		}
		const isWhole = await trace.walk(track, period, (tile) => this.addTile(tile), signal);
		for (const box of [...this.cutBoxes.values()].flat()) {
			const sum = this.sumOf(box.tile.labelOf(box.index));
			const isFiltered = box.tile.boxes.flags[box.index] & BOX_FLAGS.filtered;
			if (isFiltered || box.row === SHARED_ROW || !isWhole || trace.index.hasStatedParents) {
				sum.lacksSelf = true;
			} else {
				sum.self += this.lengthWithin(box.start, box.dur) - unionLength(box.childStarts, box.childEnds);
			}
		}
		return isWhole;
	}

	/**
	 * Negative for what lies outside the period.
	 * @param {number} start
	 * @param {number} dur
	 */
	lengthWithin(start, dur) {
		return Math.min(start + dur, this.period.end) - Math.max(start, this.period.start);
	}

	/** @param {Label} label */
	sumOf(label) {
		const sum = this.table.get(label.name) || { label, count: 0, total: 0, self: 0, lacksSelf: false };
		this.table.set(label.name, sum);
		return sum;
	}

	/** @param {Tile} tile */
	noteCutBoxes(tile) {
		const { row, start, dur } = tile.boxes;
		for (let i = 0; i < tile.boxes.length; i++) {
			const length = this.lengthWithin(start[i], dur[i]);
			if (length > 0 && length < dur[i] && tile.selfOf(i) !== dur[i]) {
				const box = { ...boxAt(this.track, tile, i), childStarts: [], childEnds: [] };
				this.cutBoxes.set(row[i], [...(this.cutBoxes.get(row[i]) || []), box]);
			}
		}
	}

	/** @param {Tile} tile */
	addTile(tile) {
		const { row, start, dur, frame, flags, rowsBelowParent } = tile.boxes;
		const isRecursive = recursiveFrames(tile);
		const sums = tile.labels.map((label) => this.sumOf(label));
		for (let i = 0; i < tile.boxes.length; i++) {
			const length = this.lengthWithin(start[i], dur[i]);
			if (length < 0 || flags[i] & BOX_FLAGS.instant) {
				continue;
			}
			const sum = sums[tile.frameLabel[frame[i]]];
			const self = tile.selfOf(i);
			sum.count++;
			sum.total += isRecursive[frame[i]] ? 0 : length;
			if (self === dur[i] || length === dur[i]) {
				sum.self += Math.min(self, length) || 0;
				sum.lacksSelf = sum.lacksSelf || Number.isNaN(self);
			}
			if (rowsBelowParent[i] > 0) {
				this.addToCutParent(row[i] - rowsBelowParent[i], start[i], length);
			}
		}
	}

	/**
	 * @param {number} row The parent's.
	 * @param {number} start The child's.
	 * @param {number} length Of the child, within the period.
	 */
	addToCutParent(row, start, length) {
		const parent = this.cutBoxes.get(row)?.find((box) => box.start <= start && start < box.start + box.dur);
		if (parent) {
			const from = Math.max(start, this.period.start);
			parent.childStarts.push(from);
			parent.childEnds.push(Math.min(from + length, parent.start + parent.dur));
		}
	}
}

/**
 * @param {Trace} trace
 * @param {Period} period
 * @param {AbortSignal} signal
 * @returns {Promise<{tables: {title: string, sums: Sum[]}[], isWhole: boolean}>} Most self first.
 */
async function sumPeriod(trace, period, signal) {
	/** @type {Map<string | undefined, Map<string, Sum>>} */
	const tables = new Map([...TABLE_OF_KIND.values()].map((title) => [title, new Map()]));
	let isWhole = true;
	await trace.forEachTrack(async (track) => {
		const table = tables.get(TABLE_OF_KIND.get(track.kind));
		if (table && !(await new TrackSummer(trace, track, period, table).run(signal))) {
			isWhole = false;
		}
	}, signal);
	const lists = [...tables].map(([title = "", table]) => ({
		title,
		sums: [...table.values()].filter(({ count }) => count > 0).sort((a, b) => b.self - a.self || b.total - a.total),
	}));
	return { tables: lists.filter(({ sums }) => sums.length > 0), isWhole };
}
