// Draws frames on a canvas the size of the window. The work follows what is visible, not the
// size of the profile.
/* global shorten */
/* exported Graph */
"use strict";

const ROW_HEIGHT = 20;
const MIN_FRAME_WIDTH = 1.5;
const MIN_LABEL_WIDTH = 28;
const LABEL_PADDING = 5;
const ZOOM_MS = 180;

/** @typedef {(frame: Frame) => string | null} Painter A frame's colour, or null to dim it. */

class Graph {
	/**
	 * @param {HTMLElement} scroller
	 * @param {HTMLCanvasElement} canvas Sticks to the top of a sheet that is as tall as the graph.
	 * @param {Layout} layout
	 */
	constructor(scroller, canvas, layout) {
		this.scroller = scroller;
		this.canvas = canvas;
		this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
		this.layout = layout;
		this.focus = layout.root;
		/** @type {Frame | undefined} */
		this.hovered = undefined;
		/** @type {Painter} */
		this.painter = () => null;
		/** The visible range of weight, and where and when its glide to the focus began. */
		this.view = { start: 0, width: layout.root.width };
		this.glide = { ...this.view, since: -Infinity };
		this.theme = { ink: "", dim: "", dimInk: "", outline: "", letterWidth: 1 };
		this.pending = false;
		scroller.addEventListener("scroll", () => this.redraw());
		new ResizeObserver(() => this.redraw()).observe(scroller);
		matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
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
		this.redraw();
	}

	/** @param {number} y Scrolled to, unless it is in sight. */
	reveal(y) {
		const { scrollTop, clientHeight } = this.scroller;
		if (y < scrollTop || y + ROW_HEIGHT > scrollTop + clientHeight) {
			this.setHeight(y + clientHeight);
			this.scroller.scrollTop = y - clientHeight / 4;
		}
	}

	/** @param {number} height */
	setHeight(height) {
		/** @type {HTMLElement} */ (this.canvas.parentElement).style.height = `${height}px`;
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
			this.redraw();
		}
	}

	redraw() {
		if (!this.pending) {
			this.pending = true;
			requestAnimationFrame(() => this.draw());
		}
	}

	draw() {
		const progress = Math.min(1, (performance.now() - this.glide.since) / ZOOM_MS);
		const left = (1 - progress) ** 3;
		this.view = {
			start: this.glide.start * left + this.focus.start * (1 - left),
			width: this.glide.width * left + this.focus.width * (1 - left),
		};
		this.pending = false;
		this.clear();
		this.setHeight(this.view.width > 0 ? this.drawFrames() * ROW_HEIGHT : 0);
		if (progress < 1) {
			this.redraw();
		}
	}

	clear() {
		const { clientWidth, clientHeight, scrollTop } = this.scroller;
		const style = getComputedStyle(this.canvas);
		this.canvas.style.height = `${clientHeight}px`;
		this.canvas.width = Math.round(clientWidth * devicePixelRatio);
		this.canvas.height = Math.round(clientHeight * devicePixelRatio);
		this.pen.scale(devicePixelRatio, devicePixelRatio);
		this.pen.translate(0, -Math.round(scrollTop));
		this.pen.font = `${style.fontSize} ${style.fontFamily}`;
		this.pen.textBaseline = "middle";
		this.theme = {
			ink: style.getPropertyValue("--frame-ink"),
			dim: style.getPropertyValue("--dim"),
			dimInk: style.getPropertyValue("--muted"),
			outline: style.getPropertyValue("--ink"),
			letterWidth: this.pen.measureText("m").width,
		};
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
	 * One grey box stands for all the children that are too narrow to tell apart.
	 * @param {Frame[]} children
	 * @param {number} first The first of those, or -1.
	 * @param {number} y
	 */
	drawNarrow(children, first, y) {
		if (first >= 0) {
			const last = children[children.length - 1];
			const [x, width] = this.project(children[first].start, last.start + last.width);
			this.pen.fillStyle = this.theme.dim;
			this.pen.fillRect(x, y, width, ROW_HEIGHT - 1);
		}
	}

	/**
	 * @param {Frame} frame
	 * @param {number} y
	 */
	drawFrame(frame, y) {
		const { pen, theme } = this;
		const [x, span] = this.project(frame.start, frame.start + frame.width);
		const width = span > 2 ? span - 1 : span;
		const color = this.painter(frame);
		pen.globalAlpha = frame.depth < this.focus.depth ? 0.55 : 1;
		pen.fillStyle = color || theme.dim;
		pen.beginPath();
		pen.roundRect(x, y, width, ROW_HEIGHT - 1, width > 6 ? 2.5 : 0);
		pen.fill();
		pen.globalAlpha = 1;
		if (frame === this.hovered) {
			pen.strokeStyle = theme.outline;
			pen.strokeRect(x + 0.5, y + 0.5, width - 1, ROW_HEIGHT - 2);
		}
		if (width >= MIN_LABEL_WIDTH) {
			const room = Math.floor((width - 2 * LABEL_PADDING) / theme.letterWidth);
			const label = shorten(this.layout.profile.data.names[frame.name], room);
			pen.fillStyle = color ? theme.ink : theme.dimInk;
			pen.fillText(label, x + LABEL_PADDING, y + ROW_HEIGHT / 2, width - LABEL_PADDING);
		}
	}
}
