//! Removes the source locations before statements: in the selection, or without one in the whole file.

use ir::Form;
use itertools::Itertools;
use syntax::SyntaxKind as K;

use super::{Refusal, Site};
use crate::TextEdit;
use crate::layout;

pub(super) fn is_present(site: &Site<'_>) -> bool {
    site.dialect().shows(Form::Provenance)
        && (site.range.is_empty() || site.selected_tokens().any(|token| token.kind() == K::Provenance))
}

pub(super) fn strip(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    let range = if site.range.is_empty() { site.root.range() } else { site.range };
    let scope = Site { range, ..*site };
    let strings = scope.selected_tokens().filter(|token| token.kind() == K::Provenance);
    let edits = strings.map(|token| layout::deletion(site.text, token.range())).collect_vec();
    if edits.is_empty() { Err(Refusal::NotHere("there is no provenance here")) } else { Ok(edits) }
}
