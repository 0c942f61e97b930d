// What stands around the graph: the tooltip and the list of functions.
/* global element, shorten, formatWeight, formatShare, formatChange, relativeChange */
/* exported changeColor, describeFrame, placeTooltip, listFunctions */
"use strict";

const LISTED_FUNCTIONS = 40;
const LIST_LETTERS = 26;
const TOOLTIP_GAP = 14;
const TOOLTIP_LETTERS = 1200;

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
 * @param {string} tag
 * @param {string[]} cells
 */
function tableRow(tag, cells) {
	return element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
}

/**
 * The tooltip's content: the name, then a column for each series.
 * @param {Profile} profile
 * @param {Frame} frame
 * @param {number} shown The series that shares are taken of.
 */
function describeFrame(profile, frame, shown) {
	const { series, names, differential } = profile.data;
	const plainOrder = series[0].label === series[1].label ? [0] : [0, 1];
	const order = differential ? [1, 0] : plainOrder;
	/** @type {(label: string, weights: number[]) => HTMLElement} */
	const row = (label, weights) =>
		tableRow("td", [
			label,
			...order.map((i) => formatWeight(weights[i], series[i])),
			differential ? formatChange(weights) : formatShare(weights[shown], profile.total[shown][0]),
		]);
	const heads = ["", ...order.map((i) => series[i].label), differential ? "Change" : "Share"];
	const table = element("table", "", tableRow("th", heads), row("Total", frame.total));
	if (frame.self) {
		table.append(row("Self", frame.self));
	}
	return [element("div", "name", names[frame.name].slice(0, TOOLTIP_LETTERS)), table];
}

/**
 * Beside the pointer, on whichever side has room.
 * @param {HTMLElement} tooltip
 * @param {MouseEvent} event
 */
function placeTooltip(tooltip, event) {
	const { offsetWidth, offsetHeight } = tooltip;
	const x = Math.min(event.clientX + TOOLTIP_GAP, innerWidth - offsetWidth - TOOLTIP_GAP);
	const fitsBelow = event.clientY + TOOLTIP_GAP + offsetHeight < innerHeight;
	const y = event.clientY + (fitsBelow ? TOOLTIP_GAP : -TOOLTIP_GAP - offsetHeight);
	tooltip.style.transform = `translate(${Math.max(0, x)}px, ${Math.max(0, y)}px)`;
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
 * A button for each of the functions with the most self weight, or the largest change in it.
 * @param {Profile} profile
 * @param {FunctionRow[]} rows
 * @param {number} shown
 * @param {(name: string) => void} onPick
 */
function listFunctions(profile, rows, shown, onPick) {
	const { series, names, palette, colors, differential } = profile.data;
	const whole = profile.total[shown][0];
	/** @type {(row: FunctionRow) => number} */
	const score = ({ self }) => (differential ? Math.abs(self[0] - self[1]) : self[shown]);
	return best(rows, score).map((row, _, [top]) => {
		const amount = formatWeight(score(row), series[shown]);
		const figures = differential
			? [(row.self[0] > row.self[1] ? "+" : "−") + amount, formatChange(row.self)]
			: [formatShare(row.self[shown], whole), formatShare(row.total[shown], whole)];
		const bar = element("i", "");
		bar.style.width = `${(100 * score(row)) / score(top)}%`;
		bar.style.background = differential ? changeColor(row.self) : palette[colors[row.name]];
		const cells = figures.map((figure) => element("span", "figure", figure));
		const label = element("span", "name", shorten(names[row.name], LIST_LETTERS));
		const button = element("button", "", label, ...cells, bar);
		button.title = names[row.name];
		button.addEventListener("click", () => onPick(names[row.name]));
		return button;
	});
}
