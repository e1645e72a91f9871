//! The bugs that compiled code hides.

use expect_test::expect;

use crate::check;

const READ: &str = r#"fun get (n_1 : i64, xs_2 : [n_1]i32, i_3 : i64) : {i32} = {
      let {x_4 : i32} = xs_2[i_3]
      in {x_4} }
    entry("main", {xs: []i32, k: i64, used: bool}, i32) main (n_1 : i64, xs_2 : [n_1]i32, k_3 : i64, used_4 : bool) : {i32} = {
      let {sum_5 : i32} = loop {s_6 : i32} = {0i32} for i_7:i64 < k_3 do {
        let {x_8 : i32} = apply get(n_1, xs_2, i_7) : {i32}
        let {seen_9 : i64} = trace("i", i_7)
        let {t_10 : i32} = add32(s_6, x_8)
        in {t_10} }
      let {r_11 : i32} = if used_4 then {sum_5} else {-1i32} : {i32}
      in {r_11} }"#;

#[test]
fn a_read_out_of_bounds_is_an_error_only_once_it_matters() {
    check(
        READ,
        "[7] 2 false",
        expect![[r#"
        i: 0i64
        i: 1i64
        -1i32"#]],
    );
    check(
        READ,
        "[7] 2 true",
        expect![[r#"
        i: 0i64
        i: 1i64
        2: `xs_2[1]` is out of bounds for an array of shape [1]
        11: result 0 depends on it
        6: in the call of `get`
        5: with i_7 = 1"#]],
    );
}

#[test]
fn a_branch_on_an_undefined_value_is_undefined() {
    let text = r#"entry("main", {x: i32, guard: bool}, bool) main (x_1 : i32, guard_2 : bool) : {bool} = {
        let {q_3 : i32} = sdiv32(12i32, x_1)
        let {big_4 : bool} = slt32(5i32, q_3)
        let {r_5 : bool} = if big_4 then {false} else {true} : {bool}
        let {both_6 : bool} = logand(guard_2, r_5)
        in {both_6} }"#;
    check(text, "0 false", expect!["false"]);
    check(
        text,
        "0 true",
        expect![[r#"
        2: division by zero: sdiv32(12i32, 0i32)
        6: result 0 depends on it"#]],
    );
}

#[test]
fn uninitialised_elements_may_be_copied_but_not_used() {
    let text = r#"entry("main", {i: i64, n: i64}, {i32, []i32}) main (i_1 : i64, n_2 : i64) : {i32, [n_2]i32} = {
        let {raw_3 : [2i64]i32} = scratch(i32, 2i64)
        let {half_4 : [2i64]i32} = raw_3 with [0i64] = 5i32
        let {copied_5 : [2i64]i32} = copy(half_4)
        let {x_6 : i32} = copied_5[i_1]
        let {start_7 : [n_2]i32} = copied_5[0i64 :+ n_2 * 1i64]
        in {x_6, start_7} }"#;
    check(text, "0 1", expect!["5i32\n[5i32]"]);
    check(
        text,
        "1 1",
        expect![[r#"
        5: `copied_5[1]` was never initialised
        2: it comes from `raw_3`
        7: result 0 depends on it"#]],
    );
    check(
        text,
        "0 2",
        expect![[r#"
        7: element [1] of result 1 was never initialised
        2: it comes from `raw_3`"#]],
    );
}

#[test]
fn sizes_must_be_those_in_the_types() {
    let text = r#"entry("main", {xs: []i32, ys: []i32, k: i64}, {[]i32}) main (n_1 : i64, xs_2 : [n_1]i32, ys_3 : [n_1]i32, k_4 : i64) : {[2i64]i32} = {
        let {both_5 : [k_4]i32} = concat@0(k_4, xs_2, ys_3)
        let {same_6 : [2i64]i32} = reshape(both_5, (0::1=>[2i64]; [2i64]))
        let {unused_7 : [9i64]i32} = reshape(both_5, (0::1=>[9i64]; [9i64]))
        in {same_6} }"#;
    check(text, "[1] [2] 2", expect!["[1i32, 2i32]"]);
    check(
        text,
        "[1] [2, 3] 3",
        expect!["1: the argument `ys` has shape [2], but dimension 1 must be 1, as `xs` says that `n_1` is"],
    );
    check(text, "[1] [2] 3", expect!["2: the arrays add up to a size of 2, but the type says 3"]);
    check(text, "[1] [2] -2", expect!["2: the size of an array is negative: -2"]);
    check(
        text,
        "[1, 2] [3, 4] 4",
        expect![[r#"
        3: `both_5` has shape [4], so it cannot be given the shape [2]
        5: element [0] of result 0 depends on it"#]],
    );
}

#[test]
fn a_write_out_of_bounds_stops_the_run_and_names_the_thread() {
    let text = r#"entry("main", {}, {}) main () : {} = {
        let {} = segmap() (row_1 < 2i64, column_2 < 3i64) (~flat_3) : {} {
          let {xs_4 : [2i64]i32} = scratch(i32, 2i64)
          let {ys_5 : [2i64]i32} = xs_4 with [column_2] = 0i32
          return {} }
        in {} }"#;
    check(
        text,
        "",
        expect![[r#"
        4: `xs_4[2]` is out of bounds for an array of shape [2]
        2: with column_2 = 2
        2: with row_1 = 0"#]],
    );
}

#[test]
fn runaway_allocation_and_recursion_end_in_an_error() {
    let huge = r#"entry("main", {n: i64}, {}) main (n_1 : i64) : {} = {
        let {xs_2 : [n_1][n_1]i8} = replicate([n_1][n_1], 0i8) in {} }"#;
    check(
        huge,
        "9000000000",
        expect![
            "2: out of memory: an array of shape [9000000000][9000000000] would take the interpreter past its 4 GiB"
        ],
    );
    let endless = r#"entry("main", {}, {}) main () : {} = { let {} = apply main() : {} in {} }"#;
    let failure = crate::shown(endless, "", &Default::default());
    assert!(failure.starts_with("1: the recursion is too deep") && failure.lines().count() < 30, "{failure}");
}
