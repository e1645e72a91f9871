import assert from "node:assert/strict";
import { utimes } from "node:fs/promises";
import { it } from "node:test";
import { beside, editor, workbench } from "../driver";
import { COUNT } from "../programs";

const RETAGGED = COUNT.replace(/_(\d+)/g, "_70$1").replace(/name_source \{/, "$&70");

export function comparing(): void {
  it("compares with a dump that is picked, with the older one on the left", async () => {
    const older = await workbench.writeFile("before.fut_soacs", COUNT);
    await utimes(older, 1e9, 1e9);
    await editor.open("after.fut_soacs", RETAGGED.replace("add32", "smax32"));
    await workbench.runCommand("Futhark IR: Compare with Dump");
    await workbench.inputBox("Compare after.fut_soacs with");
    await workbench.answer("before", "before.fut_soacs");
    await workbench.page
      .locator(".tab", { hasText: "before.fut_soacs ↔ after.fut_soacs (1 change)" })
      .waitFor();
    await beside.expect(({ text }) => {
      assert.match(text, /smax32\(old_7013, 1i32\)/);
    });
    await workbench.page.locator(".view-overlays .line-insert").waitFor();
    await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
    await workbench.page.locator(".part.sidebar").waitFor({ state: "hidden" });
    await workbench.screenshot("comparing", { x: 48, y: 35, width: 1052, height: 450 });
    await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
  });

  it("finds no difference between two dumps that are selected in the explorer", async () => {
    // The files of earlier tests would push these two out of sight.
    const files = { "first.fut_soacs": COUNT, "second.fut_soacs": RETAGGED };
    await workbench.openNewFolder("trusted", files);
    const { page } = workbench;
    // A plain click would open the file. The explorer then selects it alone, at a moment of its own.
    await page.getByRole("treeitem", { name: "first.fut_soacs" }).click({ modifiers: ["Control"] });
    const second = page.getByRole("treeitem", { name: "second.fut_soacs" });
    await second.click({ modifiers: ["Control"] });
    await second.click({ button: "right" });
    await page.getByRole("menuitem", { name: "Compare with Dump" }).hover();
    await page.keyboard.press("Enter");
    await workbench.notification(/^No difference between first.fut_soacs and second.fut_soacs/);
  });
}
