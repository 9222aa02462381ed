process.env.FAKESTASH_CLOCK = "manual";
process.env.FAKESTASH_STRICT = "true";

export default {
  preset: "ts-jest",
  roots: ["jest"],
  setupFilesAfterEnv: ["fakestash/jest"],
};
