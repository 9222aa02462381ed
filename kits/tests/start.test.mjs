import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Redis } from "@upstash/redis";
import { start } from "fakestash";
import { launch, project } from "./project.mjs";

async function started(t, options) {
  const server = await start(options);
  t.after(() => server.stop());
  return [server, new Redis({ url: server.url, token: server.token, enableAutoPipelining: false, retry: false })];
}

test("CommonJS gets the same function", () => {
  assert.equal(createRequire(import.meta.url)("fakestash").start, start);
});

test("options become flags", async (t) => {
  const [server] = await started(t, { plan: "free", limit: { keySize: 4 }, strictKeyLocking: true, eviction: false, dataDir: undefined });
  assert.equal((await server.plan()).name, "free");
  assert.equal((await server.limits()).keySize, 4);
  await assert.rejects(start({ plan: "gold" }), /--plan: unknown plan "gold"/);
  await assert.rejects(start({ noSuch: 1 }), /unknown flag --no-such/);
});

test("the clock", async (t) => {
  const [server] = await started(t, { clock: "manual" });
  assert.equal((await server.setTime(new Date(1000))).ms, 1000);
  await server.setTime("2030-01-01T00:00:00Z");
  await server.fastForward(1500);
  assert.equal((await server.time()).time, "2030-01-01T00:00:01.5Z");
  await assert.rejects(server.fastForward(-1), /"ms" is -1/);
});

test("a stall", async (t) => {
  const [server, redis] = await started(t);
  await server.fill("big", { count: 100, type: "list" });
  await server.evict("big");
  await server.hold("big");
  const stalled = redis.llen("big");
  await server.awaitWaiters("big", 1, { timeoutMs: 30_000 });
  assert.ok((await server.locks()).some((lock) => lock.name === "big" && lock.held));
  await server.release("big");
  assert.equal(await stalled, 100);
});

test("faults and outages", async (t) => {
  const [server, redis] = await started(t);
  const { id } = await server.addFault({ command: "GET", error: "ERR boom" });
  await server.addFault({ command: "SET", delayMs: 1 });
  await assert.rejects(redis.get("a"), /boom/);
  assert.equal((await server.fault(id)).hits, 1);
  await server.removeFault(id);
  assert.equal((await server.faults()).length, 1);
  await server.removeFaults();
  assert.deepEqual(await server.faults(), []);
  await server.startOutage();
  await assert.rejects(redis.get("a"));
  await server.endOutage();
  await server.restart();
  assert.equal(await redis.get("a"), null);
});

test("plans, usage and the report", async (t) => {
  const [server, redis] = await started(t, { allow: "keys:a" });
  await redis.keys("a");
  await redis.keys("b");
  assert.equal((await server.report()).findings.length, 1);
  assert.ok((await server.report({ allow: "keys:b" })).clean);
  assert.ok((await server.report({ since: await server.mark() })).clean);
  assert.equal((await server.setPlan("free")).name, "free");
  assert.equal((await server.setLimits({ requestSize: "1KiB" })).requestSize, 1024);
  assert.equal((await server.setUsage({ commands: 7 })).commands, 7);
  await server.reset();
  assert.equal((await server.usage()).commands, 0);
});

test("disposal stops the server, and may be repeated", async (t) => {
  const [server] = await started(t);
  assert.deepEqual(await server.health(), { status: "ok" });
  await server[Symbol.asyncDispose]();
  await assert.rejects(server.health(), /no answer/);
});

for (const [how, rest] of [["ends", ""], ["is killed", 'process.kill(process.pid, "SIGKILL");']]) {
  test(`the server stops when its parent ${how}`, { timeout: 60_000 }, async () => {
    const dir = project({ "main.mjs": `import { start } from "fakestash"; console.log((await start()).url); ${rest}` });
    const { output } = await launch(dir, "node main.mjs").ended;
    assert.match(output, /^http:\/\/127\.0\.0\.1:\d+\n$/);
    while (await fetch(`${output.trim()}/_fakestash/health`).catch(() => false)) await setTimeout(10);
  });
}
