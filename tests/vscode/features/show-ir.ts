import assert from "node:assert/strict";
import { chmod } from "node:fs/promises";
import { it } from "node:test";
import { beside, editor, workbench } from "../driver";
import { COUNT } from "../programs";

const SOURCE = `entry main (keys: []i64) =
  loop seen = replicate 8 0i32 for key in keys do
    let slot = key % 8
    in seen with [slot] = seen[slot] + 1
`;

/** Its dump starts with the comments of the source as it is saved, and names it by the path that it was given. */
const COMPILER = `#!/bin/sh
for source; do :; done
grep -o -- '--.*' "$source"
sed "s|count.fut|$source|" <<'END'
${COUNT}END
`;

export function showIr(): void {
  it("saves a .fut file, and opens its dump at the statements from the cursor's line", async (test) => {
    test.after(() => workbench.setMachineSettings({}));
    const compiler = await workbench.writeFile("futhark", COMPILER);
    await chmod(compiler, 0o755);
    await workbench.setMachineSettings({ "futhark-ir.futharkPath": compiler });
    await workbench.openFile("count.fut", SOURCE);
    await editor.moveTo("«key % 8»");
    await show();
    await expectMarked(/slot_12/);

    await editor.click("«in» seen with");
    await workbench.page.keyboard.press("End");
    await workbench.page.keyboard.type(" -- unsaved");
    await show();
    await beside.expect(({ text }) => {
      assert.match(text, /^-- unsaved/);
    });
    await expectMarked(/next_15/);
    await workbench.page.locator(".tab", { hasText: "count.standard.2.fut_soacs" }).waitFor();

    const offer = await workbench.notification(/the earlier dump is kept/);
    await offer.getByRole("button", { name: "Compare with Previous" }).click();
    await workbench.notification(
      /^No difference between count.standard.1.fut_soacs and count.standard.2.fut_soacs/,
    );
  });

  it("follows provenance by Go to Definition, and from its hover", async () => {
    await workbench.writeFile("count.fut", SOURCE);
    const dump = `"count.fut:3:16-23"\nlet {slot_1 : i64} = 3i64\n`;
    await workbench.openFile("defined.fut_soacs", dump);
    await editor.status(/IR: soacs/).waitFor();
    await editor.press("«count.fut»", "F12");
    await editor.expectCursor("«key % 8»");

    await workbench.reset();
    await workbench.openFile("hovered.fut_soacs", dump.replace("3:16-23", "2:15-31"));
    await editor.expectHover("«count.fut»", /line 2, column 15/);
    await workbench.page.locator(".monaco-hover a", { hasText: "line 2, column 15" }).click();
    await editor.expectCursor("«replicate»");
  });
}

async function show(): Promise<void> {
  await workbench.clickInTitle("Show IR");
  await workbench.inputBox("Show IR");
  await workbench.answer("standard", "standard");
}

function expectMarked(name: RegExp): Promise<void> {
  return beside.expect(({ linked }) => {
    const statements = linked.filter((line) => line.startsWith("let"));
    assert.equal(statements.length, 1, linked.join("\n"));
    assert.match(statements.join(), name);
  });
}
