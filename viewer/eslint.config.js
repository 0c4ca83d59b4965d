import typescript from "typescript-eslint";

// Names and source come from other people's programs, and must never be parsed as markup.
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Build nodes with dom.ts.",
}));

export default typescript.config({
  files: ["src/**/*.ts"],
  extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
  languageOptions: { parserOptions: { project: true } },
  rules: {
    eqeqeq: "error",
    "no-restricted-properties": ["error", ...markupSinks],
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
  },
});
