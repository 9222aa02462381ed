// Fills the replay's page from the results embedded in it.
"use strict";

const results = JSON.parse(document.getElementById("results").textContent) ?? [];
const reproduced = results.filter((result) => result.reproduced).length;

document.querySelector("header").append(
  el(`span.badge.${reproduced === results.length ? "good" : "bad"}`, `${reproduced} of ${results.length} reproduced`));

results.forEach((result, i) => {
  const heading = el("div.heading",
    el("h2", result.title),
    el("code.muted", result.scenario),
    result.reproduced ? el("span.end.badge.good", "reproduced") : el("span.end.badge.bad", "not reproduced"));
  const card = el("section.card", heading, drawResult(result));
  card.id = `result-${i + 1}`;
  card.dataset.scenario = result.scenario;
  document.querySelector("main").append(card);
  document.querySelector(".contents").append(Object.assign(el("a", result.title), { href: `#${card.id}` }));
});
