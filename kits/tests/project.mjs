// Scratch projects. They lie below the folder in which the built package is installed, so that they can import it.
import { spawn } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export function project(files) {
  const dir = mkdtempSync(join(process.cwd(), "scratch-"));
  for (const [name, text] of Object.entries({ "package.json": "{}", ...files })) writeFileSync(join(dir, name), text);
  return dir;
}

/** Starts a shell command. `printed` waits until the output matches, and `ended` gives the status and all the output. */
export function launch(dir, command, env = {}) {
  const child = spawn("sh", ["-c", `exec ${command} 2>&1`], {
    cwd: dir,
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, NO_COLOR: "1", ...env },
    timeout: 120_000,
  });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  const ended = new Promise((resolve) => child.on("close", (status) => resolve({ status, output })));
  const printed = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => pattern.test(output) && resolve(pattern.exec(output));
      child.stdout.on("data", look);
      look();
      ended.then(() => reject(new Error(`no ${pattern} in:\n${output}`)));
    });
  return { child, ended, printed };
}

/** What differs between the two test runners. */
export const runners = {
  vitest: {
    config: (options) => ({ "vitest.config.mjs": `export default { test: ${JSON.stringify({ globals: true, ...options })} }` }),
    setup: { setupFiles: ["fakestash/vitest"] },
    head: 'import { server, configure } from "fakestash/vitest"; import { Redis } from "@upstash/redis"; import IORedis from "ioredis"; const mocks = vi;',
    run: "vitest run",
    watch: "vitest watch",
  },
  jest: {
    config: (options) => ({ "jest.config.json": JSON.stringify({ transform: {}, ...options }) }),
    setup: { setupFilesAfterEnv: ["fakestash/jest"] },
    head: 'const { server, configure } = require("fakestash/jest"), { Redis } = require("@upstash/redis"), IORedis = require("ioredis"), mocks = jest;',
    run: "jest",
    watch: "jest --watchAll",
  },
};
