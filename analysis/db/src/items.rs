//! Takes a file apart into functions, signatures and constants, so that a query depends only on those it reads.

use std::sync::{Arc, Mutex};

use check::{Callee, Constant, Lookups};
use ir::{Symbol, Tag, TagMap, TagSet};
use itertools::Itertools;
use lower::{Located, Owner};
use rustc_hash::FxHashMap;

use crate::{Db, File, lowered};

/// A function, which keeps its identity across edits for as long as it keeps its name.
#[salsa::tracked]
pub struct FunctionItem<'db> {
    #[returns(copy)]
    pub file: File,
    #[returns(copy)]
    pub name: Symbol,
    #[tracked]
    source: FunctionSource,
    /// An edit inside the body leaves this equal.
    #[tracked]
    as_callee: Callee,
    #[tracked]
    pub(crate) last_check: LastCheck,
}

/// Lowering shares a function that an edit left alone, so comparing pointers is enough. Comparing the
/// IR would be slow, and blind to a change of layout.
pub struct FunctionSource(Arc<Owner>);

/// Hands the checker's summaries from one check of a function to the next, which salsa has no way to do. It cannot
/// change a result: the checker tests each summary before it uses it, with the queries that a full check would ask.
#[derive(Default)]
pub struct LastCheck(pub(crate) Mutex<Option<Arc<Lookups>>>);

/// Salsa keeps the old value of a field that is equal to the new one, so this lives as long as its function.
impl PartialEq for LastCheck {
    fn eq(&self, _: &LastCheck) -> bool {
        true
    }
}

impl<'db> FunctionItem<'db> {
    /// As if it stood at the start of the file, so that what is known of it stays true when it moves.
    pub fn located(self, db: &'db dyn Db) -> Located<'db> {
        self.source(db).0.at(0.into())
    }

    pub fn function(self, db: &'db dyn Db) -> &'db Arc<ir::Function> {
        self.located(db).function().expect("items are made from functions")
    }
}

impl PartialEq for FunctionSource {
    fn eq(&self, other: &FunctionSource) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// In the order of the text.
#[salsa::tracked(returns(deref))]
pub fn functions(db: &dyn Db, file: File) -> Vec<FunctionItem<'_>> {
    let items = lowered(db, file).root().children().filter_map(|item| {
        let (function, source) = (item.function()?, FunctionSource(item.owner().clone()));
        Some(FunctionItem::new(
            db,
            file,
            function.name(),
            source,
            Callee::new(function),
            LastCheck::default(),
        ))
    });
    items.collect()
}

/// `None` if this top-level item is no function.
pub fn function_item<'db>(db: &'db dyn Db, file: File, item: Located<'_>) -> Option<FunctionItem<'db>> {
    let first = *positions_by_name(db, file).get(&item.function()?.name())?;
    let from_first = &lowered(db, file).program.functions[first..];
    Some(functions(db, file)[first + from_first.iter().position(|function| function.id == item.id())?])
}

#[salsa::tracked(returns(as_ref))]
pub(crate) fn signature(db: &dyn Db, file: File, function: Symbol) -> Option<Callee> {
    Some(find_function(db, file, function)?.as_callee(db).clone())
}

#[salsa::tracked(returns(as_ref))]
pub(crate) fn constant(db: &dyn Db, file: File, tag: Tag) -> Option<Constant> {
    constants_by_tag(db, file).get(&tag).cloned()
}

#[salsa::tracked]
pub(crate) fn constant_tags(db: &dyn Db, file: File) -> TagSet {
    constants_by_tag(db, file).keys().copied().collect()
}

#[salsa::tracked(returns(deref))]
pub(crate) fn constant_tags_in_order(db: &dyn Db, file: File) -> Vec<Tag> {
    constant_tags(db, file).iter().copied().sorted_unstable().collect()
}

/// A query that calls this depends on the list of all functions.
pub(crate) fn find_function(db: &dyn Db, file: File, name: Symbol) -> Option<FunctionItem<'_>> {
    Some(functions(db, file)[*positions_by_name(db, file).get(&name)?])
}

/// Of two functions with one name, the first counts.
#[salsa::tracked]
fn positions_by_name(db: &dyn Db, file: File) -> FxHashMap<Symbol, usize> {
    functions(db, file).iter().enumerate().rev().map(|(position, item)| (item.name(db), position)).collect()
}

#[salsa::tracked]
fn constants_by_tag(db: &dyn Db, file: File) -> TagMap<Constant> {
    lowered(db, file).program.consts.iter().flat_map(Constant::all_of).collect()
}
