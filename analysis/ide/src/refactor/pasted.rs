//! Gives a fresh tag to each variable that the selection binds.
//!
//! Pasted code binds tags twice, so this goes by the syntax tree and its scopes. A use in the selection
//! means the nearest binder. A use outside means the selected one only if no other is in scope.

use ir::{Tag, TagMap};
use syntax::ast::{Binder, Statement};
use syntax::{Element, Node, SyntaxKind as K, TextRange, Token};

use super::site::overlaps;
use super::{Refusal, Site};
use crate::fresh::{FreshTags, set_tag};
use crate::{TextEdit, names};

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
    let mut walk = Walk {
        selection: site.range,
        tags: FreshTags::new(site.db, site.file),
        in_scope: TagMap::default(),
        bound: Vec::new(),
        edits: Vec::new(),
    };
    walk.node(site.root);
    if walk.edits.is_empty() {
        return Err(Refusal::NotHere("select code that binds variables"));
    }
    if walk.tags.has_run_out() {
        return Err(Refusal::NotHere("there are no higher tags left, so renumber the tags first"));
    }
    Ok(walk.edits.into_iter().chain(walk.tags.name_source_edit()).collect())
}

struct Walk<'a> {
    selection: TextRange,
    tags: FreshTags<'a>,
    /// The binders of each tag, innermost last, with the new tag of those that are selected.
    in_scope: TagMap<Vec<Option<Tag>>>,
    bound: Vec<Tag>,
    edits: Vec<TextEdit>,
}

impl Walk<'_> {
    fn node(&mut self, node: Node<'_>) {
        if let Some(statement) = Statement::cast(node) {
            // The pattern is not in scope in the expression, but stays in scope afterwards.
            let pattern = statement.pattern();
            let rest = node.children().filter(|child| Some(child.range()) != pattern.map(Node::range));
            rest.for_each(|child| self.element(child));
            if let Some(pattern) = pattern {
                self.bind_all(pattern);
                self.node(pattern);
            }
            return;
        }
        let outer = self.bound.len();
        if node.kind().is_expression() || matches!(node.kind(), K::Function | K::Lambda) {
            self.bind_all(node);
        }
        // A binder got its tag when it was bound.
        let own_name = Binder::cast(node).and_then(Binder::name).map(Token::range);
        node.children().filter(|child| Some(child.range()) != own_name).for_each(|child| self.element(child));
        for tag in self.bound.drain(outer..) {
            self.in_scope.entry(tag).or_default().pop();
        }
    }

    fn element(&mut self, element: Element<'_>) {
        match element {
            Element::Node(node) => self.node(node),
            Element::Token(token) => self.edits.extend(self.new_tag(token).map(|tag| set_tag(token, tag))),
        }
    }

    fn new_tag(&self, used: Token<'_>) -> Option<Tag> {
        let binders = self.in_scope.get(&names::tag_of(used)?)?;
        let means_another = !self.selection.contains_range(used.range()) && binders.contains(&None);
        binders.last()?.filter(|_| !means_another)
    }

    fn bind_all(&mut self, node: Node<'_>) {
        for child in node.child_nodes() {
            if matches!(child.kind(), K::List | K::Group) {
                self.bind_all(child);
            } else if let Some(name) = Binder::cast(child).and_then(Binder::name)
                && let Some(old) = names::tag_of(name)
            {
                let new = self.selection.contains_range(name.range()).then(|| self.tags.fresh("").tag);
                self.edits.extend(new.map(|tag| set_tag(name, tag)));
                self.in_scope.entry(old).or_default().push(new);
                self.bound.push(old);
            }
        }
    }
}
