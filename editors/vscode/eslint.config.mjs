import js from "@eslint/js";

// The type check finds unknown names, and knows those of Node.
export default [js.configs.recommended, { rules: { eqeqeq: "error", "prefer-const": "error", "no-undef": "off" } }];
