// The dashboard's views. Each takes the API's JSON and fills its part of the page.
import { ask, order } from "./api.js";
import { hostLink, urlLink } from "./details.js";
import { badge, button, byId, bytes, count, duration, element, moment, note, refresh, table } from "./dom.js";

/** @typedef {import("./dom.js").Column} Column */

/** @param {string} title @param {string} member @returns {Column} */
const number = (title, member, format = count) => ({ title, numeric: true, cell: (row) => format(row[member]) });
/** @param {string} title @param {string} member @returns {Column} */
const text = (title, member) => ({ title, cell: (row) => row[member] ?? "" });
/** @param {string} title @param {string} member @returns {Column} */
const link = (title, member) => ({ title, cell: (row) => (row[member] ? urlLink(row[member]) : "") });
/** @type {Column} */
const HOST = { title: "Host", cell: (row) => hostLink(row.host) };

/** @param {string} id @param {string} title @param {Column[]} columns @param {any[]} rows */
function card(id, title, columns, rows, hidesIfEmpty = false) {
  byId(id).hidden = hidesIfEmpty && !rows.length;
  refresh(byId(id), element("h2", {}, title), table(columns, rows));
}

/** @param {Record<string, number>} counts */
const ranked = (counts) => Object.entries(counts).map(([name, value]) => ({ name, value })).sort((a, b) => b.value - a.value);

/** @param {any} totals */
export function showTotals(totals) {
  const skipped = ranked(totals.skipped);
  const figures = [["Fetched", count(totals.fetched)], ["Queued", count(totals.queued)], ["Failed", count(totals.failed)],
    ["Skipped", count(skipped.reduce((sum, row) => sum + row.value, 0))], ["Hosts", count(totals.hosts)], ["On disk", bytes(totals.disk_bytes)],
    ...(totals.rendered ? [["Rendered", count(totals.rendered)]] : [])];
  refresh(byId("figures"), ...figures.map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", { id: `figure-${name.toLowerCase().replace(" ", "-")}` }, value))));
  card("skipped", "Skipped", [text("Reason", "name"), number("URLs", "value")], skipped);
  card("errors", "Requests that went wrong", [text("Cause", "name"), number("Requests", "value")], ranked(totals.errors));
  card("alerts", "Alerts", [text("Channel", "channel"), number("Waiting", "queued"), text("Last error", "last_error")], totals.alerts, true);
  card("nodes", "Nodes", [text("Node", "node"), { title: "State", cell: (row) => badge(row.state) },
    number("Share", "share", (share) => `${Math.round(share * 100)}%`), number("Requests a second", "rate"), number("Queued", "queued"),
    number("Stored", "stored"), number("Lag", "lag"), number("Last heartbeat", "heartbeat_age", (age) => `${duration(age)} ago`)],
  [...(totals.nodes ?? []), ...(totals.absent_nodes ?? [])], true);
}

async function overview() {
  const status = await ask("status");
  const sentences = [status.limit && `Limited by ${status.limit}.`, status.time_needed && `The present queue needs about ${duration(status.time_needed)}.`,
    status.shells && `Pages that look like shells: ${count(status.shells)}. To run their scripts, crawl with ${status.advice_on_shells}.`];
  Object.assign(byId("limit"), { textContent: sentences.filter(Boolean).join(" "), hidden: !sentences.some(Boolean) });
  card("busiest", "Largest queues", [HOST, number("Queued", "queued")], status.busiest.slice(0, 6));
  card("parked", `Parked hosts: ${count(status.parked_hosts)}`, [HOST, number("Queued", "queued"), text("Why", "parked")], status.parked, true);
}

let hostOrder = "queued";

/** @param {Column} column @param {string} key @returns {Column} */
const sortable = (column, key) => ({ ...column, sorted: hostOrder === key, title: button(String(column.title), () => { hostOrder = key; hosts(); }) });

/** @param {any} row */
function hostActions(row) {
  const act = (/** @type {string} */ verb, /** @type {string} */ done) => () => order({ do: verb, hosts: [row.host] }, `${row.host} is ${done}.`);
  return element("div", { className: "actions" },
    row.paused ? button("Resume", act("resume", "resumed")) : button("Pause", act("pause", "paused")),
    row.blocked ? button("Unblock", act("unblock", "unblocked")) : button("Block", act("block", "blocked"), "danger"));
}

/** @param {any} row */
const hostState = (row) => (row.blocked ? "blocked" : row.paused ? "paused" : row.parked ? "parked" : row.queued ? "running" : "done");

async function hosts() {
  const answer = await ask("hosts", { search: byId("host-search").value, sort: hostOrder });
  byId("host-count").textContent = `${count(answer.hosts.length)} of ${count(answer.total)}`;
  refresh(byId("host-table"), table([sortable(HOST, "name"), { title: "State", cell: (row) => badge(hostState(row)) },
    sortable(number("Queued", "queued"), "queued"), sortable(number("Fetched", "fetched"), "fetched"), sortable(number("Failed", "failed"), "failed"),
    sortable(number("Pause", "pause", duration), "pause"), text("Set by", "pause_cause"), { title: "", cell: hostActions }], answer.hosts, "No host matches."));
}

async function changes() {
  const { events } = await ask("changes");
  refresh(byId("change-table"), table([{ title: "Change", cell: (row) => badge(row.change) }, link("URL", "url"),
    { title: "When", numeric: true, cell: (row) => moment(row.fetched_at) }], events, "No page has been fetched yet."));
}

/** @param {string} title @returns {Column} */
const urlList = (title) => ({ title, cell: (row) => element("div", {}, ...row.urls.map((/** @type {string} */ url) => element("div", {}, urlLink(url)))) });

/** @type {[string, string, Column[]][]} */
const REPORT = [
  ["broken", "Broken links", [link("URL", "url"), text("Why", "why"), link("Found on", "found_on")]],
  ["redirects", "Redirect chains", [urlList("Chain"), number("Hops", "hops")]],
  ["duplicates", "Groups of duplicates", [link("Original", "url"), urlList("Some copies"), number("Copies", "copies")]],
  ["slow", "Pages that took a second or more", [link("URL", "url"), number("Time", "seconds", duration)]],
  ["large", "Pages of 1 MiB or more", [link("URL", "url"), number("Size", "size", bytes)]],
  ["seeds_without_page", "Seeds that gave no page", [link("Seed", "url"), text("Why", "why")]],
  ["seeds_with_page", "Seeds that gave a page", [link("Seed", "url"), link("Page", "page")]],
];

async function report() {
  refresh(byId("view-report"), note("Reading the crawl…"));
  const answer = await ask("report", { limit: "50" });
  refresh(byId("view-report"), ...REPORT.map(([name, title, columns]) =>
    element("div", { className: "card" }, element("h2", {}, `${title}: ${count(answer[name].count)}`), table(columns, answer[name].items))));
}

/** The report reads the whole log, so it is made only when it is opened.
 * @type {Record<string, {load: () => Promise<void>, isLive: boolean}>} */
export const VIEWS = {
  overview: { load: overview, isLive: true },
  hosts: { load: hosts, isLive: true },
  changes: { load: changes, isLive: true },
  report: { load: report, isLive: false },
  control: { load: async () => {}, isLive: false },
};
