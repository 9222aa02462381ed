// Draws tables. On a narrow page a row becomes a block, whose cells carry their own labels.
import { el, having, present } from "./dom.js";

/** @import {Content} from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} head
 * @property {(row: Row) => Content} cell
 * @property {string} [style] The class of its cells.
 * @property {boolean} [label] On a narrow page, each cell shows the head.
 * @property {() => HTMLElement} [drawHead]
 */

/**
 * Leaves out the columns that have nothing in them.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {{title?: string, keyOf?: (row: Row) => string}} options
 */
export function drawTable(columns, rows, { title, keyOf }) {
  const used = columns.filter((column) => rows.some((row) => present([column.cell(row)]).length));
  const heads = used.map((column) => having({ class: column.style }, column.drawHead?.() ?? el("th", column.head)));
  /** @param {Row} row */
  const drawRow = (row) => having({ "data-key": keyOf?.(row) }, el("tr", used.map((column) =>
    having({ class: column.style, "data-label": column.label ? column.head : undefined }, el("td", column.cell(row))))));
  return el("table", title && el("caption", title), el("thead", el("tr", heads)), el("tbody", rows.map(drawRow)));
}
