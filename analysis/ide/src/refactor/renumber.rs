//! Numbers the tags of a file from 1, in the order in which they first occur.
//!
//! Equal tags stay equal and others stay apart, so even broken code means what it did.

use ir::{Tag, TagMap};
use rustc_hash::FxHashSet;
use syntax::Token;

use super::{Refusal, Site};
use crate::fresh;
use crate::{TextEdit, names};

pub(super) fn has_variables(site: &Site<'_>) -> bool {
    site.root.tokens().any(|token| names::tag_of(token).is_some())
}

pub(super) fn renumber(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    // In broken code, the name of a function may be read as a variable.
    let mut functions: FxHashSet<&str> =
        site.program().functions.iter().map(|it| it.name().as_str()).collect();
    ir::for_each_binder(site.program(), |binding| _ = functions.remove(binding.name.to_string().as_str()));
    let is_function = |token: Token<'_>| functions.contains(token.text());
    let mut numbers: TagMap<Tag> = TagMap::default();
    let mut edits = Vec::new();
    for token in site.root.tokens() {
        let Some(old) = names::tag_of(token).filter(|_| !is_function(token)) else { continue };
        let next = Tag(numbers.len() as u64 + 1);
        let new = *numbers.entry(old).or_insert(next);
        if new != old {
            edits.push(fresh::set_tag(token, new));
        }
    }
    edits.extend(fresh::set_name_source(site.root, Tag(numbers.len() as u64 + 1)));
    if edits.is_empty() { Err(Refusal::NotHere("the tags are in order already")) } else { Ok(edits) }
}
