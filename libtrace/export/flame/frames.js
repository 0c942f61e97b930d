// The boxes of the graph, in the order of the tree or in reverse. A frame's children are made when
// they are first drawn: in full, a reversed tree can be a hundred times the size of the profile.
/* exported nameKey, ForwardLayout, ReversedLayout */
"use strict";

/**
 * A short stand-in for a name in the address. Unlike the name's index, it stays the same when the
 * page is made again from another run. It is the hash FNV-1a.
 * @param {string} name
 */
function nameKey(name) {
	let hash = 0x811c9dc5;
	for (let i = 0; i < name.length; i++) {
		hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
	}
	return (hash >>> 0).toString(36);
}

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
		/** The part of the total that was spent waiting, in the series that sets the widths. */
		this.waiting = 0;
		/** The left edge and the width, in units of weight. */
		this.start = 0;
		this.width = 0;
		/** @type {Frame[] | null} */
		this.children = null;
		/** Set with the children. */
		this.self = [0, 0];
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
		this.root.waiting = profile.waiting[series][0];
		/** @type {(frame: Frame) => boolean} Whether it, or a frame below it, matches the search. */
		this.holdsMatch = () => false;
	}

	/**
	 * Widest first, so drawing can stop at the first child that is too narrow.
	 * @param {Frame} frame
	 */
	children(frame) {
		if (!frame.children) {
			const series = this.series;
			const all = this.expand(frame);
			frame.self = frame.total.map((total, i) => {
				const rest = all.reduce((left, child) => left - child.total[i], total);
				// Scaling leaves rounding errors.
				return rest > total * 1e-12 ? rest : 0;
			});
			frame.children = all.filter((child) => child.total[series] > 0);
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
	 * The weights of the stacks that end in a frame.
	 * @param {Frame} frame
	 */
	selfOf(frame) {
		this.children(frame);
		return frame.self;
	}

	/**
	 * The deepest frame that a path leads to.
	 * @param {string[]} keys Of the names, as nameKey() gives them.
	 */
	follow(keys) {
		const { names } = this.profile.data;
		let frame = this.root;
		for (const key of keys) {
			const next = this.children(frame).find((child) => nameKey(names[child.name]) === key);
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
class ForwardLayout extends Layout {
	/**
	 * @param {Profile} profile
	 * @param {number} series
	 */
	constructor(profile, series) {
		super(profile, series, (frame) => this.nodesBelow(frame));
	}

	/** @param {Frame} frame */
	nodesBelow(frame) {
		const { name, end, waiting, total } = this.profile;
		const children = [];
		for (let node = frame.first + 1; node < end[frame.first]; node = end[node]) {
			const child = new Frame(frame, name[node], node);
			child.total = [total[0][node], total[1][node]];
			child.waiting = waiting[this.series][node];
			children.push(child);
		}
		return children;
	}

	/** @param {Uint8Array} matches Indexed by name. */
	setMatches(matches) {
		const { name, parent, size, total } = this.profile;
		const holds = name.map((each, node) => (total[this.series][node] > 0 ? matches[each] : 0));
		for (let node = size - 1; node > 0; node--) {
			holds[parent[node]] |= holds[node];
		}
		this.holdsMatch = (/** @type {Frame} */ frame) => holds[frame.first] === 1;
	}
}

/** A frame is a run of stacks that end alike; expanding it splits the run by the next name. */
class ReversedLayout extends Layout {
	/**
	 * @param {Profile} profile
	 * @param {number} series
	 */
	constructor(profile, series) {
		super(profile, series, (frame) => this.splitStacks(frame));
		const [first, second] = profile.self;
		/** For each stack, the node that it ends in. */
		this.leaf = profile.name.map((_, node) => node).filter((n) => first[n] + second[n] > 0);
		/** For each stack, the next node to show on the way to the root. */
		this.cursor = this.leaf.slice();
		/** Zero between calls; within one, a name's place among the children, from 1. */
		this.slot = new Int32Array(profile.data.names.length);
		this.root.count = this.leaf.length;
	}

	/** @param {Uint8Array} matches Indexed by name. */
	setMatches(matches) {
		const { name, parent, size, self } = this.profile;
		/** For each node, whether it or one on the way to the root matches. */
		const leadsToMatch = new Uint8Array(size);
		for (let node = 1; node < size; node++) {
			leadsToMatch[node] = matches[name[node]] | leadsToMatch[parent[node]];
		}
		// A frame's cursors move on when it is expanded, so then its children are asked.
		this.holdsMatch = (/** @type {Frame} */ frame) => {
			for (const pending = [frame]; pending.length > 0; ) {
				const { name: own, children, first, count } = /** @type {Frame} */ (pending.pop());
				children?.forEach((child) => pending.push(child));
				let holds = matches[own] === 1;
				for (let i = first; !children && !holds && i < first + count; i++) {
					holds = leadsToMatch[this.cursor[i]] === 1 && self[this.series][this.leaf[i]] > 0;
				}
				if (holds) {
					return true;
				}
			}
			return false;
		};
	}

	/** @param {Frame} frame */
	splitStacks(frame) {
		const leaves = this.leaf.slice(frame.first, frame.first + frame.count);
		const cursors = this.cursor.slice(frame.first, frame.first + frame.count);
		const children = this.sumByName(frame, leaves, cursors);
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
	sumByName(frame, leaves, cursors) {
		const { name, self, selfWaiting } = this.profile;
		/** @type {Frame[]} */
		const children = [];
		for (let i = 0; i < cursors.length; i++) {
			if (cursors[i] > 0) {
				const next = name[cursors[i]];
				if (this.slot[next] === 0) {
					this.slot[next] = children.push(new Frame(frame, next, 0));
				}
				const child = children[this.slot[next] - 1];
				child.count++;
				child.waiting += selfWaiting[this.series][leaves[i]];
				child.total[0] += self[0][leaves[i]];
				child.total[1] += self[1][leaves[i]];
			}
		}
		return children;
	}
}
