// The boxes of the graph, callers first or callees first. A frame's children are made when they
// are first drawn: in full, an inverted tree can be a hundred times the size of the profile.
/* exported CallersFirst, CalleesFirst */
"use strict";

class Frame {
	/**
	 * @param {Frame | null} parent
	 * @param {number} name
	 * @param {number} first The first of the items behind the frame; the layout says what they are.
	 */
	constructor(parent, name, first) {
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.name = name;
		this.first = first;
		this.count = 0;
		this.total = [0, 0];
		/** @type {number[] | null} Only where callers come first. */
		this.self = null;
		/** The left edge and the width, in units of weight. */
		this.start = 0;
		this.width = 0;
		/** @type {Frame[] | null} */
		this.children = null;
	}

	/** The frames from the root, which is left out, to this one. */
	path() {
		const path = [];
		for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent) {
			path.push(frame);
		}
		return path.reverse();
	}
}

class Layout {
	/**
	 * @param {Profile} profile
	 * @param {number} series The one that sets the widths.
	 * @param {(frame: Frame) => Frame[]} expand Makes a frame's children; called once for each.
	 */
	constructor(profile, series, expand) {
		this.profile = profile;
		this.series = series;
		this.expand = expand;
		this.root = new Frame(null, profile.name[0], 0);
		this.root.total = profile.total.map((total) => total[0]);
		this.root.width = this.root.total[series];
	}

	/**
	 * Widest first, so drawing can stop at the first child that is too narrow.
	 * @param {Frame} frame
	 */
	children(frame) {
		if (!frame.children) {
			const series = this.series;
			frame.children = this.expand(frame).filter((child) => child.total[series] > 0);
			frame.children.sort((a, b) => b.total[series] - a.total[series]);
			let start = frame.start;
			for (const child of frame.children) {
				child.start = start;
				child.width = child.total[series];
				start += child.width;
			}
		}
		return frame.children;
	}

	/**
	 * The deepest frame that a path of names leads to.
	 * @param {number[]} names
	 */
	follow(names) {
		let frame = this.root;
		for (const name of names) {
			const next = this.children(frame).find((child) => child.name === name);
			if (!next) {
				break;
			}
			frame = next;
		}
		return frame;
	}

	/**
	 * @param {number} depth
	 * @param {number} position In units of weight.
	 */
	frameAt(depth, position) {
		/** @type {Frame | undefined} */
		let frame = this.root;
		while (frame && frame.depth < depth) {
			frame = this.children(frame).find((child) => position < child.start + child.width);
		}
		return frame;
	}
}

/** A frame is one node of the profile, `first`. */
class CallersFirst extends Layout {
	/**
	 * @param {Profile} profile
	 * @param {number} series
	 */
	constructor(profile, series) {
		super(profile, series, (frame) => this.callees(frame));
	}

	/** @param {Frame} frame */
	callees(frame) {
		const { name, end, self, total } = this.profile;
		const children = [];
		for (let node = frame.first + 1; node < end[frame.first]; node = end[node]) {
			const child = new Frame(frame, name[node], node);
			child.total = [total[0][node], total[1][node]];
			child.self = [self[0][node], self[1][node]];
			children.push(child);
		}
		return children;
	}
}

/** A frame is a run of stacks that end alike; expanding it splits the run by the next caller. */
class CalleesFirst extends Layout {
	/**
	 * @param {Profile} profile
	 * @param {number} series
	 */
	constructor(profile, series) {
		super(profile, series, (frame) => this.callers(frame));
		const [first, second] = profile.self;
		/** For each stack, the node that it ends in. */
		this.leaf = profile.name.map((_, node) => node).filter((n) => first[n] + second[n] > 0);
		/** For each stack, the next node to show on the way to the root. */
		this.cursor = this.leaf.slice();
		/** Zero between calls; within one, a name's place among the children, from 1. */
		this.slot = new Int32Array(profile.data.names.length);
		this.root.count = this.leaf.length;
	}

	/** @param {Frame} frame */
	callers(frame) {
		const leaves = this.leaf.slice(frame.first, frame.first + frame.count);
		const cursors = this.cursor.slice(frame.first, frame.first + frame.count);
		const children = this.tally(frame, leaves, cursors);
		const { name, parent } = this.profile;
		let first = frame.first;
		const next = children.map((child) => {
			child.first = first;
			first += child.count;
			return child.first;
		});
		for (let i = 0; i < cursors.length; i++) {
			if (cursors[i] > 0) {
				const to = next[this.slot[name[cursors[i]]] - 1]++;
				this.leaf[to] = leaves[i];
				this.cursor[to] = parent[cursors[i]];
			}
		}
		children.forEach((child) => (this.slot[child.name] = 0));
		return children;
	}

	/**
	 * Makes a child for each name under the cursors, and sums its stacks.
	 * @param {Frame} frame
	 * @param {Int32Array} leaves
	 * @param {Int32Array} cursors
	 */
	tally(frame, leaves, cursors) {
		const { name, self } = this.profile;
		/** @type {Frame[]} */
		const children = [];
		for (let i = 0; i < cursors.length; i++) {
			if (cursors[i] > 0) {
				const caller = name[cursors[i]];
				if (this.slot[caller] === 0) {
					this.slot[caller] = children.push(new Frame(frame, caller, 0));
				}
				const child = children[this.slot[caller] - 1];
				child.count++;
				child.total[0] += self[0][leaves[i]];
				child.total[1] += self[1][leaves[i]];
			}
		}
		return children;
	}
}
