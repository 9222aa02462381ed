// Talks to the server.
import { sessionSignal, signOut } from "./session.js";
import { Unreachable } from "./status.js";

/** @typedef {{body?: object, method?: string, signal?: AbortSignal}} Asking */

/** @returns {never} */
function lost() {
  throw new Unreachable();
}

/**
 * @param {string} path
 * @param {Asking} options
 */
async function request(path, { body, method = body ? "POST" : "GET", signal }) {
  const response = await fetch(`/_fakestash/console/${path}`, {
    method,
    body: JSON.stringify(body),
    cache: "no-store", // or tabs that ask for one address would take turns
    headers: { Authorization: `Bearer ${encodeURIComponent(sessionStorage.token)}` },
    signal: AbortSignal.any(signal ? [sessionSignal(), signal] : [sessionSignal()]),
  }).catch(lost);
  if (response.status === 401) signOut(true);
  if (!response.ok) throw new Error(await response.text().catch(lost));
  return response;
}

/**
 * @param {string} path
 * @param {Asking} [options]
 * @returns {Promise<any>}
 */
export async function ask(path, options = {}) {
  return (await request(path, options)).json().catch(lost);
}

/**
 * Yields each line of an answer as it comes.
 * @param {string} path
 * @param {Asking} options
 * @returns {AsyncGenerator<any>}
 */
export async function* askForLines(path, options) {
  const body = (await request(path, options)).body ?? lost();
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unread = ""; ;) {
    const { value, done } = await reader.read().catch(lost);
    if (done) return;
    const lines = (unread + value).split("\n");
    unread = lines.pop() ?? "";
    yield* lines.map((line) => JSON.parse(line));
  }
}

/**
 * Waits for some milliseconds, or until the tab is hidden or shown.
 * @param {number} ms
 */
export function rest(ms) {
  const signal = AbortSignal.timeout(Math.round(ms));
  return new Promise((resolve) => {
    signal.onabort = resolve;
    document.addEventListener("visibilitychange", resolve, { signal });
  });
}

/**
 * Runs work until sign-out, while the tab is on show. Failures are for the status to report.
 * @param {AbortSignal} signal
 * @param {() => Promise<number | void>} work It may return how many milliseconds to rest for.
 */
export async function poll(signal, work) {
  while (!signal.aborted) {
    const pause = document.hidden ? 0 : await work().catch(() => 0);
    await rest(Math.max(1000, pause || 0));
  }
}

/** Returns a function that cancels the work that it last gave a signal to, and gives a new one. */
export function latestOnly() {
  let last = new AbortController();
  return () => {
    last.abort();
    last = new AbortController();
    return last.signal;
  };
}
