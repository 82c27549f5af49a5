// Run from the root of the repository, as "make lint-js" does.
import js from "@eslint/js";

export default [
  { ignores: ["**/uplot/"] },
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script", parserOptions: { ecmaFeatures: { impliedStrict: true } } },
    rules: {
      // A page's scripts share one scope, which tsc sees whole.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_" }],
      "eqeqeq": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-console": "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) =>
        ({ property, message: "Text from a capture must stay text. Use el or fill." }))],
    },
  },
  { files: ["tools/editors/**"], languageOptions: { sourceType: "commonjs" } },
];
