import assert from "node:assert/strict";
import { it } from "node:test";
import { beside, editor, workbench } from "../driver";
import { SUM_OF_SQUARES } from "../programs";

const TWO_ENTRY_POINTS = `fun square (n_1 : i32) : {i32} = {
  let {square_2 : i32} = mul32(n_1, n_1)
  in {square_2}
}

entry("area", {x: i32}, i32)
  entry_area (x_3 : i32) : {i32} = {
  let {area_4 : i32} = apply square(x_3) : {i32}
  in {area_4}
}

entry("mix", {x: i32}, i32)
  entry_mix (x_5 : i32) : {i32} = {
  let {mixed_6 : i32} = xor32(x_5, 12345i32)
  in {mixed_6}
}
`;

export function assembly(): void {
  it("shows the loops of the function under the cursor", async () => {
    await editor.open("squares.fut_soacs", SUM_OF_SQUARES);
    await editor.moveTo("«entry_main» (");
    await workbench.runCommand("Futhark IR: Show Loops");
    await beside.expect(({ text }) => {
      assert.match(
        text,
        /for i_\d+ in 0 \.\. \S+ parallel but for running[^]*# squares.fut_soacs:\d+ .*mul32/,
      );
    });
  });

  it("shows the assembly of the function under the cursor, and again after an edit", async () => {
    await editor.open("two.fut_soacs", TWO_ENTRY_POINTS);
    await editor.moveTo("«xor32»");
    await workbench.runCommand("Futhark IR: Show Assembly");
    await beside.expect((screen) => {
      assert.match(screen.text, /# two.fut_soacs:14 +let \{mixed_6[^]*12345/);
      assert.doesNotMatch(screen.text, /area_4/);
      assert.match(screen.find("«let» {mixed_6").colour, /106, 153, 85/);
    });
    await workbench.screenshot("assembly");

    await editor.replace("«12345»i32", "54321");
    await workbench.page.keyboard.press("Shift+F10");
    await workbench.page.getByRole("menuitem", { name: "Show Assembly" }).hover();
    await workbench.page.keyboard.press("Enter");
    await beside.expect(({ text }) => {
      assert.match(text, /54321/);
    });
  });

  it("shows an inlined function with its own lines, from the source actions", async () => {
    await editor.open("squares.fut_soacs", SUM_OF_SQUARES);
    await editor.moveTo("«mul32»");
    await workbench.runCommand("Source Action...");
    await workbench.page.locator(".action-widget", { hasText: "Show Assembly" }).waitFor();
    await workbench.page.keyboard.press("Enter");
    await beside.expect(({ text }) => {
      assert.match(text, /^# lifted_lambda_1 was inlined into entry_main/);
      assert.match(text, /# squares.fut_soacs:4 +let \{square_11.*\n[^#]*mul/);
      assert.doesNotMatch(text, /squares_27|plus_19/);
    });
  });
}
