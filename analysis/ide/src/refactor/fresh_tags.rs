//! Gives a fresh tag to each variable that the selection binds.
//!
//! The selection is mostly a pasted copy, whose original binds the same tags. The code around it was written for
//! the original, so a use outside the selection gets the new tag only if no unselected binder is in scope.

use db::resolve::{Definition, Resolver, tag_of};
use ir::{Name, TagSet};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use syntax::ast::Binder;
use syntax::{Node, SyntaxKind as K, TextRange};

use super::site::overlaps;
use super::{Refusal, Site};
use crate::fresh::FreshTags;
use crate::{TextEdit, substitution};

pub(super) fn has_binder(site: &Site<'_>) -> bool {
    fn search(node: Node<'_>, selection: TextRange) -> bool {
        match Binder::cast(node) {
            Some(binder) => binder.name().is_some_and(|name| selection.contains_range(name.range())),
            None => node.child_nodes().any(|it| overlaps(it.range(), selection) && search(it, selection)),
        }
    }
    !site.range.is_empty() && search(site.root, site.range)
}

pub(super) fn retag(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    let (mut resolver, mut tags) = (Resolver::new(site.db, site.file), FreshTags::new(site.db, site.file));
    let new_names: FxHashMap<Definition, Name> = selected_binders(site, &mut resolver)
        .map(|binder| (binder, tags.fresh_for(&site.text[binder.name])))
        .collect();
    if new_names.is_empty() {
        return Err(Refusal::NotHere("select code that binds variables"));
    }
    if tags.has_run_out() {
        return Err(Refusal::NotHere("there are no higher tags left, so renumber the tags first"));
    }

    let old_tags: TagSet = new_names.keys().map(|binder| binder.tag).collect();
    let mut renamed = Vec::new();
    site.root.for_each_token(K::Var, &mut |token, parent| {
        db::unwind_if_cancelled();
        if let Some(tag) = tag_of(token).filter(|tag| old_tags.contains(tag))
            && let Some(occurrence) = resolver.occurrence(token, parent)
            && let Some(&name) = occurrence.variable.definition.and_then(|it| new_names.get(&it))
            && (site.range.contains_range(token.range())
                || resolver.binders_of(tag, token.range().start()).all(|it| new_names.contains_key(&it)))
        {
            renamed.push((occurrence, name));
        }
    });
    Ok(substitution::rename(site.db, site.file, renamed).into_iter().chain(tags.name_source_edit()).collect())
}

/// In the order in which they come into scope.
fn selected_binders(
    site: &Site<'_>,
    resolver: &mut Resolver<'_>,
) -> impl Iterator<Item = Definition> + use<> {
    let selected = site.selected_tokens().filter(|token| site.range.contains_range(token.range()));
    let binders = selected.filter_map(|token| {
        db::unwind_if_cancelled();
        resolver.resolve(token)?.definition.filter(|it| it.name == token.range())
    });
    binders.sorted_by_key(Definition::scope_start)
}
