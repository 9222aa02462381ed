import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import Redis from "ioredis";

function connect(t, options = {}) {
  const redis = new Redis(process.env.REDIS_URL, options);
  t.after(() => redis.disconnect());
  return redis;
}

test("binary values, pipelines and scans", async (t) => {
  const redis = connect(t, { enableAutoPipelining: true });
  const bytes = Buffer.from([0, 255, 13, 10]);
  await Promise.all(Array.from({ length: 200 }, (_, i) => redis.set(`item:${i}`, bytes)));
  assert.deepEqual(await redis.getBuffer("item:7"), bytes);
  const pages = await redis.scanStream({ match: "item:*", count: 30 }).toArray();
  assert.equal(new Set(pages.flat()).size, 200);
});

test("a transaction fails when a watched key changes", async (t) => {
  const [redis, other] = [connect(t), connect(t)];
  await redis.watch("balance");
  await other.set("balance", 10);
  assert.equal(await redis.multi().incr("balance").exec(), null);
  assert.deepEqual(await redis.multi().incr("balance").exec(), [[null, 11]]);
});

test("a script as a command", async (t) => {
  const redis = connect(t);
  redis.defineCommand("double", { numberOfKeys: 1, lua: "return redis.call('INCRBY', KEYS[1], redis.call('GET', KEYS[1]))" });
  await redis.set("n", 4);
  assert.deepEqual([await redis.double("n"), await redis.double("n")], [8, 16]);
});

test("messages and blocking pops", async (t) => {
  const [redis, listener, worker] = [connect(t), connect(t), connect(t)];
  await listener.subscribe("news");
  const [message, job] = [once(listener, "message"), worker.blpop("jobs", 0)];
  await redis.publish("news", "hello");
  await redis.rpush("jobs", "a");
  assert.deepEqual(await message, ["news", "hello"]);
  assert.deepEqual(await job, ["jobs", "a"]);
});

test("what Upstash lacks is refused", async (t) => {
  await assert.rejects(connect(t).sort("jobs"), /Command is not available: 'SORT'/);
});
