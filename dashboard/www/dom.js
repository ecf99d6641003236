// Builds the page. All text goes in as text nodes, so nothing from a crawl can become markup.

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @param {string} tag @param {object} properties @param {...(Node | string | null)} children */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null));
  return node;
}

/** @param {string} label @param {() => unknown} action */
export const button = (label, action, className = "") => element("button", { onclick: action, className }, label);
/** @param {string} word */
export const badge = (word) => element("span", { className: `badge ${word}` }, word);
/** @param {string} text */
export const note = (text) => element("p", { className: "note" }, text);

/** @param {number} value */
export const count = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });
/** @param {string | null} time */
export const moment = (time) => (time ? new Date(time).toLocaleString() : "");

/** @param {number} value @param {[number, string][]} units the largest first */
function scaled(value, units) {
  const [size, name] = units.find(([least]) => value >= least) ?? units[units.length - 1];
  return `${Number((value / size).toPrecision(3))} ${name}`;
}
/** @param {number} seconds */
export const duration = (seconds) => scaled(seconds, [[86400, "days"], [3600, "h"], [60, "min"], [1, "s"]]);
/** @param {number} size */
export const bytes = (size) => scaled(size, [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [1024, "KiB"], [1, "B"]]);

/** @typedef {{title: string | Node, cell: (row: any) => Node | string, numeric?: boolean, sorted?: boolean}} Column */

/** @param {Column[]} columns @param {any[]} rows */
export function table(columns, rows, whenEmpty = "None.") {
  if (!rows.length) return note(whenEmpty);
  const kind = (/** @type {Column} */ column) => ({ className: column.numeric ? "number" : "" });
  const head = columns.map((column) => element("th", { ...kind(column), ariaSort: column.sorted ? "other" : null }, column.title));
  const body = rows.map((row) => element("tr", {}, ...columns.map((column) => element("td", kind(column), column.cell(row)))));
  return element("div", { className: "scroll" },
    element("table", {}, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body)));
}

/** A list of names and values, less those that have none. @param {[string, any][]} pairs */
export function facts(pairs) {
  const shown = pairs.map(([name, value]) => [name, [value].flat().filter(Boolean)]).filter(([, values]) => values.length);
  return element("dl", { className: "facts" },
    ...shown.flatMap(([name, values]) => [element("dt", {}, String(name)), element("dd", {}, .../** @type {any[]} */ (values))]));
}

/** Replaces a part of the page, unless that would take the focus or a selection from the user.
 * @param {HTMLElement} place @param {...Node} nodes */
export function refresh(place, ...nodes) {
  const next = element("div", {}, ...nodes);
  const selection = getSelection();
  const isSelecting = selection && !selection.isCollapsed && place.contains(selection.anchorNode);
  if (next.innerHTML === place.innerHTML || isSelecting) return;
  const focused = [...place.querySelectorAll("button")].indexOf(/** @type {any} */ (document.activeElement));
  place.replaceChildren(...next.childNodes);
  place.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
}
