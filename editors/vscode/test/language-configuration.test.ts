import assert from "node:assert/strict";
import { describe, it } from "node:test";
import configuration from "../language-configuration.json";

describe("the word pattern", () => {
  it("matches whole names", () => {
    const line = "{+_res_5 : [d₀_9][d<{(*) 9 n}>_1]f32} = xs_2[i_3:+n_4] --";
    const words = ["+_res_5", "d₀_9", "d<{(*) 9 n}>_1", "f32", "=", "xs_2", "i_3", "n_4"];
    assert.deepEqual(line.match(new RegExp(configuration.wordPattern, "g")), words);
  });
});
