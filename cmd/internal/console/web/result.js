// Draws the result of a lesson, or of one of the article's scenarios.
import { el, present } from "./dom.js";
import { drawScenes } from "./lanes.js";
import { drawTable } from "./table.js";

/** @import {Experiment, Figures, Result} from "./types.js" */

/** @param {Experiment} row */
function drawHolds(row) {
  if (!row.reproduced) return el("span.badge.bad", "fails");
  return el("span.badge.good", row.retries ? `holds, try ${row.retries + 1}` : "holds");
}

/** @type {import("./table.js").Column<Experiment>[]} */
const FIGURES = [
  { head: "Experiment", cell: (r) => r.experiment },
  { head: "The article", label: true, style: "number", cell: (r) => r.article?.text },
  { head: "fakestash", label: true, style: "number", cell: (r) => [r.modelled && el("span.badge.modelled", "modelled"), el("b", r.ours.text)] },
  { head: "Model off", label: true, style: "number", cell: (r) => r.unmodelled?.text },
  { head: "Rule", label: true, cell: (r) => r.rule && el("span.muted", r.rule) },
  { head: "", cell: drawHolds },
];

/** @param {Figures} table */
function drawFigures({ title, rows, note }) {
  return el("div.scroll.figures.stacks", drawTable(FIGURES, rows ?? [], { title }), note && el("p.muted.note", note));
}

/** @param {Result} result */
export function drawResult({ error, timelines, notes, tables }) {
  return present([
    error && el("p.bad", `It did not run to the end: ${error}`),
    timelines?.length && drawScenes(timelines),
    notes?.length && el("div.notes", notes.map((note) => el("p", note.replace(/(\d) (ms|MB)\b/g, "$1\u00a0$2")))),
    tables?.map(drawFigures),
  ]);
}
