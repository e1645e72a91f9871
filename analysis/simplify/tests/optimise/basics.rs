//! Inlining, folding, copy propagation, common subexpressions, known branches and dead code.

use expect_test::expect;
use futhark_ir_simplify::Pass;

use crate::{check, check_passes};

#[test]
fn a_removed_copy_hands_on_its_certificates() {
    check(
        r#"fun main (n_1 : i64, xs_2 : [n_1]i32, i_3 : i64, ok_4 : bool) : {i32, i64} = {
           let {c_5 : unit} = assert(ok_4, {"no"})
           let {j_6 : i64} = #{c_5} i_3
           let {x_7 : i32} = xs_2[j_6]
           in {x_7, j_6} }"#,
        expect![[r#"
            let {c_5 : unit} = assert(ok_4, {"no"})
            let {x_7 : i32} = #{c_5} xs_2[i_3]
            main gives x_7, #{c_5} i_3
        "#]],
    );
}

#[test]
fn merged_statements_keep_both_certificates() {
    check(
        r#"fun main (x_1 : i32, p_2 : bool, q_3 : bool) : {i32, i32} = {
           let {c_4 : unit} = assert(p_2, {"p"})
           let {d_5 : unit} = assert(q_3, {"q"})
           let {unused_8 : unit} = assert(p_2, {"nobody asks"})
           let {y_6 : i32} = #{c_4} sdiv32(1i32, x_1)
           let {z_7 : i32} = #{d_5} sdiv32(1i32, x_1)
           in {y_6, z_7} }"#,
        expect![[r#"
            let {c_4 : unit} = assert(p_2, {"p"})
            let {d_5 : unit} = assert(q_3, {"q"})
            let {y_6 : i32} = #{c_4} sdiv32(1i32, x_1)
            main gives y_6, #{d_5} y_6
        "#]],
    );
}

#[test]
fn equal_arrays_stay_two_if_one_is_consumed_or_returned() {
    check_passes(
        &[Pass::Cse],
        "fun main (n_1 : i64) : {*[n_1]i32, *[n_1]i32, i32, i32} = {
           let {a_2 : [n_1]i32} = replicate([n_1], 0i32)
           let {b_3 : [n_1]i32} = replicate([n_1], 0i32)
           let {c_4 : [n_1]i32} = replicate([n_1], 0i32)
           let {d_5 : [n_1]i32} = replicate([n_1], 0i32)
           let {view_6 : [n_1]i32} = b_3[0i64 :+ n_1 * 1i64]
           let {e_7 : [n_1]i32} = view_6 with [0i64] = 1i32
           let {x_8 : i32} = a_2[0i64]
           let {y_9 : i32} = c_4[0i64]
           in {e_7, d_5, x_8, y_9} }",
        expect![[r#"
            let {a_2 : [n_1]i32} = replicate([n_1], 0i32)
            let {b_3 : [n_1]i32} = replicate([n_1], 0i32)
            let {d_5 : [n_1]i32} = replicate([n_1], 0i32)
            let {view_6 : [n_1]i32} = b_3[0i64 :+ n_1 * 1i64]
            let {e_7 : [n_1]i32} = view_6 with [0i64] = 1i32
            let {x_8 : i32} = a_2[0i64]
            main gives e_7, d_5, x_8, x_8
        "#]],
    );
}

#[test]
fn equal_allocations_stay_two() {
    check(
        "fun main (n_1 : i64) : {mem, mem} = {
           let {a_2 : mem} = alloc(n_1)
           let {b_3 : mem} = alloc(n_1)
           in {a_2, b_3} }",
        expect![[r#"
            let {a_2 : mem} = alloc(n_1)
            let {b_3 : mem} = alloc(n_1)
            main gives a_2, b_3
        "#]],
    );
}

#[test]
fn inlining_reveals_an_existential_size() {
    check(
        r#"fun upto (n_1 : i64) : {i64, *[?0]i64} = {
           let {xs_2 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
           in {n_1, xs_2} }
         entry("main", {}, []i64) main () : {i64, *[?0]i64} = {
           let {k_1 : i64, ys_2 : [k_1]i64} = apply upto(3i64) : {i64, *[?0]i64}
           in {k_1, ys_2} }"#,
        expect![[r#"
            let {xs_3 : [3i64]i64} = iota64(3i64, 0i64, 1i64)
            main gives 3i64, xs_3
        "#]],
    );
}

#[test]
fn recursion_and_noinline_are_not_inlined() {
    check(
        r#"fun spin (x_1 : i32) : {i32} = { let {y_2 : i32} = apply spin(x_1) : {i32} in {y_2} }
         #[noinline] fun same (x_1 : i32) : {i32} = { {x_1} }
         fun unused () : {i32} = { {0i32} }
         entry("main", {x: i32}, i32) main (x_1 : i32) : {i32} = {
           let {y_2 : i32} = apply spin(x_1) : {i32}
           let {z_3 : i32} = apply same(y_2) : {i32}
           in {z_3} }"#,
        expect![[r#"
            let {y_2 : i32} = apply spin(x_1) : {i32}
            spin gives y_2
            same gives x_1
            let {y_2 : i32} = apply spin(x_1) : {i32}
            let {z_3 : i32} = apply same(y_2) : {i32}
            main gives z_3
        "#]],
    );
}

#[test]
fn an_unsafe_call_loses_its_asserts() {
    check(
        r#"fun guarded (p_1 : bool, x_2 : i32) : {i32} = {
           let {c_3 : unit} = assert(p_1, {"no"})
           in {#{c_3} x_2} }
         entry("main", {p: bool}, i32) main (p_1 : bool) : {i32} = {
           let {y_2 : i32} = apply <unsafe> guarded(p_1, 7i32) : {i32}
           in {y_2} }"#,
        expect![[r#"
            main gives 7i32
        "#]],
    );
}

#[test]
fn a_loop_parameter_that_only_feeds_itself_is_dead() {
    check(
        "fun main (n_1 : i64) : {i64} = {
           let {sum_2 : i64, junk_3 : i64} = loop {s_4 : i64, j_5 : i64} = {0i64, 1i64} for i_6:i64 < n_1 do {
             let {s_7 : i64} = add64(s_4, i_6)
             let {j_8 : i64} = mul64(j_5, s_7)
             in {s_7, j_8} }
           in {sum_2} }",
        expect![[r#"
            let {sum_2 : i64} = loop {s_4 : i64} = {0i64} for i_6:i64 < n_1 do { let {s_7 : i64} = add64(s_4, i_6) in {s_7} }
            main gives sum_2
        "#]],
    );
}

#[test]
fn constants_fold_into_functions_and_keep_their_checks() {
    check(
        r#"let {a_1 : i32} = add32(1i32, 2i32)
         let {p_2 : bool} = opaque(true)
         let {c_3 : unit} = assert(p_2, {"no"})
         let {b_4 : i32} = #{c_3} a_1
         let {unused_5 : i32} = opaque(a_1)
         entry("main", {}, i32) main () : {i32} = {
           let {x_6 : i32} = mul32(a_1, a_1)
           let {y_7 : i32} = add32(x_6, b_4)
           in {y_7} }"#,
        expect![[r#"
            let {p_2 : bool} = opaque(true)
            let {c_3 : unit} = assert(p_2, {"no"})
            let {b_8 : i32} = #{c_3} 3i32
            let {y_7 : i32} = add32(9i32, b_8)
            main gives y_7
        "#]],
    );
}

#[test]
fn a_constant_loop_condition_stays_a_variable() {
    check(
        "fun main (x_1 : i32) : {i32} = {
           let {go_2 : bool} = true
           let {y_3 : i32} = loop {v_4 : i32} = {x_1} while go_2 do {
             let {w_5 : i32} = add32(1i32, v_4)
             in {w_5} }
           in {y_3} }",
        expect![[r#"
            let {condition_6 : bool} = true
            let {y_3 : i32} = loop {v_4 : i32} = {x_1} while condition_6 do { let {w_5 : i32} = add32(1i32, v_4) in {w_5} }
            main gives y_3
        "#]],
    );
}

#[test]
fn equal_constants_that_a_function_returns_stay_two() {
    check(
        "let {a_1 : [3i64]i32} = replicate([3i64], 7i32)
         let {b_2 : [3i64]i32} = replicate([3i64], 7i32)
         fun main () : {[3i64]i32#([], [0]), [3i64]i32#([], [1])} = { {a_1, b_2} }",
        expect![[r#"
            let {a_1 : [3i64]i32} = replicate([3i64], 7i32)
            let {b_2 : [3i64]i32} = replicate([3i64], 7i32)
            main gives a_1, b_2
        "#]],
    );
}

#[test]
fn a_function_does_not_read_a_constant_that_another_has_consumed() {
    check(
        "let {row_1 : [2i64]i64} = iota64(2i64, 0i64, 1i64)
         let {rows_2 : [3i64][2i64]i64} = replicate([3i64], row_1)
         let {new_3 : [2i64]i64} = row_1 with [0i64] = 7i64
         fun main () : {*[3i64][2i64]i64, [2i64]i64#([], [1])} = {
           let {own_4 : [3i64][2i64]i64} = copy(rows_2)
           in {own_4, new_3} }",
        expect![[r#"
            let {row_1 : [2i64]i64} = iota64(2i64, 0i64, 1i64)
            let {rows_2 : [3i64][2i64]i64} = replicate([3i64], row_1)
            let {new_3 : [2i64]i64} = row_1 with [0i64] = 7i64
            let {own_4 : [3i64][2i64]i64} = copy(rows_2)
            main gives own_4, new_3
        "#]],
    );
}

#[test]
fn hoisting_does_not_make_two_constants_alias() {
    check_passes(
        &[Pass::Hoist],
        "let {a_1 : [1i64]i32} = [1i32] : []i32
        let {b_2 : [1i64]i32} = [2i32] : []i32
        let {x_3 : [1i64]i32, y_4 : [1i64]i32} =
          loop {p_5 : [1i64]i32, q_6 : [1i64]i32} = {a_1, b_2} for i_7:i64 < 3i64 do {
            let {new_8 : [1i64]i32} = [3i32] : []i32
            in {new_8, p_5} }
        fun main () : {[1i64]i32#([], [0, 1]), [1i64]i32#([], [0, 1])} = { {x_3, y_4} }",
        expect![[r#"
            let {a_1 : [1i64]i32} = [1i32] : []i32
            let {b_2 : [1i64]i32} = [2i32] : []i32
            let {x_3 : [1i64]i32, y_4 : [1i64]i32} = loop {p_5 : [1i64]i32, q_6 : [1i64]i32} = {a_1, b_2} for i_7:i64 < 3i64 do { let {new_8 : [1i64]i32} = [3i32] : []i32 in {new_8, p_5} }
            main gives x_3, y_4
        "#]],
    );
}

#[test]
fn two_constants_that_a_function_returns_stay_two_variables() {
    check(
        "let {n_1 : i64} = opaque(1i64)
let {a_2 : [2i64]i64} = [n_1, 2i64] : []i64
let {b_3 : [2i64]i64} = a_2
fun f () : {[2i64]i64, [2i64]i64} = { {a_2, b_3} }",
        expect![[r#"
            let {n_1 : i64} = opaque(1i64)
            let {a_2 : [2i64]i64} = [n_1, 2i64] : []i64
            let {b_4 : [2i64]i64} = a_2
            f gives a_2, b_4
        "#]],
    );
}

#[test]
fn a_result_that_turns_out_to_be_the_constant_of_another_is_copied() {
    check(
        "let {n_1 : i64} = opaque(1i64)
let {a_2 : [2i64]i64} = [n_1, 2i64] : []i64
let {tail_3 : [1i64]i64} = a_2[1i64 :+ 1i64 * 1i64]
fun table () : {[2i64]i64} = { {a_2} }
fun call () : {[2i64]i64, [2i64]i64} = { let {b_4 : [2i64]i64} = apply table() : {[2i64]i64} in {a_2, b_4} }
fun view () : {[2i64]i64, [0i64]i64} = { let {b_4 : [0i64]i64} = tail_3[0i64 :+ 0i64 * 1i64] in {a_2, b_4} }
fun declared () : {[2i64]i64#([], [1]), [2i64]i64#([], [0])} = {
  let {b_4 : [2i64]i64} = apply table() : {[2i64]i64} in {a_2, b_4}
}",
        expect![[r#"
            let {n_1 : i64} = opaque(1i64)
            let {a_2 : [2i64]i64} = [n_1, 2i64] : []i64
            let {tail_3 : [1i64]i64} = a_2[1i64 :+ 1i64 * 1i64]
            table gives a_2
            let {b_5 : [2i64]i64} = copy(a_2)
            call gives a_2, b_5
            let {b_4 : [0i64]i64} = a_2[1i64 :+ 0i64 * 1i64]
            let {b_8 : [0i64]i64} = copy(b_4)
            view gives a_2, b_8
            declared gives a_2, a_2
        "#]],
    );
}
