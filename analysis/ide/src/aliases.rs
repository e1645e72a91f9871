//! The checker's graph of aliases, for the features that show it.

use check::AliasGraph;
use lower::Located;

use crate::db::{self, Db, File, FunctionItem};

/// That of the function which this top-level item is, or else that of the constants.
pub(crate) fn alias_graph<'db>(db: &'db Db, file: File, item: Located<'_>) -> &'db AliasGraph {
    match db::function_item(db, file, item) {
        Some(function) => of_function(db, function),
        None => of_constants(db, file),
    }
}

#[salsa::tracked(no_eq)]
fn of_function<'db>(db: &'db dyn salsa::Database, item: FunctionItem<'db>) -> AliasGraph {
    let cancel = || db.unwind_if_revision_cancelled();
    AliasGraph::of_function(item.function(db), db::globals(db, item.file(db)), &cancel)
}

#[salsa::tracked(no_eq)]
fn of_constants(db: &dyn salsa::Database, file: File) -> AliasGraph {
    AliasGraph::of_constants(&db::lowered(db, file).program, db::globals(db, file))
}
