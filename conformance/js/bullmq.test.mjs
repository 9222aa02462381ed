import assert from "node:assert/strict";
import { test } from "node:test";
import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";
import Redis from "ioredis";

// setUp returns a queue, its events, and a function that starts a worker. All are closed after the test.
async function setUp(t, name) {
  const connection = new Redis(process.env.REDIS_URL, { maxRetriesPerRequest: null });
  const queue = new Queue(name, { connection });
  const events = new QueueEvents(name, { connection, lastEventId: "0" });
  const open = [events, queue];
  t.after(async () => {
    for (const closable of open) await closable.close();
    await connection.quit();
  });
  await events.waitUntilReady();
  const work = (processor, options) => open.unshift(new Worker(name, processor, { connection, ...options }));
  return { connection, queue, events, work };
}

test("concurrent workers do each job once", async (t) => {
  const { queue, events, work } = await setUp(t, "squares");
  events.setMaxListeners(0);
  queue.setMaxListeners(0);
  let runs = 0;
  for (let i = 0; i < 2; i++) work(async (job) => (runs++, job.data.n ** 2), { concurrency: 4 });
  const numbers = Array.from({ length: 40 }, (_, n) => n);
  const jobs = await queue.addBulk(numbers.map((n) => ({ name: "square", data: { n } })));
  assert.deepEqual(await Promise.all(jobs.map((job) => job.waitUntilFinished(events))), numbers.map((n) => n ** 2));
  assert.equal(runs, 40);
  assert.equal(await queue.getCompletedCount(), 40);
});

test("a delayed job waits", async (t) => {
  const { queue, events, work } = await setUp(t, "delays");
  const job = await queue.add("later", {}, { delay: 300 });
  assert.equal(await job.getState(), "delayed");
  work(async () => Date.now());
  assert.ok((await job.waitUntilFinished(events)) >= job.timestamp + 300);
});

test("a job is retried until it works, or has no attempts left", async (t) => {
  const { queue, events, work } = await setUp(t, "retries");
  work(async (job) => {
    if (job.attemptsMade < 2) throw new Error("not yet");
    return job.attemptsMade;
  });
  const backoff = { type: "exponential", delay: 10 };
  assert.equal(await (await queue.add("patient", {}, { attempts: 3, backoff })).waitUntilFinished(events), 2);
  await assert.rejects((await queue.add("hasty", {}, { attempts: 2, backoff })).waitUntilFinished(events), /not yet/);
  assert.deepEqual(await queue.getJobCounts("completed", "failed"), { completed: 1, failed: 1 });
});

test("jobs run by priority", async (t) => {
  const { queue, events, work } = await setUp(t, "priorities");
  const jobs = await queue.addBulk([5, 1, 2_000_000, 3].map((priority) => ({ name: "job", data: {}, opts: { priority } })));
  const order = [];
  work(async (job) => void order.push(job.opts.priority));
  await Promise.all(jobs.map((job) => job.waitUntilFinished(events)));
  assert.deepEqual(order, [1, 3, 5, 2_000_000]);
});

test("a parent runs after its children", async (t) => {
  const { connection, events, work } = await setUp(t, "flows");
  const flows = new FlowProducer({ connection });
  const children = [1, 2, 3].map((n) => ({ name: "part", queueName: "flows", data: { n } }));
  const { job } = await flows.add({ name: "sum", queueName: "flows", children });
  await flows.close();
  work(async (job) => job.data.n ?? Object.values(await job.getChildrenValues()).reduce((a, b) => a + b));
  assert.equal(await job.waitUntilFinished(events), 6);
});
