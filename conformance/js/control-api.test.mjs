import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { Redis } from "@upstash/redis";

const { UPSTASH_REDIS_REST_URL: url, UPSTASH_REDIS_REST_TOKEN: token } = process.env;
const redis = new Redis({ url, token, enableAutoPipelining: false });

// With a body it is a POST, and without one a GET.
async function control(path, body) {
  const response = await fetch(`${url}/_fakestash/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

beforeEach(() => control("reset", {}));

test("a session expires", async () => {
  await redis.set("session", "ann", { ex: 3600 });
  await control("fast-forward", { ms: 3_600_000 });
  assert.equal(await redis.get("session"), null);
});

test("one read of the cart fails", async () => {
  await control("faults", { command: "GET", key: "cart:*", times: 1, error: "ERR boom" });
  await assert.rejects(redis.get("cart:1"), /ERR boom/);
  assert.equal(await redis.get("cart:1"), null);
});

test("the client's retry after a lost reply counts twice", async () => {
  await control("faults", { command: "INCR", times: 1, drop: "after" });
  assert.equal(await redis.incr("orders"), 2);
});

test("a cold key stalls its own readers, and no one else", async () => {
  await control("fill", { key: "users", count: 1000 });
  await control("evict", { key: "users" });
  await control("hold", { key: "users" });
  const stalled = redis.hlen("users");
  await control("await-waiters", { key: "users", waiters: 1 });
  assert.equal(await redis.set("other", 1), "OK");
  await control("release", { key: "users" });
  assert.equal(await stalled, 1000);
});

test("the free plan's quota runs out", async () => {
  await control("plan", { name: "free" });
  await control("usage", { commands: 500_000 });
  await assert.rejects(redis.get("a"), /max requests limit exceeded/);
});

test("a hash outgrows one reply, and the report says so", async () => {
  await control("limits", { "request-size": "1KiB" });
  await control("fill", { key: "users", count: 100 });
  await assert.rejects(redis.hgetall("users"), /max request size exceeded/);
  const { findings } = await control("report");
  assert.ok(findings.some((finding) => finding.key === "users"));
});
