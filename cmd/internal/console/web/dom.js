// Makes elements. Text reaches the page only as text nodes and attribute values, never as markup.

/** @typedef {Node | string | false | 0 | null | undefined} Child */
/** @typedef {Child | Child[]} Content */

/**
 * Lists the children that are not empty.
 * @param {Content[]} content
 */
export const present = (content) => content.flat().filter((child) => child instanceof Node || typeof child === "string").filter(Boolean);

/**
 * Makes an element, as in el("b.muted", "text", child).
 * @param {string} selector
 * @param {Content[]} content
 */
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  node.append(...present(content));
  return node;
}

/**
 * Sets the attributes whose values are not undefined.
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {HTMLElement} node
 */
export function having(attributes, node) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, String(value));
  }
  return node;
}

/**
 * Makes a button. With no action it is dimmed but not disabled, which would drop the focus.
 * @param {string} selector
 * @param {Content} label
 * @param {(() => unknown) | false} action
 */
export function button(selector, label, action) {
  const node = having({ type: "button", "aria-disabled": !action }, el(selector, label));
  node.onclick = action || null;
  return node;
}

/**
 * Finds an element that the page always has.
 * @param {string} selector
 */
export const $ = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * Finds an input, a select or a textarea that the page always has.
 * @param {string} selector
 */
export const field = (selector) => /** @type {HTMLInputElement} */ ($(selector));

/**
 * Draws text, and marks what is spelled out, so that it cannot be taken for the same characters in the data.
 * @param {import("./types.js").Pieces} pieces
 */
export function drawText(pieces) {
  if (!pieces.some(Boolean)) return [el("i.muted", "empty")];
  return pieces.map((piece, i) => (i % 2 ? el("mark", piece.replaceAll("\\n", "\\n\n")) : piece));
}
