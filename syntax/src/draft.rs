//! A text that is being edited, which remembers how much of it the last tree still describes.

use std::ops::Range;
use std::sync::Arc;

use crate::reuse::Unchanged;
use crate::{Parse, Tree};

/// A text that is edited in place. Copying and comparing a huge text would take longer than all the rest
/// of an edit.
#[derive(Default)]
pub struct Draft {
    text: String,
    /// The tree of an earlier version, and how much of the text it still describes.
    base: Option<(Tree, Unchanged)>,
}

impl Draft {
    pub fn new(parse: Parse) -> Draft {
        let mut draft = Draft::from(Arc::unwrap_or_clone(parse.text));
        draft.rebase(parse.tree);
        draft
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn replace(&mut self, range: Range<usize>, inserted: &str) {
        if let Some((_, unchanged)) = &mut self.base {
            let same = Unchanged::between(&self.text[range.clone()], inserted);
            *unchanged = Unchanged {
                prefix: unchanged.prefix.min(range.start + same.prefix),
                suffix: unchanged.suffix.min(self.text.len() - range.end + same.suffix),
            };
        }
        self.text.replace_range(range, inserted);
    }

    /// The tree of the present text, which shares what the edits left alone with the earlier one.
    pub fn tree(&self) -> Tree {
        match &self.base {
            Some((tree, unchanged)) => Tree::reusing(&self.text, Some((&tree.output, *unchanged))),
            None => Tree::new(&self.text),
        }
    }

    /// Counts later edits from `tree`, which must be that of the present text.
    pub fn rebase(&mut self, tree: Tree) {
        self.base = Some((tree, Unchanged::all_of(&self.text)));
    }

    /// The same as [`Parse::reparse`] with the present text.
    pub fn parse(self) -> Parse {
        Parse { tree: self.tree(), text: Arc::new(self.text) }
    }
}

impl From<String> for Draft {
    fn from(text: String) -> Draft {
        Draft { text, base: None }
    }
}
