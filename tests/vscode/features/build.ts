import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { it } from "node:test";
import type { Locator } from "playwright-core";
import { editor, workbench } from "../driver";
import { openExample, TRIPLE } from "../programs";

export function build(): void {
  it("builds an unsaved edit from the lens", async () => {
    const { path, text } = await openExample("4-build.fut_soacs");
    await editor.replace("«mul32»(x_5", "smax32");
    await editor.lens("Build").click();
    const executable = await executableIn(await workbench.notification(/^Built /));
    assert.equal(execFileSync(executable, { input: "[1, 2, 3] [4, 5, 6]", encoding: "utf8" }), "15i32\n");
    assert.equal(await readFile(path, "utf8"), text);
  });

  it("builds from the command palette, and types the path into a terminal", async () => {
    await editor.open("a $name (to quote).fut_seq", TRIPLE);
    await workbench.runCommand("Futhark IR: Build");
    const notification = await workbench.notification(/^Built /);
    const executable = await executableIn(notification);
    await notification.getByRole("button", { name: "Open in Terminal" }).click();
    await workbench.expectInTerminal(basename(executable));
    await workbench.page.locator(".xterm.focus").waitFor();
    await workbench.page.keyboard.type("<<< 33\n");
    await workbench.expectInTerminal("100i32");
  });

  it("says so when the program has errors", async () => {
    await openExample("1-errors.fut_soacs");
    await editor.lens("Build").click();
    await workbench.notification(/cannot build: .*error/);
  });

  it("builds and runs nothing in an untrusted workspace", async (test) => {
    test.after(() => workbench.openNewFolder("trusted"));
    await workbench.openNewFolder("untrusted");
    await editor.open("stranger.fut_soacs", TRIPLE);
    await editor.lens("Build").click();
    await workbench.notification(/cannot build: this workspace is not trusted/);
    await editor.lens("Run").click();
    await workbench.notification(/cannot run: this workspace is not trusted/);
    await workbench.runCommand("Futhark IR: Run Tests");
    await workbench.notification(/cannot test: this workspace is not trusted/);
  });
}

async function executableIn(notification: Locator): Promise<string> {
  const message = await notification.locator(".notification-list-item-message").innerText();
  return message.replace(/^Built /, "");
}
