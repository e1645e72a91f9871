//! Sets up a file for a test.

use std::ops::Range;

use crate::{File, Host, Snapshot, TextRange, TextSize};

pub(crate) fn file(text: &str) -> (Snapshot, File) {
    let mut host = Host::default();
    let file = host.open(text.to_owned(), None);
    (host.snapshot(), file)
}

/// `$0` marks the cursor.
pub(crate) fn position(text: &str) -> (Snapshot, File, TextSize) {
    let (before, after) = text.split_once("$0").expect("the text has a cursor");
    let (snapshot, file) = file(&format!("{before}{after}"));
    (snapshot, file, TextSize::of(before))
}

/// The ranges are in the order of the text.
pub(crate) fn replace(text: &str, edits: impl DoubleEndedIterator<Item = (TextRange, String)>) -> String {
    let mut text = text.to_owned();
    edits.rev().for_each(|(range, new_text)| text.replace_range(Range::<usize>::from(range), &new_text));
    text
}
