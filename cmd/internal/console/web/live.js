// The live timeline. Its frames are also the page's sign that the server is alive.
import { ask, rest } from "./api.js";
import { $, el, field } from "./dom.js";
import { SECOND, plural, roughly } from "./format.js";
import { drawLanes, drawLegend, laneKey } from "./lanes.js";
import { patch } from "./patch.js";
import { admit } from "./session.js";
import { caption, isStall, lasted, thin, wholeWaits } from "./spans.js";
import { setStatus } from "./status.js";

/** @import {Frame, Lane, Span} from "./types.js" */
/** @typedef {Frame & {lastStall?: {name: string, span: Span}}} Watched */

const FRAME_MS = 250;
const HIDDEN_FRAME_MS = 10_000;
const LATE_MS = 2000;
const KEPT = 120 * SECOND;
const KEPT_SPANS = 2000; // in a lane, past which brief ones are thinned
const CROWD = 12; // lanes, past which those with a stall come first
const MOST_LANES = 200;

/** @type {Watched} */
let watched = { recording: "", length: 0, lanes: [] };
/** @type {Watched | null} */
let paused = null;

/**
 * Adds a frame, whose spans replace those that were open or have grown.
 * @param {Watched} past
 * @param {Frame} frame
 * @returns {Watched}
 */
function extend(past, frame) {
  const continues = past.recording === frame.recording;
  let lastStall = continues ? past.lastStall : undefined;
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  for (const lane of continues ? past.lanes : []) {
    const spans = lane.spans.filter((s) => !s.open && s.end > frame.length - KEPT);
    const worthKeeping = spans.some(isStall) || frame.lanes.some((other) => laneKey(other) === laneKey(lane));
    if (worthKeeping) lanes.set(laneKey(lane), { ...lane, spans: spans.length > KEPT_SPANS ? thin(spans, KEPT / 300) : spans });
  }
  for (const lane of frame.lanes) {
    const cut = lane.spans[0]?.start ?? Infinity;
    const spans = [...(lanes.get(laneKey(lane))?.spans.filter((s) => s.start < cut) ?? []), ...lane.spans];
    lanes.set(laneKey(lane), { ...lane, spans });
    const span = wholeWaits(spans).findLast(isStall);
    if (span && (!lastStall || lastStall.span.open || span.end >= lastStall.span.end)) lastStall = { name: lane.name, span };
  }
  return { ...frame, lanes: [...lanes.values()], lastStall };
}

/**
 * @param {Watched} timeline
 * @param {number} range
 */
function drawQuiet({ length: now, lastStall }, range) {
  const quiet = now < range ? `No commands since the recording began, ${roughly(now)} ago.` : `No commands in the last ${roughly(range)}.`;
  if (!lastStall) return el("p.empty", quiet);
  const { name, span } = lastStall;
  return el("p.empty", quiet, el("br"), `The last stall took ${lasted(span)}, and ended ${roughly(now - span.end)} ago: `, el("b", name), ` ${caption(span)}.`);
}

function drawLive() {
  const timeline = paused ?? watched;
  const range = Number(field("#range").value) * SECOND;
  const from = timeline.length - range;
  const active = timeline.lanes.filter((lane) => lane.spans.some((s) => s.end >= from));
  const calm = new Set(active.length > CROWD ? active.filter((lane) => !lane.spans.some((s) => isStall(s) && s.end >= from)) : []);
  active.sort((a, b) => Number(calm.has(a)) - Number(calm.has(b)) || (a.client ?? Infinity) - (b.client ?? Infinity) || 0);
  patch($("#live .lanes"), active.length ? drawLanes(active.slice(0, MOST_LANES), timeline.length, range, true) : drawQuiet(timeline, range));
  patch($("#omitted"),
    active.length > MOST_LANES && `Not shown: ${plural(active.length - MOST_LANES, "more client")}. `,
    timeline.omitted && `Not shown: ${plural(timeline.omitted, "command")} that came while every lane was taken.`);
}

/** @param {AbortSignal} signal */
async function takeFrame(signal) {
  const late = setTimeout(() => signal.aborted || setStatus("not answering"), LATE_MS);
  try {
    watched = extend(watched, await ask(`timeline?recording=${watched.recording}&since=${watched.length}`));
    admit();
    setStatus("live");
  } catch {
    if (!signal.aborted) setStatus("not reachable");
  } finally {
    clearTimeout(late);
  }
}

/**
 * Takes frames until sign-out. The server records only while some page does.
 * @param {AbortSignal} signal
 */
export async function watchTimeline(signal) {
  while (!signal.aborted) {
    await takeFrame(signal);
    const began = performance.now();
    if (!document.hidden) drawLive();
    const work = performance.now() - began; // a crowded timeline is drawn less often
    await rest(document.hidden ? HIDDEN_FRAME_MS : Math.max(FRAME_MS, 10 * work));
  }
}

export function startLive() {
  $("#live").after(drawLegend(() => true, " (modelled by default)"));
  // A new lane must not push the keys, which are below, from under the pointer.
  const lanes = $("#live .lanes");
  $("#keys").onpointerenter = () => lanes.style.setProperty("height", `${lanes.getBoundingClientRect().height}px`);
  $("#keys").onpointerleave = () => lanes.style.removeProperty("height");
  $("#range").onchange = drawLive;
  $("#pause").onclick = () => {
    paused = paused ? null : watched;
    $("#pause").textContent = paused ? "Resume" : "Pause";
    drawLive();
  };
}
