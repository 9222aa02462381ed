// .ci/kits runs ESLint, with the packages of examples/arcade.
import { globSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// The console's scripts are joined into one page, where each sees what the others declare.
const consoleScripts = "cmd/internal/console/web/*.js";
const declared = globSync(consoleScripts).flatMap((path) => [
  ...readFileSync(path, "utf8").matchAll(/^(?:const|let|class|(?:async )?function) ([\w$]+)/gm),
]);

export default defineConfig(
  js.configs.recommended,
  { files: ["**/*.{ts,mts}"], extends: [typescript.configs.recommended] },
  { ignores: [consoleScripts], languageOptions: { globals: globals.node } },
  { files: ["kits/npm/*.js"], languageOptions: { sourceType: "commonjs" } },
  {
    files: [consoleScripts],
    languageOptions: {
      sourceType: "script",
      globals: { ...globals.browser, ...Object.fromEntries(declared.map(([, name]) => [name, "writable"])) },
    },
    rules: { "no-redeclare": ["error", { builtinGlobals: false }], "no-unused-vars": ["error", { vars: "local" }] },
  },
);
