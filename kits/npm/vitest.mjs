// The setup file for Vitest: test: { setupFiles: ["fakestash/vitest"] }
import { afterAll, afterEach, beforeEach, expect } from "vitest";
import { setUp } from "./setup.js";

// Without isolation, the next file gets this one's modules and their clients, so the address must last.
const config = Reflect.get(globalThis, "__vitest_worker__")?.config;
const sharesModules = config?.isolate === false && !config.pool?.startsWith("vm");

export const { server, toBeClean, configure } = setUp({ afterAll, afterEach, beforeEach, expect }, (finished) =>
  sharesModules ? finished.reset() : finished.stop(),
);
