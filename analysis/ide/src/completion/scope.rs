//! The variables that can be used at the cursor.

use std::sync::Arc;

use check::Code;
use ir::traverse::{BodyKind, for_each_body};
use ir::*;
use itertools::Itertools;
use lower::Located;
use syntax::{Node, SyntaxKind as K, TextRange};

use super::cursor::Cursor;
use crate::db::{self, Db, File};

pub(crate) struct Scope<'a> {
    /// The innermost statement or item that holds the cursor.
    pub(crate) owner: Located<'a>,
    /// From the outside in, and in the order of the text.
    bindings: Vec<Binding>,
    /// What has happened on the way to the cursor, as one function without nesting.
    params: Vec<Binding>,
    history: Vec<Arc<Stm>>,
    in_kernel_body: bool,
}

impl<'a> Scope<'a> {
    pub(crate) fn at(root: Located<'a>, cursor: &Cursor<'_>) -> Scope<'a> {
        let (bindings, params, history) = Default::default();
        let mut scope = Scope { owner: root, bindings, params, history, in_kernel_body: false };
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
                    scope.bindings.extend(scope.owner.stm().into_iter().flat_map(|stm| stm.pattern.clone()));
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
    pub(crate) fn live(&self, db: &Db, file: File) -> Vec<Binding> {
        let dead = self.dead(db, file);
        self.bindings().filter(|binding| !dead.contains(&binding.name.tag)).cloned().collect()
    }

    pub(crate) fn type_of(&self, name: Name) -> Type {
        self.bindings.iter().rfind(|binding| binding.name == name).map_or(Type::MISSING, |it| it.ty.clone())
    }

    /// What the expression of the statement at the cursor yields, with sizes named as in its pattern.
    pub(crate) fn inferred_types(&self) -> Option<Vec<Type>> {
        let stm = self.owner.stm()?;
        let known: TagMap<&Type> = self.bindings.iter().map(|it| (it.name.tag, &it.ty)).collect();
        let types = type_of(&stm.exp, &|name| known.get(&name.tag).map_or(Type::MISSING, |&ty| ty.clone()))?;
        let named = |size: Operand| match size {
            Operand::Ext(index, _) => stm.pattern.get(index as usize).map_or(size, |it| it.name.into()),
            size => size,
        };
        Some(types.iter().map(|ty| ty.map_sizes(&named)).collect())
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
        for stm in self.owner.children_in(so_far).filter(is_past).filter_map(Located::stm) {
            self.bindings.extend_from_slice(&stm.pattern);
            self.history.push(stm.clone());
        }
    }

    fn enter(&mut self, node: Node<'_>) -> bool {
        let found = self.owner.children_in(node.range()).find(|child| child.range() == node.range());
        let Some(owner) = found else { return false };
        (self.owner, self.in_kernel_body) = (owner, false);
        if let Some(function) = owner.function() {
            // A function cannot consume a constant, so how they came about does not matter.
            self.history.clear();
            function.signature.params.iter().for_each(|param| self.bind(param));
        }
        true
    }

    fn enter_body(&mut self, node: Node<'_>, kind: BodyKind) {
        let owner = self.owner;
        let Some(stm) = owner.stm() else { return };
        self.in_kernel_body = kind == BodyKind::Kernel;
        for_each_body(&stm.exp, |scope, _| {
            let is_here = |it: &&Binding| node.range().contains_range(owner.part(it.name.part));
            scope.binders().filter(|_| scope.kind == kind).filter(is_here).for_each(|it| self.bind(it));
        });
        // What a loop or a histogram consumes is gone before its body runs.
        for array in consumed_operands(&stm.exp) {
            let slice = Slice::at(&[], self.type_of(array).shape());
            let update = Exp::Update { array, slice, value: Operand::Missing, safe: true };
            self.history.push(Arc::new(Stm::new(Vec::new(), update)));
        }
    }

    fn bind(&mut self, param: &Binding) {
        self.bindings.push(param.clone());
        self.params.push(param.clone());
        if let Some(last) = self.params.last_mut() {
            // Only the parameters of functions and loops say whether they may be consumed.
            last.ty.unique = !last.ty.is_prim();
        }
    }

    /// Asks the checker, which has the exact rules, about a function that returns every array in scope.
    fn dead(&self, db: &Db, file: File) -> TagSet {
        let arrays: Vec<Name> = self.bindings().filter(|it| !it.ty.is_prim()).map(|it| it.name).collect();
        if arrays.is_empty() {
            return TagSet::default();
        }
        let results = arrays.iter().zip(0..).map(|(&name, index)| Name { part: Part(index), ..name }.into());
        let (name, params) = (Symbol::new(""), self.params.clone());
        let probe = Function {
            id: OwnerId::fresh(),
            attrs: Vec::new(),
            entry: None,
            signature: Arc::new(Signature { name, name_part: Part::WHOLE, params, returns: Vec::new() }),
            body: Body::new(self.history.clone(), results),
            broken: false,
        };
        let found = check::check_function(&probe, db::globals(db, file)).diagnostics;
        let uses = found.iter().filter(|it| it.code == Code::UseAfterConsume && it.place.owner == probe.id);
        uses.filter_map(|it| Some(arrays.get(it.place.part.0 as usize)?.tag)).collect()
    }
}
