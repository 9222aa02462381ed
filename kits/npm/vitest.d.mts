import "vitest";
import type { CleanMatcher } from "./index.js";

export * from "./exported.js";

declare module "vitest" {
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type
  interface Assertion extends CleanMatcher {}
}
