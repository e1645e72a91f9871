//! The database, and the queries that take a file from its tree to its functions.

use std::sync::{Arc, Mutex, PoisonError};

use check::Globals;
use ir::{Rep, Symbol};
use lower::{Lowered, Owner};
use syntax::Parse;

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
    /// A pure cache, whose content salsa does not track: it only saves lowering work.
    pub(crate) last_lowered: Mutex<Option<Arc<Lowered>>>,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Host;

    const TEXT: &str = "\
name_source {9}
let {k_1 : i32} = 1i32
fun f (x_2 : i32) : {i32} = {
  let {y_3 : i32} = add32(x_2, k_1)
  in {y_3}
}
fun g (x_2 : i32) : {i32} = {
  let {y_3 : i32} = apply f(x_2) : {i32}
  in {y_3}
}
fun h () : {i32} = {
  {unbound_4}
}
";

    /// How many functions are checked after `old` becomes `new`. The optimiser must not be made.
    fn functions_checked(old: &str, new: &str) -> usize {
        let executed = Arc::new(Mutex::new(Vec::new()));
        let log = executed.clone();
        let storage = salsa::Storage::new(Some(Box::new(move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(format!("{database_key:?}"));
            }
        })));
        let mut host = Host { db: Database { storage }, closed: Vec::new() };
        let file = host.open(TEXT.to_owned(), None);
        host.snapshot().diagnostics(file);
        executed.lock().unwrap().clear();

        let text = TEXT.replace(old, new);
        host.set_text(file, text.clone());
        let (fresh, fresh_file) = crate::fixture::file(&text);
        assert_eq!(host.snapshot().diagnostics(file), fresh.diagnostics(fresh_file));
        let executed = executed.lock().unwrap();
        assert!(!executed.iter().any(|query| query.starts_with("for_editor")));
        executed.iter().filter(|query| query.starts_with("function_report")).count()
    }

    #[test]
    fn an_edit_in_one_body_checks_no_other_function() {
        assert_eq!(functions_checked("add32(x_2, k_1)", "add32(x_2,\n      true)"), 1);
    }

    #[test]
    fn an_edit_of_a_signature_checks_the_callers() {
        assert_eq!(functions_checked("fun f (x_2 : i32)", "fun f (x_2 : i64)"), 3);
    }

    #[test]
    fn a_closed_file_is_used_again_and_keeps_nothing() {
        let mut host = Host::default();
        let first = host.open(TEXT.to_owned(), None);
        assert!(!host.snapshot().diagnostics(first).is_empty());
        let old = Arc::downgrade(lowered(&host.db, first).root().owner());
        host.close(first);
        let second = host.open(String::new(), Some(Rep::Seq));
        assert!(first == second && host.snapshot().diagnostics(second).is_empty());
        assert!(old.upgrade().is_none());
    }

    #[test]
    fn a_cancelled_snapshot_gives_no_answer() {
        let (snapshot, file) = crate::fixture::file(TEXT);
        snapshot.cancellation_token().cancel();
        assert!(snapshot.run(|snapshot| snapshot.diagnostics(file).len()).is_err());
    }
}
