// Finds boxes by name in every tile of the page, and steps through them in the order of time.
/* global boxAt */
/* exported Search */
"use strict";

/** How many of a tile's matches are remembered, to mark them while the tile is not decoded. */
const MARKS_PER_TILE = 128;

/**
 * @typedef {object} Finding A tile that has matches.
 * @property {Track} track
 * @property {number} id
 * @property {number} start Of its first match.
 * @property {number} latest The start of its last.
 * @property {number} end
 * @property {number[]} marks The row, start and duration of some matches, evenly spread.
 */

/**
 * By start, and then in any order that stays the same.
 * @param {{start: number, tile: {id: number}, index: number}} a
 * @param {{start: number, tile: {id: number}, index: number}} b
 */
function compareBoxes(a, b) {
	return a.start - b.start || b.tile.id - a.tile.id || a.index - b.index;
}

class Search {
	/**
	 * @param {Trace} trace
	 * @param {(name: string) => boolean} test
	 * @param {() => void} onProgress
	 */
	constructor(trace, test, onProgress) {
		this.trace = trace;
		this.test = test;
		/** @type {WeakMap<Tile, boolean[]>} For each of a tile's labels, whether it matches. */
		this.verdicts = new WeakMap();
		/** @type {Map<Track, Finding[]>} */
		this.findings = new Map();
		this.count = 0;
		this.isDone = false;
		/** Whether no tile was left out of the page. */
		this.isWhole = true;
		this.aborter = new AbortController();
		this.done = this.run(onProgress);
	}

	/** @param {() => void} onProgress */
	async run(onProgress) {
		const { signal } = this.aborter;
		await this.trace.forEachTrack(async (track) => {
			const visit = (/** @type {Tile} */ tile) => this.scan(track, tile) && onProgress();
			const isWhole = await this.trace.walk(track, { start: -Infinity, end: Infinity }, visit, signal);
			this.isWhole = this.isWhole && isWhole;
		}, signal);
		this.isDone = true;
		onProgress();
	}

	/**
	 * @param {Tile} tile
	 * @param {number} box
	 */
	matchesBox(tile, box) {
		return this.verdictsOf(tile)[tile.frameLabel[tile.boxes.frame[box]]];
	}

	/** @param {Tile} tile */
	verdictsOf(tile) {
		let verdicts = this.verdicts.get(tile);
		if (!verdicts) {
			verdicts = tile.labels.map(({ name }) => this.test(name));
			this.verdicts.set(tile, verdicts);
		}
		return verdicts;
	}

	/** @param {Tile} tile */
	matchesIn(tile) {
		const verdicts = this.verdictsOf(tile);
		const matches = [];
		for (let i = 0; i < tile.boxes.length; i++) {
			if (verdicts[tile.frameLabel[tile.boxes.frame[i]]]) {
				matches.push(i);
			}
		}
		return matches;
	}

	/**
	 * Notes the tile's matches, and says whether it has any.
	 * @param {Track} track
	 * @param {Tile} tile
	 */
	scan(track, tile) {
		const { row, start, dur } = tile.boxes;
		const matches = this.matchesIn(tile);
		if (matches.length === 0) {
			return false;
		}
		const stride = Math.ceil(matches.length / MARKS_PER_TILE);
		const starts = matches.map((i) => start[i]);
		const findings = this.findings.get(track) || [];
		this.findings.set(track, findings);
		findings.push({
			track,
			id: tile.id,
			start: Math.min(...starts),
			latest: Math.max(...starts),
			end: Math.max(...matches.map((i) => start[i] + dur[i])),
			marks: matches.filter((_, n) => n % stride === 0).flatMap((i) => [row[i], start[i], dur[i]]),
		});
		this.count += matches.length;
		return true;
	}

	/**
	 * Visits a track's matches in a period: all those of the decoded tiles, and some of the others.
	 * @param {Track} track
	 * @param {Tile[]} decoded
	 * @param {Period} period
	 * @param {(row: number, start: number, dur: number) => void} visit
	 */
	forEachMark(track, decoded, { start, end }, visit) {
		/** @type {typeof visit} */
		const offer = (row, from, dur) => {
			if (from <= end && from + dur >= start) {
				visit(row, from, dur);
			}
		};
		for (const tile of decoded) {
			this.matchesIn(tile).forEach((i) => offer(tile.boxes.row[i], tile.boxes.start[i], tile.boxes.dur[i]));
		}
		for (const finding of this.findings.get(track) || []) {
			const { marks } = finding;
			for (let at = 0; finding.start <= end && finding.end >= start && at < marks.length; at += 3) {
				offer(marks[at], marks[at + 1], marks[at + 2]);
			}
		}
	}

	/**
	 * The match that follows a box or a time, or comes before it. Past the last comes the first.
	 * @param {Box | number} from
	 * @param {number} direction 1 or -1.
	 * @returns {Promise<Box | undefined>}
	 */
	async step(from, direction) {
		await this.done;
		const here = typeof from === "number" ? { start: from, tile: { id: direction * Infinity }, index: 0 } : from;
		/** Where a tile's matches begin and cease, as times that grow in the direction of the step. */
		const ranges = [...this.findings.values()].flat().map((finding) => {
			const times = [direction * finding.start, direction * finding.latest];
			return { finding, near: Math.min(...times), far: Math.max(...times) };
		});
		/** @type {Box | undefined} */
		let best;
		const ahead = ranges.filter(({ far }) => far >= direction * here.start);
		for (const { finding, near } of ahead.sort((a, b) => a.near - b.near)) {
			if (best && near > direction * best.start) {
				break;
			}
			const tile = /** @type {Tile} */ (await this.trace.load(finding.track, finding.id));
			for (const box of this.matchesIn(tile).map((i) => boxAt(finding.track, tile, i))) {
				if (direction * compareBoxes(box, here) > 0 && (!best || direction * compareBoxes(box, best) < 0)) {
					best = box;
				}
			}
		}
		return best || this.count === 0 ? best : this.step(-direction * Infinity, direction);
	}
}
