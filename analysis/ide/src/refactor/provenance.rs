//! Removes the source locations before statements.

use syntax::{Node, SyntaxKind as K, TextRange};

use super::{Refusal, layout};
use crate::TextEdit;

/// Strips the selection, or without one the whole file.
pub(super) fn strip(text: &str, root: Node<'_>, range: TextRange) -> Result<Vec<TextEdit>, Refusal> {
    let tokens = root.tokens_in(if range.is_empty() { root.range() } else { range });
    let edits: Vec<TextEdit> =
        tokens.filter(|it| it.kind() == K::Provenance).map(|it| layout::deletion(text, it.range())).collect();
    if edits.is_empty() { Err(Refusal::NotHere("there is no provenance here")) } else { Ok(edits) }
}
