// What stands around the picture: the tooltip, and the panel for a selected box or period.
/* global element, tableRow, button, copyButton, abridge, formatAmount, formatCount, formatTime */
/* global BOX_FLAGS, PALETTE, SAMPLES_TABLE, readDetails, isSamePlace, trackTitle, groupTitle */
/* exported describeTarget, describeBox, describePeriod, filterCommand */
"use strict";

const TOOLTIP_LETTERS = 400;
const PANEL_LETTERS = 100000;
const LISTED_NAMES = 100;
const LISTED_FRAMES = 300;
const LISTED_LINKS = 50;

const SHOWN_FLAGS = /** @type {const} */ (["async", "unfinished", "overlap", "important", "summary", "late", "linked"]);

/** @param {number} ns */
function formatDuration(ns) {
	return formatAmount(ns, "ns");
}

/** @param {number} ns For people, and where that rounds it, to the nanosecond too. */
function formatExactly(ns) {
	return ns < 1000 ? formatDuration(ns) : `${formatDuration(ns)} (${ns.toLocaleString("en")} ns)`;
}

/** @param {Track} track */
function fullTitle(track) {
	return `${trackTitle(track).join(" ").trim()} · ${groupTitle(track)}`;
}

/** @param {Label} label */
function swatch({ color }) {
	const made = element("i", "swatch");
	made.style.background = PALETTE[color];
	return made;
}

/** @param {string} word */
function quoteForShell(word) {
	return /^[\w./:=@+,-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;
}

/**
 * The trace-filter command that cuts a period out of the page's inputs.
 * @param {About} about
 * @param {Period} period
 */
function filterCommand({ paths }, { start, end }) {
	const [since, until] = [Math.floor(start), Math.ceil(end)].map((ns) => `${BigInt(Math.max(0, ns))}ns`);
	const files = paths.filter((path) => path !== "-").map((path) => quoteForShell(path.replace(/^-/, "./-")));
	return `trace-filter --since ${since} --until ${until} --clip ${files.join(" ") || "TRACE"}`;
}

/**
 * @param {Box} box
 * @param {(ns: number) => string} format
 */
function figuresOf({ track, tile, index, dur }, format) {
	if (track.kind === "counter") {
		return [["Value", `${tile.boxes.value[index]}`], ["Held for", format(dur)]];
	}
	if (tile.boxes.flags[index] & BOX_FLAGS.instant) {
		return [];
	}
	const self = tile.selfOf(index);
	return [["Duration", format(dur)], ["Self", Number.isNaN(self) ? "unknown" : format(self)]];
}

/**
 * The tooltip's content, or null for none.
 * @param {Target} target
 */
function describeTarget({ band, box, crowd }) {
	/** @param {string} name */
	const heading = (name) => element("div", "whole-name", abridge(name, TOOLTIP_LETTERS));
	if (box) {
		const rows = [["Start", formatTime(box.start)], ...figuresOf(box, formatDuration)];
		return [heading(box.tile.labelOf(box.index).name), element("table", "figures", ...rows.map((row) => tableRow("td", row)))];
	}
	if (crowd) {
		return [element("div", "", `${formatCount(crowd.count, "event")} in ${formatDuration(crowd.end - crowd.start)}. Click to zoom.`)];
	}
	return band?.heading ? [heading(fullTitle(band.tracks[0])), element("div", "", formatCount(band.tracks[0].events, "event"))] : null;
}

/** @param {string[][]} pairs */
function definitions(pairs) {
	const list = element("dl", "");
	for (const [key, text] of pairs) {
		list.append(element("dt", "", abridge(key, TOOLTIP_LETTERS)), element("dd", "", abridge(text, PANEL_LETTERS)));
	}
	return list;
}

/**
 * @param {string} className
 * @param {(string | Node)[]} title
 * @param {...Node} content
 */
function section(className, title, ...content) {
	return element("section", className, element("div", "title", ...title), ...content);
}

/**
 * @param {number} count
 * @param {number} listed
 */
function sayMore(count, listed) {
	return count > listed ? [element("p", "", `and ${(count - listed).toLocaleString("en")} more`)] : [];
}

/**
 * @param {Trace} trace
 * @param {Box} box
 * @param {string[][]} fields
 */
function describeFacts(trace, box, fields) {
	const label = box.tile.labelOf(box.index);
	const facts = [
		["Start", `${formatTime(box.start)} (@${BigInt(trace.about.origin) + BigInt(box.start)}ns)`],
		...figuresOf(box, formatExactly),
		["Category", label.category],
		["Track", fullTitle(box.track)],
		["Flags", SHOWN_FLAGS.filter((flag) => box.tile.boxes.flags[box.index] & BOX_FLAGS[flag]).join(", ")],
		...fields.map(([key, text]) => (key === "tdur" ? ["CPU time", formatExactly(Number(text))] : [key, text])),
	];
	const name = element("div", "whole-name", abridge(label.name, PANEL_LETTERS));
	const title = [swatch(label), name, copyButton("the name", () => label.name)];
	return section("facts wide", title, definitions(facts.filter(([, text]) => text)));
}

/**
 * @param {Trace} trace
 * @param {Box} box
 * @param {Link[]} links
 * @param {(box: Box) => void} onFollow
 */
async function describeLinks(trace, box, links, onFollow) {
	const items = links.slice(0, LISTED_LINKS).map(async ({ cause, effect }) => {
		const isEffect = isSamePlace(effect, box);
		const other = await trace.find(isEffect ? cause : effect);
		const text = `${isEffect ? "from" : "to"} ${other ? other.tile.labelOf(other.index).name : "a slice that was left out"}`;
		return element("li", "", other ? button("name", () => onFollow(other), abridge(text, TOOLTIP_LETTERS)) : text);
	});
	const list = element("ol", "", ...(await Promise.all(items)));
	return section("links", [element("h2", "", "Links")], list, ...sayMore(links.length, LISTED_LINKS));
}

/**
 * The panel's sections for a box.
 * @param {Trace} trace
 * @param {Box} box
 * @param {Link[]} links
 * @param {(box: Box) => void} onFollow
 */
async function describeBox(trace, box, links, onFollow) {
	const details = await readDetails(box.tile, box.index);
	const stack = box.tile.stackOf(box.index);
	const sections = [describeFacts(trace, box, details?.fields || [])];
	if (!details) {
		sections.push(section("args", [element("h2", "", "Arguments")], element("p", "", "Left out of this page.")));
	} else if (details.args.length > 0) {
		const copy = copyButton("the arguments", () => details.args.map((pair) => pair.join(": ")).join("\n"));
		sections.push(section("args wide", [element("h2", "", "Arguments"), copy], definitions(details.args)));
	}
	if (stack.length > 1) {
		const frames = stack.slice(0, LISTED_FRAMES).map((name) => {
			const text = abridge(name, TOOLTIP_LETTERS);
			return Object.assign(element("li", "name", text), { title: text });
		});
		const title = [element("h2", "", "Stack"), copyButton("the stack", () => stack.join("\n"))];
		sections.push(section("stack", title, element("ol", "", ...frames), ...sayMore(stack.length, LISTED_FRAMES)));
	}
	if (links.length > 0) {
		sections.push(await describeLinks(trace, box, links, onFollow));
	}
	return sections;
}

/**
 * The panel's sections for a period.
 * @param {About} about
 * @param {Period} period
 * @param {{tables: {title: string, sums: Sum[]}[], isWhole: boolean} | null} result Null until known.
 * @param {(name: string) => void} onPick
 */
function describePeriod(about, period, result, onPick) {
	const command = `${filterCommand(about, period)} | trace-stat --sort self`;
	const bounds = [["From", formatTime(period.start)], ["To", formatTime(period.end)]];
	const title = [element("h2", "", `A period of ${formatDuration(period.end - period.start)}`)];
	const lead = section("period", title, definitions(bounds));
	lead.append(element("p", "", element("code", "", command), " ", copyButton("the command", () => command)));
	if (!result?.isWhole || result.tables.length === 0) {
		const remark = result?.isWhole ? "Nothing ran in it." : "Short slices that this page leaves out are not counted. The command counts all.";
		lead.append(element("p", "", result ? remark : "Adding up…"));
	}
	const tables = (result?.tables || []).map(({ title: heading, sums }) => {
		// The number of a flame chart's boxes is neither one of calls nor one of samples.
		const firstFigure = heading === SAMPLES_TABLE ? 1 : 0;
		const rows = sums.slice(0, LISTED_NAMES).map(({ label, count, total, self, lacksSelf }) => {
			const name = button("name", () => onPick(label.name), swatch(label), abridge(label.name, TOOLTIP_LETTERS));
			name.title = name.textContent || "";
			const least = result?.isWhole ? "" : "≥ ";
			const figures = [count.toLocaleString("en"), formatDuration(total)].map((figure) => least + figure);
			const row = tableRow("td", [name, ...figures.slice(firstFigure), (lacksSelf ? "≥ " : least) + formatDuration(self)]);
			row.title = `Total ${total} ns, self ${self} ns`;
			return row;
		});
		const heads = tableRow("th", [heading, ...["Count", "Total", "Self"].slice(firstFigure)]);
		const table = element("table", "figures", heads, ...rows);
		return element("section", "wide", table, ...sayMore(sums.length, LISTED_NAMES));
	});
	return [lead, ...tables];
}
