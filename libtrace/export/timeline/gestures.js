// Turns the wheel, the mouse and fingers into moves of the view, clicks and selected periods.
/* exported Gestures */
"use strict";

/** A press that moves no farther than this is a click. */
const CLICK_SLOP = 4;
const WHEEL_PIXELS_TO_DOUBLE = 240;
const PINCH_PIXELS_TO_DOUBLE = 60;
const WHEEL_LINE_PIXELS = 32;

/**
 * @typedef {{x: number, y: number}} Point On the canvas.
 *
 * @typedef {object} GestureListener
 * @property {(target: Target) => void} onClick
 * @property {(target: Target, event: MouseEvent) => void} onHover
 * @property {(period: Period) => void} onPeriod
 */

class Gestures {
	/**
	 * @param {View} view
	 * @param {GestureListener} listener
	 */
	constructor(view, listener) {
		this.view = view;
		this.listener = listener;
		/** @type {Map<number, Point>} Where each pointer that is down was last. */
		this.pointers = new Map();
		this.press = { x: 0, y: 0, hasMoved: false, selectsPeriod: false };
		/** @type {number | null} Where the mouse is, if it is over the plot. */
		this.hoverX = null;
		const { canvas } = view.sheet;
		canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
		canvas.addEventListener("pointerdown", (event) => this.onDown(event));
		canvas.addEventListener("pointermove", (event) => this.onMove(event));
		canvas.addEventListener("pointerup", (event) => this.onUp(event));
		canvas.addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
		canvas.addEventListener("pointerleave", (event) => {
			this.hoverX = null;
			listener.onHover({}, event);
		});
		canvas.addEventListener("dblclick", (event) => {
			const { box } = view.targetAt(this.pointOf(event));
			if (box && box.dur > 0) {
				view.fit({ start: box.start, end: box.start + box.dur });
			}
		});
	}

	/** @param {MouseEvent} event */
	pointOf({ clientX, clientY }) {
		const { left, top } = this.view.sheet.canvas.getBoundingClientRect();
		return { x: clientX - left, y: clientY - top };
	}

	/** @param {WheelEvent} event Over the names it is left to scroll them. */
	onWheel(event) {
		const { view } = this;
		const { x } = this.pointOf(event);
		const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS;
		this.listener.onHover({}, event);
		if (x < view.gutter) {
			return;
		}
		event.preventDefault();
		if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
			view.pan((event.deltaX || event.deltaY) * unit);
		} else {
			// A pinch on a touchpad comes as small turns of the wheel with Ctrl.
			const toDouble = event.ctrlKey ? PINCH_PIXELS_TO_DOUBLE : WHEEL_PIXELS_TO_DOUBLE;
			view.zoom(2 ** ((event.deltaY * unit) / toDouble), view.timeAt(x));
		}
	}

	/** @param {PointerEvent} event */
	onDown(event) {
		if (event.button === 0) {
			const point = this.pointOf(event);
			const isFirst = this.pointers.set(event.pointerId, point).size === 1;
			const selectsPeriod = isFirst && (event.shiftKey || this.view.isOnRuler(point));
			this.press = { ...point, hasMoved: !isFirst, selectsPeriod };
			this.view.sheet.canvas.setPointerCapture(event.pointerId);
			this.listener.onHover({}, event);
		}
	}

	/** @param {PointerEvent} event */
	onMove(event) {
		const { view, press } = this;
		const point = this.pointOf(event);
		const last = this.pointers.get(event.pointerId);
		this.hoverX = point.x >= view.gutter && event.pointerType === "mouse" ? point.x : null;
		if (!last) {
			this.listener.onHover(view.targetAt(point), event);
			return;
		}
		press.hasMoved = press.hasMoved || Math.hypot(point.x - press.x, point.y - press.y) > CLICK_SLOP;
		if (!press.hasMoved) {
			return;
		}
		const other = [...this.pointers.values()].find((each) => each !== last);
		this.pointers.set(event.pointerId, point);
		if (other) {
			const [before, after] = [last, point].map(({ x, y }) => Math.max(1, Math.hypot(x - other.x, y - other.y)));
			view.zoom(before / after, view.timeAt(other.x));
		} else if (press.selectsPeriod) {
			const times = [press.x, point.x].map((x) => Math.round(view.timeAt(Math.max(x, view.gutter))));
			view.period = { start: Math.min(...times), end: Math.max(...times) };
			view.sheet.redraw();
		} else {
			view.pan(last.x - point.x);
			view.sheet.scroller.scrollTop += last.y - point.y;
		}
	}

	/** @param {PointerEvent} event */
	onUp(event) {
		const { view, press } = this;
		if (!this.pointers.delete(event.pointerId)) {
			return;
		}
		if (!press.hasMoved) {
			this.listener.onClick(view.targetAt(press));
		} else if (press.selectsPeriod && view.period) {
			this.listener.onPeriod(view.period);
		}
	}
}
