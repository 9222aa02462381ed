// What the Vitest and Jest setups share: a server for the test file, and a verdict on each test.
"use strict";

const { runInThisContext } = require("node:vm");
const { launchSync } = require("./launch.js");
const { serverOf } = require("./server.js");

const KIT = Symbol.for("fakestash.kit");
const LATEST = Symbol.for("fakestash.latest");

/**
 * @typedef {import("./index.js").Server} Server
 * @typedef {import("./index.js").Settings} Settings
 *
 * @typedef {object} Kit
 * @property {Server} server
 * @property {Required<Settings>} defaults
 * @property {Required<Settings>} settings
 * @property {import("./index.js").Since} since Where the findings that have not been judged begin.
 * @property {string | undefined | null} file The test file that has our hooks, or null between files.
 *
 * @typedef {object} Framework
 * @property {(hook: () => Promise<void>) => void} beforeEach
 * @property {(hook: () => Promise<void>) => void} afterEach
 * @property {(hook: () => Promise<void>) => void} afterAll
 * @property {{ extend(matchers: any): void, getState(): { currentTestName?: string, testPath?: string } }} expect
 */

/** @type {typeof globalThis & { [KIT]?: Kit }} The test file's globals, which outlast a reset of its modules. */
const here = globalThis;

/** @type {typeof globalThis & { [LATEST]?: Server }} The worker's globals, outside any sandbox. */
const worker = runInThisContext("globalThis");

/** @returns {Kit} */
function startKit() {
  void worker[LATEST]?.stop();
  const launched = launchSync();
  // A sandbox has a copy of the environment, and its child processes get the original.
  for (const env of [process.env, worker.process.env]) {
    for (const name of launched.unset) Reflect.deleteProperty(env, name);
    Object.assign(env, launched.env);
  }
  const defaults = { strict: launched.strict, allow: [] };
  const server = serverOf(launched);
  worker[LATEST] = server;
  return { server, defaults, settings: defaults, since: "start", file: null };
}

/**
 * Adds the hooks that print each test's findings, and fail it under the strict setting.
 * @param {Framework} framework
 * @param {Kit} kit
 * @param {(server: Server) => Promise<void> | void} finish
 */
function judgeTests({ beforeEach, afterEach, afterAll, expect }, kit, finish) {
  /** @type {string[]} What no test caused, and so fails the file. */
  const strays = [];

  /**
   * Returns what has been found since the last call, if that must fail, and otherwise prints it.
   * @param {string} culprit
   */
  async function judge(culprit) {
    const report = await kit.server.report({ since: kit.since, allow: kit.settings.allow });
    if (!report.clean || report.accepted > 0) kit.since = await kit.server.mark();
    if (report.clean) return [];
    const text = `${culprit}, in ${expect.getState().testPath}\n${report.text}\n`;
    if (kit.settings.strict) return [text];
    process.stderr.write(`\n${text}`);
    return [];
  }

  /** @param {string[]} failures */
  function fail(failures) {
    if (failures.length > 0) throw new Error(failures.join("\n"));
  }

  const judgeStrays = async () => void strays.push(...(await judge("Found outside the tests")));
  beforeEach(judgeStrays);
  afterEach(async () => fail(await judge(`Found by the test "${expect.getState().currentTestName}"`)));
  afterAll(async () => {
    kit.file = null;
    kit.server.unfollowDate();
    await judgeStrays();
    await finish(kit.server);
    fail(strays);
  });
}

/**
 * Readies the test file, once however often its modules are reset, and returns what the setups export.
 * @param {Framework} framework
 * @param {(server: Server) => Promise<void> | void} finish What becomes of the server after the last test.
 */
exports.setUp = (framework, finish) => {
  const kit = here[KIT] ?? startKit();
  here[KIT] = kit;

  /** @type {import("./index.js").ToBeClean} */
  async function toBeClean(server, { since, allow = [] } = {}) {
    if (typeof server?.report !== "function") throw new TypeError("toBeClean takes a server: await expect(server).toBeClean()");
    const report = await server.report({ since, allow: [kit.settings.allow, allow].flat() });
    return { pass: report.clean, message: () => report.text };
  }

  /** @param {Settings} settings */
  function configure(settings) {
    kit.settings = { ...kit.settings, ...settings };
  }

  const { testPath } = framework.expect.getState();
  if (kit.file !== testPath) {
    kit.file = testPath;
    kit.settings = kit.defaults;
    framework.expect.extend({ toBeClean });
    judgeTests(framework, kit, finish);
  }
  return { server: kit.server, toBeClean, configure };
};
