//! Makes new text look like the text around it.

use itertools::Itertools;
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

use crate::TextEdit;
use crate::completion::cursor::code_before;

pub(crate) const BLANKS: [char; 2] = [' ', '\t'];
pub(crate) const LINE_BREAKS: [char; 2] = ['\n', '\r'];
pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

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
    match memchr::memchr2(b'\n', b'\r', text.as_bytes()).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// The white space that reaches the column of `offset`.
pub(crate) fn indentation(text: &str, offset: TextSize) -> String {
    let before = text[..offset.into()].rsplit(LINE_BREAKS).next().unwrap_or_default();
    let before = before.trim_start_matches(BYTE_ORDER_MARK);
    before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect()
}

/// Whether [`indentation`] gives `wanted`, which this tells without reading all of a long line.
pub(crate) fn is_indented_by(text: &str, offset: TextSize, wanted: &str) -> bool {
    let ends_search = |c: &char| LINE_BREAKS.contains(c) || *c == BYTE_ORDER_MARK;
    let mut before = text[..offset.into()].chars().rev().take_while(|c| !ends_search(c));
    before.nth(wanted.len()).is_none() && indentation(text, offset) == wanted
}

/// Deletes `range` and the blanks after it, and its lines if nothing else is on them.
pub(crate) fn deletion(text: &str, range: TextRange) -> TextEdit {
    let before = &text[..range.start().into()];
    let after = text[range.end().into()..].trim_start_matches(BLANKS);

    let (kept_before, kept_after) = match after.strip_prefix("\r\n").or(after.strip_prefix(LINE_BREAKS)) {
        Some(next_line) if starts_line(text, range.start()) => (before.trim_end_matches(BLANKS), next_line),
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
    offset + TextSize::of(rest.split(LINE_BREAKS).next().unwrap_or(rest))
}

/// The start of the lines of comments directly above the code that starts at `offset`, or else `offset`. Those that
/// open the file are about all of it, and so is a test block.
fn before_leading_comments(root: Node<'_>, text: &str, offset: TextSize) -> TextSize {
    let Some(code) = code_before(root, offset) else { return offset };
    let gap = TextRange::new(code.range().end(), offset);
    let comments = root.tokens_in(gap).filter(|it| it.kind() == K::Comment).map(Token::range).collect_vec();
    let mut start = offset;
    for comment in comments.into_iter().rev() {
        let between = &text[TextRange::new(comment.end(), start)];
        if has_blank_line(between) || !starts_line(text, comment.start()) {
            break;
        }
        start = comment.start();
    }
    if driver::case_blocks(&text[TextRange::new(start, offset)]).is_empty() { start } else { offset }
}

/// `range` with the comments above it and the one at the end of its line.
pub(crate) fn with_own_comments(root: Node<'_>, text: &str, range: TextRange) -> TextRange {
    TextRange::new(
        before_leading_comments(root, text, range.start()),
        after_trailing_comment(text, range.end()),
    )
}

pub(crate) fn has_blank_line(white_space: &str) -> bool {
    LINE_BREAKS.iter().any(|&it| white_space.matches(it).count() > 1)
}

/// Whether only blanks follow `offset` on its line.
pub(crate) fn ends_line(text: &str, offset: TextSize) -> bool {
    text[offset.into()..].trim_start_matches(BLANKS).chars().next().is_none_or(|c| LINE_BREAKS.contains(&c))
}

/// Whether only white space comes before `offset` on its line.
pub(crate) fn starts_line(text: &str, offset: TextSize) -> bool {
    let mut before = text[..offset.into()].chars().rev().take_while(|c| !LINE_BREAKS.contains(c));
    before.all(|c| c.is_whitespace() || c == BYTE_ORDER_MARK)
}
