import { it } from "node:test";
import { editor } from "../driver";
import { openExample, TRIPLE } from "../programs";

export function diagnostics(): void {
  it("raises errors on the exact tokens while typing, and clears them", async () => {
    await editor.open("typing.fut_seq", TRIPLE);
    const typeError = "let {tripled_2 : i32} = mul32(x_1, «3f32»)";
    const scopeError = "in {«nothing_9»}";
    const syntaxError = "let {result_3 : i32} = add32(tripled_2 «1i32»)";

    await editor.replace("«3i32»", "3f32");
    await editor.expectErrors([typeError]);
    await editor.replace("in {«result_3»}", "nothing_9");
    await editor.expectErrors([typeError, scopeError]);
    await editor.replace("tripled_2«,» 1i32", "");
    await editor.expectErrors([typeError, syntaxError, scopeError]);
    await editor.expectHover(typeError, /i32.*f32|f32.*i32/);

    await editor.replace(typeError, "3i32");
    await editor.expectErrors([syntaxError, scopeError]);
    await editor.replace("tripled_2« »1i32", ", ");
    await editor.replace(scopeError, "result_3");
    await editor.expectText(TRIPLE);
    await editor.expectErrors([]);
  });

  it("shows all errors of the example at once", async () => {
    await openExample("1-errors.fut_soacs");
    await editor.expectErrors([
      "mul32(width_1 «height_2»)",
      "add32(width_1, «height_8»)",
      "mul32(half_4, «2i64»)",
      "let {square_6 : «i32»} =",
    ]);
  });
}
