// Starts and stops the binary. It stops by itself when its standard input ends, so it never outlives us.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { binary, explain } = require("./binary.js");

const PATIENCE_MS = 60_000;

/**
 * @typedef {object} Greeting The line that the binary prints when it is ready.
 * @property {import("./index.js").Env} env
 * @property {string[]} unset
 * @property {string} url
 * @property {string} token
 * @property {string} console
 * @property {string} note
 * @property {boolean} strict
 * @property {string[]} allow
 *
 * @typedef {Greeting & { stop(): Promise<void> }} Launched
 */

/** @param {string} name */
const kebab = (name) => name.replace(/[A-Z]+/g, (word) => `-${word.toLowerCase()}`);

/**
 * Spells any option as a flag, and leaves the binary to judge it.
 * @param {import("./index.js").Options} options
 */
function flagsOf(options) {
  return Object.entries(options).flatMap(([name, value]) => {
    const isRecord = value !== null && typeof value === "object" && !Array.isArray(value);
    const values = isRecord ? Object.entries(value).map(([key, item]) => `${key}=${item}`) : [value ?? []].flat();
    return values.map((item) => `--${kebab(name)}=${item}`);
  });
}

/**
 * @param {import("./index.js").Options} options
 * @param {"pipe" | number} output
 */
function spawnServer(options, output) {
  // Under Jest, process.env is a copy that spawn would not use.
  return spawn(binary, ["private", ...flagsOf(options)], { env: process.env, stdio: ["pipe", output, output], windowsHide: true });
}

/**
 * Returns the server if the output holds its greeting, and from then on lets this process exit without it.
 * @param {import("node:child_process").ChildProcess} child
 * @param {string} output
 * @returns {Launched | undefined}
 */
function adopt(child, output) {
  const line = /^\{.*\n/m.exec(output);
  if (!line) return undefined;
  /** @type {Greeting} */
  const greeting = JSON.parse(line[0]);
  if (greeting.note) process.stderr.write(`${greeting.note}\n`);
  const exited = new Promise((resolve) => child.once("exit", resolve));
  child.stdout?.destroy();
  child.stderr?.destroy();
  child.unref();
  /** @type {import("node:net").Socket} */ (child.stdin).unref();
  async function stop() {
    child.ref();
    child.stdin?.destroy();
    await exited;
  }
  return { ...greeting, stop };
}

/**
 * @param {import("./index.js").Options} options
 * @returns {Promise<Launched>}
 */
exports.launch = (options) =>
  new Promise((resolve, reject) => {
    const child = spawnServer(options, "pipe");
    let output = "";
    let errors = "";
    child.stdout?.setEncoding("utf8").on("data", (text) => {
      output += text;
      const launched = adopt(child, output);
      if (launched) resolve(launched);
    });
    child.stderr?.setEncoding("utf8").on("data", (text) => (errors += text));
    child.on("error", (error) => reject(new Error(explain(error))));
    child.on("close", () => reject(new Error(errors.trim() || "fakestash: error: the server ended before it was ready")));
  });

/**
 * Blocks until the server is ready, since a CommonJS setup file cannot await.
 * Node reads no pipe while it blocks, so the output goes to a nameless file.
 * @returns {Launched}
 */
exports.launchSync = () => {
  const path = join(tmpdir(), `fakestash-${process.pid}-${Math.random()}`);
  const file = fs.openSync(path, "wx+", 0o600);
  try {
    fs.unlinkSync(path);
    const child = spawnServer({}, file).on("error", () => {}); // it comes too late, and a missing pid says the same
    if (!child.pid) throw new Error(`fakestash: error: cannot run ${binary}`);
    for (let waited = 0; waited < PATIENCE_MS; waited++) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      const bytes = Buffer.alloc(fs.fstatSync(file).size);
      const output = bytes.toString("utf8", 0, fs.readSync(file, bytes, 0, bytes.length, 0));
      const launched = adopt(child, output);
      if (launched) return launched;
      if (/error: .*\n/.test(output)) throw new Error(output.trim());
    }
    child.kill();
    throw new Error(`fakestash: error: the server was not ready after ${PATIENCE_MS / 1000} s`);
  } finally {
    fs.closeSync(file);
  }
};
