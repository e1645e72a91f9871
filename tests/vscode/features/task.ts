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
    await workbench.runBuildTask(ACTIVE_FILE_TASK);
    await expectOutput(path.replace(".fut_seq", ""), "33", "100i32\n");
  });

  it("ends the C compiler when the task is terminated", async () => {
    const path = await editor.open("slow.fut_seq", TRIPLE);
    await workbench.server.compiler.expectCancelled(
      () => workbench.runBuildTask(ACTIVE_FILE_TASK),
      async () => {
        await workbench.runCommand("Tasks: Terminate Task");
        await workbench.answer(ACTIVE_FILE_TASK, ACTIVE_FILE_TASK);
      },
    );
    await eventually(async () => {
      assert.deepEqual(await readdir(dirname(path)), ["slow.fut_seq"]);
    });
  });

  it("does not go on to a dependent task after Ctrl+C", async () => {
    const build = { type: "futhark-ir", label: "compile", file: "slow.fut_seq" };
    const use = {
      type: "shell",
      label: "use it",
      command: "touch used",
      dependsOn: "compile",
      group: "build",
    };
    const folder = await workbench.openNewFolder("trusted", {
      "slow.fut_seq": TRIPLE,
      ".vscode/tasks.json": JSON.stringify({ version: "2.0.0", tasks: [build, use] }),
    });
    await editor.open("starter.fut_seq", TRIPLE);
    await workbench.server.compiler.expectCancelled(
      () => workbench.runBuildTask("use it"),
      async () => {
        await workbench.page.locator(".terminal .xterm-screen").click();
        await workbench.page.keyboard.press("Control+C");
      },
    );
    await workbench.expectInTerminal("exit code: 130");
    assert(!(await readdir(folder)).includes("used"));
  });

  it("takes options from tasks.json, and lists the problems of a file that is not open", async () => {
    const common = { type: "futhark-ir", group: "build" };
    const tasks = [
      { ...common, label: "sound", file: "-sound.fut_seq", output: "-my program", threads: true },
      { ...common, label: "faulty", file: "faulty é.fut_seq", checked: true },
      { ...common, label: "absolute", file: "${workspaceFolder}/other.fut_seq" },
    ];
    const folder = await workbench.openNewFolder("trusted", {
      "-sound.fut_seq": TRIPLE,
      "faulty é.fut_seq": TRIPLE.replace("tripled_2, 1i32", "lost_9, 1i32"),
      "other.fut_seq": TRIPLE.replace("in {result_3}", "in {gone_8}"),
      ".vscode/tasks.json": JSON.stringify({ version: "2.0.0", tasks }),
    });
    // VS Code gives an extension only five seconds to start before it lists the tasks without it.
    await editor.open("starter.fut_seq", TRIPLE);
    await workbench.reset();

    await workbench.runBuildTask("sound");
    await expectOutput(`${folder}/-my program`, "1", "4i32\n");
    await workbench.expectInTerminal("--threads");

    await workbench.runBuildTask("faulty");
    await workbench.expectInTerminal("the program has errors");
    await workbench.runCommand("Problems: Focus on Problems View");
    const problems = workbench.page.locator(".markers-panel .monaco-list-row", { hasText: /lost_9.*scope/ });
    await problems.filter({ hasText: /unknown-variable.*Ln 6, Col 32/ }).waitFor();
    await workbench.screenshot("task-problems");
    await problems.dblclick();
    await editor.lens("Build").waitFor();
    await editor.expectErrors(["let {result_3 : i32} = add32(«lost_9», 1i32)"]);
    assert.equal(await problems.count(), 1);

    await workbench.reset();
    await workbench.runBuildTask("absolute");
    await workbench.expectInTerminal("`gone_8` is not in scope");
    await workbench.runCommand("Problems: Focus on Problems View");
    await workbench.page.locator(".markers-panel .monaco-list-row", { hasText: /gone_8.*scope/ }).dblclick();
    await editor.expectErrors(["in {«gone_8»}"]);
  });
}

function expectOutput(executable: string, input: string, expected: string): Promise<void> {
  return eventually(() => {
    assert.equal(execFileSync(executable, { input, encoding: "utf8" }), expected);
    return Promise.resolve();
  });
}
