import { server } from "fakestash/jest";
import { beforeEach, expect, jest, test } from "@jest/globals";
import { SESSION_SECONDS, logIn, submit } from "../src/arcade";

jest.useFakeTimers({ now: new Date("2030-01-01") });
beforeEach(async () => {
  await server.reset();
  await server.followDate();
});

test("a session lasts an hour", async () => {
  const session = await logIn("cat");
  jest.advanceTimersByTime(SESSION_SECONDS * 1000 - 1);
  expect(await submit(session, 99)).toBe("saved");
  jest.advanceTimersByTime(1);
  expect(await submit(session, 99)).toBe("logged out");
});

test("a player gets three scores a minute", async () => {
  const session = await logIn("cat");
  for (const want of ["saved", "saved", "saved", "too fast"]) expect(await submit(session, 99)).toBe(want);
  jest.advanceTimersByTime(60_000);
  expect(await submit(session, 99)).toBe("saved");
});
