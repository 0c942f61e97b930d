// Decodes the page's blobs. tile.c and links.c write them, and tile.h says what the words mean.
/* global DecompressionStream */
/* exported readBlob, Reader, Tile, BOX_FLAGS, readDetails */
"use strict";

/** As enum trace_flag and tile.h have them. */
const BOX_FLAGS = {
	async: 1 << 0,
	unfinished: 1 << 1,
	overlap: 1 << 2,
	important: 1 << 3,
	summary: 1 << 4,
	late: 1 << 5,
	filtered: 1 << 11,
	linked: 1 << 12,
	instant: 1 << 13,
	hasLinks: 1 << 14,
};

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

const DOCUMENT_PARSED = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

/**
 * @param {string} id
 * @returns {Promise<Uint8Array | null>} Null if the blob was left out of the page.
 */
async function readBlob(id) {
	// An element is whole once something follows it.
	while (!document.getElementById(id)?.nextSibling && document.readyState === "loading") {
		await Promise.race([DOCUMENT_PARSED, new Promise(requestAnimationFrame)]);
	}
	const holder = document.getElementById(id);
	if (!holder?.nextSibling) {
		return null;
	}
	const binary = atob(holder.textContent || "");
	const compressed = new Uint8Array(binary.length);
	for (let i = 0; i < binary.length; i++) {
		compressed[i] = binary.charCodeAt(i);
	}
	const gunzip = new DecompressionStream("gzip");
	const writer = gunzip.writable.getWriter();
	writer.write(compressed);
	writer.close();
	return new Uint8Array(await new Response(gunzip.readable).arrayBuffer());
}

class Reader {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	get isDone() {
		return this.at >= this.bytes.length;
	}

	/** A varint. It multiplies, since a shift would keep only 32 bits. */
	number() {
		let byte = this.bytes[this.at++];
		let value = byte & 0x7f;
		for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
			byte = this.bytes[this.at++];
			value += (byte & 0x7f) * scale;
		}
		return value;
	}

	/** A zigzag varint. Its sign is taken from the first byte, since a large number is rounded. */
	signed() {
		const isNegative = this.bytes[this.at] & 1;
		const value = this.number();
		return isNegative ? -(value + 1) / 2 : value / 2;
	}

	sized() {
		const length = this.number();
		this.at += length;
		return this.bytes.subarray(this.at - length, this.at);
	}

	text() {
		return UTF8.decode(this.sized());
	}

	/** @param {number} count */
	column(count) {
		const values = new Float64Array(count);
		for (let i = 0; i < count; i++) {
			values[i] = this.number();
		}
		return values;
	}

	/** @param {number} count Of values that each fit 31 bits. */
	smallColumn(count) {
		return new Int32Array(this.column(count));
	}

	/** @param {number} count Of times, each given as a step from the one before. */
	starts(count) {
		const values = new Float64Array(count);
		for (let i = 0, time = 0; i < count; i++) {
			values[i] = time += this.signed();
		}
		return values;
	}

	/** @param {number} count */
	doubles(count) {
		this.at += 8 * count;
		return new Float64Array(this.bytes.slice(this.at - 8 * count, this.at).buffer);
	}
}

/**
 * @typedef {{name: string, category: string, color: number}} Label
 *
 * @typedef {object} Summary A tile below this one.
 * @property {number} id
 * @property {number} start
 * @property {number} end
 * @property {number} grain
 * @property {number} firstCluster
 * @property {number} endCluster
 */

/** Boxes and clusters are indexes into columns, which makes thousands of them quick to decode. */
class Tile {
	/**
	 * @param {number} id
	 * @param {Uint8Array} bytes
	 * @param {boolean} isCounter
	 */
	constructor(id, bytes, isCounter) {
		const reader = new Reader(bytes);
		this.id = id;
		this.hasDetails = reader.number() === 1;
		/** @type {Label[]} */
		this.labels = Array.from({ length: reader.number() }, () => ({
			color: reader.number(),
			name: reader.text(),
			category: reader.text(),
		}));
		this.frameLabel = reader.smallColumn(reader.number());
		/** -1 for a root. */
		this.frameParent = this.frameLabel.map((_, frame) => {
			const step = reader.signed();
			return step === 0 ? -1 : frame + step;
		});
		this.summaries = Tile.readSummaries(reader);
		this.clusters = Tile.readClusters(reader, isCounter);
		this.boxes = Tile.readBoxes(reader, isCounter);
	}

	/**
	 * @param {Reader} reader
	 * @returns {Summary[]}
	 */
	static readSummaries(reader) {
		const count = reader.number();
		const [ids, starts] = [reader.column(count), reader.starts(count)];
		const [durs, grains, sizes] = [reader.column(count), reader.column(count), reader.column(count)];
		let clusters = 0;
		return Array.from(ids, (id, i) => ({
			id,
			start: starts[i],
			end: starts[i] + durs[i],
			grain: grains[i],
			firstCluster: clusters,
			endCluster: (clusters += sizes[i]),
		}));
	}

	/**
	 * @param {Reader} reader
	 * @param {boolean} isCounter
	 */
	static readClusters(reader, isCounter) {
		const length = reader.number();
		return {
			length,
			start: reader.starts(length),
			dur: reader.column(length),
			row: reader.smallColumn(length),
			count: reader.column(length),
			color: reader.smallColumn(length),
			coverage: reader.smallColumn(length),
			low: reader.doubles(isCounter ? length : 0),
			high: reader.doubles(isCounter ? length : 0),
		};
	}

	/**
	 * @param {Reader} reader
	 * @param {boolean} isCounter
	 */
	static readBoxes(reader, isCounter) {
		const length = reader.number();
		return {
			length,
			start: reader.starts(length),
			dur: reader.column(length),
			row: reader.smallColumn(length),
			frame: reader.smallColumn(length),
			flags: reader.smallColumn(length),
			rowsBelowParent: reader.smallColumn(length),
			selfCode: reader.column(length),
			value: reader.doubles(isCounter ? length : 0),
		};
	}

	/** @param {number} box */
	labelOf(box) {
		return this.labels[this.frameLabel[this.boxes.frame[box]]];
	}

	/**
	 * @param {number} box
	 * @returns {number} NaN if it is not known.
	 */
	selfOf(box) {
		const { dur, selfCode } = this.boxes;
		return selfCode[box] === 0 ? NaN : dur[box] - selfCode[box] + 1;
	}

	/** @param {number} box The names from its own to its root's. */
	stackOf(box) {
		const names = [];
		for (let frame = this.boxes.frame[box]; frame >= 0; frame = this.frameParent[frame]) {
			names.push(this.labels[this.frameLabel[frame]].name);
		}
		return names;
	}
}

/**
 * The fields and the arguments of a box, as pairs of a key and a text (see describe() in layout.c).
 * @param {Tile} tile
 * @param {number} box
 * @returns {Promise<{fields: string[][], args: string[][]} | null>} Null if they were left out.
 */
async function readDetails(tile, box) {
	const bytes = tile.hasDetails ? await readBlob(`d${tile.id}`) : new Uint8Array(box + 1);
	if (!bytes) {
		return null;
	}
	const all = new Reader(bytes);
	for (let i = 0; i < box; i++) {
		all.sized();
	}
	const pairs = [];
	for (const reader = new Reader(all.sized()); !reader.isDone; ) {
		pairs.push([reader.text(), reader.text()]);
	}
	const gap = [...pairs, [""]].findIndex(([key]) => key === "");
	return { fields: pairs.slice(0, gap), args: pairs.slice(gap + 1) };
}
