// Draws timelines.
import { el, having } from "./dom.js";
import { MS, SECOND, number, percent } from "./format.js";
import { BRIEF, caption, commandOf, detail, isRun, isStall, lengthOf, thin, verdict } from "./spans.js";

/** @import {Lane, Scene, Span} from "./types.js" */

/** @param {Lane} lane */
export const laneKey = (lane) => String(lane.client ?? lane.name);

/**
 * @param {Span} span
 * @param {number} from
 * @param {number} to
 */
function drawSpan(span, from, to) {
  const start = Math.max(span.start, from);
  const brief = isRun(span) || lengthOf(span) < BRIEF;
  const node = el(`div.span.${isRun(span) ? "quick" : span.state}`, !brief && el("span", caption(span)));
  node.classList.toggle("open", Boolean(span.open));
  node.classList.toggle("brief", brief);
  node.style.left = percent((start - from) / (to - from));
  node.style.width = percent((Math.min(span.end, to) - start) / (to - from));
  const tip = detail(span);
  if (brief) return having({ "data-tip": tip }, node);
  return having({ "data-tip": tip, "data-key": span.start, tabindex: 0, role: "img", "aria-label": tip }, node);
}

/**
 * Writes a stall out under its lane, since a bar may have no room for the words.
 * @param {Lane} lane
 * @param {number} from
 * @param {number} to
 */
function drawLane(lane, from, to) {
  const spans = lane.spans.filter((s) => s.end >= from);
  const { state, text, span } = verdict(spans);
  const marks = thin(spans, (to - from) / 150);
  return having({ "data-key": laneKey(lane), "data-name": lane.name, "data-state": state, role: "group", "aria-label": lane.name }, el("div.lane",
    el("div.who", el("b", lane.name), span && el("code", commandOf(span))),
    el("div.track", marks.map((s) => drawSpan(s, from, to))),
    el("div.verdict", text),
    span && isStall(span) && el("div.why", caption(span))));
}

/**
 * Counts up from the start, or for a live timeline back from now.
 * @param {number} range
 * @param {boolean} live
 */
function drawAxis(range, live) {
  const rough = range / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10);
  const track = el("div.track");
  for (let t = 0; t <= range; t += step) {
    const at = live ? 1 - t / range : t / range;
    const time = step < 100 * MS ? `${number(t / MS, 3)} ms` : `${number(t / SECOND, 1)} s`;
    const [origin, later] = live ? ["now", `−${time}`] : ["0", time];
    const tick = el("span.tick", t ? later : origin);
    tick.classList.toggle("first", at < 0.03);
    tick.classList.toggle("last", at > 0.97);
    tick.style.left = percent(at);
    track.append(tick);
  }
  return having({ "data-key": "axis", "aria-hidden": true }, el("div.axis", track));
}

/**
 * Returns a row for each lane and one for the axis, over the range that ends at to.
 * @param {Lane[]} lanes
 * @param {number} to
 * @param {number} range
 * @param {boolean} live
 */
export function drawLanes(lanes, to, range, live) {
  return [...lanes.map((lane) => drawLane(lane, to - range, to)), drawAxis(range, live)];
}

const LEGEND = {
  quick: "quick commands",
  running: "one slow command",
  reloading: "reloading a key from disk",
  waiting: "waiting behind another client",
  blocked: "blocked until data comes",
};

/**
 * @param {(kind: string) => unknown} shown
 * @param {string} aboutReloads
 */
export function drawLegend(shown, aboutReloads) {
  const kinds = Object.entries(LEGEND).filter(([kind]) => shown(kind));
  return el("div.legend", kinds.map(([kind, words]) => el("span", el(`i.${kind}`), words, kind === "reloading" && aboutReloads)));
}

/**
 * Marks a lane whose bar has room for the words that are written under it.
 * @param {Element} lane
 */
function sayOnce(lane) {
  const words = lane.querySelector(".why")?.textContent;
  const label = [...lane.querySelectorAll(".span > span")].find((node) => node.textContent === words);
  const bar = label?.parentElement;
  if (!bar) return;
  const fits = () => label.getBoundingClientRect().top < bar.getBoundingClientRect().bottom;
  new ResizeObserver(() => lane.classList.toggle("said", fits())).observe(bar);
}

/**
 * Draws finished timelines on one scale, so that they can be compared.
 * @param {Scene[]} scenes
 */
export function drawScenes(scenes) {
  const range = Math.max(MS, ...scenes.map((scene) => scene.length));
  const grid = el("div.timelines", scenes.map((scene) => el("figure.timeline",
    el("figcaption", scene.title),
    scene.script && el("pre.script", scene.script.join("\n")),
    el("div.lanes", drawLanes(scene.lanes, range, range, false)))));
  for (const lane of grid.querySelectorAll(".lane")) sayOnce(lane);
  const modelled = scenes.some((scene) => scene.lanes.some((lane) => lane.spans.some((s) => s.modelled)));
  return [grid, drawLegend((kind) => grid.querySelector(`.span.${kind}`), modelled ? " (its length is modelled)" : "")];
}
