use expect_test::{Expect, expect};
use itertools::Itertools;

use super::{Expectation, Values, case_blocks};

fn check(text: &str, expected: Expect) {
    let describe = |text: &str| {
        let mut lines = String::new();
        for case in case_blocks(text).into_iter().flat_map(|block| block.cases) {
            let outcome = match &case.expected {
                Expectation::Success => "succeeds".to_owned(),
                Expectation::Values(Values::Text(values)) => values.split_whitespace().join(" "),
                Expectation::Values(Values::File(path)) => format!("@{path}"),
                Expectation::Auto => "auto".to_owned(),
                Expectation::Error(regex) => format!("/{regex}/"),
                Expectation::Skipped(reason) => format!("skipped: {reason}"),
                Expectation::Malformed(message) => format!("<{}> {message}", &text[case.range]),
            };
            let line = db::line_index::LineIndex::new(text).line_at(case.range.start().into()) + 1;
            lines += &format!("{line} {}: {outcome}\n", case.title());
        }
        lines
    };
    expected.assert_eq(&describe(text));
    assert_eq!(describe(text), describe(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
    assert_eq!(describe(text), describe(&text.replace('\n', "\r")));
}

#[test]
fn cases_have_names_tags_and_several_entry_points() {
    check(
        r#"-- A description with input { 0 }.
-- ==
-- tags { slow }
-- entry: f blå
-- "a \" name" compiled nobench input {
--   [1,
--    2] } output { 3 }

-- input { 0 }
--==
-- input {} input{1} error: is (odd|even)
-- input { 2 }
-- error:"#,
        expect![[r#"
            5 `f` on "a \" name": 3
            5 `blå` on "a \" name": 3
            11 `main`: succeeds
            11 `main` on { 1 }: /is (odd|even)/
            12 `main` on { 2 }: //
        "#]],
    );
}

#[test]
fn other_kinds_of_case_are_read_or_skipped() {
    check(
        "-- ==
-- error: type
-- input @ data/a.in output { 1 }
-- input { 1 } output @ a.out
-- random input { [9]i32 }
-- script input { f {x = 1} }
-- input { \"}\" } auto output
-- notest input { 3 } output { 3 }
-- structure gpu { SegMap 1 }
-- warning: unused
-- property: p",
        expect![[r#"
            2 `main`: skipped: `error:` without an input is not supported
            3 `main` on data/a.in: 1
            4 `main` on { 1 }: @a.out
            5 `main` on random { [9]i32 }: succeeds
            6 `main` on { f {x = 1} }: skipped: `script input` is not supported
            7 `main` on { "}" }: auto
            8 `main` on { 3 }: skipped: it has the tag `disable` or `notest`
            9 `main`: skipped: `structure` is not supported
            10 `main`: skipped: `warning:` is not supported
            11 `main`: skipped: `property:` is not supported
        "#]],
    );
}

#[test]
fn the_tags_of_one_block_disable_the_file() {
    check(
        "-- ==\n-- tags { disable }\n\n-- ==\n-- input { 1 }",
        expect![[r#"
            5 `main` on { 1 }: skipped: it has the tag `disable` or `notest`
        "#]],
    );
}

#[test]
fn a_malformed_block_says_where() {
    check(
        "-- ==
-- input { 1 } ouptut { 2 }
-- ==
-- input { 1
-- ==
-- input { 1 } error: (
-- ==
-- entry:
-- ==
-- \"name
-- ==
-- input",
        expect![[r#"
            2 `main` on { 1 }: succeeds
            2 the test block: <ouptut> expected `input`, but found `ouptut`
            4 the test block: <{> this `{` is not closed
            6 the test block: <error: (> the regular expression is invalid: found open group without closing ')'
            8 the test block: <entry:> expected the name of an entry point
            10 the test block: <"name> expected a name with a closing `"`, but found `"name`
            12 the test block: <> expected `{`, but the test block has ended
        "#]],
    );
}
