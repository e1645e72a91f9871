//! The storage of the queries, and how work on it is shared out and cancelled.

use salsa::{Storage, StorageHandle};
use syntax::{Node, SyntaxKind};

/// What every query takes.
#[salsa::db]
pub trait Db: salsa::Database {
    /// Lets another thread ask queries too.
    fn fork(&self) -> Fork;
}

/// A clone is a snapshot. A change cancels all clones and waits until they are dropped.
#[salsa::db]
#[derive(Clone, Default)]
pub struct Database {
    storage: Storage<Self>,
}

/// A way into the database that threads can share. A change waits for it too.
pub struct Fork(StorageHandle<Database>);

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn fork(&self) -> Fork {
        Fork(self.storage.clone().into_zalsa_handle())
    }
}

impl Fork {
    /// The query that forked does not depend on what `work` asks, until it asks the same itself.
    pub(crate) fn run<T>(&self, work: impl FnOnce(&dyn Db) -> T) -> T {
        let db = Database { storage: self.0.clone().into_storage() };
        salsa::attach_allow_change(&db, || work(&db))
    }
}

#[cfg(test)]
impl Database {
    /// Calls `observer` with the name and key of each query that is about to run.
    pub(crate) fn observed(observer: impl Fn(String) + Send + Sync + 'static) -> Database {
        let on_event = move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                observer(format!("{database_key:?}"));
            }
        };
        Database { storage: Storage::new(Some(Box::new(on_event))) }
    }
}

/// For walks over a whole file, which an edit would have to wait for. They see only the tree, so this asks
/// the database that the thread is working for.
pub fn unwind_if_cancelled() {
    salsa::with_attached_database(|db| db.unwind_if_revision_cancelled());
}

/// Asking at every node would slow a walk down.
pub fn unwind_at_statement(node: Node<'_>) {
    if node.kind() == SyntaxKind::Stm {
        unwind_if_cancelled();
    }
}
