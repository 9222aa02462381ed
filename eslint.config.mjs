// .ci/kits runs ESLint, with the packages of examples/arcade.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const consoleScripts = "cmd/internal/console/web/*.js";

export default defineConfig(
  js.configs.recommended,
  { files: ["**/*.{ts,mts}"], extends: [typescript.configs.recommended] },
  { ignores: [consoleScripts], languageOptions: { globals: globals.node } },
  { files: ["kits/npm/*.js"], languageOptions: { sourceType: "commonjs" } },
  { files: [consoleScripts], languageOptions: { globals: globals.browser } },
);
