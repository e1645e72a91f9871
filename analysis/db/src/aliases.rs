//! The checker's graph of aliases, for the features that show it.

use check::{AliasGraph, Globals};
use lower::Located;

use crate::checks::Surroundings;
use crate::{Db, File, FunctionItem, function_item, lowered, rep};

/// That of the function which this top-level item is, or else that of the constants.
pub fn alias_graph<'db>(db: &'db dyn Db, file: File, item: Located<'_>) -> &'db AliasGraph {
    match function_item(db, file, item) {
        Some(function) => of_function(db, function),
        None => of_constants(db, file),
    }
}

/// No query reads these two, so comparing them would gain nothing.
#[salsa::tracked(no_eq)]
fn of_function<'db>(db: &'db dyn Db, item: FunctionItem<'db>) -> AliasGraph {
    let cancel = || db.unwind_if_revision_cancelled();
    AliasGraph::of_function_in(item.function(db), &Surroundings::of(db, item), &cancel)
}

#[salsa::tracked(no_eq)]
fn of_constants(db: &dyn Db, file: File) -> AliasGraph {
    let program = &lowered(db, file).program;
    AliasGraph::of_constants(program, &Globals::new(program, rep(db, file)))
}
