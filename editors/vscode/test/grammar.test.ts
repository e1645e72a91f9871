import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { tokenize } from "./tokenize";

/** Checks that the tokens of each scope are exactly the given ones. */
function check(text: string, expected: Record<string, string[]>): void {
  const tokens = tokenize(text);
  for (const [scope, texts] of Object.entries(expected)) {
    const found = tokens.filter((token) => token[1] === scope).map((token) => token[0]);
    assert.deepEqual(found, texts, `the tokens of ${scope}`);
  }
}

describe("the grammar", () => {
  it("takes any word with a tag for a variable", () => {
    const names = [
      "+_res_5",
      "d₀_9",
      "let_1",
      "map_2",
      "i32_3",
      "*_arg_4",
      "a--b_6",
      "x'_7",
      "2d_8",
      "<=_res_9",
    ];
    check(`{${names.join(", ")}}`, { "variable.other": names });
  });

  it("keeps a boxed name in one piece, also across lines", () => {
    const tokens = tokenize('[d<{(*) 9 n}>_1][d<{if "a" -- b\nthen {c}}>_2][<{a}>+<{b}>_3]f32');
    const outside = tokens.filter(([, scope]) => scope !== "variable.other.boxed").map(([text]) => text);
    assert.deepEqual(outside, ["[", "][", "][", "]", "f32"]);
  });

  it("dims provenance, but no other string", () => {
    check('  "a.fut:1:2-3"\n  let {c_1 : unit} = assert(ok_2, {"a \\" -- b"})\n"b.fut:4" let', {
      "comment.other.provenance": ['"a.fut:1:2-3"', '"b.fut:4"'],
      "string.quoted.double": ['"a \\" -- b"'],
      "comment.line.double-dash": [],
    });
  });

  it("finds the names of functions", () => {
    const text = `
      #[noinline] fun -- why
        make-idx/304 (x_1 : i32) : {i32} = { {x_1} }
      entry("main", {map: []u8, entry: i32}, opaque "(i32, i32)")
        entry_main (x_2 : i32) : {i32} = { let {y_3 : i32} = apply <unsafe> f_9(*x_2) : {i32} in {y_3} }`;
    check(text, {
      "entity.name.function": ["make-idx/304", "entry_main", "f_9"],
      "variable.other.property": ["map", "entry"],
      "storage.modifier": ["<unsafe>"],
      "storage.modifier.unique": ["*"],
      "comment.line.double-dash": ["-- why"],
    });
  });

  it("marks attributes and certificates", () => {
    check("#[unroll(4)] #{c_1, c_2} xs_3[i_4 :+ n_5 * -1i64]", {
      "entity.other.attribute-name": ["#[", "unroll(4)", "]"],
      "variable.other.constant.certificate": ["#{", "c_1, c_2", "}"],
      "variable.other": ["xs_3", "i_4", "n_5"],
      "keyword.operator": [":+", "*"],
    });
  });

  it("knows constants", () => {
    const numbers = ["1i8", "-2i64", "1.5e-3f32", "f16.nan", "-f64.inf", "7"];
    check(`{${numbers.join(", ")}, true}`, { "constant.numeric": numbers, "constant.language": ["true"] });
  });

  it("tells operations from types and keywords", () => {
    check("add32(a_1, b_2) neg_bool c_3 sext i32 d_4 to i64 concat@0(n_5, e_6) opaque(f_7) if g_8 then", {
      "support.function": ["add32", "neg_bool", "sext", "concat", "opaque"],
      "support.type": ["i32", "i64"],
      "keyword.control": ["if", "then"],
    });
  });

  it("reads opaque types", () => {
    check('types { type "t" = sum { [i8] #some (f32, [1]) } type "ts" = record_array 1d "t" { xs: []u8 } }', {
      "storage.type": ["types", "type", "sum", "type", "record_array"],
      "variable.other.enummember": ["#some"],
      "variable.other.property": ["xs"],
    });
  });

  it("reads SOACs and kernels", () => {
    const text = `
      redomap(n_1, {xs_2}, nilFn, {commutative \\ {a_3 : i32} : {i32} -> {a_3}, {0i32}})
      par { segmap() } seq { segred(thread; virtualise; grid=g_4; blocksize=b_5) (i_6 < n_1) (~flat_7) }
      get_size(size_8, tile_size)`;
    check(text, {
      "keyword.other.soac": ["redomap"],
      "keyword.other.kernel": ["segmap", "segred"],
      "keyword.control": ["par", "seq"],
      "keyword.other": ["grid=", "blocksize="],
      "support.constant.level": ["thread", "virtualise"],
      "support.constant.size-class": ["tile_size"],
    });
  });

  it("reads memory annotations", () => {
    check(
      "{mem@device, *[?1]f32 @ ?0@device -> {offset: mul_nw64 (i_1) (n_2); strides: [1i64]; shape: [?1]}}",
      {
        "support.type": ["mem", "f32"],
        "entity.name.type.space": ["@device", "@device"],
        "variable.parameter.existential": ["?1", "?0", "?1"],
        "variable.other.property": ["offset", "strides", "shape"],
        "support.function": ["mul_nw64"],
      },
    );
  });

  for (const opener of ['"a', "d<{n", "#{c_1", "#[inline", 'entry("main", {']) {
    it(`recovers from an unclosed ${opener}`, () => {
      const scopes = new Map(tokenize(`${opener}\nlet {x_2 : i32} = 1i32`));
      assert.equal(scopes.get("x_2"), "variable.other");
      assert.equal(scopes.get("1i32"), "constant.numeric");
    });
  }
});
