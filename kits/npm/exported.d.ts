// What fakestash/vitest and fakestash/jest export.
import type { Server, Settings, ToBeClean } from "./index.js";

/** This test file's server. `process.env` already points at it. */
export const server: Server;

/** The matcher, which the setup has already added to `expect`. */
export const toBeClean: ToBeClean;

/** Changes how this file's tests are judged. */
export function configure(settings: Settings): void;
