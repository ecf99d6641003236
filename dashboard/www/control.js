// The orders for the whole crawl, and the list of what is in force.
import { ask, order } from "./api.js";
import { actions, button, byId, onSubmit } from "./dom.js";
import { PagedList, text } from "./lists.js";

/** @typedef {{subject: string, rule: string, undo: object}} Rule */

/** @param {string | undefined} host @param {Record<string, any>} values @returns {Rule[]} */
function rulesOf(host, values) {
  const subject = host ?? "The whole crawl";
  const hosts = host ? [host] : [];
  return Object.entries(values).flatMap(([name, value]) => {
    if (name === "blocked" && !host)
      return value.map((/** @type {string} */ pattern) => ({ subject: `URLs that match ${pattern}`, rule: name, undo: { do: "unblock", patterns: [pattern] } }));
    if (name === "blocked" || name === "paused") return { subject, rule: name, undo: { do: name === "paused" ? "resume" : "unblock", hosts } };
    return { subject, rule: `${name} = ${value}`, undo: { do: "set", host, values: { [name]: "default" } } };
  });
}

/** @type {import("./lists.js").Source} */
async function source({ offset = 0, limit }) {
  const { crawl = {}, hosts = {} } = await ask("settings");
  const rules = [...rulesOf(undefined, crawl), ...Object.entries(hosts).flatMap(([host, values]) => rulesOf(host, values))];
  return { rows: rules.slice(offset, offset + limit), total: rules.length, next: offset + limit < rules.length ? { offset: offset + limit } : null };
}

export const list = new PagedList({ place: "settings-table", source, whenEmpty: "There are none.", keyOf: (row) => JSON.stringify(row.undo), columns: [
  text("For", "subject"), text("In force", "rule"), { title: "", cell: (row) => actions(Object.assign(
    button("Undo", async () => await order(row.undo, row.subject) && list.turnTo(list.pages)), { ariaLabel: `Undo ${row.rule} for ${row.subject}` })) }] });

/** @param {string} typed */
const lines = (typed) => typed.split("\n").map((line) => line.trim()).filter(Boolean);

/** What may be misspelt stays in the form. @param {string} id @param {(values: any, submitter: any) => object} orderOf */
const onOrder = (id, orderOf) => onSubmit(id, async (values, submitter) => (await order(orderOf(values, submitter)))?.as_meant && byId(id).reset());

onSubmit("add-form", async ({ urls }) => {
  const answer = await order({ do: "add", urls: lines(urls) });
  if (answer) byId("add-form").urls.value = answer.refused.join("\n");
});
onOrder("set-form", ({ setting, value, host }) => ({ do: "set", values: { [setting]: value }, host: host.trim() || undefined }));
onOrder("block-form", ({ host, pattern }, submitter) => ({ do: submitter.value, hosts: lines(host), patterns: lines(pattern) }));
byId("retry").onclick = () => order({ do: "retry" });
byId("recrawl").onclick = () => confirm("Visit every page again?") && order({ do: "recrawl" });
