/* eslint-disable @typescript-eslint/no-empty-object-type, @typescript-eslint/no-unused-vars */
import type { CleanMatcher } from "./index.js";

export * from "./exported.js";

// For @jest/globals.
declare module "expect" {
  interface Matchers<R, T> extends CleanMatcher {}
}

// For @types/jest.
declare global {
  namespace jest {
    interface Matchers<R, T> extends CleanMatcher {}
  }
}
