//! The input, and the queries for its tree and its IR.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ir::{Dialect, Release, Rep};
use lower::Lowered;
use salsa::{Database as _, Setter};
use syntax::{Draft, Node, SyntaxError, TextSize, Tree};

use crate::line_index::LineIndex;
use crate::{Database, Db};

/// A file in a database.
///
/// A query cannot see its own earlier result, so an edit puts the last tree and the last IR into the input. The
/// next ones take from those all that the edit left alone.
#[salsa::input]
pub struct File {
    /// The text, with the tree from before the last edit.
    draft: Draft,
    earlier_lowered: Option<Arc<Lowered>>,
    #[returns(copy)]
    declared_rep: Option<Rep>,
    /// The release of the compiler that the file is to be judged by.
    #[returns(copy)]
    pub declared_release: Option<Release>,
}

/// The text of a file with its tree.
#[derive(Clone, Copy)]
pub struct Parsed<'db> {
    text: &'db str,
    tree: &'db Tree,
}

impl Database {
    /// `text` is at most [`syntax::MAX_TEXT_LEN`] long. Without `rep`, its constructs give the representation.
    pub fn open(&self, text: String, rep: Option<Rep>) -> File {
        File::new(self, text.into(), None, rep, None)
    }

    pub fn edit(&mut self, file: File, change: impl FnOnce(&mut Draft)) {
        self.trigger_cancellation();
        // Both are there already, unless edits come faster than questions. If a bug keeps them from being made,
        // the edit that mends the text must still go through.
        let earlier =
            catch_unwind(AssertUnwindSafe(|| (tree(self, file).clone(), lowered(self, file).clone())));
        let (tree, lowered) = earlier.ok().unzip();
        let mut draft = file.set_draft(self).to(Draft::default());
        tree.into_iter().for_each(|tree| draft.rebase(tree));
        change(&mut draft);
        file.set_draft(self).to(draft);
        file.set_earlier_lowered(self).to(lowered);
    }

    pub fn declare_rep(&mut self, file: File, rep: Option<Rep>) {
        file.set_declared_rep(self).to(rep);
    }

    pub fn declare_release(&mut self, file: File, release: Option<Release>) {
        file.set_declared_release(self).to(release);
    }
}

impl File {
    pub fn text(self, db: &dyn Db) -> &str {
        self.draft(db).text()
    }

    pub(crate) fn has_been_edited(self, db: &dyn Db) -> bool {
        self.earlier_lowered(db).is_some()
    }

    pub fn parse(self, db: &dyn Db) -> Parsed<'_> {
        Parsed { text: self.text(db), tree: tree(db, self) }
    }
}

impl<'db> Parsed<'db> {
    pub fn text(self) -> &'db str {
        self.text
    }

    pub fn root(self) -> Node<'db> {
        self.tree.root()
    }

    pub fn errors(self) -> &'db [SyntaxError] {
        self.tree.errors()
    }

    /// See [`Tree::repair`].
    pub fn repair(self, error: syntax::TextRange) -> Option<&'db syntax::Repair> {
        self.tree.repair(error)
    }

    /// See [`Tree::wrapping`].
    pub fn wrapping(self) -> [syntax::TextRange; 2] {
        self.tree.wrapping()
    }

    /// The tree of a text that the file could be changed to.
    pub fn reparse(self, text: &str) -> Tree {
        self.tree.reparse(self.text, text)
    }
}

/// It is lossless, so every edit changes it.
#[salsa::tracked(no_eq)]
pub(crate) fn tree(db: &dyn Db, file: File) -> Tree {
    file.draft(db).tree()
}

/// It holds the tree, so every edit changes it. [`crate::functions`] finds the parts that stayed the same.
#[salsa::tracked(no_eq)]
pub fn lowered(db: &dyn Db, file: File) -> Arc<Lowered> {
    Arc::new(Lowered::of_root(tree(db, file).root(), file.earlier_lowered(db).as_deref()))
}

#[salsa::tracked(returns(copy))]
pub fn rep(db: &dyn Db, file: File) -> Rep {
    file.declared_rep(db).unwrap_or_else(|| lowered(db, file).program.dialect.rep())
}

/// The forms to offer: those of the declared release, or else those of the file.
pub fn dialect(db: &dyn Db, file: File) -> Dialect {
    let own = lowered(db, file).program.dialect;
    file.declared_release(db).map_or(own, |release| own.for_release(release))
}

/// Counts from 1.
pub fn line_number(db: &dyn Db, file: File, offset: TextSize) -> usize {
    lines(db, file).line_at(offset.into()) + 1
}

#[salsa::tracked]
fn lines(db: &dyn Db, file: File) -> LineIndex {
    LineIndex::new(file.text(db))
}
