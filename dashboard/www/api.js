// The dashboard's side of the JSON API.
import { button, byId, element } from "./dom.js";
import { token } from "./token.js";

const PATIENCE_MS = 60_000;
const TOAST_MS = 5000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/** What needs the user's attention stays until it is dismissed. @param {string[]} lines */
export function toast(lines, isBad = false) {
  const hide = () => (byId("toast").hidden = true);
  byId("toast").replaceChildren(...lines.map((line) => element("div", {}, line)), ...(isBad ? [button("Dismiss", hide)] : []));
  Object.assign(byId("toast"), { hidden: false, className: isBad ? "bad" : "" });
  clearTimeout(toastTimer);
  if (!isBad) toastTimer = setTimeout(hide, TOAST_MS);
}

/** @param {any} problem */
export const complain = (problem) => toast([sentence(problem.message)], true);
/** @param {string} text */
export const sentence = (text) => text.trim().replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");

/** A failure has the reply's `status`, or none if there was no reply.
 * @param {string} path @param {object} [body] @returns {Promise<any>} */
async function call(path, body) {
  const headers = { "Content-Type": "application/json", ...(token() && { Authorization: `Bearer ${encodeURIComponent(token()).replaceAll("%3D", "=")}` }) };
  const reply = await fetch(`api/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) })
    .catch(() => Promise.reject(new Error("the dashboard's server does not answer")));
  const answer = await reply.json().catch(() => ({ error: `the server answered ${reply.status}` }));
  if (answer.error) throw Object.assign(new Error(answer.error), { status: reply.status });
  return answer;
}

/** @param {string} name @param {Record<string, any>} parameters */
export const ask = (name, parameters = {}) => call(`${name}?${new URLSearchParams(parameters)}`);

/** Shows the server's answer, and gives it; or null if the order was refused. @param {object} body */
export async function order(body, subject = "") {
  const answer = await call("control", body).catch(complain);
  if (!answer) return null;
  toast([subject ? `${subject}: ${answer.message}.` : sentence(answer.message), ...answer.notes], !answer.as_meant);
  dispatchEvent(new Event("ordered"));
  return answer;
}
