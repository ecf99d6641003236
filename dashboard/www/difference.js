// What has changed between two texts, by lines.
import { element, note } from "./dom.js";

const CONTEXT_LINES = 2;
const MOST_CELLS = 16_000_000; // Past that, all of the middle counts as replaced.

/** @typedef {[" " | "-" | "+", string]} Step */

/** By the longest common subsequence. @param {string[]} a @param {string[]} b @returns {Step[]} */
function stepsBetween(a, b) {
  const width = b.length + 1;
  const isSmall = a.length * b.length <= MOST_CELLS;
  const common = new Uint16Array(isSmall ? (a.length + 1) * width : 0);
  for (let i = a.length - 1; isSmall && i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i * width + j] = a[i] === b[j] ? common[(i + 1) * width + j + 1] + 1 : Math.max(common[(i + 1) * width + j], common[i * width + j + 1]);
  /** @type {Step[]} */
  const steps = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      steps.push([" ", a[i++]]);
      j++;
    } else if (j === b.length || (i < a.length && (!isSmall || common[(i + 1) * width + j] >= common[i * width + j + 1]))) {
      steps.push(["-", a[i++]]);
    } else {
      steps.push(["+", b[j++]]);
    }
  }
  return steps;
}

/** @param {string[]} a @param {string[]} b @returns {Step[]} */
function stepsPastCommonEnds(a, b) {
  let start = 0;
  let end = 0;
  while (start < Math.min(a.length, b.length) && a[start] === b[start]) start++;
  while (start + end < Math.min(a.length, b.length) && a.at(-1 - end) === b.at(-1 - end)) end++;
  const same = (/** @type {string[]} */ lines) => lines.map((line) => /** @type {Step} */ ([" ", line]));
  return [...same(a.slice(0, start)), ...stepsBetween(a.slice(start, a.length - end), b.slice(start, b.length - end)), ...same(a.slice(a.length - end))];
}

/** @param {string} older @param {string} newer */
export function difference(older, newer) {
  if (older === newer) return note("The two have the same text.");
  const steps = stepsPastCommonEnds(older.split("\n").filter(Boolean), newer.split("\n").filter(Boolean));
  const isNear = (/** @type {number} */ at) => steps.slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1).some(([sign]) => sign !== " ");
  const shown = element("pre");
  for (const [at, [sign, line]] of steps.entries()) {
    if (isNear(at)) shown.append(sign === " " ? `  ${line}\n` : element(sign === "+" ? "ins" : "del", {}, `${sign} ${line}`));
    else if (!at || isNear(at - 1)) shown.append("…\n");
  }
  return shown;
}
