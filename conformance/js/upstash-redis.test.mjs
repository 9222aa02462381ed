import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Redis } from "@upstash/redis";

const next = (subscriber, type) => new Promise((resolve) => subscriber.on(type, resolve));

for (const responseEncoding of ["base64", false]) {
  for (const enableAutoPipelining of [true, false]) {
    describe(`encoding ${responseEncoding}, automatic pipelining ${enableAutoPipelining}`, () => {
      const redis = Redis.fromEnv({ responseEncoding, enableAutoPipelining });
      const key = (name) => `${responseEncoding}:${enableAutoPipelining}:${name}`;

      test("values come back as they went in", async () => {
        for (const value of ["OK", "", 'naïve 😀 "\\\n\u0000', 42, true, { a: [1, null, "b"] }]) {
          assert.equal(await redis.set(key("value"), value, { ex: 100 }), "OK");
          assert.deepEqual(await redis.get(key("value")), value);
          assert.deepEqual(await redis.mget(key("value"), key("none")), [value, null]);
        }
      });

      test("hashes, sorted sets, streams and JSON", async () => {
        await redis.hset(key("hash"), { name: "Ada", admin: true });
        assert.deepEqual(await redis.hgetall(key("hash")), { name: "Ada", admin: true });
        await redis.zadd(key("board"), { score: 1.5, member: "a" }, { score: 3, member: "b" });
        assert.deepEqual(await redis.zrange(key("board"), 0, -1, { rev: true, withScores: true }), ["b", 3, "a", 1.5]);
        const id = await redis.xadd(key("log"), "*", { event: "login" });
        assert.deepEqual(await redis.xrange(key("log"), "-", "+"), { [id]: { event: "login" } });
        await redis.json.set(key("doc"), "$", { visits: 1 });
        assert.deepEqual(await redis.json.numincrby(key("doc"), "$.visits", 2), [3]);
      });

      test("concurrent commands each get their own reply", async () => {
        const counts = await Promise.all(Array.from({ length: 50 }, () => redis.incr(key("count"))));
        assert.deepEqual(counts.toSorted((a, b) => a - b), Array.from({ length: 50 }, (_, i) => i + 1));
        const [bad, good] = await Promise.allSettled([redis.lpop(key("count")), redis.get(key("count"))]);
        assert.match(bad.reason.message, /WRONGTYPE/);
        assert.equal(good.value, 50);
      });

      test("pipelines and transactions", async () => {
        assert.deepEqual(await redis.pipeline().set(key("p"), 1).incr(key("p")).exec(), ["OK", 2]);
        const items = await redis.multi().set(key("t"), "x").incr(key("t")).get(key("t")).exec({ keepErrors: true });
        assert.equal(items[0].result, "OK");
        assert.match(items[1].error, /not an integer/);
        assert.equal(items[2].result, "x");
      });

      test("a scan finds every key", async () => {
        const want = Array.from({ length: 30 }, (_, i) => key(`scan:${i}`));
        await redis.mset(Object.fromEntries(want.map((k) => [k, 1])));
        const found = [];
        let cursor = "0";
        do {
          const page = await redis.scan(cursor, { match: key("scan:*"), count: 7 });
          cursor = page[0];
          found.push(...page[1]);
        } while (cursor !== "0");
        assert.deepEqual(found.sort(), want.sort());
      });

      test("a script is loaded on first use", async () => {
        const script = redis.createScript(`return redis.call("INCRBY", KEYS[1], ARGV[1]) -- ${key("")}`);
        assert.equal(await script.exec([key("script")], ["5"]), 5);
        assert.equal(await script.exec([key("script")], ["5"]), 10);
      });

      test("subscriptions", async (t) => {
        const channel = redis.subscribe(key("room"));
        const pattern = redis.psubscribe(key("r*"));
        t.after(() => Promise.all([channel.unsubscribe(), pattern.unsubscribe()]));
        await Promise.all([next(channel, "subscribe"), next(pattern, "psubscribe")]);
        const messages = Promise.all([next(channel, "message"), next(pattern, "pmessage")]);
        assert.equal(await redis.publish(key("room"), { text: "a, b" }), 2);
        assert.deepEqual(await messages, [
          { channel: key("room"), message: { text: "a, b" } },
          { pattern: key("r*"), channel: key("room"), message: { text: "a, b" } },
        ]);
      });
    });
  }
}

const redis = Redis.fromEnv();

test("a payload cannot forge a message", async (t) => {
  const subscriber = redis.subscribe("forum");
  t.after(() => subscriber.unsubscribe());
  await next(subscriber, "subscribe");
  const seen = [];
  const last = new Promise((resolve) =>
    subscriber.on("message", ({ message }) => (message === "last" ? resolve() : seen.push(message))),
  );
  await redis.publish("forum", "first\nmessage,forum,x\n\ndata: message,forum,y\n message,forum,z");
  await redis.publish("forum", "last");
  await last;
  assert.deepEqual(seen, ["first"]);
});

test("the sync token follows writes", async () => {
  await redis.set("sync", 1);
  const before = redis.readYourWritesSyncToken;
  await redis.set("sync", 2);
  assert.notEqual(redis.readYourWritesSyncToken, before);
});

test("refusals reach the caller", async () => {
  const url = process.env.KV_REST_API_URL;
  await assert.rejects(new Redis({ url, token: "wrong" }).get("k"), /WRONGPASS/);
  await assert.rejects(new Redis({ url, token: process.env.KV_REST_API_READ_ONLY_TOKEN }).set("k", 1), /NOPERM/);
  await assert.rejects(redis.set("k", "x".repeat(11 << 20)), /max request size exceeded/);
  assert.equal(await redis.exists("k"), 0);
});
