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

/** Shaped like a dump that no pass has run on, with each SOAC behind a call. It sums the squares of an array. */
export const SUM_OF_SQUARES = `name_source {31}

fun lifted_lambda_1 (x_10 : i32) : {i32} = {
  let {square_11 : i32} = mul32(x_10, x_10)
  in {square_11}
}

fun defunc_0_reduce_2
  (n_12 : i64, ne_13 : i32, as_14 : [n_12]i32) : {i32} = {
  let {total_15 : i32} =
    redomap(n_12, {as_14},
            \\ {x_16 : i32} : {i32} -> {x_16},
            {\\ {a_17 : i32, b_18 : i32} : {i32} ->
              let {plus_19 : i32} = add32(a_17, b_18)
              in {plus_19},
            {ne_13}})
  in {total_15}
}

fun defunc_0_map_3
  (n_20 : i64, as_21 : [n_20]i32) : {*[n_20]i32} = {
  let {mapped_22 : [n_20]i32} =
    map(n_20, {as_21},
        \\ {elem_23 : i32} : {i32} ->
          let {y_24 : i32} = apply lifted_lambda_1(elem_23) : {i32}
          in {y_24})
  in {mapped_22}
}

entry("main", {xs: []i32}, i32)
  entry_main (n_25 : i64, xs_26 : [n_25]i32) : {i32} = {
  let {squares_27 : [n_25]i32} =
    apply defunc_0_map_3(n_25, xs_26) : {*[n_25]i32}
  let {unused_28 : i64} = add64(n_25, 1i64)
  let {start_29 : i32} = sub32(7i32, 7i32)
  let {sum_30 : i32} =
    apply defunc_0_reduce_2(n_25, start_29, squares_27) : {i32}
  in {sum_30}
}
`;

/** Opens a copy of a file in examples/, so that what its comment promises is tested. */
export async function openExample(name: string): Promise<{ path: string; text: string }> {
  const text = await readFile(join(import.meta.dirname, "..", "..", "examples", name), "utf8");
  return { path: await editor.open(name, text), text };
}
