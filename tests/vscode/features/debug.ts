import { after, it } from "node:test";
import type { Locator } from "playwright-core";
import { editor, workbench } from "../driver";
import { openExample } from "../programs";

const PROMPT = "xs: []i32, count: i32";

const SOURCE = `entry main (x: i32) =
  let y = x * 2
  in y + 1
`;

const DUMP = `entry("main", {x: i32}, i32)
  entry_main (x_1 : i32) : {i32} = {
  "twice.fut:2:11-15"
  let {y_2 : i32} = mul32(x_1, 2i32)
  "twice.fut:3:6-10"
  let {z_3 : i32} = add32(y_2, 1i32)
  in {z_3}
}
`;

export function debug(): void {
  // A session changes the layout of the window.
  after(() => workbench.openNewFolder("trusted"));

  it("stops at a breakpoint, steps back, and follows a value to its origin", async () => {
    await openExample("5-run.fut_soacs");
    await editor.moveTo("«add32»(sum_5, x_8)");
    await workbench.runCommand("Debug: Toggle Breakpoint");
    await workbench.page.keyboard.press("F5");
    await enter(PROMPT, "[3, -1, 4] 3");
    await frame(/loop, i_6 = 0/).waitFor();
    await tool("Continue").click();
    await frame(/loop, i_6 = 2/).waitFor();
    await variable(/x_8.*4i32/).waitFor();
    await workbench.page
      .locator(".debug-inline-value", { hasText: /sum_5\s=\s4i32/ })
      .first()
      .waitFor();

    await tool("Step Back").click();
    await editor.expectCursor("let «{next_10» : i32} =");
    await variable(/sum_5.*4i32/).click({ button: "right" });
    await workbench.chooseFromMenu("Where Did This Come From?");
    await editor.expectCursor("let «{minus_11» : i32} =");
    await frame(/loop, i_6 = 1/).waitFor();
    await variable(/^\s*Operands/).waitFor();
    await variable(/x_8.*-1i32/)
      .first()
      .waitFor();
    await workbench.screenshotInBothThemes("debugger");

    await tool("Continue").click();
    await frame(/loop, i_6 = 2/).waitFor();
    await tool("Continue").click();
    await variable(/total_4.*8i32/).waitFor();
    await stop();
  });

  it("stops at a fault, when its lens starts it", async () => {
    await openExample("5-run.fut_soacs");
    await editor.lens("Debug").click();
    await enter(PROMPT, "[3, 1] 3");
    await workbench.page.locator(".exception-widget", { hasText: "`xs_2[2]` is out of bounds" }).waitFor();
    await frame(/loop, i_6 = 2/).waitFor();
    await workbench.screenshot("debugger-fault");
    await stop();
  });

  it("stops at a breakpoint in the Futhark source", async () => {
    await workbench.pick(await workbench.writeFile("twice.fut", SOURCE), "twice.fut");
    await editor.moveTo("in «y + 1»");
    await workbench.runCommand("Debug: Toggle Breakpoint");
    await editor.open("twice.fut_soacs", DUMP);
    await editor.lens("Debug").click();
    await enter("x: i32", "20");
    await frame(/entry_main \(twice.fut:3\)/).waitFor();
    await variable(/y_2.*40i32/).waitFor();
    await stop();
  });
}

async function enter(prompt: string, input: string): Promise<void> {
  await (await workbench.inputBox(prompt)).fill(input);
  await workbench.page.keyboard.press("Enter");
}

async function stop(): Promise<void> {
  await tool("Stop").click();
  await workbench.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
}

function tool(name: string): Locator {
  return workbench.page.locator(".debug-toolbar").getByRole("button", { name }).first();
}

function frame(title: RegExp): Locator {
  return workbench.page.locator(".debug-call-stack .monaco-list-row", { hasText: title });
}

function variable(text: RegExp): Locator {
  return workbench.page.locator(".debug-variables .monaco-list-row", { hasText: text });
}
