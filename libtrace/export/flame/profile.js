// The call tree that html.c embeds, and the figures that the page derives from it.
/* exported Profile */
"use strict";

/**
 * @typedef {object} Series One of the two weights that each node has.
 * @property {string} label
 * @property {string} unit "ns", "bytes", or what is counted.
 *
 * @typedef {object} Embedded
 * @property {boolean} differential Whether the series are one weight, after and before a change.
 * @property {boolean} normalized Whether to scale the second series to the whole of the first.
 * @property {boolean} inverted Whether the tree has callees above their callers.
 * @property {boolean} onlyWaits Whether all of the weight is time spent waiting.
 * @property {number} waitColor The colour of the names that mark a stack as a wait.
 * @property {Loss[]} losses
 * @property {number} shown The series that sets the widths at first.
 * @property {Series[]} series
 * @property {string[]} palette
 * @property {string[]} names
 * @property {number[]} colors For each name, an index into the palette.
 * @property {number[]} nodes Depth, name and a self value per series, in preorder from the root.
 *
 * @typedef {{name: number, self: number[], total: number[]}} FunctionRow
 */

const NODE_FIELDS = 4;

/** Nodes are indexes into flat arrays, which keeps half a million of them quick to load. */
class Profile {
	/** @param {Embedded} data */
	constructor(data) {
		this.data = data;
		this.size = data.nodes.length / NODE_FIELDS;
		this.name = new Int32Array(this.size);
		this.parent = new Int32Array(this.size);
		/** One past each node's last descendant. */
		this.end = new Int32Array(this.size);
		this.self = data.series.map(() => new Float64Array(this.size));
		this.readNodes();
		if (data.normalized) {
			const [after, before] = this.self.map((self) => self.reduce((sum, part) => sum + part));
			this.self[1] = this.self[1].map((part) => part && (part * after) / before);
		}
		this.total = this.self.map((self) => this.sumUpwards(self));
		const isWait = this.findWaits();
		/** The parts of self and of total that were spent waiting. */
		this.selfWaiting = this.self.map((self) => self.map((part, node) => part * isWait[node]));
		this.waiting = this.selfWaiting.map((self) => this.sumUpwards(self));
	}

	/** For each node, 1 if the stack that ends there is a wait. Its innermost frame says so. */
	findWaits() {
		const { inverted, onlyWaits, colors, waitColor } = this.data;
		const isWait = new Uint8Array(this.size);
		for (let node = 1; node < this.size; node++) {
			const parent = this.parent[node];
			isWait[node] = inverted && parent > 0 ? isWait[parent] : Number(onlyWaits || colors[this.name[node]] === waitColor);
		}
		return isWait;
	}

	readNodes() {
		const { nodes } = this.data;
		const path = [0];
		for (let node = 0, at = 0; node < this.size; node++, at += NODE_FIELDS) {
			const depth = nodes[at];
			path[depth] = node;
			this.parent[node] = depth > 0 ? path[depth - 1] : -1;
			this.end[node] = node + 1;
			this.name[node] = nodes[at + 1];
			this.self[0][node] = nodes[at + 2];
			this.self[1][node] = nodes[at + 3];
		}
		for (let node = this.size - 1; node > 0; node--) {
			const parent = this.parent[node];
			this.end[parent] = Math.max(this.end[parent], this.end[node]);
		}
	}

	/** @param {Float64Array} self */
	sumUpwards(self) {
		const total = self.slice();
		for (let node = this.size - 1; node > 0; node--) {
			total[this.parent[node]] += total[node];
		}
		return total;
	}

	/**
	 * The weight of the stacks that hold a matching name, each counted once.
	 * @param {Uint8Array} matches Indexed by name.
	 * @param {number} series
	 */
	matchedWeight(matches, series) {
		let weight = 0;
		for (let node = 1; node < this.size; ) {
			const hit = matches[this.name[node]];
			weight += hit ? this.total[series][node] : 0;
			node = hit ? this.end[node] : node + 1;
		}
		return weight;
	}

	/**
	 * Sums the nodes by name. A recursive function's total counts its outermost calls only.
	 * @returns {FunctionRow[]}
	 */
	functions() {
		const rows = this.data.names.map((_, name) => ({ name, self: [0, 0], total: [0, 0] }));
		const { inverted } = this.data;
		const own = inverted ? this.total : this.self;
		const coveredUntil = new Int32Array(rows.length);
		for (let node = 1; node < this.size; node++) {
			const row = rows[this.name[node]];
			// In an inverted tree, a function's self weight is the whole of its node below the root.
			if (!inverted || this.parent[node] === 0) {
				row.self[0] += own[0][node];
				row.self[1] += own[1][node];
			}
			if (node >= coveredUntil[row.name]) {
				coveredUntil[row.name] = this.end[node];
				row.total[0] += this.total[0][node];
				row.total[1] += this.total[1][node];
			}
		}
		return rows;
	}
}
