//! The variables that can be used at the cursor.

use ir::traverse::{BodyKind, for_each_body};
use ir::*;
use itertools::Itertools;
use lower::Located;
use syntax::{Node, SyntaxKind as K, TextRange};

use super::cursor::Cursor;
use db::alias_graph;
use db::{Db, File};

pub(crate) struct Scope<'a> {
    /// The innermost statement or item that holds the cursor.
    pub(crate) owner: Located<'a>,
    /// The function that holds the cursor, or else the file.
    item: Located<'a>,
    /// From the outside in, and in the order of the text.
    bindings: Vec<Binding>,
    /// The statements that have run on the way to the cursor, as one stretch for each body.
    past: Vec<TextRange>,
    /// The statements whose body holds the cursor. What a loop consumes is gone before its body runs.
    entered: Vec<OwnerId>,
    in_kernel_body: bool,
}

impl<'a> Scope<'a> {
    pub(crate) fn at(root: Located<'a>, cursor: &Cursor<'_>) -> Scope<'a> {
        let (bindings, past, entered) = Default::default();
        let mut scope = Scope { owner: root, item: root, bindings, past, entered, in_kernel_body: false };
        for (index, &node) in cursor.path.iter().enumerate() {
            let next = cursor.path.get(index + 1).map(|next| next.kind());
            let is_in_body = next == Some(K::Body)
                || (next.is_none() && cursor.anchor.is_some_and(|it| matches!(it.text(), "{" | "while")));
            let is_in_binding = cursor.path.get(index + 2).is_some_and(|it| it.kind() == K::Binding);
            match node.kind() {
                K::Root | K::Body => scope.pass_statements(node, cursor),
                K::Stm if next.is_none() && cursor.follows_statement => {}
                // The statements in text that the parser skipped have no IR.
                K::Stm | K::Function if !scope.enter(node) => break,
                // The types in a pattern may mention its own variables.
                K::Stm if next == Some(K::List) => {
                    scope
                        .bindings
                        .extend(scope.owner.stm().into_iter().flat_map(|stm| &stm.pattern).cloned());
                }
                K::Lambda => scope.enter_body(node, BodyKind::Lambda),
                K::LoopExp if is_in_body || is_in_binding => scope.enter_body(node, BodyKind::Loop),
                K::SegExp if is_in_body || next == Some(K::Lambda) => {
                    scope.enter_body(node, BodyKind::Kernel)
                }
                _ => {}
            }
        }
        scope
    }

    /// The nearest comes first.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().rev().unique_by(|binding| binding.name)
    }

    /// The same without those that were consumed, or that share memory with one that was.
    pub(crate) fn live(&self, db: &dyn Db, file: File) -> Vec<&Binding> {
        let dead = self.dead(db, file);
        self.bindings().filter(|binding| !dead.contains(&binding.name.tag)).collect()
    }

    pub(crate) fn type_of(&self, name: Name) -> Type {
        self.bindings.iter().rfind(|binding| binding.name == name).map_or(Type::MISSING, |it| it.ty.clone())
    }

    /// What the expression of the statement at the cursor yields, with sizes named as in its pattern.
    pub(crate) fn inferred_types(&self) -> Option<Vec<Type>> {
        let stm = self.owner.stm()?;
        let known: TagMap<&Type> = self.bindings.iter().map(|it| (it.name.tag, &it.ty)).collect();
        let types = type_of(&stm.exp, &|name| known.get(&name.tag).map_or(Type::MISSING, |&ty| ty.clone()))?;
        Some(types.iter().map(|ty| ty.named_by(&stm.pattern)).collect())
    }

    /// The word that comes before the results of the body.
    pub(super) fn ending(&self) -> &'static str {
        if self.in_kernel_body { "return" } else { "in" }
    }

    fn pass_statements(&mut self, body: Node<'_>, cursor: &Cursor<'_>) {
        let Some(anchor) = cursor.anchor else { return };
        let so_far = TextRange::new(body.range().start(), anchor.range().end());
        let ended = cursor.path.last().filter(|_| cursor.follows_statement).map(|node| node.range());
        let is_past = |it: &Located<'_>| {
            it.range().start() >= so_far.start()
                && (it.range().end() <= anchor.range().start() || Some(it.range()) == ended)
        };
        let statements: Vec<Located<'a>> = self.owner.children_in(so_far).filter(is_past).collect();
        self.bindings
            .extend(statements.iter().filter_map(|it| it.stm()).flat_map(|stm| &stm.pattern).cloned());
        self.past.extend(statements.iter().map(|it| it.range()).reduce(TextRange::cover));
    }

    fn enter(&mut self, node: Node<'_>) -> bool {
        let found = self.owner.children_in(node.range()).find(|child| child.range() == node.range());
        let Some(owner) = found else { return false };
        (self.owner, self.in_kernel_body) = (owner, false);
        if let Some(function) = owner.function() {
            self.item = owner;
            self.bindings.extend_from_slice(&function.signature.params);
        }
        true
    }

    fn enter_body(&mut self, node: Node<'_>, kind: BodyKind) {
        let owner = self.owner;
        let Some(stm) = owner.stm() else { return };
        self.in_kernel_body = kind == BodyKind::Kernel;
        for_each_body(&stm.exp, |scope, _| {
            let is_here = |it: &&Binding| node.range().contains_range(owner.part(it.name.part));
            self.bindings.extend(scope.binders().filter(|_| scope.kind == kind).filter(is_here).cloned());
        });
        self.entered.push(owner.id());
    }

    fn dead(&self, db: &dyn Db, file: File) -> TagSet {
        let arrays: TagSet =
            self.bindings.iter().filter(|it| !it.ty.is_prim()).map(|it| it.name.tag).collect();
        if arrays.is_empty() {
            return arrays;
        }
        let deaths = alias_graph(db, file, self.item).deaths();
        let deaths: Vec<(Tag, Place)> = deaths.filter(|(tag, _)| arrays.contains(tag)).collect();
        let owners = self.item.find_all(deaths.iter().map(|(_, place)| place.owner));
        let is_past = |owner: &Located<'_>| self.past.iter().any(|past| past.contains_range(owner.range()));
        let has_happened = |id: OwnerId| self.entered.contains(&id) || owners.get(&id).is_some_and(is_past);
        deaths.into_iter().filter(|(_, place)| has_happened(place.owner)).map(|(tag, _)| tag).collect()
    }
}
