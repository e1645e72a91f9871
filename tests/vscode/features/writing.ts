import assert from "node:assert/strict";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { COUNT } from "../programs";

export function writing(): void {
  it("inlines a call from the menu of code actions", async () => {
    await editor.open("count.fut_soacs", COUNT);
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
