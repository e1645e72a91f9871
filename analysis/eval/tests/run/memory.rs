//! Faulty memory passes.

use expect_test::expect;
use futhark_ir_eval::Options;

use crate::shown;

/// Makes two arrays in the given blocks, and then reads the first.
fn run(first: &str, second: &str, bytes: u32, check_memory: bool) -> String {
    let text = format!(
        r#"entry("main", {{}}, i32) main () : {{i32}} = {{
        let {{a_1 : mem}} = alloc({bytes}i64)
        let {{b_2 : mem}} = alloc(8i64)
        let {{ones_3 : [2i64]i32 @ {first}; strides: [1i64]; shape: [2i64]}}}} = replicate([2i64], 1i32)
        let {{twos_4 : [2i64]i32 @ {second}; strides: [1i64]; shape: [2i64]}}}} = replicate([2i64], 2i32)
        let {{x_5 : i32}} = ones_3[1i64]
        in {{x_5}} }}"#
    );
    shown(&text, "", &Options { check_memory, ..Options::default() })
}

const A: &str = "a_1 -> {offset: 0i64";
const B: &str = "b_2 -> {offset: 0i64";

#[test]
fn arrays_apart_are_fine_even_in_one_block() {
    assert_eq!(run(A, B, 8, true), "1i32");
    assert_eq!(run(A, "a_1 -> {offset: 2i64", 16, true), "1i32");
}

#[test]
fn merging_two_live_blocks_is_caught_only_when_asked() {
    assert_eq!(run(A, A, 8, false), "1i32");
    expect![[r#"
        6: the element of `ones_3` should be 1i32, but `twos_4` has overwritten it in `a_1`
        5: `twos_4` is written here
        4: `ones_3` is placed here"#]]
    .assert_eq(&run(A, A, 8, true));
}

#[test]
fn a_block_that_is_too_small_is_caught() {
    expect![[r#"
        4: element [1] of what is taken of `ones_3` is at byte 4, outside the 4 bytes of `a_1`
        2: `a_1` gets its size here"#]]
    .assert_eq(&run(A, B, 4, true));
}

#[test]
fn with_acc_copies_its_other_results_and_a_core_has_one_scratch_area() {
    let text = r#"entry("main", {}, i32) main () : {i32} = {
        let {a_1 : mem} = alloc(4i64)
        let {b_2 : mem} = alloc(8i64)
        let {c_3 : mem} = alloc(8i64)
        let {ys_4 : [2i64]i32 @ c_3 -> {offset: 0i64; strides: [1i64]; shape: [2i64]}} =
          with_acc({}, \ {} : {[2i64]i32} ->
            let {xs_5 : [2i64]i32 @ b_2 -> {offset: 0i64; strides: [1i64]; shape: [2i64]}} =
              segmap() (i_6 < 2i64) (~core_7) : {i32} {
                let {own_8 : [1i64]i32 @ a_1 -> {offset: core_7; strides: [1i64]; shape: [1i64]}} = [7i32] : []i32
                let {x_9 : i32} = own_8[0i64]
                return {returns x_9} }
            in {xs_5})
        let {y_10 : i32} = ys_4[1i64]
        in {y_10} }"#;
    assert_eq!(shown(text, "", &Options { check_memory: true, ..Options::default() }), "7i32");
}
