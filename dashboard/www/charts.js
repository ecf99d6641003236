// Line charts of the samples that the server takes each second.
import { byId, count, duration } from "./dom.js";

/** @typedef {{time: number, requests: number, queued: number, errors: number}} Sample */

const HEIGHT = 116;
const LEFT = 44;
const SHORTEST_SPAN_MS = 30_000;
const SMOOTHED_SAMPLES = 3;

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...(Node | string)} children */
function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 4, 6, 8, 10].find((step) => step * power >= value) ?? 10);
}

/** @param {HTMLElement} figure @param {[number, number][]} points time and value */
function draw(figure, points) {
  const width = figure.clientWidth - 32;
  const end = points[points.length - 1][0];
  const span = Math.max(end - points[0][0], SHORTEST_SPAN_MS);
  const top = roundUp(Math.max(...points.map(([, value]) => value)));
  const x = (/** @type {number} */ time) => width - ((end - time) / span) * (width - LEFT);
  const y = (/** @type {number} */ value) => HEIGHT - (value / top) * (HEIGHT - 6);
  const path = points.map(([time, value]) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`).join(" L");
  const label = (/** @type {number} */ value) => value.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
  figure.querySelector("svg")?.remove();
  figure.append(shape("svg", { role: "img", "aria-label": `now ${count(points[points.length - 1][1])}` },
    ...[0, top / 2, top].flatMap((value) => [
      shape("line", { x1: LEFT, x2: width, y1: y(value), y2: y(value) }),
      shape("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, label(value))]),
    shape("path", { class: "area", d: `M${x(points[0][0])},${HEIGHT} L${path} L${width},${HEIGHT}Z` }),
    shape("path", { class: "curve", d: `M${path}` }),
    shape("text", { x: LEFT, y: HEIGHT + 17 }, `${duration(Math.round(span / 1000))} ago`),
    shape("text", { x: width, y: HEIGHT + 17, "text-anchor": "end" }, "now")));
}

/** @param {Sample[]} samples @param {"requests" | "errors"} counter @returns {[number, number][]} */
function rates(samples, counter) {
  return samples.map((sample, at) => {
    const earlier = samples[Math.max(at - SMOOTHED_SAMPLES, 0)];
    return [sample.time, (1000 * Math.max(sample[counter] - earlier[counter], 0)) / (sample.time - earlier.time || 1)];
  });
}

/** @param {Sample[]} samples */
export function drawCharts(samples) {
  if (!samples.length || byId("view-overview").hidden) return;
  draw(byId("chart-rate"), rates(samples, "requests"));
  draw(byId("chart-queued"), samples.map((sample) => [sample.time, sample.queued]));
  draw(byId("chart-errors"), rates(samples, "errors"));
}
