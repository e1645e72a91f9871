//! A text that is being edited, which remembers how much of it the last tree still describes.

use std::ops::Range;
use std::sync::Arc;

use crate::Parse;
use crate::parser::Output;
use crate::reuse::Unchanged;

/// Edits the text of a [`Parse`] in place. Copying and comparing a huge text would take longer than all
/// the rest of an edit.
pub struct Draft {
    text: String,
    old_tree: Arc<Output>,
    unchanged: Unchanged,
}

impl Draft {
    pub fn new(parse: Parse) -> Draft {
        let unchanged = Unchanged::all_of(&parse.text);
        Draft { text: Arc::unwrap_or_clone(parse.text), old_tree: parse.tree, unchanged }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn replace(&mut self, range: Range<usize>, inserted: &str) {
        let same = Unchanged::between(&self.text[range.clone()], inserted);
        self.unchanged = Unchanged {
            prefix: self.unchanged.prefix.min(range.start + same.prefix),
            suffix: self.unchanged.suffix.min(self.text.len() - range.end + same.suffix),
        };
        self.text.replace_range(range, inserted);
    }

    /// The same as [`Parse::reparse`] with the present text.
    pub fn parse(self) -> Parse {
        Parse::reusing(self.text, Some((&self.old_tree, self.unchanged)))
    }
}
