//! A test is a program with each expected diagnostic written at the end of its line, as
//! `-- error[code] token`. Any other diagnostic fails the test, unused bindings aside.
//!
//! The programs are the files in `cases/`, whose extension gives the representation, and the examples
//! of `docs/diagnostics.md`.

use std::path::Path;

use futhark_ir_check::{Code, Diagnostic, Severity, check_program};
use ir::Rep;
use lower::Lowered;
use syntax::Parse;

const MANUAL: &str = include_str!("../../../../docs/diagnostics.md");

fn diagnostics(text: &str, rep: Option<Rep>) -> (Lowered, Vec<Diagnostic>) {
    let lowered = Lowered::new(&Parse::new(text.to_owned()), None);
    let found = check_program(&lowered.program, rep.unwrap_or(lowered.program.dialect.rep()));
    (lowered, found)
}

fn line_of(text: &str, range: syntax::TextRange) -> usize {
    text[..range.start().into()].matches('\n').count() + 1
}

fn check(name: &str, text: &str, rep: Option<Rep>) {
    let (lowered, diagnostics) = diagnostics(text, rep);
    let syntax_errors =
        Parse::new(text.to_owned()).errors().iter().map(|error| error.range).collect::<Vec<_>>();
    let syntax_errors =
        syntax_errors.into_iter().chain(lowered.root().problems().into_iter().map(|(range, _)| range));
    let shown = diagnostics.iter().filter(|found| found.code != Code::Unused || text.contains("[unused]"));
    let located =
        shown.map(|found| (lowered.root().range_of(found.place).unwrap(), found.severity, found.code));
    let describe = |(range, severity, code): (_, Severity, Code)| {
        (
            line_of(text, range),
            format!("{}[{}] {}", format!("{severity:?}").to_lowercase(), code.name(), &text[range]),
        )
    };
    let mut found: Vec<_> = syntax_errors
        .map(|range| (range, Severity::Error, Code::Syntax))
        .chain(located)
        .map(describe)
        .collect();
    let is_expectation =
        |comment: &&str| ["error[", "warning[", "hint["].iter().any(|start| comment.starts_with(start));
    let mut expected: Vec<_> = (1..)
        .zip(text.lines())
        .flat_map(|(number, line)| {
            line.split("-- ")
                .skip(1)
                .filter(is_expectation)
                .map(move |comment| (number, comment.trim().to_owned()))
        })
        .collect();
    found.sort();
    expected.sort();
    let [unexpected, missed] = [(&found, &expected), (&expected, &found)]
        .map(|(a, b)| a.iter().filter(|item| !b.contains(item)).collect::<Vec<_>>());
    assert!(found == expected, "{name}\nunexpected: {unexpected:?}\nmissed: {missed:?}");
}

#[test]
fn cases() {
    let files: Vec<_> =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/check/cases").read_dir().unwrap().collect();
    assert!(!files.is_empty());
    for path in files.into_iter().map(|entry| entry.unwrap().path()) {
        let rep = Rep::from_extension(path.extension().unwrap().to_str().unwrap());
        check(&path.display().to_string(), &std::fs::read_to_string(&path).unwrap(), rep);
    }
}

#[test]
fn the_manual_has_a_true_example_of_each_code() {
    for code in Code::ALL.iter().map(|code| code.name()) {
        let section =
            MANUAL.split("\n### ").find(|section| section.starts_with(&format!("`{code}`"))).expect(code);
        let (language, example) =
            section.split("```").nth(1).and_then(|block| block.split_once('\n')).expect(code);
        assert!(example.contains(&format!("[{code}]")), "{code}");
        check(code, example, Rep::from_extension(language.trim()));
    }
}

/// The first diagnostic, with the line and text of each related place.
fn explanation(text: &str) -> Vec<String> {
    let (lowered, diagnostics) = diagnostics(text, None);
    let related = diagnostics[0].related.iter().map(|(place, message)| {
        let range = lowered.root().range_of(*place).unwrap();
        format!("{} {}: {message}", line_of(text, range), &text[range])
    });
    std::iter::once(diagnostics[0].message.clone()).chain(related).collect()
}

#[test]
fn a_use_after_consumption_shows_the_chain_of_aliases() {
    let text = "fun f (xss_1 : *[2i64][2i64]i32) : {i32} = {
        let {row_2 : [2i64]i32} = xss_1[0i64, 0i64 :+ 2i64 * 1i64]
        let {t_3 : [2i64][2i64]i32} = rearrange(xss_1, (1, 0))
        let {new_4 : [2i64]i32} = row_2 with [0i64] = 1i32
        let {x_5 : i32} = t_3[0i64, 0i64]
        in {x_5} }";
    let expected = [
        "`t_3` is used after `row_2`, which it shares memory with, was consumed",
        "4 row_2: consumed here",
        "3 t_3: `t_3` aliases `xss_1` because of this",
        "2 row_2: `row_2` aliases `xss_1` because of this",
    ];
    assert_eq!(explanation(text), expected);
}

#[test]
fn a_tag_bound_twice_shows_the_first_binding() {
    let text = "fun f (x_1 : i32) : {i32} = {\n let {y_1 : i32} = 2i32 in {y_1} }";
    assert_eq!(explanation(text), ["tag 1 is bound twice: `x_1` has it already", "1 x_1: first bound here"]);
}

#[test]
fn a_mismatch_says_what_was_expected_and_what_was_found() {
    let text = "fun f (x_1 : f32) : {i32} = {\n let {y_2 : i32} = add32(x_1, 1i32) in {y_2} }";
    assert_eq!(
        explanation(text),
        ["expected `i32`, found `x_1` of type `f32`", "1 x_1: `x_1` is bound here"]
    );
}
