//! A change to the text of a file.

use syntax::TextRange;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub range: TextRange,
    pub new_text: String,
}

/// The edits are in the order of the text.
pub(crate) fn apply(text: &str, edits: &[TextEdit]) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        result.extend([&text[copied..edit.range.start().into()], &edit.new_text]);
        copied = edit.range.end().into();
    }
    result + &text[copied..]
}
