import assert from "node:assert/strict";
import { test } from "node:test";
import { Lock } from "@upstash/lock";
import { Redis } from "@upstash/redis";

const redis = Redis.fromEnv();
const lock = (id, options) => new Lock({ id, redis, lease: 60_000, retry: { attempts: 1, delay: 0 }, ...options });

test("one of many contenders gets the lock, and only it can release it", async () => {
  const contenders = Array.from({ length: 10 }, () => lock("job"));
  const won = await Promise.all(contenders.map((c) => c.acquire()));
  assert.equal(won.filter(Boolean).length, 1);
  const winner = contenders[won.indexOf(true)];
  const loser = contenders[won.indexOf(false)];
  assert.equal(await loser.release(), false);
  assert.equal(await winner.getStatus(), "ACQUIRED");
  assert.equal(await winner.release(), true);
  assert.equal(await loser.acquire(), true);
});

test("a lease can be extended", async () => {
  const holder = lock("long");
  assert.equal(await holder.acquire(), true);
  assert.equal(await holder.extend(600_000), true);
  assert.ok((await redis.ttl("long")) > 60);
});

test("a lease runs out", async () => {
  const first = lock("short", { lease: 50 });
  assert.equal(await first.acquire(), true);
  assert.equal(await lock("short", { retry: { attempts: 500, delay: 10 } }).acquire(), true);
  assert.equal(await first.release(), false);
});
