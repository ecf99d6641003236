// Builds the page. All text goes in as text nodes, so nothing from a crawl can become markup.

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @param {string} tag @param {object} properties @param {...(Node | string | null)} children @returns {any} */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null));
  return node;
}

/** @param {string} label @param {() => unknown} action */
export const button = (label, action, className = "") => element("button", { onclick: action, className }, label);
/** @param {string} word */
export const badge = (word) => element("span", { className: `badge ${word}` }, word);
/** @param {...Node} buttons */
export const actions = (...buttons) => element("div", { className: "actions" }, ...buttons);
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

/** @typedef {{title: string, cell: (row: any) => Node | string, numeric?: boolean}} Column */

/** Gives a node a name by which a refresh knows it again. @param {string} key @param {HTMLElement} node */
export function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

/** The first column names a row, unless `keyOf` does. @param {Column[]} columns @param {any[]} rows
 * @param {(row: any) => string} [keyOf] */
export function table(columns, rows, whenEmpty = "None.", keyOf = undefined) {
  if (!rows.length) return note(whenEmpty);
  const cell = (/** @type {string} */ tag, /** @type {Column} */ column, /** @type {Node | string} */ content) => {
    const node = element(tag, { className: column.numeric ? "number" : "" }, ...(content ? [content] : []));
    node.dataset.title = column.title;
    return node;
  };
  const body = rows.map((row) => {
    const cells = columns.map((column) => cell("td", column, column.cell(row)));
    return keyed(keyOf ? keyOf(row) : cells[0].textContent, element("tr", {}, ...cells));
  });
  return element("div", { className: "scroll" }, element("table", { className: columns.length > 2 ? "wide" : "" },
    element("thead", {}, element("tr", {}, ...columns.map((column) => cell("th", column, column.title)))), element("tbody", {}, ...body)));
}

/** A list of names and values, less those that have none. @param {[string, any][]} pairs */
export function facts(pairs) {
  const shown = pairs.map(([name, value]) => [name, [value].flat().filter(Boolean)]).filter(([, values]) => values.length);
  return element("dl", { className: "facts" },
    ...shown.flatMap(([name, values]) => [element("dt", {}, String(name)), element("dd", {}, .../** @type {any[]} */ (values))]));
}

/** The values of a form. @param {string} id @returns {Record<string, any>} */
export const valuesOf = (id) => Object.fromEntries(new FormData(byId(id)));

/** @param {string} id @param {(values: any, submitter: any) => unknown} action */
export function onSubmit(id, action) {
  byId(id).addEventListener("submit", (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    action(valuesOf(id), event.submitter);
  });
}
