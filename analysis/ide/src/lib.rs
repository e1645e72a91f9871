//! What the editor and the command line ask of a file, answered from one incremental database.
//!
//! A [`Host`] takes changes, and its [`Snapshot`]s answer on any thread. Each feature is a module that
//! returns plain data, with positions in bytes. This crate knows nothing of LSP, files or processes.

#![allow(unexpected_cfgs, reason = "salsa's macros name a target that older compilers do not know")]

pub mod completion;
pub mod diff;
pub mod fixes;
pub mod line_index;
pub mod provenance;
pub mod refactor;
pub mod structure;

mod aliases;
mod code_lenses;
mod compile;
mod db;
mod diagnostics;
mod explain;
#[cfg(test)]
mod fixture;
mod format;
mod fresh;
mod functions;
mod hover;
#[cfg(test)]
mod incremental_tests;
mod inlay_hints;
mod last_run;
mod layout;
mod listing;
mod markdown;
mod names;
mod navigation;
mod observed;
mod optimiser;
mod rename;
mod reports;
mod run;
mod stages;
mod test_blocks;
mod text_edit;
mod verdict;

use std::panic::AssertUnwindSafe;

use salsa::{Database as _, Setter};
use syntax::{Node, Parse};

pub use check::Severity;
pub use eval::{FailureKind, Monitor, Value};
pub use ir::{Rep, STACK_SIZE};
pub use salsa::{CancellationToken, Cancelled};
pub use simplify::Pass;
pub use syntax::{Draft, MAX_TEXT_LEN, TextRange, TextSize};

pub use crate::code_lenses::{CodeLens, CodeLensKind, EntryPoint};
pub use crate::compile::{BuildOptions, CompileError, Safety};
pub use crate::db::File;
pub use crate::diagnostics::Diagnostic;
pub use crate::explain::{ExplainedBinding, Explanation, Remark};
pub use crate::functions::FunctionSpan;
pub use crate::hover::Hover;
pub use crate::inlay_hints::{HintKind, InlayHint};
pub use crate::last_run::RunReport;
pub use crate::listing::{Link, Listing};
pub use crate::navigation::Reference;
pub use crate::rename::RenameError;
pub use crate::run::{RunFailure, RunOptions, RunOutcome, Runnable};
pub use crate::stages::StageSummary;
pub use crate::test_blocks::{Expected, TestBlock, TestCase, TestFailure};
pub use crate::text_edit::TextEdit;

use crate::db::Database;

/// Owns the files, which are freed only with it. A change cancels every snapshot and waits until all are
/// dropped, so the thread that makes it must hold none.
#[derive(Default)]
pub struct Host {
    db: Database,
}

/// The files as they were at one moment. Its methods unwind when it is cancelled, so whoever may cancel
/// it calls them inside [`Snapshot::run`].
pub struct Snapshot {
    db: Database,
}

impl Host {
    /// `text` is at most [`MAX_TEXT_LEN`] long. Without `rep`, its constructs give the representation.
    pub fn open(&mut self, text: String, rep: Option<Rep>) -> File {
        File::new(&self.db, Parse::new(text), rep, Default::default(), Default::default(), None, Vec::new())
    }

    /// Only what differs from the earlier text is analysed again. What runs have left is dropped.
    pub fn set_text(&mut self, file: File, text: String) {
        self.edit(file, |draft| draft.replace(0..draft.text().len(), &text));
    }

    /// As [`Host::set_text`], without a copy of the text.
    pub fn edit(&mut self, file: File, change: impl FnOnce(&mut Draft)) {
        let mut draft = Draft::new(file.set_parse(&mut self.db).to(Parse::new(String::new())));
        change(&mut draft);
        file.set_parse(&mut self.db).to(draft.parse());
        file.set_last_run(&mut self.db).to(None);
        file.set_test_failures(&mut self.db).to(Vec::new());
    }

    pub fn declare_rep(&mut self, file: File, rep: Option<Rep>) {
        file.set_declared_rep(&mut self.db).to(rep);
    }

    /// Shows a run of the present text, in place of the one before it.
    pub fn show_run(&mut self, file: File, report: RunReport) {
        file.set_last_run(&mut self.db).to(Some(report));
    }

    /// Shows the failures of the test blocks in these ranges, in place of their earlier ones.
    pub fn show_tests(&mut self, file: File, blocks: &[TextRange], mut failures: Vec<TestFailure>) {
        let is_elsewhere = |it: &&TestFailure| !blocks.iter().any(|block| block.contains_range(it.range));
        failures.extend(file.test_failures(&self.db).iter().filter(is_elsewhere).cloned());
        file.set_test_failures(&mut self.db).to(failures);
    }

    /// Cancels the snapshots, as a change does. They would go on working if the host were just dropped.
    pub fn close(mut self) {
        self.db.trigger_cancellation();
    }

    pub fn text(&self, file: File) -> &str {
        file.parse(&self.db).text()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { db: self.db.clone() }
    }
}

impl Snapshot {
    /// Runs `work` until it is done, the host changes, or the token is cancelled.
    pub fn run<T>(self, work: impl FnOnce(&Snapshot) -> T) -> Result<T, Cancelled> {
        // Salsa resets the token whenever the outermost attachment ends.
        Cancelled::catch(AssertUnwindSafe(|| {
            self.db.attach(|db| {
                db.unwind_if_revision_cancelled();
                work(&self)
            })
        }))
    }

    /// For long loops over an answer, since a change waits for them.
    pub fn unwind_if_cancelled(&self) {
        self.db.unwind_if_revision_cancelled();
    }

    pub fn cancellation_token(&self) -> CancellationToken {
        self.db.cancellation_token()
    }

    pub fn text(&self, file: File) -> &str {
        file.parse(&self.db).text()
    }

    pub fn rep(&self, file: File) -> Rep {
        db::rep(&self.db, file)
    }

    /// Errors, then warnings, then hints, each in the order of the text.
    pub fn diagnostics(&self, file: File) -> &[Diagnostic] {
        diagnostics::diagnostics(&self.db, file)
    }

    pub fn definition(&self, file: File, offset: TextSize) -> Option<TextRange> {
        navigation::definition(self.root(file), offset)
    }

    pub fn references(&self, file: File, offset: TextSize) -> Option<Vec<Reference>> {
        navigation::references(self.root(file), offset)
    }

    /// The first function that touches `range`.
    pub fn function_in(&self, file: File, range: TextRange) -> Option<FunctionSpan> {
        functions::function_in(self.root(file), range)
    }

    /// The statements that call the function in this range, then those that call their functions, and so on.
    pub fn calls_towards(&self, file: File, function: TextRange) -> Vec<Vec<TextRange>> {
        functions::calls_towards(self.root(file), function)
    }

    /// The range of the name that a rename at `offset` would change.
    pub fn prepare_rename(&self, file: File, offset: TextSize) -> Result<TextRange, RenameError> {
        rename::prepare_rename(self.root(file), offset)
    }

    pub fn rename(&self, file: File, offset: TextSize, new_name: &str) -> Result<Vec<TextEdit>, RenameError> {
        rename::rename(self.root(file), offset, new_name)
    }

    /// The text in the compiler's layout, unless it has a syntax error.
    pub fn formatted(&self, file: File) -> Option<String> {
        format::formatted(&self.db, file)
    }

    /// The edit that gives [`Snapshot::formatted`], if one is needed.
    pub fn format(&self, file: File) -> Option<TextEdit> {
        format::edit(&self.db, file)
    }

    pub fn hover(&self, file: File, offset: TextSize) -> Option<Hover> {
        hover::hover(&self.db, file, offset)
    }

    pub fn inlay_hints(&self, file: File, range: TextRange, kinds: &[HintKind]) -> Vec<InlayHint> {
        inlay_hints::inlay_hints(&self.db, file, range, kinds)
    }

    pub fn code_lenses(&self, file: File) -> Vec<CodeLens> {
        code_lenses::code_lenses(db::lowered(&self.db, file), &self.test_blocks(file))
    }

    pub fn optimised_text(&self, file: File, passes: &[Pass]) -> Result<String, CompileError> {
        compile::optimised_text(&self.db, file, passes)
    }

    /// The optimised program, or else the one of [`Snapshot::stages`] with this index, if there is one.
    pub fn listing(&self, file: File, stage: Option<usize>) -> Result<Option<Listing>, CompileError> {
        listing::listing(&self.db, file, stage)
    }

    /// The source, and then each pass that changed something.
    pub fn stages(&self, file: File) -> Result<Vec<StageSummary>, CompileError> {
        stages::stages(&self.db, file)
    }

    pub fn explain(&self, file: File, passes: &[Pass]) -> Result<Explanation, CompileError> {
        explain::explain(&self.db, file, passes)
    }

    pub fn c_source(&self, file: File, options: &BuildOptions) -> Result<String, CompileError> {
        compile::c_source(&self.db, file, options)
    }

    pub fn runnable(&self, file: File) -> Result<Runnable, CompileError> {
        Runnable::new(&self.db, file)
    }

    pub fn test_blocks(&self, file: File) -> Vec<TestBlock> {
        test_blocks::test_blocks(self.text(file))
    }

    fn root(&self, file: File) -> Node<'_> {
        file.parse(&self.db).root()
    }
}
