import { it } from "node:test";
import { editor } from "../driver";
import { openExample } from "../programs";

const EXAMPLE = "3-optimiser.fut_soacs";

export function optimiser(): void {
  it("hints at what each binding became, and follows an edit", async () => {
    await openExample(EXAMPLE);
    await editor.expectHints([
      "let {answer_2 : i32«= 42i32»} =",
      "let {same_3 : i32«= x_1»} =",
      "let {unused_4 : i32«dead»} =",
      "let {large_5 : bool«= true»} =",
    ]);
    await editor.replace("double(«21i32»)", "1i32");
    await editor.expectHints(["let {large_5 : bool«= false»} =", "let {result_6 : i32«= 0i32»} ="]);
  });

  it("shows the type and the optimised IR of a binding", async () => {
    await openExample(EXAMPLE);
    await editor.expectHints(["let {answer_2 : i32«= 42i32»} ="]);
    await editor.expectHover("let {«product_7»", /product_7 : i32/, /mul32\(x_1, 42i32\)/);
    await editor.expectHover("in {«product_7»}", /mul32\(x_1, 42i32\)/);
    await editor.screenshot("readme", "«entry»(", "in {«result_6»}");
  });

  it("shows the optimised function", async () => {
    await openExample(EXAMPLE);
    await editor.expectHover(
      "«entry_main» (x_1",
      /= \{ let \{\S+ : i32\} = mul32\(x_1, 42i32\) in \{\S+\} \}/,
    );
  });
}
