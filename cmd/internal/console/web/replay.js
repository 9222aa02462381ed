// Fills the replay's page from the results embedded in it.
import { $, el, having } from "./dom.js";
import { drawResult } from "./result.js";
import { startTips } from "./tip.js";

/** @type {import("./types.js").Result[]} */
const results = JSON.parse($("#results").textContent ?? "") ?? [];
const reproduced = results.filter((result) => result.reproduced).length;

$("header").append(el(`span.end.badge.${reproduced === results.length ? "good" : "bad"}`, `${reproduced} of ${results.length} reproduced`));

for (const [i, result] of results.entries()) {
  const id = `result-${i + 1}`;
  const heading = el("div.heading",
    el("h2", result.title),
    el("code.muted", result.scenario),
    result.reproduced ? el("span.end.badge.good", "reproduced") : el("span.end.badge.bad", "not reproduced"));
  $("main").append(having({ id, "data-scenario": result.scenario }, el("section.card", heading, drawResult(result))));
  $(".contents").append(el("li", having({ href: `#${id}` }, el("a", result.title)), !result.reproduced && el("span.badge.bad", "not reproduced")));
}
startTips();
