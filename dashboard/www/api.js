// The dashboard's side of the JSON API.
import { byId } from "./dom.js";

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/** @param {string} text */
export function toast(text, isBad = false) {
  Object.assign(byId("toast"), { textContent: text, hidden: false, className: isBad ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), isBad ? 8000 : 3000);
}

/** @param {string} path @param {RequestInit} [options] @returns {Promise<any>} */
async function call(path, options) {
  const answer = await (await fetch(`api/${path}`, options)).json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** @param {string} name @param {Record<string, string>} parameters */
export const ask = (name, parameters = {}) => call(`${name}?${new URLSearchParams(parameters)}`);

/** Tells the user how it went, and gives whether it was carried out. @param {object} body @param {string} done */
export async function order(body, done) {
  try {
    await call("control", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
    toast(done);
    dispatchEvent(new Event("ordered"));
    return true;
  } catch (problem) {
    toast(/** @type {Error} */ (problem).message, true);
    return false;
  }
}
