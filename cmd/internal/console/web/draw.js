// Draws timelines and results, for the live console and for the replay's page.
// Text reaches the page only as text nodes and attribute values, never as markup.
"use strict";

const MS = 1e6; // times arrive in nanoseconds
const SECOND = 1e9;
const BRIEF = 50 * MS; // a shorter wait is no stall

// el("b.muted", "text", child) makes an element. Empty children are skipped.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const number = (n, digits = 0) => n.toLocaleString("en-US", { maximumFractionDigits: digits });
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;

function duration(ns) {
  if (ns < 0.1 * MS) return "under 0.1 ms";
  return ns < 10 * SECOND ? `${number(ns / MS, ns < 10 * MS ? 1 : 0)} ms` : `${number(ns / SECOND, 1)} s`;
}

const length = (span) => span.end - span.start;
const isRun = (span) => span.slowest !== undefined || (span.state === "running" && length(span) < 2 * MS);
const stalled = (span) => span.state === "waiting" || span.state === "reloading";
const commandOf = (span) => [span.command, span.key].filter(Boolean).join(" ");

// caption says what a span is doing, the most telling words first.
function caption(span) {
  switch (span.state) {
    case "reloading":
      return `reloads ${span.key} ${span.lock ? `with the ${span.lock} lock held` : "from disk"}${span.modelled ? " (modelled)" : ""}`;
    case "waiting": {
      const tag = span.key?.includes(`{${span.tag}}`) ? `{${span.tag}}` : span.tag ?? '""';
      const what = { global: "the global lock", tag: `the lock on ${tag}`, reload: span.key }[span.lock];
      const who = span.behind ?? span.behindCommand;
      return `waits for ${what}${who ? `, behind ${who}` : ""}`;
    }
    case "blocked":
      return `${commandOf(span)} waits for data`;
    default:
      return `runs ${commandOf(span)}`;
  }
}

function detail(span) {
  if (isRun(span)) {
    return `${plural(span.commands ?? 0, "quick command")}, the slowest ${duration(span.slowest ?? 0)}\nLast: ${commandOf(span)}`;
  }
  return [
    `${commandOf(span)}: ${duration(length(span))}${span.open ? " so far" : ""}`,
    caption(span) + (span.behind ? ` (${span.behindCommand})` : ""),
    span.modelled && "The reload's length is modelled on Upstash's published timings.",
  ].filter(Boolean).join("\n");
}

// thin bounds the marks in a lane. What is shorter than grain joins a run, but
// for one reload in each grain, and runs with no visible gap between them merge.
function thin(spans, grain) {
  const marks = [];
  let reloadAt = -Infinity;
  for (const span of spans) {
    const tiny = isRun(span) || length(span) < Math.min(grain, BRIEF);
    const last = marks.at(-1);
    if (!tiny || (span.state === "reloading" && span.start - reloadAt > grain)) {
      marks.push(span);
      if (tiny) reloadAt = span.start;
      continue;
    }
    const run = { ...span, state: "running", commands: span.commands ?? 0, slowest: span.slowest ?? length(span) };
    if (last && isRun(last) && run.start - last.end <= Math.max(grain, 100 * MS)) {
      marks.pop();
      Object.assign(run, { start: last.start, commands: last.commands + run.commands, slowest: Math.max(last.slowest, run.slowest) });
    }
    marks.push(run);
  }
  return marks;
}

const longest = (spans) => spans.reduce((a, b) => (a && length(a) >= length(b) ? a : b), null);

// verdict sums a lane up by the stall that it is in, or else by its longest.
function verdict(spans) {
  const stalls = spans.filter(stalled);
  const stall = stalls.find((s) => s.open && length(s) >= BRIEF) ?? longest(stalls);
  if (stall && length(stall) >= BRIEF) {
    return { state: stall.state, span: stall, text: `${stall.open ? "waiting" : "waited"} ${duration(length(stall))}` };
  }
  const slow = longest(spans.filter((s) => s.state === "running" && !isRun(s) && length(s) >= BRIEF));
  const span = slow ?? stall ?? spans.findLast((s) => s.key) ?? spans.at(-1);
  if (slow) return { state: "free", span, text: `ran ${duration(length(slow))}` };
  if (stall) return { state: "free", span, text: `waited ${duration(length(stall))}` };
  return span?.state === "blocked" ? { state: "blocked", span, text: "blocked" } : { state: "free", span, text: "no stall" };
}

function drawSpan(span, from, to) {
  const start = Math.max(span.start, from);
  const width = (Math.min(span.end, to) - start) / (to - from);
  const run = isRun(span);
  const node = el(`div.span.${run ? "quick" : span.state}`, !run && width > 0.04 && el("span", caption(span)));
  node.classList.toggle("open", Boolean(span.open));
  node.classList.toggle("brief", run || length(span) < BRIEF);
  node.style.left = percent((start - from) / (to - from));
  node.style.width = percent(width);
  node.dataset.tip = detail(span);
  return node;
}

function drawLane(lane, from, to) {
  const spans = lane.spans.filter((s) => s.end >= from);
  const { state, text, span } = verdict(spans);
  const node = el("div.lane",
    el("div.who", el("b", lane.name), span && el("code", commandOf(span))),
    el("div.track", thin(spans, (to - from) / 150).map((s) => drawSpan(s, from, to))),
    el("div.verdict", text));
  Object.assign(node.dataset, { name: lane.name, state });
  return node;
}

// drawAxis counts up from the start, or for a live timeline back from now.
function drawAxis(range, live) {
  const rough = range / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((n) => n * power >= rough);
  const track = el("div.track");
  for (let t = 0; t <= range; t += step) {
    const at = live ? 1 - t / range : t / range;
    const time = step < 100 * MS ? `${number(t / MS, 3)} ms` : `${number(t / SECOND, 1)} s`;
    const tick = el("span.tick", live ? (t ? `−${time}` : "now") : t ? time : "0");
    tick.classList.toggle("first", at < 0.03);
    tick.classList.toggle("last", at > 0.97);
    tick.style.left = percent(at);
    track.append(tick);
  }
  return el("div.axis", track);
}

// drawLanes returns a row for each lane and one for the axis, over the range that ends at to.
function drawLanes(lanes, to, range, live) {
  return [...lanes.map((lane) => drawLane(lane, to - range, to)), drawAxis(range, live)];
}

const LEGEND = {
  quick: "quick commands",
  running: "one slow command",
  reloading: "reloading a key from disk",
  waiting: "waiting behind another client",
  blocked: "blocked until data comes",
};

function drawLegend(kinds, aboutReloads) {
  return el("div.legend", kinds.map((kind) => el("span", el(`i.${kind}`), LEGEND[kind], kind === "reloading" && aboutReloads)));
}

// drawTimelines draws finished timelines on one scale, so that they can be compared.
function drawTimelines(timelines) {
  const range = Math.max(MS, ...timelines.map((t) => t.length));
  const grid = el("div.timelines", timelines.map((t) =>
    el("figure.timeline", el("figcaption", t.title), el("div.lanes", drawLanes(t.lanes ?? [], range, range, false)))));
  const modelled = timelines.some((t) => t.lanes?.some((lane) => lane.spans.some((s) => s.modelled)));
  const kinds = Object.keys(LEGEND).filter((kind) => grid.querySelector(`.span.${kind}`));
  return [grid, drawLegend(kinds, modelled && " (its length is modelled)")];
}

// drawTable takes columns of {head, cell, number}, and leaves out those with nothing in them.
function drawTable(columns, rows, title) {
  const used = columns.filter((c) => rows.some((row) => c.cell(row)));
  const make = (tag, column, content) => el(column.number ? `${tag}.number` : tag, content);
  const cell = (column, row) => {
    const node = make("td", column, column.cell(row));
    if (column.label) node.dataset.label = column.head; // for a narrow page, which has no head row
    return node;
  };
  return el("div.scroll", el("table",
    title && el("caption", title),
    el("thead", el("tr", used.map((c) => make("th", c, c.head)))),
    el("tbody", rows.map((row) => el("tr", used.map((c) => cell(c, row)))))));
}

const FIGURES = [
  { head: "Experiment", cell: (r) => r.experiment },
  { head: "The article", label: true, number: true, cell: (r) => r.article?.text },
  { head: "fakestash", label: true, number: true, cell: (r) => [r.modelled && el("span.badge.modelled", "modelled"), el("b", r.ours.text)] },
  { head: "Model off", label: true, number: true, cell: (r) => r.unmodelled?.text },
  { head: "Rule", label: true, cell: (r) => r.rule && el("span.muted", r.rule) },
  { head: "", cell: (r) => (r.reproduced ? el("span.badge.good", r.retries ? `holds, try ${r.retries + 1}` : "holds") : el("span.badge.bad", "fails")) },
];

function drawFigures(table) {
  const node = drawTable(FIGURES, table.rows ?? [], table.title);
  node.classList.add("figures");
  if (table.note) node.append(el("p.muted.note", table.note));
  return node;
}

// drawResult returns the parts of one scenario's result.
function drawResult(result) {
  return [
    result.error && el("p.bad", `It did not run to the end: ${result.error}`),
    result.timelines?.length > 0 && drawTimelines(result.timelines),
    result.notes?.length > 0 && el("div.notes", result.notes.map((note) => el("p", note.replace(/(\d) (ms|MB)\b/g, "$1\u00a0$2")))),
    (result.tables ?? []).map(drawFigures),
  ].flat().filter(Boolean);
}

// One tip serves every span, since a live span is replaced before a title would show.
const tip = document.body.appendChild(Object.assign(el("div"), { id: "tip", hidden: true }));

function showTip(event) {
  const text = event.target.closest?.("[data-tip]")?.dataset.tip;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  const below = event.clientY + 16;
  tip.style.left = `${Math.max(8, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 10}px`;
}

addEventListener("pointermove", showTip);
addEventListener("pointerdown", showTip);
addEventListener("scroll", showTip);
