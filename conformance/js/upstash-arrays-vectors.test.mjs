import assert from "node:assert/strict";
import { test } from "node:test";
import { Redis } from "@upstash/redis";

const redis = Redis.fromEnv();

test("an array's slots, by the SDK's methods", async () => {
  assert.equal(await redis.arset("seats", 1, "ann", 7), 2);
  assert.equal(await redis.armset("seats", { 4: "Bob", 5: 2.5 }), 2);
  assert.equal(await redis.arget("seats", 2), 7);
  assert.deepEqual(await redis.armget("seats", 4, 3), ["Bob", null]);
  assert.deepEqual(await redis.argetrange("seats", 2, 0), [7, "ann", null]);
  assert.deepEqual(await redis.arscan("seats", 0, 9, { limit: 1 }), [["1", "ann"]]);
  assert.deepEqual(await redis.argrep("seats", "-", "+", { predicates: [{ re: "^b" }], noCase: true, withValues: true }), [["4", "Bob"]]);
  assert.equal(await redis.arop("seats", 0, 9, "SUM"), 9.5);
  assert.equal(await redis.ardel("seats", 1, 3), 1);
  assert.equal(await redis.ardelrange("seats", [2, 4]), 2);
  assert.equal(await redis.arcount("seats"), 1);
  assert.equal((await redis.arinfo("seats", { full: true })).sparseSlices, 1);
});

test("an array's cursor, up to the highest index", async () => {
  assert.equal(await redis.arring("recent", 2, "a", "b", "c"), "0");
  assert.deepEqual(await redis.arlastitems("recent", 5, { rev: true }), ["c", "b"]);
  assert.equal(await redis.arseek("recent", "18446744073709551614"), 1);
  assert.equal(await redis.arinsert("recent", "z"), "18446744073709551614");
  assert.equal(await redis.arlen("recent"), "18446744073709551615");
  assert.equal(await redis.arnext("recent"), null);
});

test("a vector index", async () => {
  const index = await redis.vector.createIndex({ name: "places", dimension: 2, metric: "EUCLIDEAN" });
  assert.deepEqual(await index.info(), { dimension: 2, metric: "EUCLIDEAN" });
  assert.equal(await index.add("42", [3, 4]), 1);
  assert.equal(await index.add("far", new Float32Array([3, 6])), 1);
  assert.deepEqual(await index.get("far"), [3, 6]);
  assert.deepEqual(await index.query({ vector: [3, 4], topK: 9, profile: "FAST" }), [{ id: "42", score: 1 }, { id: "far", score: 0.2 }]);
  assert.equal(await index.delete("far"), 1);
  assert.equal(await index.get("far"), null);
  assert.equal(await index.count(), 1);
  assert.equal(await index.drop(), 1);
  assert.equal(await index.info(), null);
  await assert.rejects(index.add("a", [0, 0]), /not found/);
});
