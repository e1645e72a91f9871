use expect_test::{Expect, expect};
use itertools::Itertools;

use super::{Expected, test_blocks};

fn check(text: &str, expected: Expect) {
    let describe = |text: &str| {
        let words = |text: &str| text.split_whitespace().join(" ");
        let mut lines = String::new();
        for block in test_blocks(text) {
            for case in block.cases {
                let outcome = match case.expected {
                    Expected::Success => "succeeds".to_owned(),
                    Expected::Values(values) => words(&values),
                    Expected::Error(regex) => format!("/{regex}/"),
                    Expected::Skipped(reason) => format!("skipped: {reason}"),
                };
                let line = text[..case.range.start().into()].lines().count();
                let name = case.name.map(|name| format!(" <{name}>")).unwrap_or_default();
                lines += &format!("{line} {}{name}({}) {outcome}\n", case.entry, words(&case.input));
            }
            lines.extend(block.error.map(|error| format!("<{}> {}\n", &text[error.range], error.message)));
        }
        lines
    };
    expected.assert_eq(&describe(text));
    assert_eq!(describe(text), describe(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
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
            5 f <a \" name>([1, 2]) 3
            5 blå <a \" name>([1, 2]) 3
            11 main() succeeds
            11 main(1) /is (odd|even)/
            12 main(2) //
        "#]],
    );
}

#[test]
fn what_is_not_supported_is_skipped() {
    check(
        "-- ==
-- error: type
-- input @ data/a.in output { 1 }
-- input { 1 } output @ a.out
-- random input { [9]i32 }
-- script input { f {x = 1} }
-- input { 2 } auto output
-- notest input { 3 } output { 3 }
-- structure gpu { SegMap 1 }
-- warning: unused
-- property: p",
        expect![[r#"
            2 main() skipped: `error:` without an input is not supported
            3 main() skipped: values from a file are not supported
            4 main(1) skipped: values from a file are not supported
            5 main([9]i32) skipped: `random input` is not supported
            6 main(f {x = 1}) skipped: `script input` is not supported
            7 main(2) skipped: `auto output` is not supported
            8 main(3) skipped: it has the tag `disable` or `notest`
            9 main() skipped: `structure` is not supported
            10 main() skipped: `warning:` is not supported
            11 main() skipped: `property:` is not supported
        "#]],
    );
}

#[test]
fn the_tags_of_one_block_disable_the_file() {
    check(
        "-- ==\n-- tags { disable }\n\n-- ==\n-- input { 1 }",
        expect![[r#"
            5 main(1) skipped: it has the tag `disable` or `notest`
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
            2 main(1) succeeds
            <ouptut> expected `input`, but found `ouptut`
            <{> this `{` is not closed
            <error: (> the regular expression is invalid: found open group without closing ')'
            <entry:> expected the name of an entry point
            <"name> expected a name with a closing `"`, but found `"name`
            <> expected `{`, but the test block has ended
        "#]],
    );
}
