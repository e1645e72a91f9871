import assert from "node:assert/strict";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { eventually } from "../driver/wait";
import { openExample } from "../programs";

export function navigation(): void {
  it("goes to the definition of a variable, a certificate and a function", async () => {
    await openExample("2-rename.fut_soacs");
    await editor.press("sub64(«n_1»", "F12");
    await editor.expectCursor("entry_main («n_1»");
    await editor.press("#{«checked_5»}", "F12");
    await editor.expectCursor("let {«checked_5»");
    await editor.press("apply «pick»", "F12");
    await editor.expectCursor("«pick» (n_1");
  });

  it("lists the references within one function", async () => {
    await openExample("2-rename.fut_soacs");
    await editor.press("pick («n_1»", "Shift+F12");
    await eventually(async () => {
      const rows = await workbench.page.locator(".peekview-widget .referenceMatch").allTextContents();
      assert.deepEqual(
        rows.map((row) => row.trim()),
        ["pick (n_1 : i64,", "xs_2 : [n_1]f32,", "ult64(i_3, n_1)"],
      );
    });
  });
}
