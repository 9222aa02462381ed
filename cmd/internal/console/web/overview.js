// Usage against the plan, the findings, and the first steps on an empty server.
import { ask } from "./api.js";
import { runCommands } from "./command.js";
import { $, button, el, having } from "./dom.js";
import { bytes, number } from "./format.js";
import { drawGauge } from "./gauge.js";
import { patch } from "./patch.js";

/** @import {Content} from "./dom.js" */
/** @import {Finding, Gauge, Overview} from "./types.js" */

/**
 * @param {string} name
 * @param {Content} value
 * @param {Content} below
 */
const drawStat = (name, value, below) => having({ "data-key": name }, el("div.stat", el("span.muted", name), el("b", value), below));

/**
 * @param {string} name
 * @param {Gauge} gauge
 * @param {(n: number) => string} format
 * @param {string} atLimit
 */
function drawLimited(name, gauge, format, atLimit) {
  return drawStat(name, [format(gauge.used), gauge.limit > 0 && el("small", ` of ${format(gauge.limit)}`)], drawGauge(gauge, { format, atLimit }));
}

/** @param {Overview} overview */
function drawUsage({ plan, footprint: { keys, coldKeys, memory, oversize, data }, report: { usage, cost } }) {
  return [
    drawStat("Keys", number(keys), el("div.gauge", `${number(coldKeys)} on disk`)),
    drawLimited("Memory", { ...memory, used: memory.used + oversize }, bytes, oversize ? "over" : "full"),
    drawLimited("Data", data, bytes, "full"),
    drawLimited("Commands", { used: usage.commands, limit: plan.monthlyCommands }, number, "spent"),
    drawLimited("Bandwidth", { used: usage.bandwidth, limit: plan.bandwidth }, bytes, "spent"),
    drawStat("Cost", `$${cost.total.toFixed(2)}`, el("div.gauge", "on Pay as You Go")),
    oversize && el("p.bad", `${bytes(oversize)} belongs to keys too big for the plan's memory. They go back to disk when idle, and each return is a stall.`),
  ];
}

/** @param {Finding} finding */
function drawFinding({ kind, group, severity, message, ahead, fix }) {
  return having({ "data-key": `${kind} ${group}`, "data-severity": severity }, el("div.finding",
    el("div.heading", el("h3", kind), el(`span.badge.${severity === "error" ? "bad" : "warn"}`, severity)),
    el("p", message), el("p.muted", ahead), el("p", el("b", "Fix: "), fix)));
}

/** @param {Overview["report"]} report */
function drawFindings({ findings, omitted }) {
  if (!findings.length) return el("p.empty", "None so far.");
  return [...findings.map(drawFinding), omitted && el("p.muted", `And ${number(omitted)} more.`)];
}

/** @param {string} addr */
function drawFirstSteps(addr) {
  const command = "SET greeting hello";
  return [
    el("h2", "The database is empty"),
    el("p", "Point a Redis client at ", el("code", addr), ", or Upstash's REST client at ", el("code", location.origin),
      ". The variables that ", el("code", "fakestash serve"), " printed have the token. With them set, try:"),
    el("pre.script", `curl ${location.origin}/set/greeting/hello -H "Authorization: Bearer $UPSTASH_REDIS_REST_TOKEN"`),
    el("div", button("button.primary", `Run ${command} here`, () => runCommands(command))),
  ];
}

export async function refreshOverview() {
  /** @type {Overview} */
  const overview = await ask("overview");
  patch($("#plan"), `plan: ${overview.plan.name}`);
  patch($("#usage"), drawUsage(overview));
  patch($("#findings"), drawFindings(overview.report));
  patch($("#first-steps"), overview.footprint.keys === 0 && drawFirstSteps(overview.addr));
}
