// Draws a figure against its limit.
import { el, having } from "./dom.js";
import { bytes, number, percent } from "./format.js";

/** @param {number} share */
function shareInWords(share) {
  if (share >= 2) return `${number(share, 1)}×`;
  return share > 0 && share < 0.01 ? "<1%" : `${Math.floor(100 * share)}%`;
}

/**
 * @param {import("./types.js").Gauge} gauge
 * @param {{format?: (n: number) => string, atLimit?: string}} [options] atLimit is the word for reaching it.
 */
export function drawGauge({ used, limit }, { format = bytes, atLimit } = {}) {
  if (!limit) return el("div.gauge", "no limit");
  const share = used / limit;
  const fill = el("i");
  fill.style.width = percent(Math.min(share, 1));
  const words = (share >= 1 && atLimit) || shareInWords(share);
  const node = el("div.gauge", el("span.bar", fill), el("span", words));
  node.classList.toggle("near", share >= 0.5 && share < 1);
  node.classList.toggle("over", share >= 1);
  return having({ "data-tip": `${format(used)} of ${format(limit)}` }, node);
}
