import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { it } from "node:test";
import type { Locator } from "playwright-core";
import { editor, panel, workbench } from "../driver";

const FUSION = join(import.meta.dirname, "../../../examples/8-fusion.fut_soacs");

/** A function of so many kernels, each of which reads the one before. */
function kernels(name: string, count: number): string {
  const kernel = (_: unknown, index: number): string =>
    `  let {a_${index + 1} : [8i64]i32} = segmap(thread; ; ) (i_1${index}00 < 8i64) (~flat_1${index}01) : {i32} {
    let {x_1${index}02 : i32} = a_${index}[i_1${index}00] return {returns x_1${index}02} }`;
  return `entry("${name}", {a: []i32}, []i32) ${name} (a_0 : [8i64]i32) : {[8i64]i32} = {
${Array.from({ length: count }, kernel).join("\n")}
  in {a_${count}}
}\n`;
}

function node(name: string): Locator {
  return panel.content.getByRole("listbox").getByRole("option", { name, exact: true });
}

async function expectFocus(name: string): Promise<void> {
  await node(name).and(panel.content.locator(":focus")).waitFor();
}

async function press(key: string, focused: string): Promise<void> {
  await workbench.page.keyboard.press(key);
  await expectFocus(focused);
}

async function expectLine(line: number): Promise<void> {
  await workbench.page
    .locator(".line-numbers.active-line-number", { hasText: new RegExp(`^${line}$`) })
    .waitFor();
}

export function graph(): void {
  it("draws what was fused and why the rest was not, and leads to lines by key and by click", async () => {
    await editor.open("fusion.fut_soacs", await readFile(FUSION, "utf8"));
    await workbench.runCommand("Futhark IR: Show Graph");
    await expectFocus("parameter xs_2");
    await press("ArrowRight", "map sums_4");
    const details = panel.content.getByRole("region", { name: "Details" });
    assert.match(await details.innerText(), /Fused from\s+map squares_3 at line 9\s+map sums_4 at line 17/);
    await details.getByText(/^not fused: .* at line 25$/).waitFor();
    await press("Enter", "map sums_4");
    await expectLine(17);
    await press("ArrowDown", "map offsets_6");

    await details.getByRole("button", { name: "map sums_4" }).click();
    await details.getByRole("button", { name: "line 9" }).click();
    await expectLine(9);
    await node("map offsets_6").click();
    await expectLine(27);
    await node("map sums_4").click();
    await panel.screenshotInBothThemes("graph");
  });

  it("draws a large function in parts, and another function when it is chosen", async () => {
    await editor.open("long.fut_gpu", kernels("long", 100) + kernels("short", 2));
    await workbench.runCommand("Futhark IR: Show Graph");
    await expectFocus("parameter a_0");
    await press("PageDown", "segmap a_40");
    await press("ArrowLeft", "segmap a_39");
    await press("End", "results");
    assert.match(await panel.content.getByLabel("Part", { exact: true }).inputValue(), /^Part 3 of 3/);
    await panel.content.getByLabel("Function").selectOption("short");
    await panel.content.getByText("2 kernels as written").waitFor();
  });

  it("shows markup in a name as text", async () => {
    await editor.open("names.fut_gpu", kernels("main", 1).replaceAll("a_1", "d<{<img>&lt;}>_1"));
    await workbench.runCommand("Futhark IR: Show Graph");
    await node("segmap d<{<img>&lt;}>_1").click();
    await panel.content.getByRole("heading", { name: "segmap d<{<img>&lt;}>_1" }).waitFor();
    assert.equal(await panel.content.locator("img").count(), 0);
  });
}
