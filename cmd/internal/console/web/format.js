// Writes numbers, sizes and times for people.

export const MS = 1e6; // times arrive in nanoseconds
export const SECOND = 1e9;

/** @param {number} n */
export const number = (n, digits = 0) => n.toLocaleString("en-US", { maximumFractionDigits: digits });

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun, nouns = `${noun}s`) => `${number(n)} ${n === 1 ? noun : nouns}`;

/** @param {number} fraction */
export const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;

/** @param {number} ns */
export function duration(ns) {
  if (ns < 0.1 * MS) return "under 0.1 ms";
  return ns < 10 * SECOND ? `${number(ns / MS, ns < 10 * MS ? 1 : 0)} ms` : `${number(ns / SECOND, 1)} s`;
}

/** @type {[string, number][]} */
const TIME_UNITS = [["days", 86_400], ["h", 3600], ["min", 60]];

/**
 * Writes a long time in the largest unit of which it has two.
 * @param {number} ns
 */
export function roughly(ns) {
  const [unit, seconds] = TIME_UNITS.find(([, size]) => ns >= 2 * size * SECOND) ?? ["s", 1];
  return `${number(ns / SECOND / seconds, ns < SECOND ? 1 : 0)} ${unit}`;
}

/**
 * Uses the binary units that Upstash calls KB, MB and GB.
 * @param {number} n
 */
export function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  const value = n / 1024 ** power;
  return `${number(value, value < 100 ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}
