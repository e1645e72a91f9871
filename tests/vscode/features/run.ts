import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { it } from "node:test";
import type { Locator } from "playwright-core";
import { editor, workbench } from "../driver";
import { openExample } from "../programs";

const EXAMPLE = "5-run.fut_soacs";
const PROMPT = "xs: []i32, count: i32";

const TRACING_AND_ENDLESS = `entry("answer", {}, i32)
  entry_answer () : {i32} = {
  let {k_1 : i32} = mul32(6i32, 7i32)
  let {seen_2 : i32} = trace("halfway", k_1)
  in {seen_2}
}

entry("forever", {}, bool)
  entry_forever () : {bool} = {
  let {end_3 : bool} = loop {go_4 : bool} = {true} while go_4 do { {go_4} }
  in {end_3}
}
`;

const THRESHOLD = `entry("main", {n: i64}, bool)
  entry_main (n_1 : i64) : {bool} = {
  let {big_2 : bool} = cmp_size(suff_0, threshold(def, )) <= n_1
  in {big_2}
}
`;

export function run(): void {
  it("shows the values of a run and dims what never ran, until an edit", async () => {
    await openExample(EXAMPLE);
    await runWith("[3, 1, 4, 1, 5] 3");
    await workbench.notification(/^main returned 8i32$/);
    await editor.expectHints([
      "xs_2 : [n_1]i32«→ [3, 1, 4, 1, 5]»,",
      "let {total_4 : i32«→ 8i32»} =",
      "let {x_8 : i32«→ 4i32 (last of 3)»} =",
    ]);
    await editor.expect(({ dimmed }) => {
      assert.deepEqual(dimmed, ["«let {minus_11 : i32} =»", "«sub32(sum_5, x_8)»"]);
    });
    await workbench.screenshot("run-values");
    await editor.expectHover("slt32(«x_8»", /last of 3 values.* 4i32/);

    await editor.replace("{«0i32»}", "1i32");
    await editor.expect(({ hints, dimmed }) => {
      assert.deepEqual(hints, ["let {minus_11 : i32«hoisted»} =", "let {plus_12 : i32«hoisted»} ="]);
      assert.deepEqual(dimmed, []);
    });
  });

  it("marks the statement that fails, and remembers the input", async () => {
    await openExample(EXAMPLE);
    await runWith("[3, 1, 4, 1, 5] 6");
    await workbench.notification(/line 24.*out of bounds/);
    await editor.expect(({ errors }) => {
      assert.match(errors.join(), /xs_2.*index_7/);
    });
    await editor.expectHover("xs_2[«index_7»]", /out of bounds/, /i_6 = 5/);
    await workbench.screenshot("run-failure");

    await workbench.runCommand("Futhark IR: Run Entry Point");
    assert.equal(await (await workbench.inputBox(PROMPT)).inputValue(), "[3, 1, 4, 1, 5] 6");
  });

  it("runs a test block, and marks the case that fails", async () => {
    await openExample(EXAMPLE);
    await editor.lens("Run test").click();
    await workbench.notification(/^2 of 2 test cases passed/);
    await editor.replace("output { «9» }", "5");
    await editor.lens("Run test").click();
    await workbench.notification(/^1 of 2 test cases failed/);
    await editor.expect(({ errors }) => {
      assert.match(errors.join(), /^-- .*input \{ \[2, -7\]/);
    });
  });

  it("lists cases in the Testing view, and keeps their results when the run is cancelled", async (test) => {
    const { page } = workbench;
    test.after(() => workbench.openNewFolder("trusted"));
    await workbench.openNewFolder("trusted");
    const block = (entry: string, cases: string[]): string =>
      ["==", `entry: ${entry}`, ...cases].map((line) => `-- ${line}\n`).join("") + "\n";
    const blocks =
      block("answer", ['"right" input {} output { 42 }', '"wrong" input {} output { 7 }']) +
      block("forever", ["input {}"]);
    await editor.open("cases.fut_soacs", blocks + TRACING_AND_ENDLESS);
    await workbench.runCommand("Testing: Focus on Test Explorer View");
    const row = (name: RegExp): Locator => page.locator(".test-explorer").getByRole("treeitem", { name });
    await row(/cases.fut_soacs/)
      .locator(".monaco-tl-twistie")
      .click();
    await row(/^forever/).waitFor();
    await workbench.runCommand("Test: Run All Tests");
    await row(/answer on "wrong" \(Failed/).waitFor();
    await row(/^forever \(Running/).waitFor();
    await workbench.runCommand("Test: Cancel Test Run");
    await row(/^forever \(Running/).waitFor({ state: "detached" });
    await row(/answer on "right" \(Passed/).waitFor();
    await row(/answer on "wrong" \(Failed/).waitFor();
    await workbench.screenshot("testing", { x: 0, y: 35, width: 1100, height: 400 });
  });

  it("takes the input from a file, and sets tuning parameters", async () => {
    const path = await editor.open("tuned.fut_gpu", THRESHOLD);
    await writeFile(join(dirname(path), "size.in"), "100");
    const runOnFile = async (): Promise<void> => {
      await editor.lens("Run").click();
      const box = await workbench.inputBox("n: i64");
      await box.fill("@ size.in");
      await box.press("Enter");
    };
    await runOnFile();
    await workbench.notification(/^main returned true$/);
    // While it is open, it would take the Escape that is meant for the list.
    await workbench.runCommand("Notifications: Hide Notifications");

    await workbench.runCommand("Futhark IR: Set Tuning Parameters");
    await workbench.inputBox("Tuning parameters of tuned.fut_gpu");
    await workbench.answer("suff", "main.suff_0");
    const value = await workbench.inputBox("An integer");
    await value.fill("500");
    await value.press("Enter");
    await (await workbench.inputBox("threshold = 500")).press("Escape");
    await workbench.page.locator(".quick-input-widget").waitFor({ state: "hidden" });
    await runOnFile();
    await workbench.notification(/^main returned false$/);
  });

  it("asks for no input where none is taken, and shows the trace", async () => {
    await editor.open("trace.fut_soacs", TRACING_AND_ENDLESS);
    await workbench.runCommand("Futhark IR: Run Entry Point");
    await workbench.page.locator(".quick-input-title", { hasText: "Run an entry point" }).waitFor();
    await workbench.answer("answer", "answer");
    await workbench.expectInOutput(/trace.fut_soacs: answer halfway.*42.* 42i32/);
    await editor.expectHints(["let {k_1 : i32«→ 42i32»} = mul32(6i32, 7i32)"]);
  });

  it("reports the progress of an endless run, and cancels it", async () => {
    await editor.open("endless.fut_soacs", TRACING_AND_ENDLESS);
    await editor.lens("Run").last().click();
    const progress = await workbench.notification(/Running forever.* steps/);
    await editor.replace("«7i32»", "true");
    await editor.expectErrors(["let {k_1 : i32} = mul32(6i32, «true»)"]);
    await workbench.screenshot("run-progress");
    await progress.getByRole("button", { name: "Cancel" }).click();
    await progress.waitFor({ state: "detached" });
  });

  it("says that a memory dump ran without its placement", async () => {
    await editor.open("placed.fut_seq_mem", TRACING_AND_ENDLESS);
    await editor.lens("Run").first().click();
    await workbench.notification(/ignored where arrays are placed/);
  });
}

async function runWith(input: string): Promise<void> {
  await editor.lens("Run").click();
  const box = await workbench.inputBox(PROMPT);
  await workbench.screenshot("run-input");
  await box.fill(input);
  await box.press("Enter");
}
