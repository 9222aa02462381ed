import { server } from "fakestash/vitest";
import { beforeEach, expect, test, vi } from "vitest";
import { SESSION_SECONDS, logIn, submit } from "../src/arcade";

vi.useFakeTimers({ now: new Date("2030-01-01") });
beforeEach(async () => {
  await server.reset();
  await server.followDate();
});

test("a session lasts an hour", async () => {
  const session = await logIn("cat");
  vi.advanceTimersByTime(SESSION_SECONDS * 1000 - 1);
  expect(await submit(session, 99)).toBe("saved");
  vi.advanceTimersByTime(1);
  expect(await submit(session, 99)).toBe("logged out");
});

test("a player gets three scores a minute", async () => {
  const session = await logIn("cat");
  for (const want of ["saved", "saved", "saved", "too fast"]) expect(await submit(session, 99)).toBe(want);
  vi.advanceTimersByTime(60_000);
  expect(await submit(session, 99)).toBe("saved");
});
