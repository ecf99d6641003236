// Lists of any length, a page at a time, under a form that filters them.
import { actions, button, byId, count, element, onSubmit, table, valuesOf } from "./dom.js";
import { complain } from "./api.js";
import { urlLink } from "./details.js";
import { refresh } from "./refresh.js";

export const PAGE_ROWS = 50;
const TYPING_MS = 300;

/** @typedef {import("./dom.js").Column} Column */

/** @param {string} title @param {string} member @returns {Column} */
export const number = (title, member, format = count) => ({ title, numeric: true, cell: (row) => format(row[member] ?? 0) });
/** @param {string} title @param {string} member @returns {Column} */
export const text = (title, member) => ({ title, cell: (row) => row[member] ?? "" });
/** @param {string} title @param {string} member @returns {Column} */
export const link = (title, member) => ({ title, cell: (row) => (row[member] ? urlLink(row[member]) : "") });

/** The server takes a pattern, and people type part of a URL. @param {Record<string, string>} filters */
export const withPattern = (filters) => ({ ...filters, match: filters.match.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") });

/** `next` holds the parameters that lead to the following page. While `progress` is set, there is more to come.
 * @typedef {{rows: any[], next?: object | null, total?: number, progress?: string, warning?: string, columns?: Column[]}} Page
 * @typedef {(parameters: any, shown: Page | null, show: (page: Page) => boolean) => Promise<Page>} Source */

export class PagedList {
  /** `source` is given the page that is shown if it is only to be brought up to date. It may show steps on the
   * way, and learns from that whether it is still wanted.
   * @param {{place: string, form?: string, columns: Column[], source: Source, keyOf?: (row: any) => string, whenEmpty: string}} plan */
  constructor(plan) {
    this.plan = plan;
    /** Those before the present one too. @type {{parameters: object, first: number}[]} */
    this.pages = [{ parameters: {}, first: 0 }];
    /** @type {Page | null} */
    this.shown = null;
    this.filters = plan.form ? valuesOf(plan.form) : {};
    this.loads = 0;
    if (plan.form) this.listen(plan.form);
  }

  /** @param {string} form */
  listen(form) {
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let typing;
    const restart = () => {
      clearTimeout(typing);
      this.filters = valuesOf(form);
      this.turnTo([{ parameters: {}, first: 0 }]);
    };
    onSubmit(form, restart);
    byId(form).oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(restart, TYPING_MS);
    };
  }

  /** @param {{parameters: object, first: number}[]} pages */
  turnTo(pages) {
    this.pages = pages;
    this.load(true).catch((problem) => (problem.status === 400 ? this.show({ rows: [], progress: problem.message }, true) : complain(problem)));
  }

  /** @param {boolean} isAskedFor */
  async load(isAskedFor) {
    if (!isAskedFor && this.isBusy) return;
    const own = ++this.loads;
    const shown = isAskedFor ? null : this.shown;
    const show = (/** @type {Page} */ page) => own === this.loads && this.show(page, !shown);
    this.isBusy = true;
    try {
      const page = await this.plan.source({ ...this.filters, limit: PAGE_ROWS, ...this.pages.at(-1)?.parameters }, shown, show);
      if (show(page)) this.shown = page;
    } finally {
      if (own === this.loads) this.isBusy = false;
    }
  }

  /** @param {Page} page @param {boolean} isAskedFor */
  show(page, isAskedFor) {
    const { place, columns, whenEmpty, keyOf } = this.plan;
    const first = this.pages[this.pages.length - 1].first;
    const last = first + page.rows.length;
    // A button that is really disabled would lose the focus.
    const turn = (/** @type {string} */ label, /** @type {typeof this.pages | false} */ pages) =>
      Object.assign(button(label, () => pages && this.turnTo(pages)), { ariaDisabled: String(!pages) });
    const range = `${count(first + 1)} to ${count(last)} of ${page.total === undefined && page.next ? "more" : count(page.total ?? last)}`;
    refresh(byId(place), [
      element("div", {}, table(page.columns ?? columns, page.rows, page.progress ? "" : whenEmpty, keyOf)),
      element("div", { className: "bar pager" }, element("span", { className: "note", role: "status" }, page.progress ?? (page.rows.length ? range : "")),
        element("span", { className: "note", role: "alert" }, page.warning ?? ""),
        first || page.next ? actions(turn("Previous", this.pages.length > 1 && this.pages.slice(0, -1)),
          turn("Next", Boolean(page.next) && [...this.pages, { parameters: page.next ?? {}, first: last }])) : null),
    ], isAskedFor);
    return true;
  }
}
