// The setup file for Vitest: test: { setupFiles: ["fakestash/vitest"] }
import { createRequire } from "node:module";
import { afterAll, afterEach, beforeEach, expect } from "vitest";

// An import would go through Vite's resolver, and have Node scan the module for its exports.
/** @type {typeof import("./setup.js")} */
const { setUp } = createRequire(import.meta.url)("./setup.js");

// Without isolation, the next file gets this one's modules and their clients, so the address must last.
const config = Reflect.get(globalThis, "__vitest_worker__")?.config;
const sharesModules = config?.isolate === false && !config.pool?.startsWith("vm");

export const { server, toBeClean, configure } = setUp({ afterAll, afterEach, beforeEach, expect }, (finished) =>
  sharesModules ? finished.reset() : finished.stop(),
);
