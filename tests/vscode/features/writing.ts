import assert from "node:assert/strict";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { COUNT } from "../programs";

export function writing(): void {
  it("completes a variable, with those of the right type first", async () => {
    await editor.open("count.fut_soacs", COUNT);
    await editor.replace("add32(«old_13»", "");
    await workbench.page.keyboard.press("Control+Space");
    await workbench.page.locator(".suggest-widget .monaco-list-row.focused", { hasText: "old_13" }).waitFor();
    await editor.screenshot("completion", "«loop» {", "«in» {counts_8}");
    await workbench.page.keyboard.press("Enter");
    await editor.expectText(COUNT);
  });

  it("mends a name with a quick fix, and inlines a call", async () => {
    await editor.open("count.fut_soacs", COUNT.replace("add32(old_13", "add32(old_31"));
    await editor.expectErrors(["let {new_14 : i32} = add32(«old_31», 1i32)"]);
    await editor.press("«old_31»", "Control+.");
    await workbench.chooseAction(/old_13/);
    await editor.expectText(COUNT);

    await editor.press("apply «bucket»", "Control+.");
    await workbench.action(/Inline.*call/i).waitFor();
    await editor.screenshot("refactoring", "«loop» {", "«in» {counts_8}");
    await workbench.chooseAction(/Inline.*call/i);
    await editor.expect(({ text, errors }) => {
      assert.match(text, /umod64\(key_11, 8i64\)/);
      assert.doesNotMatch(text, /apply/);
      assert.deepEqual(errors, []);
    });
  });
}
