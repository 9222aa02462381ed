// One key's page: its figures, and its value in pages.
import { ask, latestOnly } from "./api.js";
import { $, button, drawText, el, having } from "./dom.js";
import { bytes, number, roughly } from "./format.js";
import { drawGauge } from "./gauge.js";
import { LIMITS, drawName, drawTier, lengthInWords, nameOf } from "./key.js";
import { patch } from "./patch.js";
import { drawComplaint } from "./status.js";
import { drawTable } from "./table.js";

/** @import {Cell, Key, ValuePage, ValueRow} from "./types.js" */

/**
 * What is on show: rows from a place on, or with an offset, part of one cell of that row.
 * @typedef {object} View
 * @property {Key} key
 * @property {string} from
 * @property {number} [offset]
 * @property {number} [column]
 * @property {boolean} [hex]
 * @property {View} [previous] The page before.
 * @property {View} [table] The rows from which the cell was opened.
 */

const nextView = latestOnly();

/** @param {Key} key */
export function openValue(key) {
  patch($("#value-name"), drawName(key));
  patch($("#value-facts"), drawFacts(key));
  patch($("#value-pager"));
  patch($("#value-rows"), el("p.empty", "Reading…"));
  /** @type {HTMLDialogElement} */ ($("#value")).showModal();
  showValue(firstView(key));
}

/**
 * @param {Key} key
 * @returns {View}
 */
const firstView = (key) => ({ key, from: "", offset: key.type === "string" ? 0 : undefined });

/** @param {View} view */
async function showValue(view, reload = false) {
  const signal = nextView();
  $("#value-refresh").onclick = () => showValue(view);
  if (reload) patch($("#value-rows"), el("p.empty", "Reloading from disk. It takes as long as it would for a client…"));
  try {
    /** @type {ValuePage} */
    const page = await ask("value", { body: { ...nameOf(view.key), from: view.from, offset: view.offset, reload }, signal });
    if (page.key.type !== view.key.type) return await showValue(firstView(page.key));
    patch($("#value-facts"), drawFacts(page.key));
    const { content, pager } = drawValue(view, page);
    patch($("#value-rows"), content);
    patch($("#value-pager"), pager);
    $("#value-rows").scrollTop = 0;
    if (reload) dispatchEvent(new Event("keyschange"));
  } catch (error) {
    if (signal.aborted) return;
    patch($("#value-rows"), drawComplaint("The value cannot be shown.", error));
    patch($("#value-pager"));
  }
}

/** @param {Key} key */
function drawFacts(key) {
  const facts = [key.type, lengthInWords(key), bytes(key.size.used), key.ttl ? `expires in ${roughly(key.ttl)}` : "no TTL"];
  return [
    el("div.heading", el("span", facts.filter(Boolean).join(" · ")), drawTier(key)),
    el("div.limits", LIMITS.map(({ head, gauge }) => el("div", el("span.muted", head), drawGauge(key[gauge])))),
  ];
}

/**
 * @param {View} view
 * @param {ValuePage} page
 * @returns {{content: HTMLElement, pager?: import("./dom.js").Content}}
 */
function drawValue(view, page) {
  /** @param {import("./dom.js").Content[]} words */
  const notice = (...words) => ({ content: el("div.empty", ...words) });
  if (page.busy) return notice("A command is holding this key, or the whole database. Refresh when its stall is over.");
  if (!page.columns.length && page.key.cold) {
    return notice(el("p", "The value is on disk. Reloading it changes what your app would meet next."),
      button("button.primary.reload", "Reload and show it", () => showValue(view, true)));
  }
  if (!page.columns.length) return notice("This type has no table. Read it in the command box.");
  if (!page.rows.length) return notice(view.from ? "There is nothing here any more." : "It holds nothing.");
  return view.offset === undefined ? drawRows(view, page) : drawPart(view, view.offset, page.rows[0].cells[view.column ?? 0]);
}

/**
 * @param {View} view
 * @param {View | false} next
 */
function drawTurns(view, next) {
  const { previous } = view;
  if (!previous && !next) return [];
  return [
    button("button.end.back", "Previous", previous ? () => showValue({ ...previous, hex: view.hex }) : false),
    button("button.forward", "Next", next && (() => showValue({ ...next, previous: view }))),
  ];
}

/**
 * @param {View} view
 * @returns {number}
 */
const pageNumber = (view) => (view.previous ? pageNumber(view.previous) + 1 : 1);

/**
 * @param {View} view
 * @param {ValuePage} page
 */
function drawRows(view, { columns, rows, next }) {
  const filled = [...columns.entries()].filter(([column, head]) => head !== "TTL" || rows.some((row) => row.cells[column].size));
  const table = drawTable(filled.map(([column, head]) => ({
    head,
    cell: (/** @type {ValueRow} */ { at, cells: { [column]: cell } }) => {
      const open = () => showValue({ key: view.key, from: at, offset: 0, column, table: view });
      const cut = atob(cell.bytes).length < cell.size;
      return [(cell.size > 0 || head !== "TTL") && el("code", drawText(cell.text)), cut && button("button.link.more", `… see all ${bytes(cell.size)}`, open)];
    },
  })), rows, {});
  const turns = drawTurns(view, Boolean(next) && { ...view, from: next });
  return { content: table, pager: [turns.length && el("span.muted", `Page ${number(pageNumber(view))}`), ...turns] };
}

/**
 * @param {View} view
 * @param {number} offset
 * @param {Cell} cell
 */
function drawPart(view, offset, cell) {
  const raw = atob(cell.bytes);
  const end = offset + raw.length;
  const { table } = view;
  return {
    content: view.hex ? el("pre.hex", hexDump(raw, offset)) : el("pre", drawText(cell.text)),
    pager: [
      table && button("button.table", "Back to the rows", () => showValue(table)),
      having({ "aria-pressed": Boolean(view.hex), "data-key": "hex" }, button("button.hex", "Hex", () => showValue({ ...view, hex: !view.hex }))),
      raw.length < cell.size && el("span.muted", `Bytes ${number(offset)} to ${number(end - 1)} of ${number(cell.size)}`),
      ...drawTurns(view, end < cell.size && { ...view, offset: end }),
    ],
  };
}

/**
 * @param {string} raw A character for each byte.
 * @param {number} offset
 */
function hexDump(raw, offset) {
  return (raw.match(/.{1,16}/gs) ?? []).map((line, i) => {
    const digits = [...line].map((char) => char.charCodeAt(0).toString(16).padStart(2, "0")).join(" ");
    return `${(offset + 16 * i).toString(16).padStart(8, "0")}  ${digits.padEnd(47)}  ${line.replace(/[^ -~]/g, ".")}`;
  }).join("\n");
}

export function startValue() {
  const dialog = /** @type {HTMLDialogElement} */ ($("#value"));
  $("#value-close").onclick = () => dialog.close();
  dialog.onclose = () => dialog.open || nextView();
}
