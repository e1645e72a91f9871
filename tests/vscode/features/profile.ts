import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { it } from "node:test";
import type { Locator } from "playwright-core";
import { editor, panel, workbench } from "../driver";
import { eventually } from "../driver/wait";

const MARKUP = "<img src=x><b>rows.fut";

export function profile(): void {
  it("shades and marks the dump until an edit", async () => {
    await profileRows();
    await expectNotes(["67% of the work", "uncoalesced", "read by the host"]);
    await expectShadedLines(3);
    await editor.expectHover(
      "«rows_4»[t_7",
      /Neighbouring threads read elements of rows_4 that are 64 apart, 1,280 times/,
    );

    await editor.click("in {«most_14»}");
    await editor.replace("in {«most_14»}", "n_1");
    await expectNotes([]);
    await expectShadedLines(0);
  });

  it("shows the panel in both themes", async () => {
    await profileRows();
    await panel.content.getByText("not times on a GPU").waitFor();
    await panel.content.getByRole("link", { name: "ones_2, line 4: 10.0 KiB" }).hover();
    await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
    await panel.screenshotInBothThemes("profile");
    await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
  });

  it("sorts a table and follows its rows and the chart with the keyboard", async () => {
    await profileRows();
    const accesses = panel.content.getByRole("table", { name: "Accesses" });
    await accesses.getByRole("button", { name: "Stride" }).press("Enter");
    await expectColumn(accesses, ["20", "25"]);
    await accesses.getByRole("button", { name: "Stride" }).press("Enter");
    await expectColumn(accesses, ["25", "20"]);

    await accesses.getByRole("button", { name: "25", exact: true }).press("Enter");
    await expectCursorOnLine(25);
    await panel.content.getByRole("link", { name: /^ones_2/ }).press("Enter");
    await expectCursorOnLine(4);
  });

  it("leads to the shaded source, and clears it on command", async () => {
    await profileRows();
    await panel.content.getByRole("table", { name: "Source lines" }).getByText("2,560").click();
    await expectNotes([
      "33% of the work",
      "1% of the work",
      "66% of the work",
      "uncoalesced",
      "read by the host",
    ]);
    await workbench.screenshot("profile-source");
    await workbench.runCommand("Futhark IR: Clear Profile");
    await expectNotes([]);
  });

  it("keeps the strings of a dump as text", async () => {
    await profileRows((text) => text.replaceAll("rows.fut", MARKUP));
    await panel.content.getByText(`${MARKUP}:4`).first().waitFor();
    assert.equal(await panel.content.locator("img, b").count(), 0);
  });
}

async function profileRows(change = (text: string): string => text): Promise<void> {
  const fixture = (name: string): Promise<string> =>
    readFile(join(import.meta.dirname, "../../fixtures", name), "utf8");
  const path = await editor.open("rows.fut_gpu", change(await fixture("rows.fut_gpu")));
  await writeFile(join(dirname(path), "rows.fut"), await fixture("rows.fut"));
  await editor.lens("Profile").click();
  const input = await workbench.inputBox("n: i64");
  await input.fill("20");
  await input.press("Enter");
  await panel.content.getByRole("table", { name: "Kernels" }).waitFor();
}

/** Waits until exactly these texts stand after the ends of lines, in any order. */
async function expectNotes(expected: string[]): Promise<void> {
  await eventually(async () => {
    const contents = await workbench.page
      .locator(".editor-instance .view-line span")
      .evaluateAll((spans) => spans.map((span) => getComputedStyle(span, "::after").content));
    const notes = contents.flatMap((content) => /^"(.+)"$/.exec(content)?.[1] ?? []);
    assert.deepEqual(notes.sort(), [...expected].sort());
  });
}

async function expectShadedLines(expected: number): Promise<void> {
  await eventually(async () => {
    const colours = await workbench.page
      .locator(".editor-instance .view-overlays .cdr")
      .evaluateAll((overlays) => overlays.map((it) => getComputedStyle(it).backgroundColor));
    assert.equal(colours.filter((colour) => colour.includes("255, 128, 0")).length, expected);
  });
}

async function expectColumn(table: Locator, expected: string[]): Promise<void> {
  await eventually(async () => {
    assert.deepEqual(await table.locator("td:first-child").allInnerTexts(), expected);
  });
}

/** The status bar says nothing of the cursor while the panel has the focus. */
async function expectCursorOnLine(line: number): Promise<void> {
  await workbench.page
    .locator(".editor-instance .active-line-number", { hasText: new RegExp(`^${line}$`) })
    .waitFor();
}
