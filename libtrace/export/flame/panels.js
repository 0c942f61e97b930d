// What stands around the graph: a frame's figures, and the list of functions.
/* global element, tableRow, button, shorten, formatAmount, formatShare */
/* global formatChange, formatSelfChange, relativeChange */
/* exported changeColor, frameFigures, chooseFunctions, listFunctions */
"use strict";

const LISTED_FUNCTIONS = 40;
const LIST_LETTERS = 26;
/** How much of the text before a difference is shown with it. */
const LEAD_IN_LETTERS = 4;

/**
 * Red for growth and blue for shrinkage, the stronger the larger.
 * @param {number[]} weights After and before.
 */
function changeColor(weights) {
	const change = relativeChange(weights);
	const strength = Math.abs(change) ** 0.7;
	return `hsl(${change > 0 ? 6 : 212}, ${Math.min(90, 300 * strength)}%, ${86 - 22 * strength}%)`;
}

/**
 * A table with a column for each series.
 * @param {Layout} layout
 * @param {Frame} frame
 * @param {boolean} isInverted Whether callees come first.
 */
function frameFigures(layout, frame, isInverted) {
	const { profile, series: shown } = layout;
	const { series, names, differential } = profile.data;
	const whole = profile.total[shown][0];
	const plainOrder = series[0].label === series[1].label ? [0] : [0, 1];
	const order = differential ? [1, 0] : plainOrder;
	const self = layout.selfOf(frame);
	/** @type {(label: string, weights: number[], change: string) => HTMLElement} */
	const row = (label, weights, change) => {
		const amounts = order.map((i) => (Number.isNaN(weights[i]) ? "" : formatAmount(weights[i], series[i].unit)));
		return tableRow("td", [label, ...amounts, differential ? change : formatShare(weights[shown], whole)]);
	};
	// Where callees come first, a frame's weight is a part of the first callee's self weight.
	const [callee] = isInverted ? frame.path() : [];
	const label = !callee ? "Total" : callee === frame ? "Self" : `Self of ${shorten(names[callee.name], 14)}`;
	const heads = ["", ...order.map((i) => series[i].label), differential ? "Change" : "Share"];
	const table = element("table", "figures", tableRow("th", heads), row(label, frame.total, formatChange(frame.total)));
	if (!isInverted && frame.parent) {
		table.append(row("Self", self, formatSelfChange({ self, total: frame.total }, series[0].unit)));
	}
	if (frame.waiting > 0 && !differential) {
		table.append(row("Waiting", series.map((_, i) => (i === shown ? frame.waiting : NaN)), ""));
	}
	return table;
}

/**
 * The first few by a score, best first, without sorting them all.
 * @param {FunctionRow[]} rows
 * @param {(row: FunctionRow) => number} score
 */
function best(rows, score) {
	/** @type {FunctionRow[]} */
	const kept = [];
	let bar = 0;
	for (const row of rows) {
		if (score(row) > bar) {
			kept.push(row);
		}
		if (kept.length === 2 * LISTED_FUNCTIONS) {
			kept.sort((a, b) => score(b) - score(a)).length = LISTED_FUNCTIONS;
			bar = score(kept[LISTED_FUNCTIONS - 1]);
		}
	}
	return kept.sort((a, b) => score(b) - score(a)).slice(0, LISTED_FUNCTIONS);
}

/**
 * The self weight, or in a differential graph its change.
 * @param {Profile} profile
 * @param {FunctionRow} row
 * @param {number} shown
 */
function heatOf(profile, { self }, shown) {
	return profile.data.differential ? Math.abs(self[0] - self[1]) : self[shown];
}

/**
 * The hottest functions. Of a search's matches, those without heat follow by their total.
 * @param {Profile} profile
 * @param {FunctionRow[]} rows
 * @param {number} shown
 * @param {boolean} areMatches
 */
function chooseFunctions(profile, rows, shown, areMatches) {
	const hottest = best(rows, (row) => heatOf(profile, row, shown));
	const cold = areMatches ? rows.filter((row) => heatOf(profile, row, shown) === 0) : [];
	return [...hottest, ...best(cold, ({ total }) => total[0] + total[1])].slice(0, LISTED_FUNCTIONS);
}

/**
 * Short labels for names. Names whose labels would be equal show where they differ instead.
 * @param {string[]} names
 */
function distinctLabels(names) {
	const labels = names.map((name) => shorten(name, LIST_LETTERS));
	return names.map((name, i) => {
		const twins = names.filter((_, other) => other !== i && labels[other] === labels[i]);
		const shared = twins.map((twin) => name.split("").findIndex((letter, at) => letter !== twin[at]));
		const from = Math.max(0, ...shared.map((at) => (at < 0 ? name.length : at) - LEAD_IN_LETTERS));
		if (twins.length === 0 || from === 0) {
			return twins.length === 0 ? labels[i] : name.slice(0, 2 * LIST_LETTERS);
		}
		return `${labels[i].slice(0, LIST_LETTERS / 3)}…${name.slice(from, from + LIST_LETTERS)}`;
	});
}

/**
 * A button for each function, with its name for its title.
 * @param {Profile} profile
 * @param {FunctionRow[]} rows
 * @param {number} shown
 * @param {(name: string) => void} onPick
 */
function listFunctions(profile, rows, shown, onPick) {
	const { series, names, palette, colors, differential } = profile.data;
	const { unit } = series[shown];
	const whole = profile.total[shown][0];
	const labels = distinctLabels(rows.map(({ name }) => names[name]));
	return rows.map((row, i) => {
		const figures = differential
			? [formatAmount(row.self[1], unit), formatAmount(row.self[0], unit), formatSelfChange(row, unit)]
			: [formatShare(row.self[shown], whole), formatShare(row.total[shown], whole)];
		const bar = element("i", "");
		bar.style.width = `${(100 * heatOf(profile, row, shown)) / (heatOf(profile, rows[0], shown) || 1)}%`;
		bar.style.background = differential ? changeColor(row.self) : palette[colors[row.name]];
		const cells = figures.map((figure) => element("span", "figure", figure));
		const made = button("", () => onPick(names[row.name]), element("span", "name", labels[i]), ...cells, bar);
		made.title = names[row.name];
		return made;
	});
}
