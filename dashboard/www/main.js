// Joins the views to the server's events and to the user's actions.
import { order } from "./api.js";
import { drawCharts } from "./charts.js";
import { explain } from "./details.js";
import { byId } from "./dom.js";
import { VIEWS, showTotals } from "./views.js";

const KEPT_SAMPLES = 900;
const RELOAD_EVERY_MS = 2000;
// A view that walks many hosts is asked for less often, so that watching costs the crawl little.
const REST_PER_WORK = 50;

/** @type {import("./charts.js").Sample[]} */
let samples = [];
let isPaused = false;
let nextReload = 0;

const currentView = () => (Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "overview");

/** @param {string} word */
const showState = (word) => Object.assign(byId("state"), { textContent: word, className: `badge ${word}` });

async function reload() {
  const began = performance.now();
  nextReload = Infinity;
  await VIEWS[currentView()].load().catch(() => showState("offline"));
  nextReload = performance.now() + Math.max(RELOAD_EVERY_MS, REST_PER_WORK * Math.min(performance.now() - began, 400));
}

function openView() {
  for (const name of Object.keys(VIEWS)) byId(`view-${name}`).hidden = name !== currentView();
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = String(tab.getAttribute("href") === `#${currentView()}`);
  drawCharts(samples);
  reload();
}

/** @param {any} totals */
function onTotals(totals) {
  isPaused = totals.paused;
  showState(isPaused && totals.state === "running" ? "paused" : totals.state);
  byId("pause-all").textContent = isPaused ? "Resume" : "Pause";
  byId("stop").disabled = totals.state === "stopped";
  if (document.hidden) return;
  showTotals(totals);
  drawCharts(samples);
  if (VIEWS[currentView()].isLive && performance.now() >= nextReload) reload();
}

/** @param {string} id @param {(values: any, submitter: any) => Promise<unknown>} action */
function onSubmit(id, action) {
  byId(id).addEventListener("submit", async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (await action(Object.fromEntries(new FormData(byId(id))), event.submitter)) byId(id).reset();
  });
}

/** @param {string} text */
const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function connectActions() {
  byId("pause-all").onclick = () => order({ do: isPaused ? "resume" : "pause" }, isPaused ? "Resumed." : "Paused.");
  byId("stop").onclick = () => confirm("Stop the crawl? tiptoe crawl carries on with it.") && order({ do: "stop" }, "Stopping.");
  byId("retry").onclick = () => order({ do: "retry" }, "The failed URLs are queued again.");
  byId("recrawl").onclick = () => confirm("Visit every page again?") && order({ do: "recrawl" }, "The pages will be visited again.");
  byId("detail-close").onclick = () => byId("detail").close();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let typing;
  byId("host-search").oninput = () => { // Each search walks all hosts.
    clearTimeout(typing);
    typing = setTimeout(reload, 200);
  };
  onSubmit("explain-form", () => explain(byId("explain-url").value));
  onSubmit("add-form", ({ urls }) => order({ do: "add", urls: lines(urls) }, "Added."));
  onSubmit("set-form", ({ setting, value, host }) => order({ do: "set", values: { [setting]: value }, host: host || undefined }, "Set."));
  onSubmit("block-form", ({ host, pattern }, submitter) =>
    order({ do: submitter.value, hosts: lines(host), patterns: lines(pattern) }, submitter.value === "block" ? "Blocked." : "Unblocked."));
}

function listen() {
  const events = new EventSource("api/events");
  events.addEventListener("history", ({ data }) => (samples = JSON.parse(data)));
  events.addEventListener("sample", ({ data }) => (samples = [...samples.slice(-KEPT_SAMPLES), JSON.parse(data)]));
  events.addEventListener("totals", ({ data }) => onTotals(JSON.parse(data)));
  events.onerror = () => showState("offline");
}

// The server has put the token in a cookie, and it should not stay in the address bar.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
addEventListener("hashchange", openView);
addEventListener("ordered", reload);
addEventListener("resize", () => drawCharts(samples));
connectActions();
listen();
openView();
