// What the list of keys and a key's own page both show.
import { drawText, el } from "./dom.js";
import { plural } from "./format.js";

/** @import {Key} from "./types.js" */

/** @type {Record<string, [string, string?]>} */
const ELEMENTS = {
  hash: ["field"], set: ["member"], zset: ["member"], stream: ["entry", "entries"], json: ["value"], array: ["value"], vector: ["vector"],
  search: ["field"],
};

/** @param {Key} key */
export const lengthInWords = ({ type, elements }) => (type === "string" ? "" : plural(elements, ...(ELEMENTS[type] ?? ["item"])));

/** @param {Key} key */
export const drawName = (key) => el("code", drawText(key.name), key.cut && el("i.muted", "…"));

/** @param {Key} key */
export const drawTier = (key) => (key.cold ? el("span.badge.disk", "on disk") : el("span.badge", "in memory"));

/**
 * Names a key to the server.
 * @param {Key} key
 */
export const nameOf = ({ id, nameSize }) => ({ id, nameSize });

/** @type {{head: string, gauge: "fullRead" | "size" | "memory"}[]} */
export const LIMITS = [
  { head: "Full read vs reply limit", gauge: "fullRead" },
  { head: "Size vs record limit", gauge: "size" },
  { head: "Share of memory", gauge: "memory" },
];
