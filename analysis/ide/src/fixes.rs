//! Edits that mend a diagnostic.

use crate::{Diagnostic, File, Snapshot, TextEdit, TextRange};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub diagnostic: Diagnostic,
    /// In the order of the text, and apart from each other.
    pub edits: Vec<TextEdit>,
}

impl Snapshot {
    /// For the diagnostics that touch `range`. The best fix for each comes first.
    pub fn fixes(&self, _file: File, _range: TextRange) -> Vec<Fix> {
        Vec::new()
    }
}
