// The live console: signing in, the timeline's stream, lessons, and the overview.
"use strict";

const $ = (selector) => document.querySelector(selector);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const POLL_MS = 1000;
const KEPT = 120 * SECOND;
const KEPT_SPANS = 2000; // in a lane, past which brief ones are thinned
const CROWD = 12; // lanes, past which those with a stall come first

// Signing in

let session = new AbortController(); // ends every request at sign-out

async function request(path, { signal, ...options } = {}) {
  const response = await fetch(`/_fakestash/console/${path}`, {
    ...options,
    headers: { Authorization: `Bearer ${encodeURIComponent(sessionStorage.token)}` },
    signal: AbortSignal.any([session.signal, signal].filter(Boolean)),
  });
  if (response.status === 401) signOut(true);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function setStatus(text, tone = "") {
  Object.assign($("#status"), { textContent: text, className: `badge ${tone}` });
}

function signOut(refused) {
  session.abort();
  sessionStorage.removeItem("token");
  setStatus("signed out");
  $("main").hidden = true;
  $("#sign-in").hidden = false;
  $("#refusal").hidden = !refused;
}

function signIn(token) {
  session.abort();
  session = new AbortController();
  sessionStorage.token = token;
  setStatus("connecting");
  repeat(session.signal, watch);
  repeat(session.signal, () => document.hidden || refresh());
}

// start takes the token out of the address, so that Back, a bookmark or a shared screen does not show it.
function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.token;
  history.replaceState(null, "", location.pathname);
  if (token) signIn(token);
  else signOut(false);
}

// repeat runs work until sign-out, and outlives a restart of the server.
async function repeat(signal, work) {
  while (!signal.aborted) {
    try {
      await work();
    } catch {
      if (!signal.aborted) setStatus("server not reachable", "bad");
    }
    await sleep(POLL_MS);
  }
}

// The timeline

let timeline = { length: 0, lanes: [] };
let paused = null; // the timeline as it was

const identity = (lane) => lane.client ?? lane.name;

// extend adds a frame, whose spans replace those that were open or have grown.
function extend(frame) {
  const known = new Map(timeline.lanes.map((lane) => [identity(lane), lane.spans]));
  const lanes = frame.lanes.map((lane) => {
    const cut = lane.spans[0]?.start ?? Infinity;
    const earlier = (known.get(identity(lane)) ?? []).filter((s) => !s.open && s.start < cut && s.end > frame.length - KEPT);
    return { ...lane, spans: [...(earlier.length > KEPT_SPANS ? thin(earlier, KEPT / 300) : earlier), ...lane.spans] };
  });
  timeline = { ...frame, lanes };
}

function drawLive() {
  const { length: now, lanes, omitted } = paused ?? timeline;
  const range = $("#range").value * SECOND;
  const active = lanes.filter((lane) => lane.spans.at(-1)?.end >= now - range);
  const calm = (lane) => active.length > CROWD && !lane.spans.some((s) => stalled(s) && length(s) >= BRIEF && s.end >= now - range);
  const ranked = active.map((lane) => ({ ...lane, calm: calm(lane) }));
  ranked.sort((a, b) => a.calm - b.calm || !a.client - !b.client || a.client - b.client);
  const none = el("p.empty", "No commands yet. Point your app at this server, or try a lesson below.");
  $("#live .lanes").replaceChildren(...(active.length ? drawLanes(ranked, now, range, true) : [none]));
  $("#omitted").hidden = !omitted;
  $("#omitted").textContent = `Not shown: ${plural(omitted ?? 0, "command")} that came while every lane was taken.`;
}

// watch reads frames for as long as the server sends them. The server records only meanwhile.
async function watch() {
  const reader = (await request("timeline")).body.pipeThrough(new TextDecoderStream()).getReader();
  timeline = { length: 0, lanes: [] };
  $("#sign-in").hidden = true;
  $("main").hidden = false;
  for (let unread = "", rested = 0; ;) {
    const { value, done } = await reader.read();
    if (done) throw new Error("the stream ended");
    const lines = (unread + value).split("\n");
    unread = lines.pop();
    lines.forEach((line) => extend(JSON.parse(line)));
    if ($("#status").textContent !== "live") setStatus("live", "good");
    if (!paused && !document.hidden && performance.now() > rested) {
      const began = performance.now();
      drawLive();
      rested = began + 10 * (performance.now() - began); // a crowded timeline is drawn less often
    }
  }
}

function togglePause() {
  paused = paused ? null : timeline;
  $("#pause").textContent = paused ? "Resume" : "Pause";
  drawLive();
}

// Lessons

let running = new AbortController();

async function runLesson(lesson, button) {
  running.abort();
  const { signal } = (running = new AbortController());
  for (const other of $("#lessons").children) other.ariaPressed = other === button;
  $("#lesson").replaceChildren(el("p.empty", "Recording real clients on a scratch server. It takes about five seconds…"));
  try {
    const result = await (await request(`lessons/${lesson.name}`, { method: "POST", signal })).json();
    $("#lesson").replaceChildren(...drawResult(result.reproduced ? { ...result, tables: [] } : result));
  } catch (error) {
    if (!signal.aborted) $("#lesson").replaceChildren(el("p.bad", `The lesson failed: ${error.message}`));
  }
}

function drawChoice(lesson, i) {
  const button = el("button", el("b", `${i + 1}. ${lesson.title}`), el("span.muted", lesson.summary));
  button.dataset.lesson = lesson.name;
  button.onclick = () => runLesson(lesson, button);
  return button;
}

// The overview

// bytes uses the binary units that Upstash calls KB, MB and GB.
function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  const value = n / 1024 ** power;
  return `${number(value, value < 100 ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

function drawGauge({ used, limit }, format = bytes) {
  if (!limit) return el("div.gauge", "no limit");
  const share = used / limit;
  const fill = el("i");
  fill.style.width = percent(Math.min(share, 1));
  const text = share >= 2 ? `${number(share, 1)}×` : share > 0 && share < 0.01 ? "<1%" : `${number(100 * share)}%`;
  const gauge = el(`div.gauge${share > 1 ? ".over" : share >= 0.5 ? ".near" : ""}`, el("span.bar", fill), el("span", text));
  gauge.dataset.tip = `${format(used)} of ${format(limit)}`;
  return gauge;
}

function drawUsage({ plan, footprint, report: { usage, cost } }) {
  const stat = (name, value, below) => el("div.stat", el("span.muted", name), el("b", value), below);
  const limited = (name, gauge, format) =>
    stat(name, [format(gauge.used), gauge.limit > 0 && el("small", ` of ${format(gauge.limit)}`)], drawGauge(gauge, format));
  return [
    stat("Keys", number(footprint.keys), el("div.gauge", `${number(footprint.coldKeys)} on disk`)),
    limited("Memory", footprint.memory, bytes),
    limited("Data", footprint.data, bytes),
    limited("Commands", { used: usage.commands, limit: plan.monthlyCommands }, number),
    limited("Bandwidth", { used: usage.bandwidth, limit: plan.bandwidth }, bytes),
    stat("Cost", `$${cost.total.toFixed(2)}`, el("div.gauge", "on Pay as You Go")),
  ];
}

function drawEvict(key) {
  const button = el("button", "Evict");
  button.disabled = key.cold || key.id === null;
  button.onclick = async () => {
    button.disabled = true;
    const failure = await request("evict", { method: "POST", body: key.id }).then(refresh).catch((error) => error.message);
    Object.assign($("#evict-error"), { hidden: !failure, textContent: failure ?? "" });
    button.disabled = false;
  };
  return button;
}

const gaugeColumn = (head, field) => ({ head, label: true, cell: (key) => drawGauge(key[field]) });

const KEY_COLUMNS = [
  { head: "Key", cell: (key) => el("code", key.key || '""') },
  { head: "Type", cell: (key) => key.type },
  { head: "Length", number: true, cell: (key) => key.type !== "string" && plural(key.elements, key.type === "hash" ? "field" : "item") },
  { head: "Size", number: true, cell: (key) => bytes(key.size.used) },
  { head: "Tier", cell: (key) => (key.cold ? el("span.badge.disk", "on disk") : el("span.badge", "in memory")) },
  gaugeColumn("Full read vs reply limit", "fullRead"),
  gaugeColumn("Size vs record limit", "size"),
  gaugeColumn("Share of memory", "memory"),
  { head: "", cell: drawEvict },
];

const drawKeys = (keys) => [keys.length ? drawTable(KEY_COLUMNS, keys) : el("p.empty", "The database is empty.")];

function drawFindings({ findings, omitted }) {
  const drawFinding = (f) => el("div.finding",
    el("div.heading", el("h3", f.kind), el(`span.badge.${f.severity === "error" ? "bad" : "warn"}`, f.severity)),
    el("p", f.message), el("p.muted", f.ahead), el("p", el("b", "Fix: "), f.fix));
  if (!findings.length) return [el("p.empty", "None so far.")];
  return [...findings.map(drawFinding), ...(omitted ? [el("p.muted", `And ${number(omitted)} more.`)] : [])];
}

// show redraws a part only if its data changed, so that focus and selected text survive a poll.
const shown = new Map();
function show(selector, data, draw) {
  const json = JSON.stringify(data);
  if (shown.get(selector) !== json) $(selector).replaceChildren(...draw(data));
  shown.set(selector, json);
}

async function refresh() {
  const overview = await (await request("overview")).json();
  const { findings, omitted } = overview.report;
  $("#plan").textContent = `plan: ${overview.plan.name}`;
  show("#usage", overview, drawUsage);
  show("#keys", overview.keys, drawKeys);
  show("#findings", { findings, omitted }, drawFindings);
  if (!shown.has("#lessons")) show("#lessons", await (await request("lessons")).json(), (all) => all.map(drawChoice));
}

$("#live").after(drawLegend(Object.keys(LEGEND), " (modelled by default)"));
$("#range").onchange = drawLive;
$("#pause").onclick = togglePause;
$("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn($("#token").value.trim().replace(/^UPSTASH_REDIS_REST_TOKEN=/, "").replace(/^"(.*)"$/, "$1"));
  $("#token").value = "";
};
addEventListener("hashchange", start);
start();
