// The stored pages: their list, the search of their text, and their download.
import { ask, complain, toast } from "./api.js";
import { byId, bytes, count, element, moment, onSubmit, valuesOf } from "./dom.js";
import { PagedList, link, number, text, withPattern } from "./lists.js";

/** The server reads a stretch at a time. @type {import("./lists.js").Source} */
async function source(parameters, _, show) {
  /** @type {any[]} */
  const rows = [];
  let damaged = 0;
  for (let page = parameters.page ?? ""; ;) {
    const answer = await ask("pages", { ...withPattern(parameters), page, limit: parameters.limit - rows.length });
    rows.push(...answer.pages);
    page = answer.page;
    damaged += answer.damaged;
    const warning = damaged ? `Damaged, and left out: ${count(damaged)}. tiptoe verify --repair has them fetched again.` : "";
    const hasMore = answer.cursor < answer.last;
    if (!hasMore || rows.length >= parameters.limit) return { rows, warning, next: hasMore ? { page } : null };
    const progress = `Searching: ${count(Math.floor((100 * answer.cursor) / answer.last))}% read, ${count(rows.length)} found`;
    if (!show({ rows, progress }) || byId("view-pages").hidden) return { rows, progress, next: { page } };
  }
}

export const list = new PagedList({ place: "page-table", form: "page-filter", source, whenEmpty: "No page matches.", columns: [
  link("URL", "url"), text("Title", "title"), number("Size", "size", bytes), { title: "Fetched", numeric: true, cell: (row) => moment(row.fetched_at) }] });

/** @param {{format: string}} choice */
async function download({ format }) {
  const wish = { ...withPattern(valuesOf("page-filter")), format };
  const { ticket } = await ask("ticket", wish);
  element("a", { href: `api/export?${new URLSearchParams({ ...wish, ticket })}`, download: "" }).click();
  toast(["The download has begun."]);
}

onSubmit("download-form", (choice) => download(choice).catch(complain));
