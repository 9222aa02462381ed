// Reads the spans of a lane: what they say, and how to sum them up.
import { MS, duration, plural } from "./format.js";

/** @import {Span} from "./types.js" */

export const BRIEF = 50 * MS; // a shorter wait is no stall

/** @param {Span} span */
export const lengthOf = (span) => span.end - span.start;

/** @param {Span} span */
export const isRun = (span) => span.slowest !== undefined || (span.state === "running" && lengthOf(span) < 2 * MS);

/** @param {Span} span */
const waits = (span) => span.state === "waiting" || span.state === "reloading";

/** @param {Span} span */
export const isStall = (span) => waits(span) && lengthOf(span) >= BRIEF;

/** @param {Span} span */
export const commandOf = (span) => [span.command, span.key].filter(Boolean).join(" ");

/**
 * Says how long a span lasted, as far as the recording saw it.
 * @param {Span} span
 */
export const lasted = (span) => `${span.open || span.earlier ? "at least " : ""}${duration(lengthOf(span))}`;

/**
 * Says what a span is doing, the most telling words first.
 * @param {Span} span
 */
export function caption(span) {
  switch (span.state) {
    case "reloading":
      return `reloads ${span.key} ${span.lock ? `with the ${span.lock} lock held` : "from disk"}${span.modelled ? " (modelled)" : ""}`;
    case "waiting": {
      const tag = span.key?.includes(`{${span.tag}}`) ? `{${span.tag}}` : span.tag ?? '""';
      const what = { global: "the global lock", tag: `the lock on ${tag}`, reload: span.key }[span.lock ?? "tag"];
      const who = span.behind ?? span.behindCommand;
      return `waits for ${what}${who ? `, behind ${who}` : ""}`;
    }
    case "blocked":
      return `${commandOf(span)} waits for data`;
    default:
      return `runs ${commandOf(span)}`;
  }
}

/** @param {Span} span */
export function detail(span) {
  if (isRun(span)) {
    return `${plural(span.commands ?? 0, "quick command")}, the slowest ${duration(span.slowest ?? 0)}\nLast: ${commandOf(span)}`;
  }
  return [
    `${commandOf(span)}: ${lasted(span)}`,
    caption(span) + (span.behind ? ` (${span.behindCommand})` : ""),
    span.earlier && "It began before the recording did.",
    span.modelled && "The reload's length is modelled on Upstash's published timings.",
  ].filter(Boolean).join("\n");
}

/**
 * Bounds the marks in a lane. What is shorter than grain joins a run, but for one
 * reload in each grain, and runs with no visible gap between them merge.
 * @param {Span[]} spans
 * @param {number} grain
 */
export function thin(spans, grain) {
  /** @type {Span[]} */
  const marks = [];
  let reloadAt = -Infinity;
  for (const span of spans) {
    const tiny = isRun(span) || lengthOf(span) < Math.min(grain, BRIEF);
    if (!tiny || (span.state === "reloading" && span.start - reloadAt > grain)) {
      marks.push(span);
      if (tiny) reloadAt = span.start;
      continue;
    }
    let { start, commands = 0, slowest = lengthOf(span) } = span;
    const last = marks.at(-1);
    if (last && isRun(last) && start - last.end <= Math.max(grain, 100 * MS)) {
      marks.pop();
      start = last.start;
      commands += last.commands ?? 0;
      slowest = Math.max(slowest, last.slowest ?? 0);
    }
    marks.push({ ...span, state: "running", start, commands, slowest });
  }
  return marks;
}

/** @param {Span[]} spans */
const longest = (spans) => spans.toSorted((a, b) => lengthOf(b) - lengthOf(a)).at(0);

/**
 * Joins the waits that follow each other with no gap, as one command's do, under the words of the longest.
 * @param {Span[]} spans
 */
export function wholeWaits(spans) {
  /** @type {Span[][]} */
  const chains = [];
  for (const span of spans.filter(waits)) {
    const chain = chains.at(-1);
    if (chain?.at(-1)?.end === span.start) chain.push(span);
    else chains.push([span]);
  }
  return chains.map((chain) => {
    const [first, last] = [chain[0], chain[chain.length - 1]];
    const telling = last.open ? last : longest(chain) ?? last;
    return { ...telling, start: first.start, earlier: first.earlier, end: last.end, open: last.open };
  });
}

/**
 * Sums a lane up by the stall that it is in, or else by its longest.
 * @param {Span[]} spans
 * @returns {{state: string, text: string, span?: Span}}
 */
export function verdict(spans) {
  const all = wholeWaits(spans);
  const wait = all.find((s) => s.open && isStall(s)) ?? longest(all);
  if (wait && isStall(wait)) return { state: wait.state, span: wait, text: `${wait.open ? "waiting" : "waited"} ${lasted(wait)}` };
  const slow = longest(spans.filter((s) => s.state === "running" && !isRun(s) && lengthOf(s) >= BRIEF));
  if (slow) return { state: "free", span: slow, text: `ran ${lasted(slow)}` };
  if (wait) return { state: "free", span: wait, text: `waited ${lasted(wait)}` };
  const span = spans.findLast((s) => s.key || s.open) ?? spans.at(-1);
  return span?.state === "blocked" && span.open ? { state: "blocked", span, text: "blocked" } : { state: "free", span, text: "no stall" };
}
