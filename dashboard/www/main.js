// Asks the server how the crawl stands, and keeps the open view up to date.
import { ask, order, sentence } from "./api.js";
import * as changes from "./changes.js";
import { drawCharts } from "./charts.js";
import * as control from "./control.js";
import { explain } from "./details.js";
import { byId, onSubmit } from "./dom.js";
import * as hosts from "./hosts.js";
import * as overview from "./overview.js";
import * as pages from "./pages.js";
import * as report from "./report.js";
import { keepToken, token } from "./token.js";

const KEPT_SAMPLES = 900;
// A browser has only six connections for a server, so no tab may keep one for a stream of events.
const POLL_EVERY_MS = 1000;
const RELOAD_EVERY_MS = 2000;
// A view that walks many hosts is asked for less often, so that watching costs the crawl little.
const REST_PER_WORK = 50;

/** @type {Record<string, {view: {load: (isAskedFor: boolean) => Promise<void>}, isLive: boolean}>} */
const VIEWS = {
  overview: { view: overview, isLive: true },
  hosts: { view: hosts.list, isLive: true },
  pages: { view: pages.list, isLive: false },
  changes: { view: changes.list, isLive: true },
  report: { view: report.list, isLive: false },
  control: { view: control.list, isLive: true },
};

/** @type {import("./charts.js").Sample[]} */
let samples = [];
let nextReload = 0;
let state = "";
let isPaused = false;
let isViewInTrouble = false;

const currentView = () => (Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "overview");

/** @param {string} word */
const showState = (word) => Object.assign(byId("state"), { textContent: word === "spent" ? "budget spent" : word, className: `badge ${word}` });
/** @param {string} text */
const showTrouble = (text) => Object.assign(byId("trouble"), { textContent: text, hidden: !text });

async function reload(isAskedFor = false) {
  const { view, isLive } = VIEWS[currentView()];
  const began = performance.now();
  nextReload = Infinity;
  const problem = await view.load(isAskedFor).catch((/** @type {any} */ thrown) => thrown);
  isViewInTrouble = Boolean(problem) && problem.status !== 401;
  showTrouble(isViewInTrouble ? `This view cannot be shown now. ${sentence(problem.message)}` : "");
  const rest = Math.max(RELOAD_EVERY_MS, REST_PER_WORK * Math.min(performance.now() - began, 400));
  nextReload = problem ? 0 : isLive ? performance.now() + rest : Infinity;
}

function openView() {
  for (const name of Object.keys(VIEWS)) byId(`view-${name}`).hidden = name !== currentView();
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = String(tab.getAttribute("href") === `#${currentView()}`);
  drawCharts(samples);
  reload(true);
}

/** @param {boolean} isLocked */
function askForToken(isLocked) {
  const isNews = isLocked && byId("token-form").hidden;
  document.body.classList.toggle("is-locked", isLocked);
  byId("token-form").hidden = !isLocked;
  byId("token-cause").textContent = token() ? "The server does not take this token. It may have been changed." : "This dashboard needs a token.";
  if (isNews) byId("token-form").token.focus();
}

/** @param {any} answer */
function onSamples({ totals, history }) {
  const before = state;
  isPaused = totals.paused;
  state = totals.state !== "running" ? totals.state : isPaused ? "paused" : totals.spent_budget ? "spent" : "running";
  samples = [...samples, ...history.filter((/** @type {any} */ sample) => sample.time > (samples.at(-1)?.time ?? 0))].slice(-KEPT_SAMPLES);
  showState(state);
  askForToken(false);
  document.body.classList.remove("is-stale");
  if (!isViewInTrouble) showTrouble("");
  byId("pause-all").textContent = isPaused ? "Resume" : "Pause";
  byId("stop").disabled = totals.state === "stopped";
  overview.showTotals(totals);
  drawCharts(samples);
  if (performance.now() >= nextReload || (state !== before && VIEWS[currentView()].isLive)) reload();
}

/** @param {any} problem */
function onSilence(problem) {
  const hasEnded = state === "stopped" || state === "finished";
  askForToken(problem.status === 401);
  showState(problem.status === 401 ? "locked" : hasEnded ? state : "unreachable");
  document.body.classList.add("is-stale");
  if (!hasEnded) byId("limit").replaceChildren();
  showTrouble(problem.status === 401 ? "" : `${sentence(problem.message)} These are the last figures that it gave. If it has ended with the crawl, run tiptoe serve.`);
  isViewInTrouble = false;
  nextReload = 0;
}

const poll = () => ask("samples", { since: samples.at(-1)?.time ?? 0 }).then(onSamples, onSilence);

async function keepPolling() {
  try {
    if (!document.hidden) await poll();
  } finally {
    setTimeout(keepPolling, POLL_EVERY_MS);
  }
}

byId("pause-all").onclick = () => order({ do: isPaused ? "resume" : "pause" });
byId("stop").onclick = () => confirm("Stop the crawl? tiptoe crawl carries on with it.") && order({ do: "stop" });
byId("detail-close").onclick = () => byId("detail").close();
onSubmit("explain-form", () => explain(byId("explain-url").value));
onSubmit("token-form", (values) => {
  keepToken(values.token.trim());
  byId("token-form").reset();
  poll();
});
addEventListener("hashchange", openView);
addEventListener("ordered", () => {
  nextReload = VIEWS[currentView()].isLive ? 0 : nextReload;
  poll();
});
addEventListener("resize", () => drawCharts(samples));
keepPolling();
openView();
