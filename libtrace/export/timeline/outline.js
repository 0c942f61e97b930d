// The order, the names and the heights of the tracks, under a heading for each process.
/* exported Outline, trackTitle, groupTitle */
"use strict";

const ROW_HEIGHT = 17;
const SERIES_HEIGHT = 34;
const HEADING_HEIGHT = 24;
const TRACK_PADDING = 3;
/** A folded track squeezes its rows into this height. */
const FOLDED_HEIGHT = 34;
/** Past so many rows a track starts folded, unless it is the busiest; a quiet one does so sooner. */
const UNFOLDED_ROWS = 28;
const UNFOLDED_QUIET_ROWS = 6;
/** A quiet track has less than this share of the events of the busiest. */
const QUIET_SHARE = 0.01;

/** The order of a thread's tracks, and then of its process's. */
const KINDS = ["cpu", "states", "slices", "summaries", "samples", "spans", "async", "counter"];

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

/**
 * @typedef {object} Band A heading or a track, across the page.
 * @property {string} key Stands for it in the address.
 * @property {Track[]} tracks Those under a heading; or the one track.
 * @property {Band | null} heading Null for a heading itself.
 * @property {boolean} startsFolded
 * @property {number} y
 * @property {number} height 0 under a folded heading.
 */

/**
 * A name with its number, unless the name already holds that.
 * @param {string} kind
 * @param {string} id
 * @param {string} [name]
 */
function taskTitle(kind, id, name) {
	if (!name) {
		return /^-?\d+$/.test(id) ? `${kind} ${id}` : id;
	}
	return name.split(/\W+/).includes(id) || name === id ? name : `${name} ${id}`;
}

/** @param {Track} track */
function groupTitle({ cpu, pid, process, inputName }) {
	const owner = cpu !== undefined ? "CPUs" : pid === undefined ? "Global" : taskTitle("Process", pid, process);
	return inputName ? `${owner} · ${inputName}` : owner;
}

/**
 * @param {Track} track
 * @returns {string[]} A title, and a remark that may be empty.
 */
function trackTitle({ kind, name = "", id, cpu, tid, thread }) {
	const owner = cpu !== undefined ? `CPU ${cpu}` : tid === undefined ? "" : taskTitle("Thread", tid, thread);
	const remark = kind === "slices" || kind === "cpu" || kind === "counter" ? "" : kind;
	if (kind === "samples") {
		return [owner, `${name} samples`.trim()];
	}
	if (name) {
		return [id ? `${name} ${id}` : name, [owner, remark].filter(Boolean).join(" ")];
	}
	return owner ? [owner, remark] : [kind[0].toUpperCase() + kind.slice(1), ""];
}

/**
 * Threads come before what belongs to their process as a whole.
 * @param {Track} a
 * @param {Track} b
 */
function compareTracks(a, b) {
	return (
		(a.cpu || 0) - (b.cpu || 0) ||
		Number(a.tid === undefined) - Number(b.tid === undefined) ||
		NATURAL_ORDER.compare(a.tid || "", b.tid || "") ||
		KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) ||
		NATURAL_ORDER.compare(a.name || "", b.name || "")
	);
}

/**
 * The tracks of each process. The CPUs come first, and then the process with the most events.
 * @param {Track[]} tracks
 */
function groupTracks(tracks) {
	/** @type {Map<string, {tracks: Track[], events: number}>} */
	const groups = new Map();
	for (const track of tracks) {
		const key = JSON.stringify([track.input, track.cpu !== undefined, track.pid]);
		const group = groups.get(key) || { tracks: [], events: track.cpu === undefined ? 0 : 2 ** 50 };
		groups.set(key, group);
		group.tracks.push(track);
		group.events += track.events;
	}
	return [...groups.values()].sort((a, b) => b.events - a.events).map((group) => group.tracks.sort(compareTracks));
}

class Outline {
	/** @param {Track[]} tracks */
	constructor(tracks) {
		/** @type {Band[]} */
		this.bands = [];
		/** @type {Map<Track, Band>} */
		this.bandOfTrack = new Map();
		/** @type {Set<string>} The keys of the bands that the reader has folded or unfolded. */
		this.toggled = new Set();
		/** Whether every track starts folded. */
		this.isCompact = false;
		this.height = 0;
		const mostEvents = tracks.reduce((most, { events }) => Math.max(most, events), 0);
		for (const group of groupTracks(tracks)) {
			// A process that has no name goes by that of its main thread.
			const mainThread = group.find(({ pid, tid }) => pid === tid)?.thread;
			group.forEach((track) => (track.process = track.process || mainThread));
			const blank = { heading: null, startsFolded: false, y: 0, height: 0 };
			const heading = { ...blank, key: `p${group[0].number}`, tracks: group };
			this.bands.push(heading);
			for (const track of group) {
				const rowLimit = track.events < QUIET_SHARE * mostEvents ? UNFOLDED_QUIET_ROWS : UNFOLDED_ROWS;
				const startsFolded = track.rows > rowLimit && track.events < mostEvents;
				const band = { ...blank, key: `${track.number}`, tracks: [track], heading, startsFolded };
				this.bands.push(band);
				this.bandOfTrack.set(track, band);
			}
		}
		this.arrange();
	}

	/** @param {Band} band */
	isFoldable({ heading, tracks }) {
		return !heading || tracks[0].rows > 1;
	}

	/** @param {Band} band */
	isFolded(band) {
		const atFirst = band.startsFolded || (this.isCompact && band.heading !== null);
		return this.isFoldable(band) && atFirst !== this.toggled.has(band.key);
	}

	/** @param {Band} band */
	toggle(band) {
		if (!this.toggled.delete(band.key)) {
			this.toggled.add(band.key);
		}
		this.arrange();
	}

	/** @param {Track} track */
	unfold(track) {
		const band = this.bandOf(track);
		[band, band.heading].forEach((each) => each && this.isFolded(each) && this.toggle(each));
	}

	arrange() {
		this.height = 0;
		for (const band of this.bands) {
			band.y = this.height;
			if (!band.heading) {
				band.height = HEADING_HEIGHT;
			} else if (this.isFolded(band.heading)) {
				band.height = 0;
			} else {
				band.height = Math.round(band.tracks[0].rows * this.rowHeight(band)) + 2 * TRACK_PADDING;
			}
			this.height += band.height;
		}
	}

	/** @param {Track} track */
	bandOf(track) {
		return /** @type {Band} */ (this.bandOfTrack.get(track));
	}

	/** @param {Band} band */
	rowHeight(band) {
		const { kind, rows } = band.tracks[0];
		if (this.isFolded(band)) {
			return Math.min(FOLDED_HEIGHT, ROW_HEIGHT + rows) / rows;
		}
		return kind === "counter" ? SERIES_HEIGHT : ROW_HEIGHT;
	}

	/**
	 * Where a row is; or its heading, if that is folded.
	 * @param {{track: Track, row: number}} place
	 */
	extentOf({ track, row }) {
		const band = this.bandOf(track);
		if (band.heading && band.height === 0) {
			return { y: band.heading.y, height: HEADING_HEIGHT };
		}
		return { y: band.y + TRACK_PADDING + row * this.rowHeight(band), height: this.rowHeight(band) };
	}

	/**
	 * The rows below a height, or above it, the nearest first.
	 * @param {number} y
	 * @param {number} direction 1 or -1.
	 */
	*rowsBeyond(y, direction) {
		const tracks = [...this.bandOfTrack.keys()];
		for (const track of direction > 0 ? tracks : tracks.reverse()) {
			for (let n = 0; n < track.rows; n++) {
				const place = { track, row: direction > 0 ? n : track.rows - 1 - n };
				if (direction * (this.extentOf(place).y - y) > 0) {
					yield place;
				}
			}
		}
	}

	/**
	 * The bands that show between two heights.
	 * @param {number} top
	 * @param {number} bottom
	 */
	between(top, bottom) {
		return this.bands.filter(({ y, height }) => height > 0 && y <= bottom && y + height > top);
	}
}
