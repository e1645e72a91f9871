import assert from "node:assert/strict";
import { it } from "node:test";
import { beside, editor, workbench } from "../driver";
import type { Editor } from "../driver/editor";
import { openExample, SUM_OF_SQUARES } from "../programs";

const DUMP = "squares.fut_soacs";
const FUSED = /redomap\(n_25,\s+\{xs_26\},[^]*mul32\(elem_23, elem_23\)[^]*add32/;
const DEAD_HINT = "let {unused_28 : i64«dead»} = add64(n_25, 1i64)";
const CONSTANT_HINT = "let {start_29 : i32«= 0i32»} = sub32(7i32, 7i32)";
const SQUARE_IN_SOURCE = ["let {square_11 : i32} = mul32(x_10, x_10)"];
const SQUARE_IN_VIEW = ["let {square_11 : i32} =", "mul32(elem_23, elem_23)"];

export function optimiser(): void {
  it("hints at what each binding became, and follows an edit", async () => {
    await editor.open(DUMP, SUM_OF_SQUARES);
    await editor.expectHints([
      "fun defunc_0_map_3«inlined into entry_main»",
      "let {mapped_22 : [n_20]i32«fused into total_15»} =",
      "let {squares_27 : [n_25]i32«fused into total_15»} =",
      CONSTANT_HINT,
    ]);
    await expectDead([DEAD_HINT]);
    await editor.replace("sub32(«7i32»", "9i32");
    await editor.expectHints(["let {start_29 : i32«= 2i32»} = sub32(9i32, 7i32)"]);
    await editor.replace("start_29, «squares_27»", "xs_26");
    await editor.expectHints(["let {mapped_22 : [n_20]i32«dead»} =", "let {squares_27 : [n_25]i32«dead»} ="]);
  });

  it("shows the type and the optimised IR of a binding", async () => {
    await workbench.makeTall();
    await editor.open(DUMP, SUM_OF_SQUARES);
    await editor.expectHints([CONSTANT_HINT]);
    await editor.expectHover("let {«square_11»", /square_11 : i32/, /mul32\(elem_23, elem_23\)/);
    await editor.expectHover("let {«mapped_22»", /mapped_22 : \[n_20\]i32/, /Fused into total_15/, FUSED);
    await editor.expectHover("start_29, «squares_27»", /Fused into total_15, the redomap at line 10/, FUSED);
    await editor.screenshotToHover("readme", "fun «defunc_0_map_3»");
  });

  it("shows the optimised function, or where it was inlined", async () => {
    await editor.open(DUMP, SUM_OF_SQUARES);
    await editor.expectHover(
      "«entry_main» (n_25",
      /= \{ let \{total_15 : i32\} =/,
      FUSED,
      /in \{total_15\} \}/,
    );
    await editor.expectHover(
      "fun «lifted_lambda_1»",
      /Inlined into entry_main through the call at line 25, and removed/,
    );
  });

  it("folds the constants of the example, and follows an edit", async () => {
    await openExample("3-optimiser.fut_soacs");
    await editor.expectHints([
      "let {answer_2 : i32«= 42i32»} =",
      "let {same_3 : i32«= x_1»} =",
      "let {unused_4 : i32«dead»} =",
      "let {large_5 : bool«= true»} =",
    ]);
    await editor.expectHover("in {«product_7»}", /product_7 : i32/, /mul32\((x_1, 42i32|42i32, x_1)\)/);
    await editor.expectHover(
      "«entry_main» (x_1",
      /= \{ let \{\S+ : i32\} = mul32\((x_1, 42i32|42i32, x_1)\) in \{\S+\} \}/,
    );
    await editor.replace("double(«21i32»)", "1i32");
    await editor.expectHints(["let {large_5 : bool«= false»} =", "let {result_6 : i32«= 0i32»} ="]);
  });

  it("traces the example's bindings through two levels of calls", async () => {
    await workbench.makeTall();
    await openExample("9-inlining.fut_soacs");
    await editor.expectHints([
      "let {map_res_7014 : [n_7012]i32«fused into reduce_res_7024»} =",
      "let {squares_7031 : [n_7029]i32«fused into reduce_res_7024»} =",
      "main_7005«inlined into entry_main» (n_7029 : i64,",
    ]);
    await expectDead(["let {unused_7034 : i32«dead»} ="]);
  });

  it("shows what was fused, and why the rest was not", async () => {
    await openExample("8-fusion.fut_soacs");
    await editor.expectHints(["let {squares_3 : [n_1]i32«fused into sums_4»} ="]);
    await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
    await workbench.clickInTitle("Show Optimised IR");
    await editor.click("let {«squares_3»");
    await beside.expect(({ linked }) => {
      assert.match(linked.join(" "), /sums_4.*mul32.*add32/);
    });
    await editor.expectHover("«sums_4»[0i64]", /Not fused.* line 25\b/, /offsets_6, the map at line 27/);
    await workbench.screenshot("fusion");
    await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
  });

  it("drops a kind of hint as soon as its setting is off", async () => {
    await editor.open(DUMP, SUM_OF_SQUARES);
    await editor.expectHints([DEAD_HINT, CONSTANT_HINT]);
    await workbench.setMachineSettings({ "futhark-ir.inlayHints.dead": false });
    await editor.expect(({ hints }) => {
      assert(hints.includes(CONSTANT_HINT) && !hints.includes(DEAD_HINT), hints.join("\n"));
    });
    await workbench.setMachineSettings({});
    await editor.expectHints([DEAD_HINT, CONSTANT_HINT]);
  });

  it("links the cursor to the optimised IR beside the source, both ways", async () => {
    await editor.open(DUMP, SUM_OF_SQUARES);
    await workbench.clickInTitle("Show Optimised IR");
    await beside.expect((screen) => {
      assert.match(screen.text, FUSED);
      assert.notEqual(screen.find("«let» {total_15").colour, screen.find("«mul32»").colour);
    });
    await editor.click("let {«square_11»");
    await expectLinked(beside, SQUARE_IN_VIEW);
    await editor.click("let {«squares_27»");
    await beside.expect(({ linked }) => {
      assert.match(linked.join(" "), FUSED);
    });
    await editor.click("let {«unused_28»");
    await expectLinked(beside, []);
    await editor.click("fun «lifted_lambda_1»");
    await expectLinked(beside, SQUARE_IN_VIEW);

    await beside.click("«mul32»");
    await expectLinked(editor, SQUARE_IN_SOURCE);
    await beside.click("«redomap»");
    await editor.expect(({ linked }) => {
      assert.match(linked.join(" "), /^let \{total_15 .* \{ne_13\}\}\) let \{mapped_22 .* in \{y_24\}\)$/);
    });
    assert.equal(await editor.lens("Build").count(), 1);
  });

  it("links a statement to all its copies, and a call to its own", async () => {
    const secondCall = "let {last_31 : i32} = apply lifted_lambda_1(sum_30) : {i32}\n  in {last_31}";
    await editor.open(DUMP, SUM_OF_SQUARES.replace("{31}", "{32}").replace("in {sum_30}", secondCall));
    await workbench.clickInTitle("Show Optimised IR");
    const expectProducts = (expected: string[]): Promise<void> =>
      beside.expect(({ linked }) => {
        assert.deepEqual(
          linked.filter((line) => !line.startsWith("let ")),
          expected,
        );
      });
    await editor.click("let {«square_11»");
    await expectProducts(["mul32(elem_23, elem_23)", "mul32(total_15, total_15)"]);
    await editor.click("let {«last_31»");
    await expectProducts(["mul32(total_15, total_15)"]);
    await beside.click("«mul32»(total_15");
    await expectLinked(editor, SQUARE_IN_SOURCE);
  });

  it("keeps the optimised IR up to date, or says why not", async () => {
    await editor.open(DUMP, SUM_OF_SQUARES);
    await workbench.runCommand("Futhark IR: Show Optimised IR");
    await beside.expect(({ text }) => {
      assert.match(text, FUSED);
    });
    await editor.replace("sub32(«7i32»", "true");
    await beside.expect(({ text, errors, hints }) => {
      assert.match(text, /^-- Out of date: the program has errors\n-- on line 35: /);
      assert.match(text, FUSED);
      assert.deepEqual([errors, hints], [[], []]);
    });
    await workbench.screenshot("optimised-out-of-date");
    await editor.replace("sub32(«true»", "107i32");
    await beside.expect(({ text }) => {
      assert.match(text, /\{100i32\}/);
      assert.doesNotMatch(text, /Out of date/);
    });
  });

  it("lists the passes, and steps through their diffs", async () => {
    await workbench.makeTall();
    await editor.open(DUMP, SUM_OF_SQUARES);
    await workbench.runCommand("Futhark IR: Show Passes");
    await workbench.page.getByRole("option", { name: /1\. inline.*statements: 9 → \d+/ }).waitFor();
    await workbench.page.getByRole("option", { name: /\d\. fuse/ }).waitFor();
    await workbench.screenshot("passes");
    await workbench.answer("inline", "1. inline");
    await beside.expect(({ text }) => {
      assert.match(text, /entry_main[^]*mul32[^]*sub32\(7i32, 7i32\)[^]*redomap/);
    });
    await editor.expect(({ text }) => {
      assert.match(text, /apply defunc_0_map_3/);
    });
    await workbench.clickInTitle("Show Passes");
    await workbench.page.locator(".quick-input-list .focused", { hasText: "2. simplify" }).click();
    await beside.expect(({ text }) => {
      assert.match(text, /entry_main[^]*redomap[^]*\{0i32\}/);
    });
  });
}

function expectDead(expected: string[]): Promise<void> {
  return editor.expect(({ hints }) => {
    assert.deepEqual(
      hints.filter((line) => line.includes("«dead»")),
      expected,
    );
  });
}

function expectLinked(pane: Editor, expected: string[]): Promise<void> {
  return pane.expect(({ linked }) => {
    assert.deepEqual(linked, expected);
  });
}
