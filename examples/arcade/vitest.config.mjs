export default {
  test: {
    include: ["vitest/*.test.ts"],
    setupFiles: ["fakestash/vitest"],
    env: { FAKESTASH_CLOCK: "manual", FAKESTASH_STRICT: "true" },
  },
};
