//! The rules of simplification and hoisting, and the look-alikes that they must leave alone.

use expect_test::expect;

use crate::check;

#[test]
fn terms_cancel_with_the_right_sign() {
    check(
        "fun main (a_1 : i32, b_2 : i32) : {i32, i32, i32} = {
           let {sum_3 : i32} = add32(a_1, b_2)
           let {x_4 : i32} = sub32(a_1, sum_3)
           let {y_5 : i32} = sub32(sum_3, a_1)
           let {p_6 : i32} = add32(a_1, 2147483647i32)
           let {z_7 : i32} = add32(p_6, 2i32)
           in {x_4, y_5, z_7} }",
        expect![[r#"
            let {x_4 : i32} = neg_i32 b_2
            let {z_7 : i32} = add32(-2147483647i32, a_1)
            main gives x_4, b_2, z_7
        "#]],
    );
}

#[test]
fn floats_keep_nan_and_the_sign_of_zero() {
    check(
        "fun main (x_1 : f32) : {f32, f32, f32, f32, bool} = {
           let {a_2 : f32} = fmul32(0.0f32, x_1)
           let {b_3 : f32} = fadd32(x_1, 0.0f32)
           let {c_4 : f32} = fsub32(x_1, x_1)
           let {d_5 : f32} = fmul32(x_1, 1.0f32)
           let {e_6 : bool} = eq_f32(x_1, x_1)
           in {a_2, b_3, c_4, d_5, e_6} }",
        expect![[r#"
            let {a_2 : f32} = fmul32(0.0f32, x_1)
            let {b_3 : f32} = fadd32(0.0f32, x_1)
            let {c_4 : f32} = fsub32(x_1, x_1)
            let {e_6 : bool} = eq_f32(x_1, x_1)
            main gives a_2, b_3, c_4, x_1, e_6
        "#]],
    );
}

#[test]
fn a_sum_that_may_wrap_is_not_greater() {
    check(
        "fun main (x_1 : i64, b_2 : i8) : {bool, bool} = {
           let {next_3 : i64} = add64(x_1, 1i64)
           let {p_4 : bool} = slt64(x_1, next_3)
           let {wide_5 : i64} = zext i8 b_2 to i64
           let {q_6 : bool} = slt64(wide_5, 256i64)
           in {p_4, q_6} }",
        expect![[r#"
            let {next_3 : i64} = add64(1i64, x_1)
            let {p_4 : bool} = slt64(x_1, next_3)
            main gives p_4, true
        "#]],
    );
}

#[test]
fn a_loop_index_needs_no_check_against_its_bound() {
    check(
        r#"fun main (n_1 : i64, m_2 : i64, xs_3 : [n_1]i64, ys_4 : [m_2]i64) : {i64} = {
           let {r_5 : i64} = loop {s_6 : i64} = {0i64} for i_7:i64 < n_1 do {
             let {low_8 : bool} = sle64(0i64, i_7)
             let {high_9 : bool} = slt64(i_7, n_1)
             let {ok_10 : bool} = logand(low_8, high_9)
             let {c_11 : unit} = assert(ok_10, {"xs"})
             let {x_12 : i64} = #{c_11} xs_3[i_7]
             let {high_13 : bool} = slt64(i_7, m_2)
             let {ok_14 : bool} = logand(low_8, high_13)
             let {c_15 : unit} = assert(ok_14, {"ys"})
             let {y_16 : i64} = #{c_15} ys_4[i_7]
             let {p_17 : i64} = mul64(x_12, y_16)
             let {t_18 : i64} = add64(s_6, p_17)
             in {t_18} }
           in {r_5} }"#,
        expect![[r#"
            let {r_5 : i64} = loop {s_6 : i64} = {0i64} for i_7:i64 < n_1 do { let {x_12 : i64} = xs_3[i_7] let {high_13 : bool} = slt64(i_7, m_2) let {c_15 : unit} = assert(high_13, {"ys"}) let {y_16 : i64} = #{c_15} ys_4[i_7] let {p_17 : i64} = mul64(x_12, y_16) let {t_18 : i64} = add64(s_6, p_17) in {t_18} }
            main gives r_5
        "#]],
    );
}

#[test]
fn indexing_sees_through_the_making_of_an_array() {
    check(
        "fun main (n_1 : i64, i_2 : i64, j_3 : i64, m_4 : [n_1][n_1]i64) : {i64, i64, i64, i64, i64} = {
           let {odd_5 : [n_1]i64} = iota64(n_1, 1i64, 2i64)
           let {a_6 : i64} = odd_5[i_2]
           let {same_7 : [n_1]i64} = replicate([n_1], j_3)
           let {b_8 : i64} = same_7[i_2]
           let {pair_9 : [2i64]i64} = [n_1, i_2] : []i64
           let {c_10 : i64} = pair_9[1i64]
           let {t_11 : [n_1][n_1]i64} = rearrange(m_4, (1, 0))
           let {d_12 : i64} = t_11[i_2, j_3]
           let {row_13 : [n_1]i64} = m_4[i_2, 0i64 :+ n_1 * 1i64]
           let {e_14 : i64} = row_13[j_3]
           in {a_6, b_8, c_10, d_12, e_14} }",
        expect![[r#"
            let {a_16 : i64} = mul64(2i64, i_2)
            let {a_17 : i64} = add64(1i64, a_16)
            let {d_12 : i64} = m_4[j_3, i_2]
            let {e_14 : i64} = m_4[i_2, j_3]
            main gives a_17, j_3, i_2, d_12, e_14
        "#]],
    );
}

#[test]
fn indexing_sees_through_a_reshape_and_a_concat() {
    check(
        "fun main (i_1 : i64, xs_2 : [6i64]i32, ys_3 : [2i64]i32) : {i32, i32} = {
           let {grid_4 : [2i64][3i64]i32} = reshape(xs_2, (0::1=>[2i64][3i64]; [2i64][3i64]))
           let {a_5 : i32} = grid_4[1i64, i_1]
           let {both_6 : [8i64]i32} = concat@0(8i64, xs_2, ys_3)
           let {b_7 : i32} = both_6[7i64]
           in {a_5, b_7} }",
        expect![[r#"
            let {a_9 : i64} = add64(3i64, i_1)
            let {a_5 : i32} = xs_2[a_9]
            let {b_7 : i32} = ys_3[1i64]
            main gives a_5, b_7
        "#]],
    );
}

#[test]
fn two_reversals_cancel() {
    check(
        "fun main (n_1 : i64, xs_2 : [n_1]i32) : {[n_1]i32#([1], [0])} = {
           let {last_3 : i64} = sub64(n_1, 1i64)
           let {once_4 : [n_1]i32} = xs_2[last_3 :+ n_1 * -1i64]
           let {twice_5 : [n_1]i32} = once_4[last_3 :+ n_1 * -1i64]
           in {twice_5} }",
        expect![[r#"
            main gives xs_2
        "#]],
    );
}

#[test]
fn an_update_of_everything_is_a_copy_only_in_order() {
    check(
        r#"fun main (n_1 : i64, a_2 : *[n_1]i32, b_3 : *[n_1]i32, xs_4 : [n_1]i32, p_5 : bool) : {*[n_1]i32, *[n_1]i32} = {
           let {last_6 : i64} = sub64(n_1, 1i64)
           let {c_7 : unit} = assert(p_5, {"no"})
           let {backward_8 : [n_1]i32} = a_2 with [last_6 :+ n_1 * -1i64] = xs_4
           let {forward_9 : [n_1]i32} = #{c_7} b_3 with [0i64 :+ n_1 * 1i64] = xs_4
           in {backward_8, forward_9} }"#,
        expect![[r#"
            let {last_6 : i64} = sub64(n_1, 1i64)
            let {c_7 : unit} = assert(p_5, {"no"})
            let {backward_8 : [n_1]i32} = a_2 with [last_6 :+ n_1 * -1i64] = xs_4
            let {forward_9 : [n_1]i32} = #{c_7} copy(xs_4)
            main gives backward_8, forward_9
        "#]],
    );
}

#[test]
fn a_removed_update_or_array_copy_hands_on_its_certificates() {
    check(
        r#"fun make (n_1 : i64) : {*[n_1]i32} = { let {xs_2 : [n_1]i32} = apply make(n_1) : {*[n_1]i32} in {xs_2} }
         fun main (n_1 : i64, i_3 : i64, p_4 : bool, q_5 : bool) : {*[n_1]i32, *[n_1]i64} = {
           let {xs_2 : [n_1]i32} = apply make(n_1) : {*[n_1]i32}
           let {c_6 : unit} = assert(p_4, {"p"})
           let {d_7 : unit} = assert(q_5, {"q"})
           let {x_8 : i32} = xs_2[i_3]
           let {same_9 : [n_1]i32} = #{c_6} xs_2 with [i_3] = x_8
           let {fresh_10 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
           let {copy_11 : [n_1]i64} = #{d_7} copy(fresh_10)
           in {same_9, copy_11} }"#,
        expect![[r#"
            let {xs_2 : [n_1]i32} = apply make(n_1) : {*[n_1]i32}
            make gives xs_2
            let {xs_2 : [n_1]i32} = apply make(n_1) : {*[n_1]i32}
            let {c_6 : unit} = assert(p_4, {"p"})
            let {d_7 : unit} = assert(q_5, {"q"})
            let {fresh_10 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
            main gives #{c_6} xs_2, #{d_7} fresh_10
        "#]],
    );
}

#[test]
fn the_copy_of_a_parameter_that_is_updated_stays() {
    check(
        "fun main (n_1 : i64, xs_2 : [n_1]i32) : {*[n_1]i32} = {
           let {own_3 : [n_1]i32} = copy(xs_2)
           let {ys_4 : [n_1]i32} = own_3 with [0i64] = 1i32
           in {ys_4} }",
        expect![[r#"
            let {own_3 : [n_1]i32} = copy(xs_2)
            let {ys_4 : [n_1]i32} = own_3 with [0i64] = 1i32
            main gives ys_4
        "#]],
    );
}

#[test]
fn a_read_does_not_move_past_an_update() {
    check(
        "fun main (n_1 : i64, xs_2 : *[n_1]i32, i_3 : i64) : {*[n_1]i32, i32} = {
           let {old_4 : [n_1]i32} = copy(xs_2)
           let {new_5 : [n_1]i32} = xs_2 with [0i64] = 1i32
           let {x_6 : i32} = old_4[i_3]
           in {new_5, x_6} }",
        expect![[r#"
            let {old_4 : [n_1]i32} = copy(xs_2)
            let {new_5 : [n_1]i32} = xs_2 with [0i64] = 1i32
            let {x_6 : i32} = old_4[i_3]
            main gives new_5, x_6
        "#]],
    );
}

#[test]
fn what_every_iteration_or_branch_gives_is_known() {
    check(
        "fun main (n_1 : i64, p_2 : bool) : {i64, i64, i64, i64} = {
           let {a_3 : i64, b_4 : i64} = loop {k_5 : i64, s_6 : i64} = {n_1, 1i64} for i_7:i64 < n_1 do {
             let {t_8 : i64} = mul64(s_6, k_5)
             in {k_5, t_8} }
           let {c_9 : i64, d_10 : i64} = if p_2 then {n_1, a_3} else {n_1, b_4} : {i64, i64}
           in {a_3, b_4, c_9, d_10} }",
        expect![[r#"
            let {b_4 : i64} = loop {s_6 : i64} = {1i64} for i_7:i64 < n_1 do { let {t_8 : i64} = mul64(s_6, n_1) in {t_8} }
            let {d_10 : i64} = if p_2 then {n_1} else {b_4} : {i64}
            main gives n_1, b_4, n_1, d_10
        "#]],
    );
}

#[test]
fn a_map_loses_the_inputs_and_outputs_that_it_does_not_need() {
    check(
        r"fun main (n_1 : i64, xs_2 : [n_1]i64, unused_3 : [n_1]i64, k_4 : i64) : {*[n_1]i64, *[n_1]i64} = {
           let {ks_5 : [n_1]i64} = replicate([n_1], k_4)
           let {a_6 : [n_1]i64, b_7 : [n_1]i64, dead_8 : [n_1]i64} = map(n_1, {xs_2, unused_3, ks_5},
             \ {x_9 : i64, u_10 : i64, k_11 : i64} : {i64, i64, i64} ->
               let {y_12 : i64} = mul64(x_9, k_11)
               in {y_12, k_11, u_10})
           in {a_6, b_7} }",
        expect![[r#"
            let {b_7 : [n_1]i64} = replicate([n_1], k_4)
            let {a_6 : [n_1]i64} = map(n_1, {xs_2}, \ {x_9 : i64} : {i64} -> let {y_12 : i64} = mul64(x_9, k_4) in {y_12})
            main gives a_6, b_7
        "#]],
    );
}

#[test]
fn only_what_cannot_fail_leaves_a_loop() {
    check(
        "fun main (n_1 : i64, k_2 : i64, xs_3 : [n_1]i64) : {i64} = {
           let {r_4 : i64} = loop {s_5 : i64} = {0i64} for i_6:i64 < n_1 do {
             let {square_7 : i64} = mul64(k_2, k_2)
             let {ratio_8 : i64} = sdiv64(square_7, n_1)
             let {first_9 : i64} = xs_3[0i64]
             let {t_10 : i64} = add64(s_5, ratio_8)
             let {u_11 : i64} = mul64(t_10, first_9)
             in {u_11} }
           in {r_4} }",
        expect![[r#"
            let {square_7 : i64} = mul64(k_2, k_2)
            let {r_4 : i64} = loop {s_5 : i64} = {0i64} for i_6:i64 < n_1 do { let {ratio_8 : i64} = sdiv64(square_7, n_1) let {first_9 : i64} = xs_3[0i64] let {t_10 : i64} = add64(s_5, ratio_8) let {u_11 : i64} = mul64(t_10, first_9) in {u_11} }
            main gives r_4
        "#]],
    );
}

#[test]
fn a_division_or_an_index_stays_in_the_branch_that_guards_it() {
    check(
        "fun main (n_1 : i64, xs_2 : [n_1]i64) : {i64, i64} = {
           let {some_3 : bool} = slt64(0i64, n_1)
           let {a_4 : i64} = if some_3 then { let {q_5 : i64} = sdiv64(100i64, n_1) in {q_5} } else {0i64} : {i64}
           let {b_6 : i64} = if some_3 then { let {x_7 : i64} = xs_2[0i64] in {x_7} } else {0i64} : {i64}
           in {a_4, b_6} }",
        expect![[r#"
            let {some_3 : bool} = slt64(0i64, n_1)
            let {a_4 : i64} = if some_3 then { let {q_5 : i64} = sdiv64(100i64, n_1) in {q_5} } else {0i64} : {i64}
            let {b_6 : i64} = if some_3 then { let {x_7 : i64} = xs_2[0i64] in {x_7} } else {0i64} : {i64}
            main gives a_4, b_6
        "#]],
    );
}
