//! Pairs the nodes of a new tree with what they were lowered to before.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use syntax::{Node, NodeId, SyntaxKind};

use crate::source_map::Owner;

pub(crate) type Reusable = FxHashMap<NodeId, Arc<Owner>>;

/// Goes down both trees level by level, and only into what has no partner, so the work is in
/// proportion to the change and its siblings.
pub(crate) fn unchanged(old_root: &Arc<Owner>, new_root: Node<'_>) -> Reusable {
    let mut candidates: FxHashMap<NodeId, &Arc<Owner>> = FxHashMap::default();
    let mut reusable = Reusable::default();
    let (mut changed_old, mut changed_new) = (vec![old_root], vec![new_root]);
    while !changed_old.is_empty() || !changed_new.is_empty() {
        let old: Vec<&Arc<Owner>> =
            changed_old.iter().flat_map(|owner| &owner.children).map(|(_, child)| child).collect();
        candidates.extend(old.iter().map(|&owner| (id(owner), owner)));
        let mut new = Vec::new();
        changed_new.iter().for_each(|&node| collect_nested(node, &mut new));
        new.retain(|node| {
            candidates.remove(&node.id()).map(|owner| reusable.insert(node.id(), owner.clone())).is_none()
        });
        changed_old = old.into_iter().filter(|&owner| !reusable.contains_key(&id(owner))).collect();
        changed_new = new;
    }
    reusable
}

pub(crate) fn id(owner: &Arc<Owner>) -> NodeId {
    owner.at(0.into()).syntax().id()
}

/// The statements and functions directly inside.
pub(crate) fn collect_nested<'a>(node: Node<'a>, nested: &mut Vec<Node<'a>>) {
    for child in node.child_nodes() {
        match child.kind() {
            SyntaxKind::Stm | SyntaxKind::Function => nested.push(child),
            SyntaxKind::Binding | SyntaxKind::Type | SyntaxKind::Error => {}
            _ => collect_nested(child, nested),
        }
    }
}
