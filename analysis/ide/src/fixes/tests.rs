use expect_test::{Expect, expect};

use crate::{Severity, TextRange, fixture};

/// Applies the best fix at the cursor, which must leave no fault, whatever the line ends.
#[track_caller]
fn fixed(marked: &str) -> String {
    let [plain, crlf, cr] = ["\n", "\r\n", "\r"].map(|line_end| {
        let marked = marked.replace('\n', line_end);
        let (snapshot, file, offset) = fixture::position(&marked);
        let fix = snapshot.fixes(file, TextRange::empty(offset)).into_iter().next().expect(&marked);
        let text =
            fixture::replace(snapshot.text(file), fix.edits.into_iter().map(|it| (it.range, it.new_text)));
        let (snapshot, file) = fixture::file(&text);
        let is_fault = |it: &&crate::Diagnostic| it.severity != Severity::Hint || it.code() == "name-source";
        assert_eq!(snapshot.diagnostics(file).iter().find(is_fault), None, "{text}");
        text
    });
    assert_eq!([plain.replace('\n', "\r\n"), plain.replace('\n', "\r")], [crlf, cr]);
    plain
}

#[track_caller]
fn check(marked: &str, expected: Expect) {
    expected.assert_eq(&fixed(marked));
}

fn function(statement: &str) -> String {
    format!(
        "fun twice (m_1 : i64, ys_2 : [m_1]i32) : {{[m_1]i32#([1], [0])}} = {{ {{ys_2}} }}
fun f (n_1 : i64, xs_2 : [n_1]i32, x_30 : i32, x_31 : f32) : {{}} = {{\n  let {statement}\n  in {{}}\n}}"
    )
}

#[test]
fn an_annotation_or_a_name_is_put_right() {
    for (wrong, old, new) in [
        ("{a_5 : $0bool} = add32(x_30, x_30)", "bool", "i32"),
        ("{a_5 : [$03i64]i32} = copy(xs_2)", "3i64", "n_1"),
        ("{a_5 : $0i32} = copy(xs_2)", "i32", "[n_1]i32"),
        ("{a_5 : [n_1]i32} = apply twice(n_1, xs_2) : {$0[n_1]f32#([1], [0])}", "]f32", "]i32"),
        ("{a_5 : [n_1]i8} = map(n_1, {xs_2}, \\ {e_6 : $0f64} : {i8} -> {1i8})", "f64", "i32"),
        ("{a_5 : f32} = fadd32($0x_32, 1.0f32)", "x_32", "x_31"),
        ("{a_5 : i32} = add32($0x_32, 1i32)", "x_32", "x_30"),
        ("{a_5 : i32} = $0xs[0i64]", "xs[", "xs_2["),
        ("{a_5 : i32} = add32($0x, 1i32)", "(x", "(x_30"),
        ("{a_5 : i32} = $0y_30", "y_30", "x_30"),
        ("{a_5 : i32} = $0x_32", "x_32", "x_30"),
        ("{a_5 : f32} = $0x_32", "x_32", "x_31"),
        ("{a_5 : f32} = apply $0sqr32(x_31) : {f32}", "sqr", "sqrt"),
        ("{a_5 : [n_1]i32} = apply $0twcie(n_1, xs_2) : {[n_1]i32#([1], [0])}", "twcie", "twice"),
        ("{a_5 : i32} = $0add33(x_30, x_30)", "add33", "add32"),
        ("{a_5 : i64} = $0sxet i32 x_30 to i64", "sxet", "sext"),
        ("{a_5 : [n_1]i32} = $0replicat([n_1], x_30)", "replicat", "replicate"),
        ("{a_5 : [n_1]i32} = $0cpoy(xs_2)", "cpoy", "copy"),
        ("{a_5 : $0boool} = true", "boool", "bool"),
    ] {
        assert_eq!(fixed(&function(wrong)), function(&wrong.replace("$0", "").replace(old, new)));
    }
}

fn titles(marked: &str) -> Vec<String> {
    let (snapshot, file, offset) = fixture::position(marked);
    snapshot.fixes(file, TextRange::empty(offset)).into_iter().map(|fix| fix.title).collect()
}

#[test]
fn a_consumed_array_is_not_suggested() {
    let text = "fun f (xs_1 : *[2i64]i32) : {[2i64]i32} = {
  let {xs_2 : [2i64]i32} = xs_1 with [0i64] = 1i32
  in {$0xs_3}
}";
    assert_eq!(titles(text), ["Change to `xs_2`"]);
}

#[test]
fn no_fix_takes_a_tag_that_cannot_be_read() {
    let function = |rest: &str| format!("fun f (xs_9223372036854775807 : [2i64]i32, x_1 : i32) : {rest}");
    assert_eq!(titles(&function("{*[2i64]i32} = { {$0xs_9223372036854775807} }")), [""; 0]);
    assert_eq!(titles(&function("{} = { let {$0x_1 : i32} = 1i32 in {} }")), [""; 0]);
}

#[test]
fn an_annotation_keeps_its_memory() {
    check(
        "fun f (m_1 : mem) : {} = {
  let {a_2 : $0[2i64]f32 @ m_1 -> {offset: 0i64; strides: [1i64]; shape: [2i64]}} = scratch(i8, 3i64)
  in {}
}",
        expect![[r#"
            fun f (m_1 : mem) : {} = {
              let {a_2 : [3i64]i8 @ m_1 -> {offset: 0i64; strides: [1i64]; shape: [3i64]}} = scratch(i8, 3i64)
              in {}
            }"#]],
    );
}

#[test]
fn a_fresh_tag_reaches_the_uses_that_mean_this_variable() {
    check(
        "name_source {4}
fun f (x_1 : i32) : {i32, i32} = {
  let {$0y_1 : i32} = add32(x_1, 1i32)
  in {x_1, y_1}
}",
        expect![[r#"
            name_source {5}
            fun f (x_1 : i32) : {i32, i32} = {
              let {y_4 : i32} = add32(x_1, 1i32)
              in {x_1, y_4}
            }"#]],
    );
    check(
        "fun f (x_1 : i32) : {i32} = {
  let {r_2 : i32} = loop {$0x_1 : i32} = {x_1} for i_3:i32 < x_1 do { {x_1} }
  in {x_1}
}",
        expect![[r#"
            fun f (x_1 : i32) : {i32} = {
              let {r_2 : i32} = loop {x_4 : i32} = {x_1} for i_3:i32 < x_1 do { {x_4} }
              in {x_1}
            }"#]],
    );
}

#[test]
fn a_copy_is_consumed_or_returned_instead() {
    check(
        "name_source {3}
fun f (xs_1 : *[2i64]i32) : {[2i64]i32} = {
  let {ys_2 : [2i64]i32} = xs_1 with [0i64] = 1i32
  in {$0xs_1}
}",
        expect![[r#"
            name_source {4}
            fun f (xs_1 : *[2i64]i32) : {[2i64]i32} = {
              let {xs_copy_3 : [2i64]i32} =
                copy(xs_1)
              let {ys_2 : [2i64]i32} = xs_copy_3 with [0i64] = 1i32
              in {xs_1}
            }"#]],
    );
    check(
        "fun f (xs_1 : [2i64]i32) : {*[2i64]i32} = {\n  {$0xs_1}\n}",
        expect![[r#"
        fun f (xs_1 : [2i64]i32) : {*[2i64]i32} = {
          let {xs_copy_2 : [2i64]i32} =
            copy(xs_1)
          in {xs_copy_2}
        }"#]],
    );
    assert!(fixed(&function("{a_5 : [n_1]i32} = $0xs_2 with [0i64] = 1i32")).contains("= xs_copy_32 with"));
}

#[test]
fn name_source_is_raised_or_added() {
    let rest = "types {}\nentry(\"f\", {x: i32}, i32) f (x_7 : i32) : {i32} = { {x_7} }";
    assert_eq!(fixed(&format!("name_source {{$02}}\n\n{rest}")), format!("name_source {{8}}\n\n{rest}"));
    assert_eq!(fixed(&format!("\u{feff}$0{rest}")), format!("\u{feff}name_source {{8}}\n\n{rest}"));
}

#[test]
fn the_form_with_aliases_needs_no_name_source() {
    let is_hinted = |ty: &str| {
        let text = format!(
            "types {{ }}\nentry(\"main\", {{}}, i32) main () : {{i32}} = {{ let {{x_1 : {ty}}} = 1i32 in {{x_1}} }}"
        );
        let (snapshot, file) = crate::fixture::file(&text);
        snapshot.diagnostics(file).iter().any(|diagnostic| diagnostic.code() == "name-source")
    };
    assert!(is_hinted("i32") && !is_hinted("({}, i32)"));
}
