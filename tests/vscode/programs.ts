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

/** A program with a call, a loop, consumption and provenance: it counts keys in eight buckets. */
export const COUNT = `name_source {16}

fun bucket (key_1 : i64) : {i64} = {
  let {rest_2 : i64} = umod64(key_1, 8i64)
  in {rest_2}
}

entry("main", {keys: []i64}, []i32)
  entry_main (n_4 : i64, keys_5 : [n_4]i64) : {[8i64]i32} = {
  "count.fut:2:15-30"
  let {zeros_7 : [8i64]i32} = replicate([8i64], 0i32)
  let {counts_8 : [8i64]i32} =
    loop {seen_9 : *[8i64]i32} = {zeros_7}
    for i_10:i64 < n_4 do {
      let {key_11 : i64} = keys_5[i_10]
      "count.fut:3:16-22"
      let {slot_12 : i64} = apply bucket(key_11) : {i64}
      let {old_13 : i32} = seen_9[slot_12]
      let {new_14 : i32} = add32(old_13, 1i32)
      "count.fut:4:8-40"
      let {next_15 : [8i64]i32} = seen_9 with [slot_12] = new_14
      in {next_15}
    }
  in {counts_8}
}
`;

/** Opens a copy of a file in examples/, so that what its comment promises is tested. */
export async function openExample(name: string): Promise<{ path: string; text: string }> {
  const text = await readFile(join(import.meta.dirname, "..", "..", "examples", name), "utf8");
  return { path: await editor.open(name, text), text };
}
