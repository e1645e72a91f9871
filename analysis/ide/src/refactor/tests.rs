mod extract;
mod inline;
mod tags;
mod tidy;

use expect_test::{Expect, expect};
use syntax::{TextRange, TextSize};

use super::Refactoring::{self, *};
use crate::fixture;

/// One `$0` marks the cursor, and two a selection. What can be done must be offered, and must come out the
/// same with other line ends and with a byte-order mark.
fn check(refactoring: Refactoring, marked: &str, expected: Expect) {
    let result = refactored(refactoring, marked);
    expected.assert_eq(&result);
    for line_end in ["\r\n", "\r"] {
        assert_eq!(refactored(refactoring, &marked.replace('\n', line_end)), result.replace('\n', line_end));
    }
    assert_eq!(refactored(refactoring, &format!("\u{feff}{marked}")).trim_start_matches('\u{feff}'), result);
}

fn refactored(refactoring: Refactoring, marked: &str) -> String {
    let (snapshot, file) = fixture::file(&marked.replace("$0", ""));
    let range = marked_range(marked);
    match snapshot.refactor(file, range, refactoring) {
        Ok(edits) => {
            assert!(snapshot.refactorings(file, range).contains(&refactoring));
            fixture::replace(snapshot.text(file), edits.into_iter().map(|it| (it.range, it.new_text)))
        }
        Err(refusal) => format!("refused: {refusal}"),
    }
}

fn marked_range(marked: &str) -> TextRange {
    let (before, after) = marked.split_once("$0").unwrap();
    TextRange::at(TextSize::of(before), TextSize::of(after.split_once("$0").map_or("", |(inside, _)| inside)))
}

#[test]
fn only_what_fits_the_place_is_offered() {
    let offered = |marked: &str| {
        let text = format!("fun f (x_1 : i32) : {{i32}} = {{\n{marked}\n  in {{y_2}}\n}}");
        let (snapshot, file) = fixture::file(&text.replace("$0", ""));
        snapshot.refactorings(file, marked_range(&text))
    };
    assert_eq!(offered("let {y_2 : i32} = $0x_1"), [InlineVariable, ApplyOptimiser, RenumberTags]);
    assert_eq!(offered("let {y_2 : i32} = $0neg_i32 x_1"), [ApplyOptimiser, RenumberTags]);
    assert_eq!(
        offered("$0let {y_2 : i32} = neg_i32 x_1$0"),
        [ExtractFunction, FreshTags, ApplyOptimiser, RenumberTags]
    );
    assert_eq!(offered("$0let {y_2 : i32} = nowhere_9$0"), [FreshTags, RenumberTags]);
}

#[test]
fn a_dump_that_loses_its_aliases_gets_a_name_source() {
    let (snapshot, file, offset) = crate::fixture::position(
        r#"types { }
entry("main", {}, i32) main () : {i32} = { let {$0x_1 : ({}, i32)} = add32(1i32, 2i32) in {x_1} }"#,
    );
    let edits =
        snapshot.refactor(file, crate::TextRange::empty(offset), super::Refactoring::ApplyOptimiser).unwrap();
    assert!(edits[0].range.end() == 0.into() && edits[0].new_text.starts_with("name_source {"), "{edits:?}");
}
