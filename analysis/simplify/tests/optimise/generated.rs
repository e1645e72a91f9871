//! What generated programs have found.

use expect_test::expect;
use futhark_ir_simplify::Pass;

use crate::check;
use crate::running::{entry, preserved};

#[test]
fn a_constant_array_keeps_a_certified_size() {
    check(
        r#"let {p_1 : bool} = opaque(true)
           let {c_2 : unit} = assert(p_1, {"no"})
           let {n_3 : i64} = #{c_2} 7i64
           let {xs_4 : [n_3]i8} = replicate([n_3], 0i8)
           fun main (ys_5 : [n_3]i8, q_6 : bool) : {[n_3]i8} = {
             let {zs_7 : [n_3]i8} = if q_6 then {xs_4} else {ys_5} : {[n_3]i8}
             let {ws_8 : [n_3]i8} = opaque(zs_7)
             let {vs_9 : [n_3]i8} = copy(ws_8)
             in {vs_9} }"#,
        expect![[r#"
            let {p_1 : bool} = opaque(true)
            let {c_2 : unit} = assert(p_1, {"no"})
            let {n_10 : i64} = #{c_2} 7i64
            let {xs_4 : [7i64]i8} = #{c_2} replicate([7i64], 0i8)
            let {xs_11 : [n_10]i8} = reshape(xs_4, (0::1=>[n_10]; [n_10]))
            let {zs_7 : [n_10]i8} = if q_6 then {xs_11} else {ys_5} : {[n_10]i8}
            let {ws_8 : [n_10]i8} = opaque(zs_7)
            let {vs_9 : [n_10]i8} = copy(ws_8)
            main gives vs_9
        "#]],
    );
}

#[test]
fn a_shared_loop_result_keeps_its_copy_of_a_unique_parameter() {
    check(
        "fun main (n_1 : i64, xs_2 : [n_1]i8, ys_3 : *[n_1]i8) : {i8} = {
           let {as_4 : [n_1]i8, bs_5 : [n_1]i8} =
             loop {p_6 : [n_1]i8, q_7 : *[n_1]i8} = {xs_2, ys_3} for i_8:i64 < n_1 do {
               let {old_9 : [n_1]i8} = copy(q_7)
               let {new_10 : [n_1]i8} = copy(xs_2)
               in {old_9, new_10} }
           let {x_11 : i8} = as_4[0i64]
           in {x_11} }",
        expect![[r#"
            let {as_4 : [n_1]i8, bs_5 : [n_1]i8} = loop {p_6 : [n_1]i8, q_7 : *[n_1]i8} = {xs_2, ys_3} for i_8:i64 < n_1 do { let {old_9 : [n_1]i8} = copy(q_7) let {new_10 : [n_1]i8} = copy(xs_2) in {old_9, new_10} }
            let {x_11 : i8} = as_4[0i64]
            main gives x_11
        "#]],
    );
}

#[test]
fn a_certified_constant_is_bound_before_a_later_one_calls_its_reader() {
    let items = r#"let {p_11 : bool} = opaque(true)
        let {c_12 : unit} = assert(p_11, {"no"})
        let {k_13 : i64} = #{c_12} 7i64
        let {m_14 : i64} = apply f(2i64) : {i64}
        #[noinline] fun f (x_1 : i64) : {i64} = { let {y_2 : i64} = mul64(x_1, k_13) in {y_2} }"#;
    preserved(Pass::ALL, &format!("{items}\n{}", entry("let {r_2 : i64} = add64(n_1, m_14) in {r_2}")));
}

#[test]
fn a_constant_does_not_inline_a_function_that_mentions_a_later_one() {
    let items = "let {p_11 : bool} = opaque(false)
        let {m_12 : i64} = apply f(p_11) : {i64}
        let {k_13 : i64} = opaque(7i64)
        fun f (q_1 : bool) : {i64} = { let {y_2 : i64} = if q_1 then {k_13} else {3i64} : {i64} in {y_2} }";
    preserved(Pass::ALL, &format!("{items}\n{}", entry("let {r_2 : i64} = add64(n_1, m_12) in {r_2}")));
}

#[test]
fn an_array_that_a_lambda_makes_does_not_become_its_input() {
    let body = r"let {is_2 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
        let {ys_3 : [n_1]i64} = map(n_1, {is_2}, \ {i_4 : i64} : {i64} ->
          let {j_5 : i64} = mul64(i_4, i_4)
          let {a_6 : [n_1]i64} = opaque(is_2)
          let {x_7 : i64} = a_6[i_4]
          let {y_8 : i64} = add64(x_7, j_5)
          in {y_8})
        let {r_9 : i64} = ys_3[2i64]
        in {r_9}";
    preserved(Pass::ALL, &entry(body));
}
