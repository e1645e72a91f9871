//! Converts between byte offsets and lines and columns.
//!
//! As in LSP, `\n`, `\r\n` and a lone `\r` each end a line. An edit updates the index without a pass over
//! the text, and a position that does not exist is clamped to the nearest one that does.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineIndex {
    /// Ascending, from 0.
    starts: Vec<usize>,
}

/// Both count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: usize,
    pub column: usize,
}

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    Utf8,
    #[default]
    Utf16,
    Character,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        LineIndex { starts: std::iter::once(0).chain(starts_after(text, 0..text.len())).collect() }
    }

    /// Follows an edit, which made `text` by putting so many bytes in place of `range`.
    pub fn update(&mut self, text: &str, range: Range<usize>, inserted: usize) {
        // The edit may join or split a `\r\n` that starts just before it.
        let from = range.start.saturating_sub(1);
        let first = self.starts.partition_point(|&start| start <= from);
        let end = self.starts.partition_point(|&start| start <= range.end);
        self.starts[end..].iter_mut().for_each(|start| *start = *start - range.len() + inserted);
        self.starts.splice(first..end, starts_after(text, from..range.start + inserted));
    }

    /// The bytes of a line, without its end.
    pub fn line(&self, text: &str, line: usize) -> Range<usize> {
        let start = self.starts.get(line).copied().unwrap_or(text.len());
        let next = self.starts.get(line + 1).copied().unwrap_or(text.len());
        start..start + text[start..next].trim_end_matches(['\n', '\r']).len()
    }

    /// Counts from 0.
    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    pub fn position(&self, text: &str, offset: usize, unit: Unit) -> LineColumn {
        let line = self.line_at(offset);
        let before = &text[self.starts[line]..offset];
        let column = if before.is_ascii() { before.len() } else { before.chars().map(|c| unit.len(c)).sum() };
        LineColumn { line, column }
    }

    /// A column inside a character means its start.
    pub fn offset(&self, text: &str, position: LineColumn, unit: Unit) -> usize {
        let line = self.line(text, position.line);
        let mut column = 0;
        let found = text[line.clone()].char_indices().find(|&(_, c)| {
            column += unit.len(c);
            column > position.column
        });
        found.map_or(line.end, |(offset, _)| line.start + offset)
    }
}

impl Unit {
    fn len(self, c: char) -> usize {
        match self {
            Unit::Utf8 => c.len_utf8(),
            Unit::Utf16 => c.len_utf16(),
            Unit::Character => 1,
        }
    }
}

/// The starts of the lines that follow a line end whose last byte is in `range`.
fn starts_after(text: &str, range: Range<usize>) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let after_breaks =
        memchr::memchr2_iter(b'\n', b'\r', &bytes[range.clone()]).map(move |at| range.start + at + 1);
    after_breaks.filter(|&start| !bytes[start - 1..].starts_with(b"\r\n"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TEXT: &str = "a\r\né𝕏b\rc\n";

    fn offset(line: usize, column: usize, unit: Unit) -> usize {
        LineIndex::new(TEXT).offset(TEXT, LineColumn { line, column }, unit)
    }

    #[test]
    fn columns_count_the_chosen_unit() {
        let b = TEXT.find('b').unwrap();
        for (unit, column) in [(Unit::Utf8, 6), (Unit::Utf16, 3), (Unit::Character, 2)] {
            assert_eq!(LineIndex::new(TEXT).position(TEXT, b, unit), LineColumn { line: 1, column });
            assert_eq!(offset(1, column, unit), b);
        }
        assert_eq!(offset(2, 0, Unit::Utf16), TEXT.find('c').unwrap());
    }

    #[test]
    fn positions_that_do_not_exist_are_clamped() {
        assert_eq!(offset(0, 99, Unit::Utf16), 1);
        assert_eq!(offset(1, 2, Unit::Utf16), TEXT.find('𝕏').unwrap());
        assert_eq!(offset(99, 1, Unit::Utf8), TEXT.len());
    }

    fn text() -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(vec!['a', '𝕏', '\r', '\n']), 0..8)
            .prop_map(String::from_iter)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn an_edited_index_equals_a_new_one(before in text(), old in text(), after in text(), new in text()) {
            let text = format!("{before}{new}{after}");
            let mut index = LineIndex::new(&format!("{before}{old}{after}"));
            index.update(&text, before.len()..before.len() + old.len(), new.len());
            prop_assert_eq!(index, LineIndex::new(&text));
        }
    }
}
