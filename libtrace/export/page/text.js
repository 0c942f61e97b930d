// Figures as text, and text as elements. Names reach the document through element() alone, which
// never parses them as markup.
/* exported element, tableRow, formatCount, formatAmount, formatShare, shorten, abridge */
"use strict";

/** @type {Map<string, [number, string][]>} The multiples of each unit, largest first. */
const MULTIPLES = new Map([
	["ns", [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]]],
	["bytes", [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]]],
]);

const FOUR_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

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
 * @param {string} tag Of the cells.
 * @param {(string | Node)[]} cells
 */
function tableRow(tag, cells) {
	return element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
function formatCount(count, one, many = `${one}s`) {
	return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/**
 * @param {number} amount
 * @param {string} unit "ns", "bytes", or what is counted.
 */
function formatAmount(amount, unit) {
	const multiples = MULTIPLES.get(unit);
	if (!multiples) {
		return formatCount(Math.round(amount), unit.replace(/^(call|sample)s$/, "$1"), unit);
	}
	const [size, symbol] = multiples.find(([least]) => amount >= least) || multiples[multiples.length - 1];
	return `${FOUR_DIGITS.format(amount / size)} ${symbol}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	const percent = whole > 0 ? (100 * part) / whole : 0;
	return `${percent.toFixed(percent < 1 ? 2 : 1)}%`;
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

/**
 * Fits a text in so many letters, and says how many of its middle are left out.
 * @param {string} text
 * @param {number} room
 */
function abridge(text, room) {
	const half = Math.floor(room / 2);
	const omitted = formatCount(text.length - 2 * half, "more letter");
	return text.length > room ? `${text.slice(0, half)} … ${omitted} … ${text.slice(-half)}` : text;
}
