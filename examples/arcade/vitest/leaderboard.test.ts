import { server } from "fakestash/vitest";
import { expect, test } from "vitest";
import { leaders, logIn, submit } from "../src/arcade";

test("the best scores lead, whatever other files submit meanwhile", async () => {
  await submit(await logIn("ann"), 10);
  await submit(await logIn("bob"), 30);
  expect(await leaders()).toEqual(["bob", "ann"]);
  await expect(server).toBeClean();
});

test("a failed read reaches the caller", async () => {
  await server.addFault({ command: "ZRANGE", times: 1, error: "ERR boom" });
  await expect(leaders()).rejects.toThrow("ERR boom");
});
