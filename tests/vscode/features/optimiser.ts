import assert from "node:assert/strict";
import { it } from "node:test";
import { beside, editor, workbench } from "../driver";
import { openExample } from "../programs";

const EXAMPLE = "3-optimiser.fut_soacs";
const TIMES_42 = /mul32\((x_1, 42i32|42i32, x_1)\)/;

export function optimiser(): void {
  it("hints at what each binding became, and follows an edit", async () => {
    await openExample(EXAMPLE);
    await editor.expectHints([
      "let {answer_2 : i32«= 42i32»} =",
      "let {same_3 : i32«= x_1»} =",
      "let {unused_4 : i32«dead»} =",
      "let {large_5 : bool«= true»} =",
    ]);
    await editor.replace("double(«21i32»)", "1i32");
    await editor.expectHints(["let {large_5 : bool«= false»} =", "let {result_6 : i32«= 0i32»} ="]);
  });

  it("shows the type and the optimised IR of a binding", async () => {
    await openExample(EXAMPLE);
    await editor.expectHints(["let {answer_2 : i32«= 42i32»} ="]);
    await editor.expectHover("let {«product_7»", /product_7 : i32/, TIMES_42);
    await editor.expectHover("in {«product_7»}", TIMES_42);
    await editor.screenshot("readme", "«entry»(", "in {«result_6»}");
  });

  it("shows the optimised function", async () => {
    await openExample(EXAMPLE);
    await editor.expectHover(
      "«entry_main» (x_1",
      /= \{ let \{\S+ : i32\} = mul32\((x_1, 42i32|42i32, x_1)\) in \{\S+\} \}/,
    );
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
    await editor.expectHover("«sums_4»[0i64]", /Not fused: .* at line 23\./);
    await workbench.screenshot("fusion");
    await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
  });

  it("drops a kind of hint as soon as its setting is off", async () => {
    const [dead, constant] = ["let {unused_4 : i32«dead»} =", "let {answer_2 : i32«= 42i32»} ="] as const;
    await openExample(EXAMPLE);
    await editor.expectHints([dead, constant]);
    await workbench.setMachineSettings({ "futhark-ir.inlayHints.dead": false });
    await editor.expect(({ hints }) => {
      assert(hints.includes(constant) && !hints.includes(dead), hints.join("\n"));
    });
    await workbench.setMachineSettings({});
    await editor.expectHints([dead, constant]);
  });

  it("links the cursor to the optimised IR beside the source, both ways", async () => {
    await openExample(EXAMPLE);
    await workbench.clickInTitle("Show Optimised IR");
    await beside.expect((screen) => {
      assert.match(screen.text, TIMES_42);
      assert.notEqual(screen.find("«let» {").colour, screen.find("«mul32»").colour);
    });
    await editor.click("«mul32»(same_3");
    await beside.expect(({ linked }) => {
      assert.equal(linked.length, 2);
      assert.match(linked.join(" "), TIMES_42);
    });
    await editor.click("«mul32»(x_1, x_1)");
    await beside.expect(({ linked }) => {
      assert.deepEqual(linked, []);
    });
    await beside.click("«mul32»");
    await editor.expect(({ linked }) => {
      assert.deepEqual(linked, ["let {product_7 : i32} =", "mul32(same_3, answer_2)"]);
    });
    assert.equal(await editor.lens("Build").count(), 1);
  });

  it("keeps the optimised IR up to date, or says why not", async () => {
    await openExample(EXAMPLE);
    await workbench.runCommand("Futhark IR: Show Optimised IR");
    await beside.expect(({ text }) => {
      assert.match(text, TIMES_42);
    });
    await editor.replace("double(«21i32»)", "true");
    await beside.expect(({ text, errors, hints }) => {
      assert.match(text, /^-- Out of date: the program has errors\n-- on line 24: /);
      assert.match(text, TIMES_42);
      assert.deepEqual([errors, hints], [[], []]);
    });
    await workbench.screenshot("optimised-out-of-date");
    await editor.replace("double(«true»)", "50i32");
    await beside.expect(({ text }) => {
      assert.match(text, /100i32/);
      assert.doesNotMatch(text, /Out of date/);
    });
  });

  it("lists the passes, and steps through their diffs", async () => {
    await openExample(EXAMPLE);
    await workbench.runCommand("Futhark IR: Show Passes");
    await workbench.page.getByRole("option", { name: /1\. inline.*statements: 7 → \d+/ }).waitFor();
    await workbench.screenshot("passes");
    await workbench.answer("inline", "1. inline");
    await beside.expect(({ text }) => {
      assert.match(text, /add32\(21i32, 21i32\)/);
    });
    await editor.expect(({ text }) => {
      assert.match(text, /apply double/);
    });
    await workbench.clickInTitle("Show Passes");
    await workbench.page.locator(".quick-input-list .focused", { hasText: "2. simplify" }).click();
    await beside.expect(({ text }) => {
      assert.match(text, TIMES_42);
    });
  });
}
