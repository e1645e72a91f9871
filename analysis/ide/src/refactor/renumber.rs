//! Numbers the tags of a file in the order in which they first occur: from 1, unless its compiler needs large ones.
//!
//! Equal tags stay equal and others stay apart, so even broken code means what it did.

use db::resolve::tag_of;
use ir::{Tag, TagMap};
use rustc_hash::FxHashSet;
use syntax::{TextRange, TextSize, Token};

use super::{Refusal, Site};
use crate::TextEdit;
use crate::fresh;

pub(super) fn has_variables(site: &Site<'_>) -> bool {
    site.root.tokens().any(|token| tag_of(token).is_some())
}

pub(super) fn renumber(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    // In broken code, the name of a function may be read as a variable.
    let mut functions: FxHashSet<&str> =
        site.program().functions.iter().map(|it| it.name().as_str()).collect();
    ir::for_each_binder(site.program(), |binding| _ = functions.remove(binding.name.to_string().as_str()));
    let is_function = |token: Token<'_>| functions.contains(token.text());
    let needs_large_tags = db::dialect(site.db, site.file).release().needs_large_tags();
    let first = 1 + if needs_large_tags { simplify::FIRST_LARGE_TAG.0 } else { 0 };
    let mut numbers: TagMap<Tag> = TagMap::default();
    let mut edits = Vec::new();
    for token in site.root.tokens() {
        let Some(old) = tag_of(token).filter(|_| !is_function(token)) else { continue };
        let next = Tag(first + numbers.len() as u64);
        let new = *numbers.entry(old).or_insert(next);
        if new != old {
            edits.push(set_tag(token, new));
        }
    }
    edits.extend(fresh::set_name_source(site.root, Tag(first + numbers.len() as u64)));
    if edits.is_empty() { Err(Refusal::NotHere("the tags are in order already")) } else { Ok(edits) }
}

/// Changes only the digits of a variable.
fn set_tag(variable: Token<'_>, tag: Tag) -> TextEdit {
    let digits = syntax::split_variable(variable.text()).map_or("", |(_, digits)| digits);
    let end = variable.range().end();
    TextEdit { range: TextRange::new(end - TextSize::of(digits), end), new_text: tag.0.to_string() }
}
