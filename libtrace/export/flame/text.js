// Figures as text, and text as elements. Names reach the document through element() alone, which
// never parses them as markup.
/* exported element, shorten, formatWeight, formatShare, formatChange, relativeChange */
"use strict";

/** @type {Map<string, [number, string][]>} The multiples of each unit, largest first. */
const MULTIPLES = new Map([
	["ns", [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]]],
	["bytes", [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]]],
]);

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function element(tag, className, ...children) {
	const made = document.createElement(tag);
	made.className = className;
	made.append(...children);
	return made;
}

/**
 * @param {number} weight
 * @param {Series} series
 */
function formatWeight(weight, series) {
	const multiples = MULTIPLES.get(series.unit);
	if (!multiples) {
		const whole = Math.round(weight);
		const noun = whole === 1 ? series.unit.replace(/^(call|sample)s$/, "$1") : series.unit;
		return `${whole.toLocaleString("en")} ${noun}`;
	}
	const [size, unit] = multiples.find(([least]) => weight >= least) || multiples[multiples.length - 1];
	return `${(weight / size).toLocaleString("en", { maximumSignificantDigits: 4 })} ${unit}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	const percent = whole > 0 ? (100 * part) / whole : 0;
	return `${percent.toFixed(percent < 1 ? 2 : 1)}%`;
}

/** @param {number[]} weights After and before. */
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
 * From -1 for what vanished to 1 for what is new.
 * @param {number[]} weights After and before.
 */
function relativeChange([after, before]) {
	const change = (after - before) / Math.max(after, before);
	// Scaling leaves rounding errors in weights that are the same.
	return Math.abs(change) > 1e-9 ? change : 0;
}

/**
 * Fits a name in so many letters, giving up its leading namespaces before its end.
 * @param {string} name
 * @param {number} room
 */
function shorten(name, room) {
	let label = name;
	while (label.length > room && /^\w+::./.test(label)) {
		label = label.slice(label.indexOf("::") + 2);
	}
	return label.length > room ? `${label.slice(0, room - 1)}…` : label;
}
