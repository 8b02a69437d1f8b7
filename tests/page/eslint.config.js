import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

// The patterns start at the top of the repository, where `npm run eslint` goes so that it reaches `src`.
export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({ property }))],
    },
  },
  { files: ["src/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
