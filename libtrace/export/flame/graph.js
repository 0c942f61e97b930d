// Draws the frames that are in sight. The work follows those, not the size of the profile.
/* global Sheet */
/* exported Graph */
"use strict";

const ROW_HEIGHT = 20;
const MIN_FRAME_WIDTH = 1.5;
const MIN_MARK_WIDTH = 2;
/** The callers of the frame in focus are only tinted, so the page's own ink is legible on them. */
const CALLER_OPACITY = 0.28;
const ZOOM_MS = 180;

/** @typedef {(frame: Frame) => string | null} Painter A frame's colour, or null to dim it. */

class Graph {
	/** @param {Layout} layout */
	constructor(layout) {
		this.sheet = new Sheet(() => this.draw());
		this.scroller = this.sheet.scroller;
		this.canvas = this.sheet.canvas;
		this.layout = layout;
		this.focus = layout.root;
		/** @type {Frame | undefined} */
		this.hovered = undefined;
		/** @type {Painter} */
		this.painter = () => null;
		this.isSearching = false;
		/** @type {number[][]} Where narrow matches lie. They are drawn last, over their neighbours. */
		this.marks = [];
		/** The visible range of weight, and where and when its glide to the focus began. */
		this.view = { start: 0, width: layout.root.width };
		this.glide = { ...this.view, since: -Infinity };
	}

	/**
	 * @param {Layout} layout
	 * @param {Frame} focus The frame to fill the width.
	 * @param {Painter} painter
	 */
	show(layout, focus, painter) {
		if (focus !== this.focus) {
			const still = layout !== this.layout || matchMedia("(prefers-reduced-motion)").matches;
			this.glide = { ...this.view, since: still ? -Infinity : performance.now() };
			this.reveal(focus.depth * ROW_HEIGHT);
		}
		Object.assign(this, { layout, focus, painter });
		this.sheet.redraw();
	}

	/** @param {number} y Scrolled to, unless it is in sight. */
	reveal(y) {
		const { scrollTop, clientHeight } = this.scroller;
		if (y < scrollTop || y + ROW_HEIGHT > scrollTop + clientHeight) {
			this.sheet.setHeight(y + clientHeight);
			this.scroller.scrollTop = y - clientHeight / 4;
		}
	}

	/** Scrolls to the widest match below the focus, or to the mark that stands for it. */
	revealMatch() {
		const narrowest = (MIN_FRAME_WIDTH * this.focus.width) / this.scroller.clientWidth;
		let depth = this.focus.depth;
		for (let frame = /** @type {Frame | undefined} */ (this.focus); frame; ) {
			depth = frame.depth;
			const isDrawn = frame.width >= narrowest;
			frame = isDrawn && !this.painter(frame) ? this.layout.children(frame).find(this.layout.holdsMatch) : undefined;
		}
		this.reveal(depth * ROW_HEIGHT);
	}

	/** @param {MouseEvent} event */
	frameUnder(event) {
		const box = this.canvas.getBoundingClientRect();
		const depth = Math.floor((event.clientY - box.top + this.scroller.scrollTop) / ROW_HEIGHT);
		const share = (event.clientX - box.left) / box.width;
		return this.layout.frameAt(depth, this.focus.start + share * this.focus.width);
	}

	/** @param {Frame | undefined} frame */
	hover(frame) {
		if (frame !== this.hovered) {
			this.hovered = frame;
			this.canvas.style.cursor = frame ? "pointer" : "";
			this.sheet.redraw();
		}
	}

	draw() {
		const progress = Math.min(1, (performance.now() - this.glide.since) / ZOOM_MS);
		const left = (1 - progress) ** 3;
		this.view = {
			start: this.glide.start * left + this.focus.start * (1 - left),
			width: this.glide.width * left + this.focus.width * (1 - left),
		};
		this.sheet.pen.translate(0, -Math.round(this.scroller.scrollTop));
		this.sheet.setHeight(this.view.width > 0 ? this.drawFrames() * ROW_HEIGHT : 0);
		this.sheet.pen.fillStyle = this.sheet.theme.accent;
		this.marks.splice(0).forEach(([x, y]) => this.sheet.pen.fillRect(x, y, MIN_MARK_WIDTH, ROW_HEIGHT - 1));
		if (progress < 1) {
			this.sheet.redraw();
		}
	}

	/** Returns how many rows to scroll through: those in use, to a screen past the visible ones. */
	drawFrames() {
		const { clientWidth, clientHeight, scrollTop } = this.scroller;
		const rowLimit = (scrollTop + 2 * clientHeight) / ROW_HEIGHT;
		const narrowest = (MIN_FRAME_WIDTH * this.view.width) / clientWidth;
		const viewEnd = this.view.start + this.view.width;
		let row = [this.layout.root];
		let depth = 0;
		for (; row.length > 0 && depth < rowLimit; depth++) {
			const y = depth * ROW_HEIGHT;
			const inSight = y + 2 * ROW_HEIGHT > scrollTop && y < scrollTop + clientHeight;
			const below = [];
			for (const frame of row) {
				const children = this.layout.children(frame);
				const wide = children.findIndex((child) => child.width < narrowest);
				for (const child of wide < 0 ? children : children.slice(0, wide)) {
					if (child.start < viewEnd && child.start + child.width > this.view.start) {
						below.push(child);
					}
				}
				if (inSight) {
					this.drawFrame(frame, y);
					this.drawNarrow(children, wide, y + ROW_HEIGHT);
				}
			}
			row = below;
		}
		return depth + 1;
	}

	/**
	 * The left edge and the width of a range of weight on the canvas, clipped.
	 * @param {number} start
	 * @param {number} end
	 */
	project(start, end) {
		const from = Math.max(0, (start - this.view.start) / this.view.width);
		const to = Math.min(1, (end - this.view.start) / this.view.width);
		const pixels = this.canvas.width;
		const x = Math.round(from * pixels);
		return [x / devicePixelRatio, Math.max(0, Math.round(to * pixels) - x) / devicePixelRatio];
	}

	/**
	 * One grey box stands for all the children that are too narrow to tell apart. Those that hold a
	 * match are marked on it.
	 * @param {Frame[]} children
	 * @param {number} first The first of those, or -1.
	 * @param {number} y
	 */
	drawNarrow(children, first, y) {
		const { pen, theme } = this.sheet;
		if (first < 0) {
			return;
		}
		const last = children[children.length - 1];
		const [x, width] = this.project(children[first].start, last.start + last.width);
		pen.fillStyle = theme.dim;
		pen.fillRect(x, y, width, ROW_HEIGHT - 1);
		for (let i = first, marked = -1; this.isSearching && i < children.length; i++) {
			const { start } = children[i];
			const [left] = this.project(start, start);
			const isInView = start >= this.view.start && start < this.view.start + this.view.width;
			if (left > marked && isInView && this.layout.holdsMatch(children[i])) {
				this.marks.push([Math.min(left, this.scroller.clientWidth - MIN_MARK_WIDTH), y]);
				marked = left;
			}
		}
	}

	/**
	 * The part of a frame's width that was spent waiting has a colour of its own.
	 * @param {Frame} frame
	 * @param {number} y
	 */
	drawFrame(frame, y) {
		const { pen, theme } = this.sheet;
		const { names, palette, waitColor, differential } = this.layout.profile.data;
		const [x, span] = this.project(frame.start, frame.start + frame.width);
		const width = span > 2 ? span - 1 : span;
		const color = this.painter(frame);
		const isCaller = frame.depth < this.focus.depth;
		const waitWidth = color && !differential ? Math.round((width * frame.waiting) / frame.width) : 0;
		/** @type {(fill: string, left: number, extent: number) => void} */
		const fillBox = (fill, left, extent) => {
			pen.fillStyle = fill;
			pen.beginPath();
			pen.roundRect(left, y, extent, ROW_HEIGHT - 1, extent > 6 && extent === width ? 2.5 : 0);
			pen.fill();
		};
		pen.globalAlpha = isCaller && color ? CALLER_OPACITY : 1;
		fillBox(color || theme.dim, x, width - waitWidth);
		if (waitWidth > 0) {
			fillBox(palette[waitColor], x + width - waitWidth, waitWidth);
		}
		pen.globalAlpha = 1;
		if (frame === this.hovered) {
			pen.strokeStyle = theme.ink;
			pen.strokeRect(x + 0.5, y + 0.5, width - 1, ROW_HEIGHT - 2);
		}
		const ink = !color ? theme.muted : isCaller ? theme.ink : theme.frameInk;
		this.sheet.label(names[frame.name], ink, x, y + ROW_HEIGHT / 2, width);
	}
}
