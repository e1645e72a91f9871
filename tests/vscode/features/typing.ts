import assert from "node:assert/strict";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { COUNT } from "../programs";

/** Each key gives the editor the time to offer something, so that a stray list is open when Enter comes. */
const PAUSE_MS = 300;

const SQUARES = `fun
  squares (n_1 : i64, xs_2 : [n_1]i32, x_3 : i32, x_31 : i32) : {[n_1]i32} = {
    let {y_4 : i32} =
      x_3
    let {ys_5 : [n_1]i32} =
      map(n_1, {xs_2}, \\ {x_6 : i32} : {i32} ->
        let {z_7 : i32} =
          mul32(x_6, y_4)
        in {z_7})
    in {ys_5}
  }`;

/** Types as a person does: no indentation but after `fun`, and Enter after a look at the screen. */
async function typeLines(lines: string[]): Promise<void> {
  const { keyboard } = workbench.page;
  for (const [index, line] of lines.entries()) {
    if (index > 0) {
      await keyboard.press("Enter", { delay: PAUSE_MS });
    }
    await keyboard.type(line.slice(0, -1), { delay: 15 });
    await keyboard.type(line.slice(-1), { delay: PAUSE_MS });
  }
}

async function accept(typed: string, label: string): Promise<void> {
  await workbench.page.keyboard.type(typed);
  await workbench.page.locator(".suggest-widget .monaco-list-row.focused", { hasText: label }).waitFor();
  await workbench.page.keyboard.press("Enter");
}

export function typing(): void {
  it("takes a program that is typed key by key", async () => {
    await workbench.openFile("typed.fut_soacs", "");
    await editor.status(/IR: soacs/).waitFor();
    // The editor closes the brace of the function itself.
    const lines = SQUARES.split("\n").slice(0, -1);
    await typeLines(lines.map((line) => line.trim()));
    await editor.expect(({ text, errors }) => {
      assert.equal(text.replace(/^ +/gm, ""), SQUARES.replace(/^ +/gm, ""));
      assert.deepEqual(errors, []);
    });
  });

  it("starts an empty file from a snippet, and goes back to the statement's column after Enter", async () => {
    const { keyboard } = workbench.page;
    await workbench.openFile("new.fut_soacs", "");
    await editor.status(/IR: soacs/).waitFor();
    await accept("prog", "program");
    await editor.lens("Build").waitFor();
    await keyboard.press("Tab");
    await keyboard.press("Tab");
    await accept("mul3", "mul32");
    await editor.expect(({ text }) => {
      assert.match(text, /=\n {4}mul32\(0i32, 0i32\)\n {2}in /);
    });
    await keyboard.press("Escape");
    await keyboard.press("End");
    await keyboard.press("Enter");
    await editor.status(/Col 3\b/).waitFor();
    await accept("loo", "loop");
    await editor.expect(({ text, errors }) => {
      assert.match(text, /\n {2}let \{res_\d+ : i32\} =\n {4}loop .*\n {4}for .*\n {6}let /);
      assert.deepEqual(errors, []);
    });
  });

  it("marks a misspelt keyword alone, and teaches the form of an operation", async () => {
    await editor.open(
      "count.fut_soacs",
      COUNT.replace("add32(old_13, 1i32)", "old_13 + 1").replace("loop", "lop"),
    );
    await editor.expect(({ errors }) => {
      assert.deepEqual(errors.join().match(/«.*?»/g), ["«lop»", "«+»"]);
    });
    await editor.press("«lop» {", "Control+.");
    await workbench.chooseAction(/Change to `loop`/);
    await editor.expectHover("old_13 «+» 1", /no infix operators.*add32\(old_13, 1i32\)/);
    await editor.press("old_13 «+» 1", "Control+.");
    await workbench.chooseAction(/add32/);
    await editor.expectText(COUNT);
  });

  it("lights the bulb only for what is at the cursor, and says why it cannot format", async () => {
    const bulb = workbench.page.locator(".lightBulbWidget:visible, .glyph-margin-widgets [class*=lightbulb]");
    await editor.open("count.fut_soacs", COUNT);
    await editor.moveTo("apply «bucket»");
    await bulb.waitFor();
    await editor.moveTo("«in» {counts_8}");
    await bulb.waitFor({ state: "hidden" });
    await workbench.runCommand("Refactor...");
    await workbench.action(/Renumber tags/).waitFor();
    await workbench.page.keyboard.press("Escape");

    await editor.replace("add32(old_13«,» 1i32)", "");
    await workbench.runCommand("Format Document");
    await workbench.notification(/not formatted, because line \d+ has a syntax error/);
  });
}
