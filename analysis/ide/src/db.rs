//! The database, and the queries that take a file from its tree to its functions.

use std::sync::{Arc, Mutex, PoisonError};

use check::Globals;
use ir::{Rep, Symbol};
use lower::{Located, Lowered, Owner};
use syntax::{Parse, TextSize};

use crate::line_index::LineIndex;
use crate::reports::Reports;
use crate::{RunReport, TestFailure};

pub(crate) type Db = dyn salsa::Database;

#[salsa::db]
#[derive(Clone, Default)]
pub(crate) struct Database {
    storage: salsa::Storage<Self>,
}

#[salsa::db]
impl salsa::Database for Database {}

/// A file of a [`crate::Host`].
#[salsa::input]
pub struct File {
    /// The tree is an input, as reparsing needs the one before it.
    pub(crate) parse: Parse,
    #[returns(copy)]
    pub(crate) declared_rep: Option<Rep>,
    /// These two are pure caches, whose content salsa does not track: they only save work.
    pub(crate) last_lowered: Mutex<Option<Arc<Lowered>>>,
    pub(crate) reports: Mutex<Reports>,
    /// These two are about the present text.
    pub(crate) last_run: Option<RunReport>,
    pub(crate) test_failures: Vec<TestFailure>,
}

/// A function, which keeps its identity across edits for as long as it keeps its name.
#[salsa::tracked]
pub(crate) struct FunctionItem<'db> {
    #[returns(copy)]
    pub(crate) file: File,
    #[returns(copy)]
    pub(crate) name: Symbol,
    #[tracked]
    pub(crate) source: FunctionSource,
}

/// Lowering shares a function that an edit left alone, so comparing pointers is enough. Comparing the
/// IR would be slow, and blind to a change of layout.
pub(crate) struct FunctionSource(pub(crate) Arc<Owner>);

impl<'db> FunctionItem<'db> {
    /// As if it stood at the start of the file, so that what is known of it stays true when it moves.
    pub(crate) fn located(self, db: &'db Db) -> Located<'db> {
        self.source(db).0.at(0.into())
    }

    pub(crate) fn function(self, db: &'db Db) -> &'db ir::Function {
        self.located(db).function().expect("items are made from functions")
    }
}

impl PartialEq for FunctionSource {
    fn eq(&self, other: &FunctionSource) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[salsa::tracked(no_eq)]
pub(crate) fn lowered(db: &dyn salsa::Database, file: File) -> Arc<Lowered> {
    let mut last = file.last_lowered(db).lock().unwrap_or_else(PoisonError::into_inner);
    let lowered = Arc::new(Lowered::new(file.parse(db), last.as_deref()));
    *last = Some(lowered.clone());
    lowered
}

pub(crate) fn rep(db: &Db, file: File) -> Rep {
    file.declared_rep(db).unwrap_or_else(|| lowered(db, file).program.dialect.rep())
}

/// All that a function needs of the rest of its file. An edit inside a body leaves it equal.
#[salsa::tracked]
pub(crate) fn globals(db: &dyn salsa::Database, file: File) -> Globals {
    Globals::new(&lowered(db, file).program, rep(db, file))
}

/// In the order of the text.
#[salsa::tracked(returns(deref))]
pub(crate) fn functions(db: &dyn salsa::Database, file: File) -> Vec<FunctionItem<'_>> {
    let items = lowered(db, file).root().children().filter_map(|item| {
        Some(FunctionItem::new(db, file, item.function()?.name(), FunctionSource(item.owner().clone())))
    });
    items.collect()
}

/// `None` if this top-level item is no function.
pub(crate) fn function_item<'db>(db: &'db Db, file: File, item: Located<'_>) -> Option<FunctionItem<'db>> {
    let index = lowered(db, file).program.functions.iter().position(|function| function.id == item.id())?;
    Some(functions(db, file)[index])
}

/// Counts from 1.
pub(crate) fn line_number(db: &Db, file: File, offset: TextSize) -> usize {
    lines(db, file).line_at(offset.into()) + 1
}

#[salsa::tracked(no_eq)]
fn lines(db: &dyn salsa::Database, file: File) -> LineIndex {
    LineIndex::new(file.parse(db).text())
}

/// For walks over a whole file, which an edit would have to wait for. They see only the tree, so this asks
/// the database that the thread is working for.
pub(crate) fn unwind_if_cancelled() {
    salsa::with_attached_database(|db| db.unwind_if_revision_cancelled());
}

/// Asking at every node would slow a walk down.
pub(crate) fn unwind_at_statement(node: syntax::Node<'_>) {
    if node.kind() == syntax::SyntaxKind::Stm {
        unwind_if_cancelled();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Host;

    const TEXT: &str = "fun h () : {i32} = { {unbound_4} }";

    #[test]
    fn diagnostics_do_not_make_the_optimiser() {
        let executed = Arc::new(Mutex::new(String::new()));
        let log = executed.clone();
        let storage = salsa::Storage::new(Some(Box::new(move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                *log.lock().unwrap() += &format!("{database_key:?}\n");
            }
        })));
        let mut host = Host { db: Database { storage } };
        let file = host.open(TEXT.to_owned(), None);
        host.snapshot().diagnostics(file);
        host.set_text(file, TEXT.replace("unbound_4", "1i32"));
        host.snapshot().diagnostics(file);
        let executed = executed.lock().unwrap();
        assert!(executed.contains("verdict") && !executed.contains("for_editor"), "{executed}");
    }

    #[test]
    fn a_closed_host_stops_its_snapshots_and_keeps_nothing() {
        let mut host = Host::default();
        let file = host.open(TEXT.to_owned(), None);
        let (old, snapshot) = (Arc::downgrade(lowered(&host.db, file).root().owner()), host.snapshot());
        let endless = |snapshot: &crate::Snapshot| loop {
            snapshot.unwind_if_cancelled();
        };
        let worker = std::thread::spawn(move || snapshot.run::<()>(endless));
        host.close();
        assert!(worker.join().unwrap().is_err());
        assert!(old.upgrade().is_none());
    }

    #[test]
    fn a_cancelled_snapshot_gives_no_answer() {
        let (snapshot, file) = crate::fixture::file(TEXT);
        snapshot.cancellation_token().cancel();
        assert!(snapshot.run(|snapshot| snapshot.diagnostics(file).len()).is_err());
    }
}
