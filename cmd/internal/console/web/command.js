// The command box.
import { ask, latestOnly } from "./api.js";
import { $, drawText, el, field } from "./dom.js";
import { bytes, duration, plural } from "./format.js";
import { drawComplaint } from "./status.js";

/** @import {Outcome, ReplyLine} from "./types.js" */

const KEPT_OUTCOMES = 100;

/** @type {string[]} */
const typed = [];
let recalled = 0; // the place in typed that the arrow keys have reached
const nextRun = latestOnly();

/** @param {ReplyLine} line */
function drawReplyLine({ prefix, kind, text, more }) {
  const shown = {
    string: ['"', ...(text.some(Boolean) ? drawText(text) : []), '"'],
    error: [el("span.bad", "(error) ", drawText(text))],
    nil: [el("span.muted", "(nil)")],
  }[kind] ?? drawText(text);
  return el("div", el("span.muted", prefix), shown, more && el("span.muted", ` … and ${bytes(more)} more`));
}

/** @param {Outcome} outcome */
function drawOutcome({ command, lines, omitted, took }) {
  return el("div.outcome",
    el("div.sent", el("b", command), el("span.muted", duration(took))),
    el("div.reply", lines.map(drawReplyLine), omitted && el("div.muted", `… and ${plural(omitted, "more line")}`)));
}

/** @param {HTMLElement[]} entries */
function addToLog(...entries) {
  const log = $("#replies");
  log.append(...entries);
  while (log.children.length > KEPT_OUTCOMES) log.firstElementChild?.remove();
  if (entries.length) log.scrollTop = entries[0].offsetTop;
}

/**
 * Runs each line as a command, on one connection.
 * @param {string} text
 */
export async function runCommands(text) {
  const signal = nextRun();
  $("#stop").hidden = false;
  try {
    /** @type {Outcome[]} */
    const outcomes = await ask("command", { body: { text }, signal });
    addToLog(...outcomes.map(drawOutcome));
    if (field("#command").value === text) field("#command").value = "";
    dispatchEvent(new Event("keyschange"));
  } catch (error) {
    addToLog(signal.aborted ? el("p.muted", "Stopped waiting. The command may still have run.") : drawComplaint("There was no reply.", error));
  } finally {
    $("#stop").hidden = true;
  }
}

function submitCommands() {
  const text = field("#command").value;
  if (!text.trim() || !$("#stop").hidden) return;
  if (typed.at(-1) !== text) typed.push(text);
  recalled = typed.length;
  runCommands(text);
}

/**
 * Steps through what was typed before, unless the arrow keys are needed to move between lines.
 * @param {KeyboardEvent} event
 * @param {number} step
 */
function recall(event, step) {
  const box = field("#command");
  if (box.value !== (typed[recalled] ?? "") || box.value.slice(0, box.selectionStart ?? 0).includes("\n")) return;
  event.preventDefault();
  recalled = Math.max(0, Math.min(recalled + step, typed.length));
  box.value = typed[recalled] ?? "";
}

export function startCommands() {
  $("#run").onclick = submitCommands;
  $("#stop").onclick = nextRun;
  $("#command").onkeydown = (event) => {
    if (event.key === "ArrowUp") recall(event, -1);
    if (event.key === "ArrowDown") recall(event, 1);
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submitCommands();
  };
}
