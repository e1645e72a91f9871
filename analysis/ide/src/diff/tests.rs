use expect_test::{Expect, expect};
use itertools::Itertools;

use crate::fixture;

const OLD: &str = r#"name_source {30}
let {k_20 : i32} = 7i32
fun twice_10 (x_1 : i32) : {i32} = {
  "a.fut:1:1-5"
  let {y_2 : i32} = add32(x_1, x_1)
  let {y_3 : i32} = mul32(y_2, k_20)
  let {y_4 : i32} = mul32(y_3, k_20)
  in {y_4}
}
fun twice_11 (x_1 : i32) : {i32} = {
  {x_1}
}
fun main (x_1 : i32) : {i32} = {
  let {n_5 : i64} = get_size(tile_12, tile_size)
  let {z_6 : i32} = apply twice_10(x_1) : {i32}
  in {z_6}
}
"#;

/// As another run of the compiler would print it.
fn shifted(text: &str) -> String {
    let shift = |found: &regex_lite::Captures<'_>| format!("_{}", found[1].parse::<u32>().unwrap() * 3 + 1);
    regex_lite::Regex::new(r"_(\d+)")
        .unwrap()
        .replace_all(text, shift)
        .replace("a.fut:1", "b.fut:9")
        .replace("{30}", "{99}")
}

fn changes(old: &str, new: &str) -> String {
    let ((old, old_file), (new, new_file)) = (fixture::file(old), fixture::file(new));
    let comparison = old.compare(old_file, &new, new_file);
    let mut patched = comparison.old.iter().map(|line| &line.text).collect_vec();
    let mut shown = Vec::new();
    for change in comparison.changes.iter().rev() {
        let (old, new) = (&comparison.old[change.old.clone()], &comparison.new[change.new.clone()]);
        patched.splice(change.old.clone(), new.iter().map(|line| &line.text));
        let lines = old
            .iter()
            .map(|line| format!("-{}\n", line.text))
            .chain(new.iter().map(|line| format!("+{}\n", line.text)));
        shown.insert(0, format!("@ {}\n{}", change.item, lines.format("")));
    }
    assert_eq!(patched, comparison.new.iter().map(|line| &line.text).collect_vec());
    shown.concat()
}

#[track_caller]
fn check(from: &str, to: &str, expected: Expect) {
    assert!(OLD.contains(from));
    expected.assert_eq(&changes(OLD, &shifted(&OLD.replacen(from, to, 1))));
}

#[test]
fn tags_provenance_comments_and_layout_do_not_count() {
    assert_eq!(changes(OLD, &shifted(OLD)), "");
    assert_eq!(changes(OLD, &shifted(OLD).replace(" = ", " = -- note\n\t").replace('\n', "\r\n")), "");
    let assert = |location: &str| {
        format!("let {{c_1 : unit}} = assert(true, {{\"n_{}\"}}, \"{location}\")", location.len())
    };
    assert_eq!(changes(&assert("a.fut:1:2-3"), &assert("a.fut:40:2-3")), "");
}

#[test]
fn nor_does_the_layout_inside_a_name() {
    let text = "let {d<{a\n  b}>_4 : i32} = 1i32\nlet {x_5 : i32} = d<{a\n b}>_4";
    assert_eq!(changes(text, &text.replace('\n', "\r\n\t")), "");
    assert_ne!(changes(text, &text.replace(" b", " c")), "");
}

#[test]
fn the_order_of_functions_does_not_count() {
    let functions = OLD.split("fun ").collect_vec();
    assert_eq!(changes(OLD, &shifted(&[0, 2, 3, 1].map(|index| functions[index]).join("fun "))), "");
}

#[test]
fn an_inserted_statement_is_one_change_even_beside_its_twin() {
    for before in ["  let {y_3", "  let {y_4"] {
        check(
            before,
            &format!("  let {{y_9 : i32}} = mul32(y_2, k_20)\n{before}"),
            expect![[r#"
            @ twice_31
            +  let {y_28 : i32} = mul32(y_7, k_61)
        "#]],
        );
    }
    check(
        "  {x_1}",
        "  let {y_9 : i32} = neg32 x_1\n  in {x_1}",
        expect![[r#"
        @ twice_34
        +  let {y_28 : i32} = neg32 x_4
    "#]],
    );
}

#[test]
fn a_changed_statement_leaves_its_uses_alone() {
    check(
        "add32(x_1, x_1)",
        "add32(x_1, 1i32)",
        expect![[r#"
        @ twice_31
        -  let {y_7 : i32} = add32(x_4, x_4)
        +  let {y_7 : i32} = add32(x_4, 1i32)
    "#]],
    );
    check(
        "7i32",
        "8i32",
        expect![[r#"
        @ constants
        -let {k_61 : i32} = 7i32
        +let {k_61 : i32} = 8i32
    "#]],
    );
}

#[test]
fn another_name_that_differs_only_in_its_tag_counts() {
    check(
        "mul32(y_3",
        "mul32(y_2",
        expect![[r#"
        @ twice_31
        -  let {y_13 : i32} = mul32(y_10, k_61)
        +  let {y_13 : i32} = mul32(y_7, k_61)
    "#]],
    );
    check(
        "apply twice_10",
        "apply twice_11",
        expect![[r#"
        @ main
        -  let {z_19 : i32} = apply twice_31(x_4) : {i32}
        +  let {z_19 : i32} = apply twice_34(x_4) : {i32}
    "#]],
    );
}

#[test]
fn a_renamed_variable_counts_where_it_is_bound() {
    expect![[r#"
        @ main
        -  let {z_6 : i32} = apply twice_10(x_1) : {i32}
        +  let {result_6 : i32} = apply twice_10(x_1) : {i32}
    "#]]
    .assert_eq(&changes(OLD, &OLD.replace("z_6", "result_6")));
}

#[test]
fn a_removed_variable_does_not_pass_for_one_with_its_tag() {
    let old = "fun f () : {i32} = {\nlet {x_1 : i32} = 1i32\nlet {x_2 : i32} = 2i32\nin {x_1}\n}";
    expect![[r#"
        @ f
        -let {x'_1 : i32} = 1i32
        @ f
        -in {x'_1}
        +in {x_1}
    "#]]
    .assert_eq(&changes(old, "fun f () : {i32} = {\nlet {x_1 : i32} = 2i32\nin {x_1}\n}"));
}

#[test]
fn functions_come_and_go_and_may_be_broken() {
    check(
        "fun twice_11 (x_1 : i32) : {i32} = {\n  {x_1}\n}",
        "fun other (x_1 : ) = {",
        expect![[r#"
        @ other
        +fun other (x_4 : ) = {
        @ twice_11
        -fun twice_11 (x_1 : i32) : {i32} = {
        -  {x_1}
        -}
    "#]],
    );
}

#[test]
fn aliases_and_the_location_of_a_trace_are_no_change() {
    let dump = |ty: &str, label: &str| {
        format!("let {{xs_1 : [1i64]i32}} = [1i32] : []i32\nlet {{ys_2 : {ty}}} = trace(\"{label}\", xs_1)\n")
    };
    let plain = dump("[1i64]i32", "a.fut:1:2-3");
    assert_eq!(changes(&plain, &dump("({xs_1},\n     [1i64]i32)", "a.fut:7:2-8:1")), "");
    assert_ne!(changes(&plain, &dump("({xs_1}, [1i64]i64)", "a.fut:1:2-3")), "");
    assert_ne!(changes(&dump("[1i64]i32", "before"), &dump("[1i64]i32", "after")), "");
}
