import assert from "node:assert/strict";
import { it } from "node:test";
import { beside, editor, workbench } from "../driver";
import { openExample, TRIPLE } from "../programs";

export function status(): void {
  it("overrides the representation, and keeps that when the server restarts", async () => {
    await openExample("4-build.fut_soacs");
    await editor.status(/IR: soacs/).click();
    await workbench.answer("seq", "seq");
    await editor.status(/IR: seq/).waitFor();
    await editor.expect(({ errors }) => {
      assert.match(errors.join(), /redomap/);
    });

    await workbench.runCommand("Futhark IR: Show Log");
    await workbench.page.getByRole("button", { name: "Clear Output" }).click();
    await workbench.runCommand("Futhark IR: Restart Server");
    await workbench.expectInOutput(/Started /);
    await workbench.runCommand("View: Toggle Panel Visibility");
    await editor.expect(({ errors }) => {
      assert.match(errors.join(), /redomap/);
    });

    await editor.status(/IR: seq/).click();
    await workbench.answer("Automatic", "Automatic");
    await editor.status(/IR: soacs/).waitFor();
    await editor.expectErrors([]);
  });

  it("shows the releases of a dump, and judges it by the release in the settings", async () => {
    await openExample("8-fusion.fut_soacs");
    await editor.status(/IR: soacs · 0\.26\.1–0\.27\.1/).waitFor();
    await editor.replace('entry("main", {xs: []i32}, «[]i32»)', "{[]i32}");
    await editor.status(/IR: soacs · 0\.25\.37/).waitFor();
    await workbench.setMachineSettings({ "futhark-ir.futharkVersion": "0.27.1" });
    await editor.expectErrors(['entry(«"main"», {xs: []i32}, {[]i32})']);
    await workbench.setMachineSettings({});
    await editor.expectErrors([]);
  });

  it("keeps the representation and the optimised view when the window is loaded again", async () => {
    await editor.open("kept.fut_soacs", TRIPLE);
    await editor.status(/IR: soacs/).click();
    await workbench.answer("seq", "seq");
    await editor.status(/IR: seq/).waitFor();
    await workbench.clickInTitle("Show Optimised IR");
    const showsOptimisedCode = (): Promise<void> =>
      beside.expect(({ text }) => {
        assert.match(text, /follows your edits.*mul32/s);
      });
    await showsOptimisedCode();
    await workbench.reload();
    await editor.status(/IR: seq/).waitFor();
    await showsOptimisedCode();
  });

  it("has a walkthrough whose every step leads to an example", async () => {
    const { page } = workbench;
    const steps = [
      ["Open a dump", "Open an Example", "2-rename.fut_soacs"],
      ["Find your way", "Open a Dump to Read", "9-inlining.fut_soacs"],
      ["Edit it", "Open a Dump with Errors", "1-errors.fut_soacs"],
      ["Optimise, run and build", "Open a Dump to Run", "5-run.fut_soacs"],
      ["Compare two dumps", "Compare Two Examples", "10-before.fut_soacs ↔ 11-after.fut_soacs (1 change)"],
    ] as const;
    for (const [title, button, tab] of steps) {
      await workbench.reset();
      await workbench.runCommand("Welcome: Open Walkthrough");
      await workbench.inputBox("");
      await workbench.answer("Futhark", "Get Started with Futhark IR");
      const step = page.locator(".getting-started-step", { has: page.getByRole("heading", { name: title }) });
      await step.getByRole("heading", { name: title }).click();
      await step.getByRole("button", { name: button }).click();
      if (button === "Open an Example") {
        await workbench.inputBox("Open an example");
        await workbench.answer("rename", tab);
      }
      await page.locator(".tab", { hasText: tab }).waitFor();
      await editor.status(/IR: soacs/).waitFor({ state: tab.includes("↔") ? "hidden" : "visible" });
    }
  });
}
