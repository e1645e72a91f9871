import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdir } from "node:fs/promises";
import { dirname } from "node:path";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { eventually } from "../driver/wait";
import { TRIPLE } from "../programs";

const ACTIVE_FILE_TASK = "build the active file";

export function task(): void {
  it("builds the active file with the provided task, without a shell", async () => {
    const path = await editor.open("a $HOME 'to quote'; *.fut_seq", TRIPLE);
    await runTask(ACTIVE_FILE_TASK);
    await expectOutput(path.replace(".fut_seq", ""), "33", "100i32\n");
  });

  it("ends the C compiler when the task is terminated", async () => {
    const path = await editor.open("slow.fut_seq", TRIPLE);
    await workbench.server.compiler.expectCancelled(
      () => runTask(ACTIVE_FILE_TASK),
      async () => {
        await workbench.runCommand("Tasks: Terminate Task");
        await workbench.answer(ACTIVE_FILE_TASK, ACTIVE_FILE_TASK);
      },
    );
    await eventually(async () => {
      assert.deepEqual(await readdir(dirname(path)), ["slow.fut_seq"]);
    });
  });

  it("takes options from tasks.json, and lists the problems of a file that is not open", async () => {
    const common = { type: "futhark-ir", group: "build", problemMatcher: "$futhark-ir" };
    const tasks = [
      { ...common, label: "sound", file: "-sound.fut_seq", output: "-my program", threads: true },
      { ...common, label: "faulty", file: "faulty é.fut_seq", checked: true },
    ];
    const source = await workbench.writeFile("-sound.fut_seq", TRIPLE);
    await workbench.writeFile("faulty é.fut_seq", TRIPLE.replace("tripled_2, 1i32", "lost_9, 1i32"));
    await workbench.writeFile(".vscode/tasks.json", JSON.stringify({ version: "2.0.0", tasks }));

    await runTask("sound");
    await expectOutput(`${dirname(source)}/-my program`, "1", "4i32\n");
    await workbench.expectInTerminal("--threads");

    await runTask("faulty");
    await workbench.expectInTerminal("the program has errors");
    await workbench.runCommand("Problems: Focus on Problems View");
    const problems = workbench.page.locator(".markers-panel .monaco-list-row", { hasText: /lost_9.*scope/ });
    await problems.filter({ hasText: /unknown-variable.*Ln 6, Col 32/ }).waitFor();
    await workbench.screenshot("task-problems");
    await problems.dblclick();
    await editor.lens("Build").waitFor();
    await editor.expectErrors(["let {result_3 : i32} = add32(«lost_9», 1i32)"]);
    assert.equal(await problems.count(), 1);
  });
}

/** VS Code may take a moment to notice a new tasks.json. */
async function runTask(label: string): Promise<void> {
  await eventually(async () => {
    await workbench.page.keyboard.press("Escape");
    await workbench.runCommand("Tasks: Run Build Task");
    await workbench.page
      .locator(".quick-input-widget .label-name", { hasText: label })
      .click({ timeout: 5000 });
  });
}

function expectOutput(executable: string, input: string, expected: string): Promise<void> {
  return eventually(() => {
    assert.equal(execFileSync(executable, { input, encoding: "utf8" }), expected);
    return Promise.resolve();
  });
}
