import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  { ignores: ["target"] },
  js.configs.recommended,
  {
    rules: {
      "eqeqeq": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({ property }))],
    },
  },
  { files: ["src/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
