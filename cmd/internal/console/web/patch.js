// Updates the page in place, so that clicks, focus, selection and scroll survive new data.
import { present } from "./dom.js";

/**
 * Makes an element's children like the given ones. It keeps each old node that has the
 * same data-key as a new one, or if they have none, the same tag and turn.
 * @param {Element} parent
 * @param {import("./dom.js").Content[]} content
 */
export function patch(parent, ...content) {
  const fresh = present(content).map((child) => (typeof child === "string" ? new Text(child) : child));
  patchChildren(parent, fresh);
}

/**
 * @param {Element} parent
 * @param {Node[]} fresh
 */
function patchChildren(parent, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const old = new Map();
  for (const node of parent.childNodes) old.set(identify(node), [...(old.get(identify(node)) ?? []), node]);
  const wanted = fresh.map((node) => {
    const match = old.get(identify(node))?.shift();
    if (match) patchNode(match, node);
    return match ?? node;
  });
  for (const unwanted of [...old.values()].flat()) unwanted.remove();

  let next = parent.firstChild;
  for (const node of wanted) {
    // Moving a node would drop its focus or selection, so those in its way move instead.
    while (next && next !== node && node.parentNode === parent && inUse(node)) {
      const inTheWay = next;
      next = next.nextSibling;
      inTheWay.remove();
    }
    if (next === node) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Node} node
 * @param {Node} fresh
 */
function patchNode(node, fresh) {
  if (!(node instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (node.nodeValue !== fresh.nodeValue && !selected(node)) node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) === value) continue;
    if (name === "style") node.style.cssText = value; // the page's policy refuses the attribute
    else node.setAttribute(name, value);
  }
  node.onclick = fresh.onclick;
  patchChildren(node, [...fresh.childNodes]);
}

/** @param {Node} node */
const identify = (node) => `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key : ""}`;

/** @param {Node} node */
function selected(node) {
  const selection = getSelection();
  return selection?.isCollapsed === false && selection.containsNode(node, true);
}

/** @param {Node} node */
const inUse = (node) => node.contains(document.activeElement) || selected(node);
