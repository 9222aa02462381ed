// The list of keys: finding, sorting, paging and evicting.
import { ask, latestOnly } from "./api.js";
import { $, button, el, field, having } from "./dom.js";
import { MS, bytes, number, plural, roughly } from "./format.js";
import { drawGauge } from "./gauge.js";
import { LIMITS, drawName, drawTier, lengthInWords, nameOf } from "./key.js";
import { patch } from "./patch.js";
import { Unreachable, drawComplaint } from "./status.js";
import { drawTable } from "./table.js";
import { openValue } from "./value.js";

/** @import {Key, KeysPage} from "./types.js" */

const REST_FACTOR = 25; // so that a big database costs no more to watch than a small one
const LONGEST_REST_MS = 10_000;
const TYPING_MS = 150;

/** @type {{after?: object, skipped: number}[]} The way to the page on show, which is the last. */
let keyPages = [{ skipped: 0 }];
/** @type {string[]} */
let listed = [];
const nextSearch = latestOnly();

/**
 * @param {string} head
 * @param {string} order
 */
const sortsBy = (head, order) => () => {
  const sort = () => {
    field("#order").value = order;
    searchAnew();
  };
  return having({ "aria-sort": field("#order").value === order ? (order === "name" ? "ascending" : "descending") : undefined },
    el("th", button("button.plain", head, sort)));
};

/** @type {import("./table.js").Column<Key>[]} */
const KEY_COLUMNS = [
  { head: "Key", style: "name", drawHead: sortsBy("Key", "name"), cell: (key) => button("button.link", drawName(key), () => openValue(key)) },
  { head: "Type", style: "type", drawHead: sortsBy("Type, length", "elements"), cell: (key) => [`${key.type} `, el("span.muted", lengthInWords(key))] },
  { head: "Size", style: "number", drawHead: sortsBy("Size", "size"), cell: (key) => bytes(key.size.used) },
  { head: "TTL", style: "number ttl", cell: (key) => el("span", key.ttl > 0 && roughly(key.ttl)) },
  { head: "Tier", style: "tier", cell: drawTier },
  ...LIMITS.map(({ head, gauge }) => ({
    head, style: "limit", label: true, drawHead: sortsBy(head, gauge), cell: (/** @type {Key} */ key) => drawGauge(key[gauge]),
  })),
  { head: "", style: "act", cell: (key) => button(key.cold ? "button.evict.dim" : "button.evict", "Evict", () => evict(key)) },
];

/** @param {Key} key */
async function evict(key) {
  try {
    await ask("evict", { body: nameOf(key) });
    patch($("#evict-error"));
    await refreshKeys();
  } catch (error) {
    patch($("#evict-error"), drawComplaint("The key was not evicted.", error));
  }
}

/** @param {KeysPage} page */
function drawKeysPager({ keys, more, matches }) {
  const { skipped } = keyPages[keyPages.length - 1];
  const last = keys[keys.length - 1];
  const forward = () => {
    const { id, elements, size, fullRead, memory } = last;
    turnKeysTo([...keyPages, { after: { id, elements, size, fullRead, memory }, skipped: skipped + keys.length }]);
  };
  if (!more && !skipped) return matches > 0 && el("span.muted", plural(matches, "key"));
  return [
    el("span.muted", keys.length ? `${number(skipped + 1)} to ${number(skipped + keys.length)} of ${plural(matches, "key")}` : ""),
    button("button.end.back", "Previous", skipped > 0 && (() => turnKeysTo(keyPages.slice(0, -1)))),
    button("button.forward", "Next", more && forward),
  ];
}

/**
 * Keeps the rows where they are while the pointer is over them, so that a click lands on the key that it was aimed at.
 * @param {Key[]} keys
 */
function holdStill(keys) {
  if (!$("#keys").matches(":hover")) return keys;
  /** @param {Key} key */
  const place = (key) => (listed.includes(key.id) ? listed.indexOf(key.id) : listed.length);
  return keys.toSorted((a, b) => place(a) - place(b));
}

/** Returns how many milliseconds to rest for before the next refresh. */
export async function refreshKeys() {
  const signal = nextSearch();
  const body = { match: field("#match").value, order: field("#order").value, after: keyPages[keyPages.length - 1].after };
  try {
    /** @type {KeysPage} */
    const page = await ask("keys", { body, signal });
    const keys = holdStill(page.keys);
    listed = keys.map((key) => key.id);
    const none = page.matches ? "No more keys." : body.match ? "No key matches." : "No keys yet.";
    patch($("#keys"), keys.length ? drawTable(KEY_COLUMNS, keys, { keyOf: (key) => key.id }) : el("p.empty", none));
    patch($("#keys-pager"), drawKeysPager(page));
    return Math.min(REST_FACTOR * page.took / MS, LONGEST_REST_MS);
  } catch (error) {
    if (!(error instanceof Unreachable)) patch($("#keys"), drawComplaint("The keys cannot be listed.", error));
    return 0;
  } finally {
    if (!signal.aborted) $("#keys").ariaBusy = "false";
  }
}

/** @param {typeof keyPages} pages */
function turnKeysTo(pages) {
  keyPages = pages;
  listed = [];
  $("#keys").ariaBusy = "true";
  refreshKeys();
}

const searchAnew = () => turnKeysTo([{ skipped: 0 }]);

export function startKeys() {
  let typing = 0;
  $("#match").oninput = () => {
    clearTimeout(typing);
    typing = window.setTimeout(searchAnew, TYPING_MS);
  };
  $("#order").onchange = searchAnew;
  addEventListener("keyschange", refreshKeys);
}
