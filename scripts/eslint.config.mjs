import { createRequire } from "node:module";

const { configs } = createRequire(new URL("../build/node/", import.meta.url))("@eslint/js");

// Undefined names are left to the type checker, which knows the browser's.
export default [configs.recommended, { rules: { "no-undef": "off" } }];
