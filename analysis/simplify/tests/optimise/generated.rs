//! What generated programs have found.

use expect_test::expect;

use crate::check;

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
            let {xs_4 : [7i64]i8} = #{c_2} replicate([7i64], 0i8)
            let {n_10 : i64} = #{c_2} 7i64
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
