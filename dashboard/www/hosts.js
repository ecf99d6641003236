// The table of hosts. Its rows are sorted when the user asks, and after that only their figures change.
import { ask, order } from "./api.js";
import { hostLink, showHost } from "./details.js";
import { actions, badge, button, duration } from "./dom.js";
import { PagedList, number, text } from "./lists.js";

/** @param {any} row */
function hostActions(row) {
  const act = (/** @type {string} */ label, className = "") =>
    Object.assign(button(label, () => order({ do: label.toLowerCase(), hosts: [row.host] }, row.host), className), { ariaLabel: `${label} ${row.host}` });
  return actions(act(row.paused ? "Resume" : "Pause"), row.blocked ? act("Unblock") : act("Block", "danger"),
    Object.assign(button("Slow", () => showHost(row.host, true)), { ariaLabel: `Slow ${row.host}` }));
}

/** @type {import("./lists.js").Source} */
async function source(parameters, shown) {
  const rows = shown?.rows ?? [];
  const latest = rows.length ? (await ask("hosts", { only: rows.map((row) => row.host).join(), limit: rows.length })).hosts : [];
  const updated = rows.map((row) => latest.find((/** @type {any} */ other) => other.host === row.host) ?? row);
  if (shown?.next) return { ...shown, rows: updated };
  // Hosts that are new join the last page at its end.
  const answer = await ask("hosts", parameters);
  const added = answer.hosts.filter((/** @type {any} */ row) => !rows.some((old) => old.host === row.host));
  return { rows: [...updated, ...added], total: Math.max(answer.total, rows.length + added.length), next: answer.page && { page: answer.page } };
}

export const list = new PagedList({ place: "host-table", form: "host-filter", source, whenEmpty: "No host matches.", columns: [
  { title: "Host", cell: (row) => hostLink(row.host) }, { title: "State", cell: (row) => badge(row.state) },
  number("Queued", "queued"), number("Fetched", "fetched"), number("Failed", "failed"), number("Pause", "pause", duration),
  text("Set by", "pause_cause"), { title: "", cell: hostActions }] });
