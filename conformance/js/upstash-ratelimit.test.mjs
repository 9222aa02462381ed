import assert from "node:assert/strict";
import { test } from "node:test";
import { MultiRegionRatelimit, Ratelimit } from "@upstash/ratelimit";
import { Redis } from "@upstash/redis";

const redis = Redis.fromEnv();

// Windows are aligned to the epoch, so one this long does not end during a test.
const window = "36500 d";

// Without a timeout or a local cache, every answer comes from the server.
const strict = { timeout: 0, ephemeralCache: false };

const limiters = {
  fixedWindow: (prefix) => new Ratelimit({ ...strict, prefix, redis, limiter: Ratelimit.fixedWindow(3, window) }),
  slidingWindow: (prefix) => new Ratelimit({ ...strict, prefix, redis, limiter: Ratelimit.slidingWindow(3, window) }),
  tokenBucket: (prefix) => new Ratelimit({ ...strict, prefix, redis, limiter: Ratelimit.tokenBucket(1, "1 d", 3) }),
  cachedFixedWindow: (prefix) => new Ratelimit({ timeout: 0, prefix, redis, limiter: Ratelimit.cachedFixedWindow(3, window) }),
  multiRegionFixedWindow: (prefix) =>
    new MultiRegionRatelimit({ ...strict, prefix, redis: [redis], limiter: MultiRegionRatelimit.fixedWindow(3, window) }),
  multiRegionSlidingWindow: (prefix) =>
    new MultiRegionRatelimit({ ...strict, prefix, redis: [redis], limiter: MultiRegionRatelimit.slidingWindow(3, window) }),
};

async function allowed(limiter, who, tries) {
  let count = 0;
  for (let i = 0; i < tries; i++) {
    const { success, pending } = await limiter.limit(who);
    await pending;
    count += success;
  }
  return count;
}

for (const [name, create] of Object.entries(limiters)) {
  test(`${name} lets three through for each caller`, async () => {
    const limiter = create(name);
    assert.equal(await allowed(limiter, "ada", 5), 3);
    assert.equal(await allowed(limiter, "bob", 1), 1);
    assert.equal((await limiter.getRemaining("bob")).remaining, 2);
    if (limiter instanceof MultiRegionRatelimit) return; // its reset does not wait for the server
    await limiter.resetUsedTokens("ada");
    assert.equal(await allowed(limiter, "ada", 1), 1);
  });
}

for (const name of ["fixedWindow", "slidingWindow", "tokenBucket"]) {
  test(`${name} is exact under a burst`, async () => {
    const limiter = limiters[name](`burst:${name}`);
    const answers = await Promise.all(Array.from({ length: 40 }, () => limiter.limit("ada")));
    assert.equal(answers.filter((a) => a.success).length, 3);
  });
}

test("analytics count what passed and what was blocked", async () => {
  const limiter = new Ratelimit({ ...strict, prefix: "counted", redis, analytics: true, limiter: Ratelimit.fixedWindow(3, window) });
  assert.equal(await allowed(limiter, "ada", 5), 3);
  const counts = [];
  for (const key of await redis.keys("counted:events:*")) {
    counts.push(...(await redis.zrange(key, 0, -1, { withScores: true })).filter((item) => typeof item === "number"));
  }
  assert.equal(counts.reduce((a, b) => a + b), 5);
});
