import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { createClient, WatchError } from "redis";

for (const RESP of [2, 3]) {
  describe(`RESP${RESP}`, () => {
    const key = (name) => `${RESP}:${name}`;

    async function connect(t) {
      const client = await createClient({ url: process.env.REDIS_URL, RESP }).connect();
      t.after(() => client.destroy());
      return client;
    }

    test("hashes, sorted sets and JSON", async (t) => {
      const client = await connect(t);
      await client.hSet(key("user"), { name: "Ada", age: 36 });
      assert.deepEqual({ ...(await client.hGetAll(key("user"))) }, { name: "Ada", age: "36" });
      await client.zAdd(key("board"), { value: "a", score: 1.5 });
      assert.deepEqual(await client.zRangeWithScores(key("board"), 0, -1), [{ value: "a", score: 1.5 }]);
      await client.json.set(key("doc"), "$", { tags: ["x"] });
      await client.json.arrAppend(key("doc"), "$.tags", "y");
      assert.deepEqual(await client.json.get(key("doc")), { tags: ["x", "y"] });
    });

    test("replies that RESP3 shapes differently", async (t) => {
      const client = await connect(t);
      await client.zAdd(key("queue"), [{ value: "a", score: 1 }, { value: "b", score: 2 }, { value: "c", score: 3 }]);
      assert.deepEqual(await client.zPopMinCount(key("queue"), 2), [{ value: "a", score: 1 }, { value: "b", score: 2 }]);
      assert.deepEqual(await client.zPopMax(key("queue")), { value: "c", score: 3 });
      await client.sAdd(key("tags"), "x");
      assert.deepEqual(await client.sMembers(key("tags")), ["x"]);
      await client.xGroupCreate(key("jobs"), "g", "0", { MKSTREAM: true });
      await client.xGroupCreateConsumer(key("jobs"), "g", "c");
      assert.equal((await client.xInfoGroups(key("jobs")))[0].name, "g");
      assert.equal((await client.xInfoConsumers(key("jobs"), "g"))[0].name, "c");
    });

    test("a transaction fails when a watched key changes", async (t) => {
      const [client, other] = [await connect(t), await connect(t)];
      await client.watch(key("balance"));
      await other.set(key("balance"), "10");
      await assert.rejects(client.multi().incr(key("balance")).exec(), WatchError);
      assert.deepEqual(await client.multi().incr(key("balance")).exec(), [11]);
    });

    test("a consumer group", async (t) => {
      const [client, consumer] = [await connect(t), await connect(t)];
      await client.xGroupCreate(key("log"), "g", "0", { MKSTREAM: true });
      const read = consumer.xReadGroup("g", "c", { key: key("log"), id: ">" }, { BLOCK: 0 });
      const id = await client.xAdd(key("log"), "*", { event: "login" });
      const [{ messages }] = await read;
      assert.deepEqual(messages.map((m) => [m.id, m.message.event]), [[id, "login"]]);
      assert.equal(await client.xAck(key("log"), "g", id), 1);
    });

    test("messages", async (t) => {
      const [client, listener] = [await connect(t), await connect(t)];
      let deliver;
      const message = new Promise((resolve) => (deliver = resolve));
      await listener.pSubscribe(key("news.*"), (...args) => deliver(args));
      await client.publish(key("news.art"), "hello");
      assert.deepEqual(await message, ["hello", key("news.art")]);
    });
  });
}
