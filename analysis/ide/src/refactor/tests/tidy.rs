use super::*;

#[test]
fn dead_statements_and_results_go_and_the_rest_keeps_its_text() {
    check(
        RemoveDeadCode,
        "fun f (x_1 : f32) : {f32} = {$0
  -- apart

  -- above
  let {a_2 : f32} = fadd32(x_1, x_1) -- beside
  let {b_3 : f32}   = fmul32(x_1,   1.50f32) -- stays
  -- loops
  let {c_4 : f32, d_5 : f32} =
    loop {p_6 : f32, q_7 : f32} = {a_2, b_3} for i_8:i32 < 3i32 do {
      let {r_9 : f32} = fadd32(p_6, p_6)
      let {s_10 : f32} = fadd32(q_7, q_7)
      in {r_9, s_10}
    }
  let {e_11 : f32} = c_4 in {d_5}
}",
        expect![[r#"
            fun f (x_1 : f32) : {f32} = {
              -- apart
              let {b_3 : f32}   = fmul32(x_1,   1.50f32) -- stays
              -- loops
              let {d_5 : f32} =
                loop {q_7 : f32} = {b_3}
                for i_8:i32 < 3i32 do {
                  let {s_10 : f32} = fadd32(q_7, q_7)
                  in {s_10}
                } in {d_5}
            }"#]],
    );
}

#[test]
fn outside_a_function_all_that_no_entry_point_needs_goes() {
    check(
        RemoveDeadCode,
        "$0types {}
let {a_1 : i32} = 1i32
let {b_2 : i32} = apply for_constant() : {i32}
let {c_3 : i32} = 3i32
fun for_constant () : {i32} = { {2i32} }
fun idle () : {i32} = { {a_1} }
fun for_broken () : {i32} = { {4i32} }
fun broken () : {i32} = { let {x_4 : i32} = add32(c_3 for_broken) in {x_4} }
entry(\"main\", {}, {i32}) main () : {i32} = { {b_2} }",
        expect![[r#"
            types {}
            let {b_2 : i32} = apply for_constant() : {i32}
            let {c_3 : i32} = 3i32
            fun for_constant () : {i32} = { {2i32} }
            fun for_broken () : {i32} = { {4i32} }
            fun broken () : {i32} = { let {x_4 : i32} = add32(c_3 for_broken) in {x_4} }
            entry("main", {}, {i32}) main () : {i32} = { {b_2} }"#]],
    );
    check(RemoveDeadCode, "$0let {a_1 : i32} = free_2", expect!["refused: there is no dead code here"]);
}

#[test]
fn the_optimised_function_uses_the_constants_of_the_file() {
    check(
        ApplyOptimiser,
        "name_source {20}
let {n_1 : i64} = add64(1i64, 2i64)
let {xs_2 : [n_1]i32} = replicate([n_1], 7i32)
let {one_3 : i32} = sub32(3i32, 2i32)
fun $0f (x_4 : i32) : {i32, [n_1]i32} = {
  let {a_5 : i32} = sub32(7i32,  x_4) -- stays
  -- above
  let {b_6 : i32} = mul32(a_5, one_3)
  let {c_7 : i32} = sdiv32(b_6, x_4)
  in {c_7, xs_2}
}
fun broken () : {i32} = { {true} }",
        expect![[r#"
            name_source {20}
            let {n_1 : i64} = add64(1i64, 2i64)
            let {xs_2 : [n_1]i32} = replicate([n_1], 7i32)
            let {one_3 : i32} = sub32(3i32, 2i32)
            fun f (x_4 : i32) : {i32, [n_1]i32} = {
              let {a_5 : i32} = sub32(7i32,  x_4) -- stays
              -- above
              let {c_7 : i32} =
                sdiv32(a_5, x_4)
              in {c_7, xs_2}
            }
            fun broken () : {i32} = { {true} }"#]],
    );
    check(
        ApplyOptimiser,
        "fun $0f (x_1 : i32) : {i32} = { {x_1} }",
        expect!["refused: the optimiser leaves this function as it is"],
    );
}

#[test]
fn provenance_goes_from_the_selection_or_the_file() {
    let text = "\"a.fut:1:2-3\"\nlet {a_1 : i32} = 1i32\n$0\"a.fut:2:2-3\" let {b_2 : i32} = 2i32";
    check(
        StripProvenance,
        text,
        expect![[r#"
        let {a_1 : i32} = 1i32
        let {b_2 : i32} = 2i32"#]],
    );
    check(
        StripProvenance,
        &format!("{text}$0"),
        expect![[r#"
        "a.fut:1:2-3"
        let {a_1 : i32} = 1i32
        let {b_2 : i32} = 2i32"#]],
    );
}
