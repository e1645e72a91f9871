import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { it } from "node:test";
import type { Locator } from "playwright-core";
import { editor, workbench } from "../driver";
import { eventually } from "../driver/wait";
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

  it("builds and runs from the lens, and shows the results with the time, or the failure", async () => {
    await openExample("4-build.fut_soacs");
    await buildAndRun("[1, 2, 3] [4, 5, 6]");
    await workbench.notification(/^main returned 32i32 in .*\d [µm]s$/);
    await workbench.screenshot("build-and-run");
    await buildAndRun("[1, 2, 3] [4]");
    await workbench.notification(/^main failed: .*`ys` has size 1/);
  });

  it("shows what the C compiler said when Build and Run fails", async () => {
    await openExample("4-build.fut_soacs");
    await workbench.server.compiler.whileFailing(
      "cc: the disk is full\ncompilation terminated\n",
      async () => {
        await buildAndRun("[1] [2]");
        await workbench.expectInOutput(/the disk is full compilation terminated/);
        await workbench.notification(/^cannot build: .* the disk is full$/);
      },
    );
  });

  it("builds as the settings say", async (test) => {
    test.after(() => workbench.setMachineSettings({}));
    await editor.open("debug.fut_seq", TRIPLE);
    await workbench.setMachineSettings({ "futhark-ir.build.debug": true });
    await editor.lens("Build").click();
    const executable = await readFile(await executableIn(await workbench.notification(/^Built /)));
    assert(executable.includes(".debug_line") && executable.includes("debug.fut_seq"));
  });

  it("reports the progress of a build, and ends the C compiler when it is cancelled", async () => {
    const path = await editor.open("slow.fut_seq", TRIPLE);
    await workbench.server.compiler.expectCancelled(
      () => editor.lens("Build").click(),
      async () => {
        const progress = await workbench.notification(/^Building: compiling C/);
        await workbench.screenshot("build-progress");
        await progress.getByRole("button", { name: "Cancel" }).click();
        await progress.waitFor({ state: "detached" });
      },
    );
    await eventually(async () => {
      assert.deepEqual(await readdir(dirname(path)), ["slow.fut_seq"]);
    });
  });

  it("builds and runs nothing in an untrusted workspace", async (test) => {
    test.after(() => workbench.openNewFolder("trusted"));
    await workbench.openNewFolder("untrusted");
    const path = await editor.open("stranger.fut_soacs", TRIPLE);
    await editor.lens("Build").click();
    await workbench.notification(/cannot build: this workspace is not trusted/);
    await editor.lens("Run").click();
    await workbench.notification(/cannot run: this workspace is not trusted/);
    await workbench.runCommand("Futhark IR: Run Tests");
    await workbench.notification(/cannot test: this workspace is not trusted/);
    await editor.lens("Build and Run").click();
    await workbench.notification(/cannot build and run: this workspace is not trusted/);
    await workbench.runCommand("Futhark IR: Show Assembly");
    await workbench.notification(/cannot show assembly: this workspace is not trusted/);
    await workbench.runCommand("Tasks: Run Build Task");
    const question = workbench.page.getByRole("dialog").filter({ hasText: /trust/ });
    await question.getByRole("button", { name: "Cancel" }).click();
    assert.deepEqual(await readdir(dirname(path)), ["stranger.fut_soacs"]);
    await workbench.openFile("stranger.fut", "");
    await workbench.runCommand("Futhark IR: Show IR");
    await workbench.notification(/cannot show IR: this workspace is not trusted/);
  });
}

async function buildAndRun(input: string): Promise<void> {
  await editor.lens("Build and Run").click();
  const box = await workbench.inputBox("xs: []i32, ys: []i32");
  await box.fill(input);
  await box.press("Enter");
}

async function executableIn(notification: Locator): Promise<string> {
  const message = await notification.locator(".notification-list-item-message").innerText();
  return message.replace(/^Built /, "");
}
