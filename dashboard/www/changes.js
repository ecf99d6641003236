// The feed of changes, newest first.
import { ask } from "./api.js";
import { badge, byId, moment } from "./dom.js";
import { PagedList, link, withPattern } from "./lists.js";
import { token } from "./token.js";

/** @type {import("./lists.js").Source} */
async function source(parameters) {
  byId("atom").search = token() && new URLSearchParams({ token: token() });
  const { events, page } = await ask("changes", withPattern(parameters));
  return { rows: events, next: events.length < parameters.limit ? null : page ? { page } : { until: events.at(-1).cursor } };
}

export const list = new PagedList({ place: "change-table", form: "change-filter", source, whenEmpty: "No change matches.",
  keyOf: (row) => `${row.node} ${row.cursor}`,
  columns: [link("URL", "url"), { title: "Change", cell: (row) => badge(row.change) }, { title: "When", numeric: true, cell: (row) => moment(row.fetched_at) }] });
