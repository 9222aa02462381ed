// Says whether what the page shows is live, and words its complaints.
import { $, el, having } from "./dom.js";

/** The error of a request that got no answer. */
export class Unreachable extends Error {
  constructor() {
    super("The server cannot be reached.");
  }
}

const STATES = {
  "signed out": { tone: "", warning: "" },
  "connecting": { tone: "", warning: "" },
  "live": { tone: "good", warning: "" },
  "not answering": { tone: "bad", warning: "The server is not answering. It may be suspended or very busy. What you see is out of date." },
  "not reachable": { tone: "bad", warning: "The server cannot be reached. Is fakestash still running? The page will carry on when it is back." },
};

/** @param {keyof STATES} state */
export function setStatus(state) {
  if (state === "live") document.querySelectorAll("[data-until-live]").forEach((node) => node.remove());
  if ($("#status").textContent === state) return;
  const { tone, warning } = STATES[state];
  Object.assign($("#status"), { textContent: state, className: `badge ${tone}` });
  Object.assign($("#warning"), { textContent: warning, hidden: !warning });
}

/**
 * Draws an error. One about a lost server goes away when the server is back.
 * @param {string} what What did not happen.
 * @param {unknown} error
 */
export function drawComplaint(what, error) {
  const attributes = { role: "alert", "data-until-live": error instanceof Unreachable ? "" : undefined };
  return having(attributes, el("p.bad", `${what} ${error instanceof Error ? error.message : error}`));
}
