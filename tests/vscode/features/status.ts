import assert from "node:assert/strict";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { openExample } from "../programs";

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

  it("has a walkthrough", async () => {
    await workbench.runCommand("Welcome: Open Walkthrough");
    await workbench.inputBox("");
    await workbench.answer("Futhark", "Get Started with Futhark IR");
    await workbench.page.locator(".getting-started-step", { hasText: "Compare two dumps" }).waitFor();
  });
}
