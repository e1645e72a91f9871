//! The differences between two dumps that remain when tags, source locations and lists of aliases are ignored.
//!
//! Each dump is cut into `rows` at the edges of its statements. `matching` pairs the rows, and with them the
//! names that they bind. `render` writes both dumps so that only rows which really differ look different.
//! All of this goes by the syntax tree, so a dump may have errors.

mod matching;
mod render;
mod rows;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::{File, Snapshot, TextSize};

/// Two texts that differ only in `changes`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// With the tags of the new dump, and its items in that one's order.
    pub old: Vec<Line>,
    pub new: Vec<Line>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    /// A place in the dump that is on this line, or near it where the layouts differ.
    pub source: TextSize,
}

/// Lines that stand in place of others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// The function that it is in, or `types` or `constants`.
    pub item: String,
}

impl Snapshot {
    /// `file` is the old dump.
    pub fn compare(&self, file: File, new: &Snapshot, new_file: File) -> Comparison {
        let (old, new) = (rows::items(&self.db, file), rows::items(&new.db, new_file));
        render::render(&matching::Matching::new(&old, &new))
    }
}
