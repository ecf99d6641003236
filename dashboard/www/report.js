// The report. It reads every page, so the server makes it in the background and keeps it.
import { ask, complain } from "./api.js";
import { urlLink } from "./details.js";
import { byId, bytes, count, duration, element, moment, note } from "./dom.js";
import { PagedList, link, number, text } from "./lists.js";

const SHOWN_URLS = 5;
const WAIT_MS = 500;

/** @param {string} title @param {string} member @returns {import("./dom.js").Column} */
const urlList = (title, member) => ({ title, cell: (row) => {
  const more = (row.pages ?? row.copies ?? row[member].length) - SHOWN_URLS;
  return element("div", {}, ...row[member].slice(0, SHOWN_URLS).map((/** @type {string} */ url) => element("div", {}, urlLink(url))),
    more > 0 ? note(`and ${count(more)} more`) : null);
} });

const LINKS = [link("URL", "url"), text("Why", "why"), urlList("Linked from", "linked_from")];

/** @type {Record<string, [string, import("./dom.js").Column[]]>} */
const SECTIONS = {
  broken: ["Broken links", LINKS],
  unchecked: ["Links that could not be checked", LINKS],
  broken_canonicals: ["Broken canonicals", LINKS],
  duplicate_titles: ["Titles that pages share", [text("Title", "title"), urlList("Pages", "urls")]],
  missing_titles: ["Pages without a title", [link("URL", "url")]],
  sitemap_only: ["Pages that only a sitemap leads to", [link("URL", "url")]],
  redirects: ["Redirect chains", [urlList("Chain", "urls"), number("Hops", "hops")]],
  duplicates: ["Groups of duplicates", [link("Original", "url"), urlList("Copies", "urls")]],
  slow: ["Pages that took a second or more", [link("URL", "url"), number("Time", "seconds", duration)]],
  large: ["Pages of 1 MiB or more", [link("URL", "url"), number("Size", "size", bytes)]],
  seeds_without_page: ["Seeds that gave no page", [link("Seed", "url"), text("Why", "why")]],
  seeds_with_page: ["Seeds that gave a page", [link("Seed", "url"), link("Page", "page")]],
};

/** @param {any} answer @param {string} section */
function describe(answer, section) {
  for (const option of byId("report-section").options)
    option.textContent = SECTIONS[option.value][0] + (answer.made_at ? `: ${count(answer.counts[option.value])}` : "");
  byId("report-state").textContent = [answer.making && "Reading every page…", answer.failure, answer.made_at && `As of ${moment(answer.made_at)}.`,
    answer.kept < answer.counts[section] && `Only the first ${count(answer.kept)} are kept here. tiptoe report --limit none lists all.`].filter(Boolean).join(" ");
}

/** @type {import("./lists.js").Source} */
async function source(parameters, _, show) {
  for (;;) {
    const answer = await ask("findings", parameters);
    const end = (parameters.offset ?? 0) + answer.items.length;
    const page = { rows: answer.items, total: answer.total, next: end < answer.total ? { offset: end } : null,
      columns: SECTIONS[parameters.section][1], ...(!answer.made_at && { progress: " " }) };
    describe(answer, parameters.section);
    if (!answer.making || !show(page) || byId("view-report").hidden) return page;
    await new Promise((resolve) => setTimeout(resolve, WAIT_MS));
  }
}

byId("report-section").append(...Object.entries(SECTIONS).map(([value, [title]]) => element("option", { value }, title)));

export const list = new PagedList({ place: "report-table", form: "report-filter", source, whenEmpty: "None.", columns: [] });

byId("report-anew").onclick = () => ask("findings", { anew: "yes", limit: 0 }).then(() => list.load(true)).catch(complain);
