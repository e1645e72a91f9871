//! Sets up a file for a test.

use db::{Database, File};

pub(crate) fn file(text: &str) -> (Database, File) {
    let db = Database::default();
    let file = db.open(text.to_owned(), None);
    (db, file)
}
