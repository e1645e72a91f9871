//! Operations that Futhark leaves undefined give a value, and a note.

use expect_test::expect;

use crate::check;

/// Whether a program that is this expression gets a note.
fn is_noted(expression: &str, ty: &str) -> bool {
    let text = format!(
        "entry(\"main\", {{}}, {ty}) main () : {{{ty}}} = {{ let {{x_1 : {ty}}} = {expression} in {{x_1}} }}"
    );
    crate::shown(&text, "", &Default::default()).contains("depends on the machine")
}

#[test]
fn a_note_starts_where_the_meaning_ends() {
    // Each row has the type of the result, an expression that is only just defined, and one that is not.
    for (ty, defined, undefined) in [
        ("i32", "fptosi f64 2147483647.9f64 to i32", "fptosi f64 2147483648.0f64 to i32"),
        ("i8", "fptosi f32 -128.9f32 to i8", "fptosi f32 -129.0f32 to i8"),
        ("i64", "fptosi f32 f32.nan to i64", "fptosi f16 f16.nan to i64"),
        ("i64", "fptosi f64 -f64.inf to i64", "fptosi f64 -1e19f64 to i64"),
        ("i8", "fptoui f32 255.5f32 to i8", "fptoui f32 256.0f32 to i8"),
        ("i32", "fptoui f64 -1.0f64 to i32", "fptoui f64 3e9f64 to i32"),
        ("i32", "fptoui f16 -0.5f16 to i32", "fptoui f16 -1.0f16 to i32"),
        ("i8", "shl8(1i8, 7i8)", "shl8(1i8, 8i8)"),
        ("i32", "lshr32(1i32, 0i32)", "lshr32(1i32, -1i32)"),
        ("i64", "ashr64(1i64, 63i64)", "ashr64(1i64, 64i64)"),
        ("i8", "add8(127i8, 1i8)", "add_nw8(127i8, 1i8)"),
        ("i32", "sub_nw32(-2147483647i32, 1i32)", "sub_nw32(-2147483647i32, 2i32)"),
        ("i64", "mul_nw64(4294967296i64, -2147483648i64)", "mul_nw64(4294967296i64, 2147483648i64)"),
        ("i32", "sdiv32(-2147483647i32, -1i32)", "sdiv32(-2147483648i32, -1i32)"),
        ("i32", "srem_safe32(1i32, 0i32)", "srem_safe32(-2147483648i32, -1i32)"),
        ("i8", "udiv_up8(-2i8, 2i8)", "udiv_up8(-1i8, 2i8)"),
        ("i16", "sdiv_up_safe16(32766i16, 2i16)", "sdiv_up_safe16(32767i16, 2i16)"),
        ("i32", "sdiv_up32(-2147483645i32, -1i32)", "sdiv_up32(-2147483646i32, -1i32)"),
        (
            "f32",
            "apply lerp32(0.0f32, 2.0f32, 1.0f32) : {f32}",
            "apply lerp32(0.0f32, 2.0f32, 1.5f32) : {f32}",
        ),
    ] {
        assert!(!is_noted(defined, ty), "{defined}");
        assert!(is_noted(undefined, ty), "{undefined}");
    }
    assert!(!is_noted("squot16(-32768i16, -1i16)", "i16"));
}

#[test]
fn a_statement_has_one_note_though_a_fault_has_the_program_run_twice() {
    check(
        r#"entry("main", {n: i32}, i32) main (n_1 : i32) : {i32} = {
          let {last_2 : i32} = loop {bit_3 : i32} = {0i32} for i_4:i32 < n_1 do {
            let {next_5 : i32} = shl32(1i32, i_4)
            in {next_5} }
          let {bad_6 : i32} = sdiv32(last_2, 0i32)
          let {worse_7 : i32} = shl32(bad_6, 99i32)
          in {worse_7} }"#,
        "40",
        expect![[r#"
            `shl32(1i32, 32i32)` gives 1i32 here, but in Futhark it depends on the machine: the amount is negative, or not below the width of the type
            5: division by zero: sdiv32(128i32, 0i32)
            7: result 0 depends on it"#]],
    );
}
