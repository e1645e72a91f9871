//! The variables that can be used at the cursor, with their types.

use db::alias_graph;
use db::resolve::Resolver;
use db::{Db, File};
use ir::traverse::for_each_body;
use ir::*;
use itertools::Itertools;
use lower::Located;
use rustc_hash::FxHashSet;
use syntax::{SyntaxKind as K, TextRange, TextSize};

use super::cursor::Cursor;

pub(crate) struct Scope<'a> {
    /// The innermost statement or item that holds the cursor.
    pub(crate) owner: Located<'a>,
    /// The function that holds the cursor, or else the file.
    item: Located<'a>,
    /// From the outside in, and in the order of the text.
    bindings: Vec<Binding>,
    /// The statements that have run on the way to the cursor, as one stretch for each body.
    past: Vec<TextRange>,
    /// The statements whose parameters are in scope. What a loop consumes is gone before its body runs.
    entered: Vec<OwnerId>,
}

impl<'a> Scope<'a> {
    pub(crate) fn at(db: &'a dyn Db, file: File, cursor: &Cursor<'_>) -> Scope<'a> {
        let root = db::lowered(db, file).root();
        let owners = owners_around(root, cursor);
        let mut scope = Scope {
            owner: *owners.last().unwrap_or(&root),
            item: owners.iter().copied().find(|it| it.function().is_some()).unwrap_or(root),
            bindings: Vec::new(),
            past: past(cursor),
            entered: Vec::new(),
        };
        let binders = binders_in_scope(Resolver::new(db, file), cursor);
        for owner in owners {
            scope.add_bindings(owner, TextRange::up_to(cursor.word.start()), &binders);
        }
        scope
    }

    /// As if the first token of `range` were being typed.
    pub(crate) fn before(db: &'a dyn Db, file: File, range: TextRange) -> Option<(Cursor<'a>, Scope<'a>)> {
        let parse = file.parse(db);
        let cursor = Cursor::at(parse, range.start()).filter(|cursor| cursor.word.is_empty());
        let cursor = cursor.or_else(|| Cursor::at(parse, range.end()))?;
        let scope = Scope::at(db, file, &cursor);
        Some((cursor, scope))
    }

    /// The nearest comes first.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().rev().unique_by(|binding| binding.name)
    }

    /// The bindings, without those that were consumed, or that share memory with one that was.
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

    /// Looks the binders up in the IR of `owner`, and in that of its statements in `range`.
    fn add_bindings(&mut self, owner: Located<'_>, range: TextRange, binders: &FxHashSet<TextSize>) {
        let is_wanted =
            |owner: Located<'_>, it: &Binding| binders.contains(&owner.part(it.name.part).start());
        if let Some(function) = owner.function() {
            self.bindings.extend(function.signature.params.iter().filter(|it| is_wanted(owner, it)).cloned());
        } else if let Some(stm) = owner.stm() {
            let outer = self.bindings.len();
            for_each_body(&stm.exp, |scope, _| {
                self.bindings.extend(scope.binders().filter(|it| is_wanted(owner, it)).cloned());
            });
            self.entered.extend((self.bindings.len() > outer).then_some(owner.id()));
        }
        for child in owner.children_in(range) {
            let pattern = child.stm().into_iter().flat_map(|stm| &stm.pattern);
            self.bindings.extend(pattern.filter(|it| is_wanted(child, it)).cloned());
        }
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

/// Where the name of each starts.
fn binders_in_scope(mut resolver: Resolver<'_>, cursor: &Cursor<'_>) -> FxHashSet<TextSize> {
    match (cursor.ended_statement(), cursor.anchor) {
        (Some(statement), _) => resolver.scope_after(statement.range()).map(|it| it.name.start()).collect(),
        (None, Some(anchor)) => resolver.scope_at(anchor.range().start()).map(|it| it.name.start()).collect(),
        (None, None) => FxHashSet::default(),
    }
}

/// The file, and then the function and the statements that hold the cursor. Text that the parser skipped has
/// no IR, so the statements in it are left out.
fn owners_around<'a>(root: Located<'a>, cursor: &Cursor<'_>) -> Vec<Located<'a>> {
    let mut nodes =
        cursor.enclosing_nodes().iter().filter(|node| matches!(node.kind(), K::Stm | K::Function));
    let inner = |owner: &Located<'a>| {
        let range = nodes.next()?.range();
        owner.children_in(range).find(|child| child.range() == range)
    };
    std::iter::successors(Some(root), inner).collect()
}

/// For the file and each body around the cursor, the text before the piece of it that holds the cursor.
fn past(cursor: &Cursor<'_>) -> Vec<TextRange> {
    let nodes = cursor.enclosing_nodes();
    let ends = nodes.iter().skip(1).map(|inner| inner.range().start()).chain([cursor.word.start()]);
    let bodies = nodes.iter().zip(ends).filter(|(node, _)| matches!(node.kind(), K::Root | K::Body));
    bodies.map(|(body, end)| TextRange::new(body.range().start(), end)).collect()
}
