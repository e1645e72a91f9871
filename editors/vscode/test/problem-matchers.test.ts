import assert from "node:assert/strict";
import { it } from "node:test";
import manifest from "../package.json";

/** The matchers that take the path from a report, each with the way in which it finds the file. */
function matchersOf(path: string): Record<string, unknown> {
  const matchers = manifest.contributes.problemMatchers.filter(({ pattern }) =>
    pattern.some(({ regexp }) => new RegExp(regexp).exec(`  --> ${path}:6:32`)?.[1] === path),
  );
  return Object.fromEntries(matchers.map(({ name, fileLocation }) => [name, [fileLocation].flat()[0]]));
}

it("takes each path with $futhark-ir, and with one of the two default matchers", () => {
  for (const path of ["a.fut_seq", "../b/a.fut_seq"]) {
    assert.deepEqual(matchersOf(path), { "futhark-ir": "autoDetect", "futhark-ir-relative": "relative" });
  }
  for (const path of ["/b/a.fut_seq", "C:\\b\\a.fut_seq"]) {
    assert.deepEqual(matchersOf(path), { "futhark-ir": "autoDetect", "futhark-ir-absolute": "absolute" });
  }
});
