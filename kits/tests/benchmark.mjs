// Measures what the setup adds to a test file: the same files on one worker, with and without it, in turns.
import assert from "node:assert/strict";
import { launch, project, runners } from "./project.mjs";

const FILES = 10;
const ROUNDS = 5;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const imports = { vitest: 'import { test } from "vitest";', jest: "" }; // as each runner needs by default

/** Returns the milliseconds that a file takes. The CPU time includes the server's, and suffers less from a busy machine. */
async function measure(dir, runner) {
  const { status, output } = await launch(dir, `bash -c 'TIMEFORMAT="%R %U %S"; time ${runner.run} --maxWorkers=1'`).ended;
  assert.equal(status, 0, output);
  const [wall, user, system] = output.trim().split(/\s/).slice(-3).map((seconds) => (seconds * 1000) / FILES);
  return { wall, CPU: user + system };
}

for (const [name, runner] of Object.entries(runners)) {
  const source = `${imports[name]} test("nothing", () => {});`;
  const files = Object.fromEntries(Array.from({ length: FILES }, (_, i) => [`${i}.test.js`, source]));
  const bare = project({ ...files, ...runner.config({}) });
  const withKit = project({ ...files, ...runner.config(runner.setup) });
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await measure(bare, runner), await measure(withKit, runner)]);
  for (const time of ["wall", "CPU"]) {
    const alone = median(rounds.map(([without]) => without[time]));
    const added = median(rounds.map(([without, including]) => including[time] - without[time]));
    console.log(`${name}, ${time} time: a file takes ${alone.toFixed(0)} ms, and the kit adds ${added.toFixed(0)} ms`);
  }
}
