//! Makes new text look like the text around it.

use itertools::Itertools;
use syntax::{TextRange, TextSize};

use crate::TextEdit;

const BLANKS: [char; 2] = [' ', '\t'];

/// The line end and the indentation at some place in a file.
pub(crate) struct Layout {
    line_end: &'static str,
    indentation: String,
}

impl Layout {
    /// For text that starts at `offset`, such as a statement that goes before the one that starts there.
    pub(crate) fn at(text: &str, offset: TextSize) -> Layout {
        Layout { line_end: line_end(text), indentation: indentation(text, offset) }
    }

    /// Gives `printed` the file's line ends, and indents its lines after the first.
    pub(crate) fn fit(&self, printed: &str) -> String {
        let lines = printed.split('\n').enumerate().map(|(index, line)| match (index, line) {
            (0, _) | (_, "") => line.to_owned(),
            _ => format!("{}{line}", self.indentation),
        });
        lines.format(self.line_end).to_string()
    }
}

/// The first line decides.
pub(crate) fn line_end(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

/// The white space that reaches the column of `offset`.
pub(crate) fn indentation(text: &str, offset: TextSize) -> String {
    let before = line_before(text, offset).trim_start_matches('\u{feff}');
    before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect()
}

/// Deletes `range` and the blanks after it, and its lines if nothing else is on them.
pub(crate) fn deletion(text: &str, range: TextRange) -> TextEdit {
    let before = &text[..range.start().into()];
    let after = text[range.end().into()..].trim_start_matches(BLANKS);
    let margin = before.trim_end_matches(BLANKS);
    let (kept_before, kept_after) = match after.strip_prefix("\r\n").or(after.strip_prefix('\n')) {
        Some(next_line) if margin.is_empty() || margin.ends_with('\n') => (margin, next_line),
        _ => (before, after),
    };
    let range = TextRange::new(TextSize::of(kept_before), TextSize::of(text) - TextSize::of(kept_after));
    TextEdit { range, new_text: String::new() }
}

/// The end of the comment that follows `offset` on its line, or else `offset`.
pub(crate) fn after_trailing_comment(text: &str, offset: TextSize) -> TextSize {
    let rest = &text[offset.into()..];
    if !rest.trim_start_matches(BLANKS).starts_with("--") {
        return offset;
    }
    offset + TextSize::of(rest.split(['\r', '\n']).next().unwrap_or(rest))
}

/// Whether only blanks follow `offset` on its line.
pub(crate) fn ends_line(text: &str, offset: TextSize) -> bool {
    text[offset.into()..].trim_start_matches(BLANKS).chars().next().is_none_or(|c| matches!(c, '\r' | '\n'))
}

fn line_before(text: &str, offset: TextSize) -> &str {
    let before = &text[..offset.into()];
    before.rsplit_once('\n').map_or(before, |(_, line)| line)
}
