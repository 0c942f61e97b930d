// Weights and their changes as text. A pair of weights is after, then before.
/* global formatAmount, formatShare */
/* exported formatChange, formatSelfChange, relativeChange */
"use strict";

/**
 * From -1 for what vanished to 1 for what is new.
 * @param {number[]} weights
 */
function relativeChange([after, before]) {
	const change = (after - before) / Math.max(after, before);
	// Scaling leaves rounding errors in weights that are the same.
	return Math.abs(change) > 1e-9 ? change : 0;
}

/** @param {number[]} weights */
function formatChange([after, before]) {
	if (relativeChange([after, before]) === 0) {
		return "same";
	}
	if (before === 0 || after === 0) {
		return before === 0 ? "new" : "gone";
	}
	return (after > before ? "+" : "−") + formatShare(Math.abs(after - before), before);
}

/**
 * Only what one of the runs lacks is new or gone. A function that has self weight in one run may
 * be just a caller in the other.
 * @param {{self: number[], total: number[]}} weights
 * @param {string} unit
 */
function formatSelfChange({ self, total }, unit) {
	const [after, before] = self;
	if (total.includes(0)) {
		return formatChange(total);
	}
	if (after === before || !self.includes(0)) {
		return formatChange(self);
	}
	return (after > before ? "+" : "−") + formatAmount(after + before, unit);
}
