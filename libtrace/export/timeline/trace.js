// The trace that timeline.c embeds: its tracks, their tiles as they are needed, and the links.
// Times are nanoseconds from the trace's first event, which a double holds exactly for 104 days.
/* global readBlob, Reader, Tile */
/* exported Trace, boxAt, isSamePlace, placeKey */
"use strict";

/** How many boxes and clusters stay decoded. */
const CACHED_SHAPES = 2e6;
const TRACKS_AT_ONCE = 16;

/**
 * @typedef {object} About
 * @property {string} origin The time of the first event, on the trace's own clock.
 * @property {number} start
 * @property {number} end
 * @property {string[]} paths The inputs, as trace-fmt was given them.
 * @property {Loss[]} losses
 * @property {{blobs: number, boxes: number, grain: number}} leftOut
 *
 * @typedef {object} Track As tracks.c and layout.c write it. An absent member does not apply.
 * @property {number} number Its place in the index.
 * @property {"slices"|"summaries"|"async"|"spans"|"samples"|"states"|"cpu"|"counter"} kind
 * @property {number} input
 * @property {string} [inputName]
 * @property {string} [name]
 * @property {string} [id]
 * @property {number} [cpu]
 * @property {string} [pid]
 * @property {string} [process]
 * @property {string} [tid]
 * @property {string} [thread]
 * @property {number} events
 * @property {number} rows
 * @property {{name: string, low: number, high: number}[]} series
 * @property {number} top The id of its coarsest tile.
 *
 * @typedef {object} Index
 * @property {Track[]} tracks
 * @property {boolean} hasStatedParents Whether a slice's children may be on other tracks.
 * @property {number[][]} links For each blob of links, the earliest and latest start of its slices.
 *
 * @typedef {{track: Track, row: number, start: number, dur: number}} Place
 * @typedef {Place & {tile: Tile, index: number}} Box
 * @typedef {{start: number, end: number}} Period
 * @typedef {{cause: Place, effect: Place}} Link
 */

/**
 * @param {Track} track
 * @param {Tile} tile
 * @param {number} index
 * @returns {Box}
 */
function boxAt(track, tile, index) {
	const { row, start, dur } = tile.boxes;
	return { track, tile, index, row: row[index], start: start[index], dur: dur[index] };
}

/**
 * @param {Place} a
 * @param {Place} b
 */
function isSamePlace(a, b) {
	return a.track === b.track && a.row === b.row && a.start === b.start && a.dur === b.dur;
}

/** @param {Place} place */
function placeKey({ track, row, start, dur }) {
	return [track.number, row, start, dur].join("_");
}

class Trace {
	/** @param {About} about */
	static async open(about) {
		const bytes = /** @type {Uint8Array} */ (await readBlob("i0"));
		return new Trace(about, JSON.parse(new TextDecoder().decode(bytes)));
	}

	/**
	 * @param {About} about
	 * @param {Index} index
	 */
	constructor(about, index) {
		this.about = about;
		this.index = index;
		this.tracks = index.tracks;
		this.tracks.forEach((track, number) => (track.number = number));
		/** @type {Map<number, Tile>} The least recently used comes first. */
		this.cache = new Map();
		this.cachedShapes = 0;
		/** @type {Map<number, Promise<void>>} */
		this.loading = new Map();
		/** @type {Set<number>} Tiles that are known to be missing from the page. */
		this.missing = new Set();
		this.onLoad = () => {};
	}

	/**
	 * @param {Track} track
	 * @param {number} id
	 * @returns {Promise<Tile | null>} Null if it was left out.
	 */
	async load(track, id) {
		const cached = this.cache.get(id);
		if (cached) {
			return cached;
		}
		const bytes = await readBlob(`t${id}`);
		return bytes && new Tile(id, bytes, track.kind === "counter");
	}

	/**
	 * The tile, if it is decoded. Otherwise it is asked for, and onLoad is called when it is there.
	 * @param {Track} track
	 * @param {number} id
	 */
	peek(track, id) {
		const tile = this.cache.get(id);
		if (tile) {
			this.cache.delete(id);
			this.cache.set(id, tile);
		} else if (!this.loading.has(id) && !this.missing.has(id)) {
			const loading = this.load(track, id).then((loaded) => {
				this.loading.delete(id);
				if (loaded) {
					this.remember(loaded);
				} else {
					this.missing.add(id);
				}
				this.onLoad();
			});
			this.loading.set(id, loading);
		}
		return tile;
	}

	/** @param {Tile} tile */
	remember(tile) {
		this.cache.set(tile.id, tile);
		this.cachedShapes += tile.boxes.length + tile.clusters.length;
	}

	/** @param {Set<Tile>} inUse These stay, or the picture that needs them would never be whole. */
	trimCache(inUse) {
		for (const tile of this.cache.values()) {
			if (this.cachedShapes <= CACHED_SHAPES || inUse.has(tile)) {
				break;
			}
			this.cache.delete(tile.id);
			this.cachedShapes -= tile.boxes.length + tile.clusters.length;
		}
	}

	/**
	 * Visits every tile of a track that touches a period, however fine.
	 * @param {Track} track
	 * @param {Period} period
	 * @param {(tile: Tile) => void} visit
	 * @param {AbortSignal} [signal]
	 * @returns {Promise<boolean>} Whether none of them was left out of the page.
	 */
	async walk(track, period, visit, signal, ids = [track.top]) {
		let isWhole = true;
		for (const tile of await Promise.all(ids.map((id) => this.load(track, id)))) {
			if (!tile || signal?.aborted) {
				isWhole = false;
				continue;
			}
			visit(tile);
			const below = tile.summaries.filter(({ start, end }) => start <= period.end && end >= period.start);
			isWhole = (await this.walk(track, period, visit, signal, below.map(({ id }) => id))) && isWhole;
		}
		return isWhole;
	}

	/**
	 * Runs a task for each track that holds no counter. Several run at once, since most of a small
	 * track's time is spent waiting for its tiles.
	 * @param {(track: Track) => Promise<void>} task
	 * @param {AbortSignal} signal
	 */
	async forEachTrack(task, signal) {
		const queue = this.tracks.filter(({ kind }) => kind !== "counter");
		const work = async () => {
			for (let track; !signal.aborted && (track = queue.pop()); ) {
				await task(track);
			}
		};
		await Promise.all(Array.from({ length: TRACKS_AT_ONCE }, work));
	}

	/**
	 * @param {Place} place
	 * @returns {Promise<Box | null>} Null if it was left out.
	 */
	async find(place) {
		let found = null;
		await this.walk(place.track, { start: place.start, end: place.start }, (tile) => {
			tile.boxes.start.forEach((start, i) => {
				if (start === place.start && isSamePlace(place, boxAt(place.track, tile, i))) {
					found = boxAt(place.track, tile, i);
				}
			});
		});
		return found;
	}

	/**
	 * The next box in the same row, or the one before. It looks farther and farther, so that it
	 * opens few tiles if the box is near.
	 * @param {Box} from
	 * @param {number} direction 1 or -1.
	 */
	async beside(from, direction) {
		/** @type {Box | undefined} */
		let best;
		const distance = (/** @type {number} */ start) => direction * (start - from.start);
		/** @param {Tile} tile */
		const visit = (tile) =>
			tile.boxes.start.forEach((start, i) => {
				if (tile.boxes.row[i] === from.row && distance(start) > 0 && (!best || distance(start) < distance(best.start))) {
					best = boxAt(from.track, tile, i);
				}
			});
		for (let reach = 2 * from.dur + 1000; ; reach *= 32) {
			const times = [from.start, from.start + direction * reach];
			await this.walk(from.track, { start: Math.min(...times), end: Math.max(...times) }, visit);
			if ((best && distance(best.start) <= reach) || reach > this.about.end) {
				return best;
			}
		}
	}

	/**
	 * @param {Place} place
	 * @returns {Promise<Link[]>}
	 */
	async linksOf(place) {
		/** @type {Map<string, Link>} A flow and a stated parent may join the same two slices. */
		const links = new Map();
		for (const [id, [earliest, latest]] of this.index.links.entries()) {
			const bytes = earliest <= place.start && place.start <= latest && (await readBlob(`l${id}`));
			const reader = new Reader(bytes || new Uint8Array());
			let start = 0;
			const readPlace = () => ({
				track: this.tracks[reader.number()],
				row: reader.number(),
				start: (start += reader.signed()),
				dur: reader.number(),
			});
			while (!reader.isDone) {
				const link = { cause: readPlace(), effect: readPlace() };
				if (isSamePlace(link.cause, place) || isSamePlace(link.effect, place)) {
					links.set([link.cause, link.effect].map(placeKey).join(), link);
				}
			}
		}
		return [...links.values()];
	}
}
