// Brings a part of the page up to date in place, so that focus, selection and scrolling stay as they are.
import { element } from "./dom.js";

/** @param {Node} node */
const keyOf = (node) => (node instanceof HTMLElement ? node.dataset.key : undefined);

/** @param {Node} node */
function isSelected(node) {
  const selection = getSelection();
  return Boolean(selection && !selection.isCollapsed && selection.containsNode(node, true));
}

/** @param {Element} list */
const isInUse = (list) => list.matches(":hover") || list.contains(document.activeElement) || isSelected(list);

/** @param {Node} old @param {Node} next @param {boolean} isAskedFor */
function update(old, next, isAskedFor) {
  if (!(old instanceof HTMLElement && next instanceof HTMLElement)) {
    if (old.nodeValue !== next.nodeValue && (isAskedFor || !isSelected(old))) old.nodeValue = next.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  old.onclick = next.onclick;
  updateChildren(old, [...next.childNodes], isAskedFor);
}

/** Rows that the user is on keep their places, so that an action cannot land on another.
 * @param {Element} parent @param {Node[]} nodes @param {boolean} isAskedFor */
function updateChildren(parent, nodes, isAskedFor) {
  const olds = [...parent.childNodes];
  const byKey = new Map(olds.map((old, at) => [keyOf(old) ?? at, old]));
  const holdsStill = !isAskedFor && parent.nodeName === "TBODY" && isInUse(parent);
  const kept = nodes.map((next, at) => {
    const old = byKey.get(keyOf(next) ?? at);
    if (old?.nodeName !== next.nodeName) return next;
    byKey.delete(keyOf(next) ?? at);
    update(old, next, isAskedFor);
    return old;
  });
  if (holdsStill) return;
  for (const old of byKey.values()) old.remove();
  for (const [at, node] of kept.entries()) if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  while (parent.childNodes.length > kept.length) parent.lastChild?.remove();
}

/** @param {HTMLElement} place @param {(Node | null)[]} nodes @param {boolean} isAskedFor by the user, who expects a change */
export function refresh(place, nodes, isAskedFor = false) {
  updateChildren(place, [...element("div", {}, ...nodes).childNodes], isAskedFor);
}
