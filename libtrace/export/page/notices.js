// The lines under the header that say what the picture lacks.
/* global byId, element, formatCount */
/* exported addNotice, showLosses */
"use strict";

/** @typedef {{isDamage: boolean, count: number, what: string}} Loss Written by page.c. */

/**
 * @param {"damage" | "remark"} kind
 * @param {string} lead
 * @param {...(string | Node)} rest
 */
function addNotice(kind, lead, ...rest) {
	byId("notices").append(element("p", kind, element("strong", "", lead), " ", ...rest));
}

/** @param {Loss[]} losses */
function showLosses(losses) {
	/** @param {boolean} isDamage */
	const list = (isDamage) =>
		losses
			.filter((loss) => loss.isDamage === isDamage)
			.map(({ count, what }) => formatCount(count, what, what))
			.join("; ");
	if (list(true)) {
		addNotice("damage", "The trace is damaged.", `${list(true)}.`);
	}
	if (list(false)) {
		addNotice("remark", "The trace was repaired.", `${list(false)}.`);
	}
}
