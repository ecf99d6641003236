// The dialog that shows one URL or one host.
import { ask, toast } from "./api.js";
import { button, byId, bytes, count, duration, element, facts, moment, note } from "./dom.js";

/** @param {string} title @param {...(Node | null)} nodes */
function show(title, ...nodes) {
  byId("detail-title").textContent = title;
  byId("detail-body").replaceChildren(...nodes.filter(Boolean));
  if (!byId("detail").open) byId("detail").showModal();
}

/** @param {Error} problem */
const complain = (problem) => toast(problem.message, true);

/** @param {string} url */
export const urlLink = (url) => button(url, () => explain(url), "link");
/** @param {string} host */
export const hostLink = (host) => button(host, () => ask("host", { host }).then(showHost, complain), "link");

/** @param {any} robots */
function ruling(robots) {
  if (!robots) return "";
  return robots.line ? `${robots.allowed ? "Allows" : "Forbids"} it at line ${robots.line}: ${robots.rule}` : "Has no rule for it";
}

/** @param {any} visit */
const visitLine = (visit) =>
  element("span", {}, `${moment(visit.fetched_at)}: ${visit.status ?? visit.error} ${visit.content_type ?? ""}, ${bytes(visit.size)}`);

/** @param {string} url */
async function pageText(url) {
  const page = await ask("page", { url }).catch(() => null);
  if (!page) return [];
  return [element("h2", { id: "page-title" }, page.title ?? "Text"), page.text_error ? note(page.text_error) : element("pre", {}, page.text)];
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
  ]), ...(story.visits?.length ? await pageText(story.url) : []));
}

/** @param {any} host */
function showHost(host) {
  show(host.host, facts([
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
}
