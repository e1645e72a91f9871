import assert from "node:assert/strict";
import { it } from "node:test";
import { editor, workbench } from "../driver";
import { TRIPLE } from "../programs";

export function language(): void {
  it("highlights each kind of token in a colour of its own", async () => {
    const text = TRIPLE.replace("  let {result_3", '  -- A remark.\n  "triple.fut:1:2-3"\n$&');
    await editor.open("colours.fut_soacs", text);
    await editor.expect((screen) => {
      const kinds = [
        "«let» {tripled_2",
        "let {«tripled_2»",
        "{tripled_2 : «i32»}",
        "«mul32»",
        "«3i32»",
        '«"main"»',
        "«in» {result_3}",
        "«-- A remark.»",
        "«triple.fut»",
      ] as const;
      assert.equal(new Set(kinds.map((kind) => screen.find(kind).colour)).size, kinds.length);
    });
  });

  it("knows the extension of every representation", async () => {
    for (const representation of ["soacs", "seq", "mc", "gpu", "seq_mem", "mc_mem", "gpu_mem"]) {
      await workbench.reset();
      await workbench.openFile(`empty.fut_${representation}`, "");
      await editor.status(/^\s*Futhark IR\s*$/).waitFor();
    }
  });

  it("knows a dump by its first line", async () => {
    await editor.open("crash-dump", TRIPLE.replace("3i32", "true"));
    await editor.expectErrors(["let {tripled_2 : i32} = mul32(x_1, «true»)"]);
  });

  it("serves an untitled buffer", async () => {
    await editor.openUntitled();
    await workbench.page.keyboard.type("fun f () : {i32} = { {x_1} }");
    await editor.expectErrors(["fun f () : {i32} = { {«x_1»} }"]);
  });

  it("takes pasted statements without an error, and renames in them", async () => {
    const statements = "let {sum_7 : i32} = add32(x_1, y_2)\nlet {square_8 : i32} = mul32(sum_7, sum_7)";
    await editor.openUntitled();
    await editor.paste(`${statements} oops`);
    // An error that goes away shows that the diagnostics are those of the last text.
    await editor.expect(({ errors }) => {
      assert.equal(errors.length, 1);
    });
    await editor.replace("sum_7)« oops»", "");
    await editor.expectErrors([]);
    await editor.rename("mul32(«sum_7»", "total");
    await editor.expectText(statements.replaceAll("sum_7", "total_7"));
  });

  it("formats a document, and keeps its comment", async () => {
    const untidy = TRIPLE.replace(
      "  let {result_3 : i32} = add32(",
      "-- Add one.\nlet{result_3:i32}=add32(  ",
    );
    await editor.open("untidy.fut_soacs", untidy);
    await workbench.runCommand("Format Document");
    await editor.expect(({ text }) => {
      assert(text.includes("\n  -- Add one.\n  let {result_3 : i32} =\n    add32(tripled_2, 1i32)\n"), text);
    });
  });
}
