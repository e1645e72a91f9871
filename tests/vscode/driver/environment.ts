import assert from "node:assert/strict";

/** A path that scripts/test-editor has found. */
export function pathFromEnvironment(name: "CODE_SERVER" | "CHROMIUM" | "VSIX"): string {
  const path = process.env[name];
  assert(path, `${name} is not set: run this test with scripts/test-editor`);
  return path;
}
