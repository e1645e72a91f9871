import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { editor } from "./driver";

/** A small program without errors: it triples its input and adds one. */
export const TRIPLE = `name_source {4}

entry("main", {x: i32}, i32)
  entry_main (x_1 : i32) : {i32} = {
  let {tripled_2 : i32} = mul32(x_1, 3i32)
  let {result_3 : i32} = add32(tripled_2, 1i32)
  in {result_3}
}
`;

/** Opens a copy of a file in examples/, so that what its comment promises is tested. */
export async function openExample(name: string): Promise<{ path: string; text: string }> {
  const text = await readFile(join(import.meta.dirname, "..", "..", "examples", name), "utf8");
  return { path: await editor.open(name, text), text };
}
