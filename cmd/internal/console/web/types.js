// The shapes of what the server sends. Times are in nanoseconds. This file has no code.

/**
 * @typedef {object} Span
 * @property {"running" | "waiting" | "reloading" | "blocked"} state
 * @property {number} start
 * @property {number} end
 * @property {boolean} [open]
 * @property {boolean} [earlier]
 * @property {string} command
 * @property {string} [key]
 * @property {number} [commands]
 * @property {number} [slowest]
 * @property {"global" | "tag" | "reload"} [lock]
 * @property {string} [tag]
 * @property {string} [behind]
 * @property {string} [behindCommand]
 * @property {boolean} [modelled]
 */
/** @typedef {{name: string, client?: number, spans: Span[]}} Lane */
/** @typedef {{length: number, lanes: Lane[], omitted?: number}} Timeline */
/** @typedef {Timeline & {recording: string}} Frame */

/** @typedef {{text: string}} Figure */
/**
 * @typedef {object} Experiment
 * @property {string} experiment
 * @property {Figure} [article]
 * @property {Figure} ours
 * @property {Figure} [unmodelled]
 * @property {boolean} modelled
 * @property {string} rule
 * @property {boolean} reproduced
 * @property {number} [retries]
 */
/** @typedef {{title: string, rows: Experiment[] | null, note?: string}} Figures */
/** @typedef {Timeline & {title: string, script?: string[]}} Scene */
/**
 * @typedef {object} Result
 * @property {string} scenario
 * @property {string} title
 * @property {boolean} reproduced
 * @property {string} [error]
 * @property {Figures[] | null} tables
 * @property {Scene[] | null} timelines
 * @property {string[] | null} notes
 */
/** @typedef {{name: string, title: string, summary: string}} Lesson */
/** @typedef {{ahead?: number, step?: string, result?: Result}} LessonNews */

/** @typedef {{used: number, limit: number}} Gauge */
/** @typedef {{kind: string, severity: string, group: string, message: string, ahead: string, fix: string}} Finding */
/**
 * @typedef {object} Overview
 * @property {string} addr
 * @property {{name: string, monthlyCommands: number, bandwidth: number}} plan
 * @property {{keys: number, coldKeys: number, memory: Gauge, oversize: number, data: Gauge}} footprint
 * @property {{findings: Finding[], omitted: number, usage: {commands: number, bandwidth: number}, cost: {total: number}}} report
 */

/** @typedef {string[]} Pieces Text whose pieces are by turns literal and spelled out. */
/**
 * @typedef {object} Key
 * @property {string} id The name in base64.
 * @property {Pieces} name
 * @property {number} nameSize
 * @property {boolean} cut
 * @property {string} type
 * @property {number} elements
 * @property {boolean} cold
 * @property {number} ttl
 * @property {Gauge} size
 * @property {Gauge} fullRead
 * @property {Gauge} memory
 */
/** @typedef {{keys: Key[], more: boolean, matches: number, took: number}} KeysPage */
/** @typedef {{text: Pieces, bytes: string, size: number}} Cell */
/** @typedef {{at: string, cells: Cell[]}} ValueRow */
/** @typedef {{key: Key, busy: boolean, columns: string[], rows: ValueRow[], next: string}} ValuePage */

/** @typedef {{prefix: string, kind: string, text: Pieces, more: number}} ReplyLine */
/** @typedef {{command: string, lines: ReplyLine[], omitted: number, took: number}} Outcome */

export {};
