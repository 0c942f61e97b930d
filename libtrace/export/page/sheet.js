// A canvas the size of the window, which sticks to the top of a sheet as tall as the whole picture.
// The browser scrolls the sheet, and only what is in sight is drawn.
/* global byId, shorten */
/* exported Sheet */
"use strict";

const MIN_LABEL_WIDTH = 28;
const LABEL_PADDING = 5;

/** The colours of page.css that a canvas uses, by the names of their variables. */
const THEME_COLORS = ["paper", "panel", "line", "dim", "ink", "muted", "accent", "frameInk"];

class Sheet {
	/** @param {() => void} draw Called after the canvas is cleared. */
	constructor(draw) {
		this.scroller = byId("scroller");
		this.canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
		this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
		this.draw = draw;
		this.isPending = false;
		/** @type {Record<string, string>} */
		this.theme = {};
		this.letterWidth = 1;
		this.scroller.addEventListener("scroll", () => this.redraw());
		new ResizeObserver(() => this.redraw()).observe(this.scroller);
		matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
	}

	/** @param {number} height */
	setHeight(height) {
		/** @type {HTMLElement} */ (this.canvas.parentElement).style.height = `${height}px`;
	}

	redraw() {
		if (!this.isPending) {
			this.isPending = true;
			requestAnimationFrame(() => {
				this.isPending = false;
				this.clear();
				this.draw();
			});
		}
	}

	clear() {
		const { canvas, pen } = this;
		const { clientWidth, clientHeight } = this.scroller;
		const style = getComputedStyle(canvas);
		canvas.style.height = `${clientHeight}px`;
		canvas.width = Math.round(clientWidth * devicePixelRatio);
		canvas.height = Math.round(clientHeight * devicePixelRatio);
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.font = `${style.fontSize} ${style.fontFamily}`;
		pen.textBaseline = "middle";
		for (const name of THEME_COLORS) {
			this.theme[name] = style.getPropertyValue(`--${name}`);
		}
		this.letterWidth = pen.measureText("m").width;
	}

	/**
	 * Writes as much of a name as fits a box.
	 * @param {string} name
	 * @param {string} color
	 * @param {number} x The box's left edge.
	 * @param {number} y Its middle.
	 * @param {number} width
	 */
	label(name, color, x, y, width) {
		if (width >= MIN_LABEL_WIDTH) {
			const room = Math.floor((width - 2 * LABEL_PADDING) / this.letterWidth);
			this.pen.fillStyle = color;
			this.pen.fillText(shorten(name, room), x + LABEL_PADDING, y, width - LABEL_PADDING);
		}
	}
}
