// The controls that both pages have: buttons, the search box, the tooltip and the keys.
/* global element */
/* exported byId, button, copyButton, setPressed, matcher, showTooltip, listenToKeys */
"use strict";

const TOOLTIP_GAP = 14;
const COPIED_MS = 1200;

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} className
 * @param {() => void} onClick
 * @param {...(string | Node)} children
 */
function button(className, onClick, ...children) {
	const made = element("button", className, ...children);
	made.addEventListener("click", onClick);
	return made;
}

/**
 * @param {string} what For a screen reader, such as "the name".
 * @param {() => string} text
 */
function copyButton(what, text) {
	/** @param {ClipboardEvent} event */
	const fill = (event) => {
		event.clipboardData?.setData("text/plain", text());
		event.preventDefault();
	};
	// navigator.clipboard is missing from a page that is served over plain HTTP, as CI's often are.
	const made = button("copy", () => {
		document.addEventListener("copy", fill);
		made.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
		document.removeEventListener("copy", fill);
		setTimeout(() => (made.textContent = "Copy"), COPIED_MS);
	}, "Copy");
	made.setAttribute("aria-label", `Copy ${what}`);
	return made;
}

/**
 * @param {HTMLElement} control
 * @param {boolean} pressed
 */
function setPressed(control, pressed) {
	control.setAttribute("aria-pressed", `${pressed}`);
}

/**
 * Text is looked for in any case, "text" must be the whole name, and /text/ is a pattern. A path is
 * text: it has a slash inside, as /api/users/ has, or it stands in a name as it is.
 * @param {string} search
 * @param {string[]} names Those that are known.
 * @returns {((name: string) => boolean) | null} Null if the pattern is malformed.
 */
function matcher(search, names) {
	const inner = search.slice(1, -1);
	if (/^".+"$/s.test(search)) {
		return (name) => name === inner;
	}
	const isPattern =
		/^\/(\\.|\[[^\]]*\]|[^/\\[])+\/$/.test(search) && !names.some((name) => name.includes(search));
	try {
		const pattern = isPattern
			? new RegExp(inner)
			: new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
		return (name) => pattern.test(name);
	} catch (malformed) {
		return null;
	}
}

/**
 * Shows the tooltip beside the pointer, on whichever side has room; or hides it.
 * @param {Node[] | null} content
 * @param {{clientX: number, clientY: number}} pointer
 */
function showTooltip(content, { clientX, clientY } = { clientX: 0, clientY: 0 }) {
	const tooltip = byId("tooltip");
	tooltip.hidden = !content;
	if (content) {
		tooltip.replaceChildren(...content);
		const { offsetWidth, offsetHeight } = tooltip;
		const x = Math.min(clientX + TOOLTIP_GAP, innerWidth - offsetWidth - TOOLTIP_GAP);
		const fitsBelow = clientY + TOOLTIP_GAP + offsetHeight < innerHeight;
		const y = clientY + (fitsBelow ? TOOLTIP_GAP : -TOOLTIP_GAP - offsetHeight);
		tooltip.style.transform = `translate(${Math.max(0, x)}px, ${Math.max(0, y)}px)`;
	}
}

/**
 * Runs the action of each key that is pressed. The search box keeps its keys, but for Escape.
 * @param {Record<string, () => void>} actions By KeyboardEvent.key, with letters in lower case.
 */
function listenToKeys(actions) {
	const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
	/** @type {Record<string, () => void>} */
	const all = { ...actions, "/": () => searchBox.select() };
	addEventListener("keydown", (event) => {
		const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
		const isTyping = event.target === searchBox;
		if (event.ctrlKey || event.metaKey || event.altKey || (isTyping && key !== "Escape")) {
			return;
		}
		if (isTyping) {
			byId("canvas").focus();
		}
		if (key in all) {
			event.preventDefault();
			all[key]();
		}
	});
}
