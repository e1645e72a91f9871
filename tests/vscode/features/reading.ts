import assert from "node:assert/strict";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { COUNT } from "../programs";

export function reading(): void {
  it("marks consumption, sizes and provenance, and has an outline, hovers and reference counts", async () => {
    await editor.open("count.fut_soacs", COUNT);
    await editor.expect((screen) => {
      assert.equal(screen.find("«seen_9» with").style, "underline");
      assert.equal(screen.find("«seen_9»[").style, "");
      assert.equal(screen.find("keys_5 : [«n_4»]").style, "italic");
      assert.equal(screen.find("«count.fut:4»").colour, "rgb(128, 128, 128)");
    });

    await toggleOutline();
    await workbench.page.locator(".outline-element", { hasText: "counts_8" }).waitFor();
    await editor.expectHover("«seen_9» with", /seen_9 : \*\[8i64\]i32/);
    await workbench.screenshot("reading", { x: 0, y: 35, width: 1100, height: 640 });
    await toggleOutline();

    await editor.lens("1 reference").click();
    await workbench.page.locator(".peekview-widget .referenceMatch", { hasText: "bucket" }).waitFor();
  });
}

/** The outline takes the place of the folder in the side bar, or gives it back. */
async function toggleOutline(): Promise<void> {
  for (const name of [/^Outline Section/, /^Explorer Section/]) {
    await workbench.page.getByRole("button", { name }).click();
  }
}
