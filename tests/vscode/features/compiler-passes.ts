import assert from "node:assert/strict";
import { chmod, readFile } from "node:fs/promises";
import { join } from "node:path";
import { it, type TestContext } from "node:test";
import { beside, workbench } from "../driver";

const FIXTURES = join(import.meta.dirname, "../../fixtures");

export function compilerPasses(): void {
  it("finds the faulty pass, shows the first wrong statement, and reduces the program", async (test) => {
    await openVictim(test);
    await workbench.runCommand("Futhark IR: Find Faulty Pass");
    await workbench.inputBox("Find Faulty Pass");
    await workbench.answer("standard", "standard");
    await workbench.page.locator(".tab", { hasText: "CSE (victim.fut_soacs)" }).waitFor();
    await beside.expect(({ text }) => {
      assert.match(text, /-- expected 27i32,\n-- found 12i32 \(last of 2\)\n *let \{scaled_7 .*\n *add32/);
    });

    const finding = await workbench.notification(/CSE.* \(pass 4\) makes the program go wrong/);
    await finding.getByRole("button", { name: "Reduce" }).click();
    await workbench.page.locator(".tab", { hasText: "reduced.fut_soacs" }).waitFor();
    await workbench.page.locator(".tab", { hasText: "reduced.report.md" }).waitFor();
  });

  it("lists the compiler's passes, and opens one as a diff", async (test) => {
    await openVictim(test);
    await workbench.runCommand("Futhark IR: Show Compiler Passes");
    await workbench.inputBox("Show Compiler Passes");
    await workbench.answer("standard", "standard");
    await workbench.inputBox("The compiler's passes for standard");
    await workbench.answer("CSE", "4. CSE");
    await workbench.page.locator(".tab", { hasText: "4. CSE (victim.fut_soacs)" }).waitFor();
    await workbench.page.locator(".view-overlays .line-insert").waitFor();
  });
}

/** The compiler's CSE turns products into sums. */
async function openVictim(test: TestContext): Promise<void> {
  test.after(() => workbench.setMachineSettings({}));
  const compiler = await workbench.writeFile("fake", await readFile(join(FIXTURES, "fake-futhark"), "utf8"));
  await chmod(compiler, 0o755);
  await workbench.writeFile("fake.flag", "--cse");
  await workbench.writeFile("fake.fault", 'sed s/mul32/add32/ "$file"');
  await workbench.setMachineSettings({ "futhark-ir.futharkPath": compiler });
  const victim = await readFile(join(FIXTURES, "victim.fut_soacs"), "utf8");
  await workbench.openFile("victim.fut_soacs", `-- ==\n-- input { [4, 9] 2 }\n\n${victim}`);
}
