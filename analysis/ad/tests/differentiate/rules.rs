//! The rules for arrays, control flow, accumulators and nested derivatives.

use crate::{checked, differentiated, floats, gradients, run};

#[track_caller]
fn check(functions: &str, body: &str, input: &str, expected: &[f64]) {
    let program = gradients(functions, body);
    assert_eq!(floats(&program, "forward", input), expected, "forward");
    assert_eq!(floats(&program, "reverse", input), expected, "reverse");
}

/// `dot` gives `ys[0] + 10 * ys[1] + 100 * ys[2]` and so on.
const DOT: &str = "fun dot (m_1 : i64, ys_2 : [m_1]f64) : {f64} = {
  let {sum_3 : f64, weight_4 : f64} = loop {s_5 : f64, w_6 : f64} = {0.0f64, 1.0f64} for i_7 : i64 < m_1 do {
    let {y_8 : f64} = ys_2[i_7] let {term_9 : f64} = fmul64(y_8, w_6)
    let {s_10 : f64} = fadd64(s_5, term_9) let {w_11 : f64} = fmul64(w_6, 10.0f64)
    in {s_10, w_11} }
  in {sum_3} }";

#[test]
fn a_program_without_derivatives_is_left_alone() {
    assert!(futhark_ir_ad::differentiate(&checked(DOT), &|| {}).is_none());
}

#[test]
fn a_product_needs_no_division_and_the_first_maximum_counts() {
    let reduce = |op: &str, neutral: &str| {
        format!(
            r"let {{r_3 : f64}} = redomap(n_1, {{xs_2}}, \ {{x_4 : f64}} : {{f64}} -> {{x_4}},
                {{\ {{a_5 : f64, b_6 : f64}} : {{f64}} -> let {{c_7 : f64}} = {op}(a_5, b_6) in {{c_7}}, {{{neutral}}}}},
                \ {{}} : {{}} -> {{}})
              in {{r_3}}"
        )
    };
    check("", &reduce("fmul64", "1.0f64"), "[2.0, 0.0, 5.0]", &[0.0, 10.0, 0.0]);
    check("", &reduce("fmax64", "-9.0f64"), "[2.0, 5.0, 5.0]", &[0.0, 1.0, 0.0]);
    check("", &reduce("fmul64", "1.0f64"), "empty([0]f64)", &[]);
}

#[test]
fn values_that_a_loop_overwrites_are_saved() {
    let running_product = "let {first_3 : [n_1]f64} = copy(xs_2)
        let {last_4 : i64} = sub64(n_1, 1i64)
        let {all_5 : [n_1]f64} = loop {ys_6 : *[n_1]f64} = {first_3} for i_7 : i64 < last_4 do {
          let {j_8 : i64} = add64(i_7, 1i64) let {a_9 : f64} = ys_6[i_7] let {b_10 : f64} = ys_6[j_8]
          let {c_11 : f64} = fmul64(a_9, b_10) let {ys_12 : [n_1]f64} = ys_6 with [j_8] = c_11
          in {ys_12} }
        let {r_13 : f64} = all_5[last_4] in {r_13}";
    check("", running_product, "[2.0, 3.0, 5.0]", &[15.0, 10.0, 6.0]);
}

#[test]
fn a_while_loop_may_grow_its_array() {
    let doubling = "let {m_3 : i64, all_4 : [m_3]f64, done_5 : bool} =
          loop {k_6 : i64, ys_7 : [k_6]f64, goes_on_8 : bool} = {n_1, xs_2, true} while goes_on_8 do {
            let {twice_9 : i64} = add64(k_6, k_6) let {zs_10 : [twice_9]f64} = concat@0(twice_9, ys_7, ys_7)
            let {more_11 : bool} = slt64(twice_9, 5i64)
            in {twice_9, zs_10, more_11} }
        let {r_12 : f64} = apply dot(m_3, all_4) : {f64} in {r_12}";
    check(DOT, doubling, "[1.0, 1.0]", &[1010101.0, 10101010.0]);
}

#[test]
fn adjoints_that_a_branch_swaps_stay_apart() {
    let swap = "let {ys_3 : [n_1]f64} = copy(xs_2) let {zs_4 : [n_1]f64} = copy(xs_2)
        let {y_5 : f64} = ys_3[0i64] let {z_6 : f64} = zs_4[1i64] let {swaps_7 : bool} = lt64(y_5, z_6)
        let {a_8 : [n_1]f64, b_9 : [n_1]f64} = if swaps_7 then {zs_4, ys_3} else {ys_3, zs_4} : {[n_1]f64, [n_1]f64}
        let {a_10 : f64} = a_8[0i64] let {b_11 : f64} = b_9[1i64]
        let {p_12 : f64} = fmul64(a_10, b_11) let {q_13 : f64} = fmul64(y_5, z_6)
        let {r_14 : f64} = fadd64(p_12, q_13) in {r_14}";
    check("", swap, "[2.0, 3.0]", &[6.0, 4.0]);
}

#[test]
fn flat_slices_may_overlap_and_be_written() {
    let windows = "let {view_3 : [2i64][2i64]f64} = xs_2[0i64; 2i64 : 1i64, 2i64 : 1i64]
        let {blank_4 : [4i64]f64} = replicate([4i64], 0.0f64)
        let {flat_5 : [4i64]f64} = blank_4 with [0i64; 2i64 : 2i64, 2i64 : 1i64] = view_3
        let {r_6 : f64} = apply dot(4i64, flat_5) : {f64} in {r_6}";
    check(DOT, windows, "[1.0, 2.0, 3.0]", &[1.0, 110.0, 1000.0]);
}

/// Writes each element to the index that `indices` has for it, through a function that takes the accumulator.
fn accumulate(operator: &str, indices: &str) -> (String, String) {
    let acc = "acc(c_5, [2i64], {f64})";
    let write = format!(
        "{DOT} fun write (c_5 : unit, acc_3 : *{acc}, i_4 : i64, x_20 : f64) : {{*{acc}}} = {{
           let {{acc_6 : {acc}}} = update_acc(acc_3, {{i_4}}, {{x_20}}) in {{acc_6}} }}"
    );
    let body = format!(
        r"let {{x_20 : f64}} = xs_2[0i64]
          let {{ones_3 : [2i64]f64}} = replicate([2i64], 1.0f64)
          let {{is_13 : [4i64]i64}} = {indices} : []i64
          let {{is_14 : [n_1]i64}} = reshape(is_13, (0::1=>[n_1]; [n_1]))
          let {{bins_4 : [2i64]f64}} = with_acc({{([2i64], {{ones_3}}{operator})}},
            \ {{c_5 : unit, acc_6 : {acc}}} : {{{acc}}} ->
              let {{acc_7 : {acc}}} = map(n_1, {{acc_6, is_14, xs_2}},
                \ {{acc_8 : {acc}, i_9 : i64, x_10 : f64}} : {{{acc}}} ->
                  let {{acc_11 : {acc}}} = apply write(c_5, *acc_8, i_9, x_10) : {{*{acc}}} in {{acc_11}},
                \ {{acc_15 : {acc}}} : {{{acc}}} -> {{acc_15}})
              in {{acc_7}})
          let {{r_12 : f64}} = apply dot(2i64, bins_4) : {{f64}} in {{r_12}}"
    );
    (write, body)
}

#[test]
fn the_last_write_counts_and_one_out_of_bounds_does_not() {
    let (functions, body) = accumulate("", "[1i64, 0i64, 1i64, -1i64]");
    check(&functions, &body, "[2.0, 3.0, 5.0, 7.0]", &[0.0, 1.0, 10.0, 0.0]);
}

#[test]
fn an_operator_keeps_its_free_variables_in_a_function_with_the_same_tags() {
    let operator = r", (\ {i_21 : i64, a_22 : f64, b_23 : f64} : {f64} ->
        let {c_24 : f64} = apply mad64(b_23, x_20, a_22) : {f64} in {c_24}, {0.0f64})";
    let (functions, body) = accumulate(operator, "[2i64, 0i64, 1i64, 1i64]");
    check(&functions, &body, "[2.0, 3.0, 5.0, 7.0]", &[123.0, 2.0, 20.0, 20.0]);
}

#[test]
fn the_segments_of_a_flatmap_are_joined() {
    let repeat = r"let {counts_3 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
        let {m_4 : i64, sizes_5 : [n_1]i64, flags_6 : [m_4]bool, offsets_7 : [n_1]i64, all_8 : [m_4]f64} =
          flatmap(n_1, {counts_3, xs_2}, \ {k_9 : i64, x_10 : f64} : {i64, [?0]f64} ->
            let {copies_11 : [k_9]f64} = replicate([k_9], x_10) in {k_9, copies_11})
        let {r_12 : f64} = apply dot(m_4, all_8) : {f64} in {r_12}";
    check(DOT, repeat, "[1.0, 2.0, 3.0]", &[0.0, 1.0, 110.0]);
}

#[test]
fn an_infinite_slope_that_no_result_needs_does_no_harm() {
    let unused_root = "let {x_3 : f64} = xs_2[0i64]
        let {a_4 : f64, b_5 : f64} = loop {a_6 : f64, b_7 : f64} = {x_3, x_3} for i_8 : i64 < 2i64 do {
          let {a_9 : f64} = fadd64(a_6, a_6) let {b_10 : f64} = apply sqrt64(b_7) : {f64} in {a_9, b_10} }
        in {a_4}";
    check("", unused_root, "[0.0]", &[4.0]);
}

#[test]
fn only_reverse_mode_uses_a_custom_adjoint_and_it_sees_each_iteration() {
    let scaled_by_result = r"let {first_3 : [n_1]f64} = copy(xs_2)
        let {last_4 : [n_1]f64} = loop {ys_5 : *[n_1]f64} = {first_3} for i_6 : i64 < 2i64 do {
          let {zs_7 : [n_1]f64} = with_vjp({ys_5}, \ {a_8 : [n_1]f64} : {[n_1]f64} -> {a_8},
            \ {result_9 : [n_1]f64, seed_10 : [n_1]f64} : {[n_1]f64} ->
              let {r_11 : f64} = result_9[0i64] let {s_12 : f64} = seed_10[0i64] let {p_13 : f64} = fmul64(r_11, s_12)
              let {all_14 : [n_1]f64} = replicate([n_1], p_13) in {all_14})
          let {z_15 : f64} = zs_7[0i64] let {z_16 : f64} = fadd64(z_15, 1.0f64)
          let {zs_17 : [n_1]f64} = zs_7 with [0i64] = z_16
          in {zs_17} }
        let {r_18 : f64} = last_4[0i64] in {r_18}";
    let program = gradients("", scaled_by_result);
    assert_eq!(floats(&program, "forward", "[3.0]"), [1.0]);
    assert_eq!(floats(&program, "reverse", "[3.0]"), [3.0 * 4.0]);
}

#[test]
fn a_custom_adjoint_outside_a_derivative_is_ignored() {
    let program = differentiated(
        r#"entry("main", {x: f64}, f64) main (x_1 : f64) : {f64} = {
          let {y_2 : f64} = with_vjp({x_1}, \ {a_3 : f64} : {f64} -> let {b_4 : f64} = fmul64(a_3, a_3) in {b_4},
            \ {r_5 : f64, s_6 : f64} : {f64} -> {s_6})
          in {y_2} }"#,
    );
    assert_eq!(floats(&program, "main", "3"), [9.0]);
}

/// The derivative of `x * (d/dy (x + y))` is 1, and 2 if the two are mixed up.
#[test]
fn an_inner_derivative_takes_outer_variables_for_constants() {
    for mode in ["jvp", "vjp"] {
        let body = format!(
            r"let {{x_3 : f64}} = xs_2[0i64]
              let {{s_4 : f64, d_5 : f64}} = {mode}(, {{x_3}}, {{1.0f64}},
                \ {{y_6 : f64}} : {{f64}} -> let {{s_7 : f64}} = fadd64(x_3, y_6) in {{s_7}})
              let {{r_8 : f64}} = fmul64(x_3, d_5) in {{r_8}}"
        );
        check("", &body, "[5.0]", &[1.0]);
    }
}

#[test]
fn seeds_may_have_several_dimensions_and_the_lambda_may_consume_its_argument() {
    for mode in ["jvp", "vjp"] {
        let program = differentiated(&format!(
            r#"entry("main", {{xs: []f64, seeds: [][][]f64}}, [][][]f64)
              main (a_1 : i64, b_2 : i64, xs_3 : [2i64]f64, seeds_4 : [a_1][b_2][2i64]f64) : {{*[a_1][b_2][2i64]f64}} = {{
              let {{ys_5 : [2i64]f64, ds_6 : [a_1][b_2][2i64]f64}} = {mode}([a_1][b_2], {{xs_3}}, {{seeds_4}},
                \ {{zs_7 : [2i64]f64}} : {{[2i64]f64}} ->
                  let {{z_8 : f64}} = zs_7[0i64] let {{z_9 : f64}} = fmul64(z_8, z_8)
                  let {{zs_10 : [2i64]f64}} = zs_7 with [0i64] = z_9 in {{zs_10}})
              in {{ds_6}} }}"#
        ));
        assert_eq!(
            floats(&program, "main", "[3.0, 4.0] [[[1.0, 2.0]], [[5.0, 7.0]]]"),
            [6.0, 2.0, 30.0, 7.0]
        );
        assert_eq!(floats(&program, "main", "[3.0, 4.0] empty([0][1][2]f64)"), []);
    }
}

#[test]
fn a_failure_is_at_the_statement_of_the_source_and_has_the_calls_that_led_there() {
    let source = checked(
        r#"fun positive (x_1 : f64) : {f64} = {
          let {ok_2 : bool} = lt64(0.0f64, x_1)
          "a.fut:1:1-2" let {c_3 : unit} = assert(ok_2, {"not positive"})
          in {#{c_3} x_1} }
        entry("main", {x: f64}, f64) main (x_1 : f64) : {f64} = {
          let {y_2 : f64, d_3 : f64} = vjp(, {x_1}, {1.0f64},
            \ {a_4 : f64} : {f64} -> "a.fut:2:1-2" let {b_5 : f64} = apply positive(a_4) : {f64} in {b_5})
          in {d_3} }"#,
    );
    let mut output = futhark_ir_ad::differentiate(&source, &|| {}).unwrap().program;
    // With the result itself unused, only the certificates of the adjoint keep the assert.
    simplify::remove_dead_code(&mut std::sync::Arc::make_mut(&mut output.functions[1]).body, ir::Rep::Soacs);
    let failure = run(&output, "main", "-1").unwrap_err();
    assert_eq!(failure.place.unwrap().owner, source.functions[0].body.stms[1].id);
    assert!(ir::print::program(&output).text.contains("a.fut:2:1-2->a.fut:1:1-2"));
}

#[test]
fn an_array_may_be_a_certificate_and_be_consumed_later() {
    let square = "let {first_3 : [n_1]f64} = copy(xs_2)
        let {last_4 : [n_1]f64} = loop {ys_5 : *[n_1]f64} = {first_3} for i_6 : i64 < 1i64 do {
          let {y_7 : f64} = #{ys_5} ys_5[0i64] let {y_8 : f64} = fmul64(y_7, y_7)
          let {ys_9 : [n_1]f64} = ys_5 with [0i64] = y_8
          in {ys_9} }
        let {r_10 : f64} = last_4[0i64] in {r_10}";
    check("", square, "[3.0]", &[6.0]);
}
