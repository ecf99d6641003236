// The view of the crawl as a whole.
import { ask } from "./api.js";
import { hostLink } from "./details.js";
import { badge, byId, bytes, count, duration, element, table } from "./dom.js";
import { number, text } from "./lists.js";
import { refresh } from "./refresh.js";

/** @typedef {import("./dom.js").Column} Column */

/** @type {Column} */
const HOST = { title: "Host", cell: (row) => hostLink(row.host) };
/** @type {Column} */
const STATE = { title: "State", cell: (row) => badge(row.state) };

/** @param {string} id @param {string} title @param {Column[]} columns @param {any[]} rows */
function card(id, title, columns, rows, hidesIfEmpty = false) {
  byId(id).hidden = hidesIfEmpty && !rows.length;
  refresh(byId(id), [element("h2", {}, title), table(columns, rows)]);
}

/** @param {Record<string, number>} counts */
const ranked = (counts) => Object.entries(counts).map(([name, value]) => ({ name, value })).sort((a, b) => b.value - a.value);

/** @param {any} totals */
export function showTotals(totals) {
  const skipped = ranked(totals.skipped);
  const figures = [["Fetched", count(totals.fetched)], ["Queued", count(totals.queued)], ["Failed", count(totals.failed)],
    ["Skipped", count(skipped.reduce((sum, row) => sum + row.value, 0))], ["Hosts", count(totals.hosts)], ["On disk", bytes(totals.disk_bytes)],
    ...(totals.rendered ? [["Rendered", count(totals.rendered)]] : [])];
  refresh(byId("figures"), figures.map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", { id: `figure-${name.toLowerCase().replace(" ", "-")}` }, value))));
  card("skipped", "Skipped", [text("Reason", "name"), number("URLs", "value")], skipped);
  card("errors", "Requests that went wrong", [text("Cause", "name"), number("Requests", "value")], ranked(totals.errors));
  card("alerts", "Alerts", [text("Channel", "channel"), number("Waiting", "queued"), number("Set aside", "set_aside"),
    { title: "Last error", cell: (row) => row.last_error ?? row.last_refusal ?? "" }], totals.alerts ?? [], true);
  card("nodes", "Nodes", [text("Node", "node"), STATE,
    number("Share", "share", (share) => `${Math.round(share * 100)}%`), number("Requests a second", "rate"), number("Queued", "queued"),
    number("Stored", "stored"), number("Lag", "lag"), number("Last heartbeat", "heartbeat_age", (age) => `${duration(age)} ago`)],
  [...(totals.nodes ?? []), ...(totals.absent_nodes ?? [])], true);
}

/** @param {any} status */
function outlook(status) {
  if (status.spent_budget) return `The crawl has reached its ${status.spent_budget}. To go on, raise that under Control.`;
  if (status.state === "stopped") return "The crawl is not running. To carry on, run tiptoe crawl.";
  return [status.limit && `Limited by ${status.limit}.`, status.time_needed && `The present queue needs about ${duration(status.time_needed)}.`]
    .filter(Boolean).join(" ");
}

export async function load() {
  const status = await ask("status");
  const shells = status.shells ? ` Pages that look like shells: ${count(status.shells)}. To run their scripts, crawl with ${status.advice_on_shells}.` : "";
  refresh(byId("limit"), [document.createTextNode(outlook(status) + shells)]);
  card("busiest", "Largest queues", [HOST, number("Queued", "queued")], status.busiest.slice(0, 6));
  card("parked", `Hosts that are held up: ${count(status.parked_hosts)}${status.parked_hosts > status.parked.length ? " (Hosts has them all)" : ""}`,
    [HOST, STATE, number("Queued", "queued"), text("Why", "parked")], status.parked, true);
}
