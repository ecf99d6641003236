// The dialog that shows one URL or one host.
import { ask, complain, order } from "./api.js";
import { difference } from "./difference.js";
import { button, byId, bytes, count, duration, element, facts, moment, note } from "./dom.js";

/** @param {string} title @param {...(Node | null)} nodes */
function show(title, ...nodes) {
  byId("detail-title").textContent = title;
  byId("detail-body").replaceChildren(...nodes.filter(Boolean));
  if (!byId("detail").open) byId("detail").showModal();
}

/** @param {string} url */
export const urlLink = (url) => button(url, () => explain(url), "link");
/** @param {string} host */
export const hostLink = (host) => button(host, () => showHost(host), "link");

/** @param {any} robots */
function ruling(robots) {
  if (!robots) return "";
  return robots.line ? `${robots.allowed ? "Allows" : "Forbids"} it at line ${robots.line}: ${robots.rule}` : "Has no rule for it";
}

/** @param {any} visit */
const visitLine = (visit) =>
  element("span", {}, `${moment(visit.fetched_at)}: ${visit.status ?? visit.error} ${visit.content_type ?? ""}, ${bytes(visit.size)}`);

/** @param {string} label @param {any[]} visits */
const versionChoice = (label, visits, first = "") => element("select", { ariaLabel: label }, first ? element("option", { value: "" }, first) : null,
  ...visits.map((visit) => element("option", { value: visit.visit }, `Visit ${visit.visit + 1}, ${moment(visit.fetched_at)}`)));

/** Its Markdown, or the difference between two of its versions. @param {any} story */
async function pageText({ url, visits }) {
  const versions = visits.filter((/** @type {any} */ visit) => visit.has_body);
  const newer = versionChoice("Version", versions);
  const older = versionChoice("Compare with", versions, "Compare with…");
  const title = element("h2", { id: "page-title" });
  const place = element("div", { id: "page-text" });
  const draw = async () => {
    const [page, other] = await Promise.all([ask("page", versions.length > 1 ? { url, visit: newer.value } : { url }),
      older.value && ask("page", { url, visit: older.value })]);
    title.textContent = page.title ?? "Text";
    place.replaceChildren(page.text_error || other.text_error ? note(page.text_error ?? other.text_error) : other ? difference(other.markdown, page.markdown) : element("pre", {}, page.markdown),
      page.is_cut ? note("This is only its start. A download has all of it.") : "");
  };
  newer.onchange = older.onchange = () => draw().catch((problem) => place.replaceChildren(note(problem.message)));
  await newer.onchange();
  return [title, versions.length > 1 ? element("form", { className: "bar" }, newer, older) : null, place];
}

/** @param {string} url */
export async function explain(url) {
  const story = await ask("explain", { url }).catch(complain);
  if (!story) return;
  const render = story.visits?.[0]?.render;
  show(story.url, facts([
    ["State", `${story.state}: ${story.why}`],
    ["robots.txt", ruling(story.robots)],
    ["Depth", story.seed ? "A seed" : String(story.depth ?? "")],
    ["Found on", story.found_on?.map(urlLink)],
    ["Duplicate of", story.visits?.[0]?.duplicate_of && urlLink(story.visits[0].duplicate_of)],
    ["Similar", story.similar?.map(urlLink)],
    ["Visits", story.visits?.map(visitLine)],
    ["Rendered", render?.why ?? (story.visits?.[0]?.shell && "No, though it looks like a shell")],
    ["Cut short", render?.cut],
    ["Refused", render?.refused?.map((/** @type {any} */ item) => element("span", {}, `${item.url}: ${item.why}`))],
    ["Next visit", moment(story.next_visit)],
  ]), ...(story.visits?.length ? await pageText(story) : []));
}

/** @param {any} host */
function delayForm(host) {
  const delay = element("input", { id: "host-delay", placeholder: "30, 2m or default", required: true });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    byId("detail").close();
    order({ do: "set", host: host.host, values: { delay: delay.value } }, host.host);
  };
  return element("form", { onsubmit }, element("label", {}, "Seconds between its requests", delay), element("button", {}, "Set"));
}

/** @param {string} name */
export async function showHost(name, isToSlow = false) {
  const host = await ask("host", { host: name }).catch(complain);
  if (!host) return;
  show(host.host, delayForm(host), facts([
    ["State", host.state],
    ["Address", host.address],
    ["URLs", `${count(host.queued)} queued, ${count(host.fetched)} fetched, ${count(host.failed)} failed`],
    ["Pause", `${duration(host.pause)}, by ${host.pause_cause}`],
    ["Held up", host.parked],
    ["Next turn", moment(host.next_turn)],
    ["Next URLs", host.next.map(urlLink)],
  ]), ...host.origins.flatMap((/** @type {any} */ origin) => [
    element("h2", {}, `${origin.origin}/robots.txt`),
    origin.robots ? element("pre", {}, origin.robots) : note(origin.robots_fetched_at ? "It has no rules." : "It has not been read."),
  ]));
  byId(isToSlow ? "host-delay" : "detail-close").focus();
}
