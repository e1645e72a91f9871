import assert from "node:assert/strict";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { openExample } from "../programs";

const EXAMPLE = "2-rename.fut_soacs";

export function rename(): void {
  it("renames a variable, but no string, comment or namesake in another function", async () => {
    const { text } = await openExample(EXAMPLE);
    await editor.rename("ult64(i_3, «n_1»)", "count");
    await editor.expectText(withSizeOfPick(text, "count_1"));
  });

  it("retags a variable and raises name_source", async () => {
    const { text } = await openExample(EXAMPLE);
    await editor.rename("pick («n_1»", "count_50");
    await editor.expectText(withSizeOfPick(text, "count_50").replace("name_source {9}", "name_source {51}"));
  });

  it("renames a function", async () => {
    const { text } = await openExample(EXAMPLE);
    await editor.rename("apply «pick»", "element");
    await editor.expectText(text.replace("pick (", "element (").replace("pick(", "element("));
  });

  it("refuses a tag that is taken, and says by what", async () => {
    const { text } = await openExample(EXAMPLE);
    await editor.rename("pick («n_1»", "count_2");
    await workbench.notification(/xs_2/);
    const shown = await workbench.page
      .locator(".notifications-center .notification-list-item")
      .allInnerTexts();
    assert.equal(shown.length, 1, shown.join("\n"));
    assert.doesNotMatch(shown.join(), /Request|32803/);
    assert.equal(await workbench.page.locator(".output-view:visible").count(), 0);
    await editor.expectText(text);
  });
}

function withSizeOfPick(text: string, name: string): string {
  return text
    .replace("pick (n_1", `pick (${name}`)
    .replace("xs_2 : [n_1]", `xs_2 : [${name}]`)
    .replace("ult64(i_3, n_1)", `ult64(i_3, ${name})`);
}
