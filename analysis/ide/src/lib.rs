//! What the editor and the command line ask of a file, answered from one incremental database.
//!
//! A [`Host`] takes changes, and its [`Snapshot`]s answer on any thread. Each feature is a module that
//! returns plain data, with positions in bytes. This crate knows nothing of LSP, files or processes, nor of
//! how the database is kept.

#![allow(unexpected_cfgs, reason = "salsa's macros name a target that older compilers do not know")]

pub mod completion;
pub mod debug;
pub mod diff;
pub mod fixes;
pub mod provenance;
pub mod refactor;
pub mod structure;

mod code_lenses;
mod deprecated;
mod diagnostics;
#[cfg(test)]
mod fixture;
mod format;
mod fresh;
mod functions;
mod hover;
mod inlay_hints;
mod last_run;
mod layout;
mod lessons;
mod markdown;
mod names;
mod navigation;
mod new_line;
mod observed;
mod releases;
mod rename;
mod substitution;
mod text_edit;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use db::Database;
use rustc_hash::FxHashMap;
use salsa::Database as _;
use syntax::Node;

pub use check::Severity;
pub use db::{Diagnostic, File, line_index};
pub use driver::graph;
pub use driver::profile;
pub use driver::wording::Phrase;
pub use driver::{
    BuildOptions, Case, CaseBlock, CompileError, ConversionError, Fact, FactKind, Footprint, Library,
    LinkedText, LoopLine, LoopPass, Native, RunFailure, RunOptions, RunOutcome, Runnable, Safety, SourceLink,
    StageSummary, TestBench, TestFailure, Verdict, WithWarnings, case_blocks,
};
#[allow(deprecated)]
pub use driver::{Expected, TestBlock, TestCase};
pub use eval::value::Packed;
pub use eval::{
    FailureKind, FrameKind, MachineDependent, Monitor, OrderDependent, Paused, Settings, Shuffle, Value,
};
pub use ir::{Release, Releases, Rep, STACK_SIZE, SourceBacktrace, TuningParam};
pub use salsa::{CancellationToken, Cancelled};
pub use simplify::Pass;
pub use syntax::{Draft, MAX_TEXT_LEN, TextRange, TextSize};

pub use crate::code_lenses::{CodeLens, CodeLensKind, EntryPoint};
#[allow(deprecated)]
pub use crate::deprecated::{ExplainedBinding, Explanation, Link, Listing, Remark};
pub use crate::functions::FunctionSpan;
pub use crate::hover::Hover;
pub use crate::inlay_hints::{HintKind, InlayHint};
pub use crate::last_run::RunReport;
pub use crate::navigation::Reference;
pub use crate::rename::RenameError;
pub use crate::text_edit::TextEdit;

use crate::last_run::Runs;

/// Owns the files, which are freed only with it. A change cancels every snapshot and waits until all are
/// dropped, so the thread that makes it must hold none.
#[derive(Default)]
pub struct Host {
    db: Database,
    runs: Arc<FxHashMap<File, Runs>>,
}

/// The files as they were at one moment. Its methods unwind when it is cancelled, so whoever may cancel
/// it calls them inside [`Snapshot::run`].
pub struct Snapshot {
    db: Database,
    runs: Arc<FxHashMap<File, Runs>>,
}

impl Host {
    /// `text` is at most [`MAX_TEXT_LEN`] long. Without `rep`, its constructs give the representation.
    pub fn open(&mut self, text: String, rep: Option<Rep>) -> File {
        let file = self.db.open(text, rep);
        Arc::make_mut(&mut self.runs).insert(file, Runs::new(&self.db, file, None, Vec::new()));
        file
    }

    /// Only what differs from the earlier text is analysed again. What runs have left is dropped.
    pub fn set_text(&mut self, file: File, text: String) {
        self.edit(file, |draft| draft.replace(0..draft.text().len(), &text));
    }

    /// As [`Host::set_text`], without a copy of the text.
    pub fn edit(&mut self, file: File, change: impl FnOnce(&mut Draft)) {
        self.db.edit(file, change);
        self.runs[&file].clear(&mut self.db);
    }

    pub fn declare_rep(&mut self, file: File, rep: Option<Rep>) {
        self.db.declare_rep(file, rep);
    }

    /// Shows a run of the present text, in place of the one before it.
    pub fn show_run(&mut self, file: File, report: RunReport) {
        self.runs[&file].show(&mut self.db, report);
    }

    /// Marks the cases that failed, in place of their earlier marks. Other cases keep theirs.
    pub fn show_verdicts(&mut self, file: File, verdicts: &[(Case, Verdict)]) {
        self.runs[&file].show_verdicts(&mut self.db, verdicts);
    }

    /// Cancels the snapshots, as a change does. They would go on working if the host were just dropped.
    pub fn close(mut self) {
        self.db.trigger_cancellation();
    }

    pub fn text(&self, file: File) -> &str {
        file.text(&self.db)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { db: self.db.clone(), runs: self.runs.clone() }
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
        file.text(&self.db)
    }

    pub fn rep(&self, file: File) -> Rep {
        db::rep(&self.db, file)
    }

    /// The text above and below the dump that is not read, such as the compiler's log. Mostly both are empty.
    pub fn wrapping(&self, file: File) -> [TextRange; 2] {
        file.parse(&self.db).wrapping()
    }

    /// Errors, then warnings, then hints, each in the order of the text.
    pub fn diagnostics(&self, file: File) -> &[Diagnostic] {
        diagnostics::diagnostics(&self.db, self.runs[&file])
    }

    pub fn definition(&self, file: File, offset: TextSize) -> Option<TextRange> {
        navigation::definition(&self.db, file, offset)
    }

    pub fn references(&self, file: File, offset: TextSize) -> Option<Vec<Reference>> {
        navigation::references(&self.db, file, offset)
    }

    /// The first function that touches `range`.
    pub fn function_in(&self, file: File, range: TextRange) -> Option<FunctionSpan> {
        functions::function_in(self.root(file), range)
    }

    /// The range of the name that a rename at `offset` would change.
    pub fn prepare_rename(&self, file: File, offset: TextSize) -> Result<TextRange, RenameError> {
        rename::prepare_rename(&self.db, file, offset)
    }

    pub fn rename(&self, file: File, offset: TextSize, new_name: &str) -> Result<Vec<TextEdit>, RenameError> {
        rename::rename(&self.db, file, offset, new_name)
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
        self.hover_with_links(file, offset, &|_| None)
    }

    pub fn hover_with_links(
        &self,
        file: File,
        offset: TextSize,
        linker: provenance::Linker<'_>,
    ) -> Option<Hover> {
        hover::hover(&self.db, file, self.last_run(file), offset, linker)
    }

    pub fn inlay_hints(&self, file: File, range: TextRange, kinds: &[HintKind]) -> Vec<InlayHint> {
        inlay_hints::inlay_hints(&self.db, file, self.last_run(file), range, kinds)
    }

    pub fn code_lenses(&self, file: File) -> Vec<CodeLens> {
        code_lenses::code_lenses(db::lowered(&self.db, file), &case_blocks(self.text(file)))
    }

    pub fn optimised_text(&self, file: File, passes: &[Pass]) -> Result<String, CompileError> {
        Ok(self.print(file, &driver::optimised_program(&self.db, file, passes)?, passes))
    }

    /// The program with plain code for its derivatives, then optimised, and then converted if there is a `release`.
    pub fn differentiated_text(
        &self,
        file: File,
        passes: &[Pass],
        release: Option<Release>,
    ) -> Result<WithWarnings<String>, ConversionError> {
        let mut differentiated = driver::differentiated_program(&self.db, file, passes)?;
        let mut program = std::mem::take(&mut differentiated.value);
        if let Some(release) = release {
            program = driver::converted(&self.db, file, program, release)?;
        }
        Ok(differentiated.with(ir::print::program(&program).text))
    }

    /// The optimised program, or else the one of [`Snapshot::stages`] with this index, if there is one.
    pub fn linked_text(&self, file: File, stage: Option<usize>) -> Result<Option<LinkedText>, CompileError> {
        driver::listing(&self.db, file, stage)
    }

    pub fn graph(&self, file: File, subject: graph::Subject<'_>) -> Result<graph::Graph, graph::GraphError> {
        graph::graph(&self.db, file, subject)
    }

    /// The source, and then each pass that changed something.
    pub fn stages(&self, file: File) -> Result<Vec<StageSummary>, CompileError> {
        self.stages_with(file, Pass::ALL)
    }

    pub fn stages_with(&self, file: File, passes: &[Pass]) -> Result<Vec<StageSummary>, CompileError> {
        driver::stages(&self.db, file, passes)
    }

    /// What became of each function and binding, in the order of the text.
    pub fn facts(&self, file: File, passes: &[Pass]) -> Result<Vec<Fact>, CompileError> {
        driver::explain(&self.db, file, passes)
    }

    /// Where an executable that is built with these passes has the code of the function in this range.
    pub fn footprint(
        &self,
        file: File,
        function: TextRange,
        passes: &[Pass],
    ) -> Result<Footprint, CompileError> {
        driver::footprint(&self.db, file, function, passes)
    }

    pub fn c_source(&self, file: File, options: &BuildOptions) -> Result<String, CompileError> {
        driver::c_source(&self.db, file, options)
    }

    /// As [`Snapshot::c_source`], with a warning for each part of the program that cannot be built.
    pub fn translation(
        &self,
        file: File,
        options: &BuildOptions,
    ) -> Result<WithWarnings<String>, CompileError> {
        driver::translation(&self.db, file, options)
    }

    /// As [`Snapshot::translation`], with a choice of the passes on loops, and with the other forms of the code.
    pub fn native(
        &self,
        file: File,
        options: &BuildOptions,
        passes: &[LoopPass],
    ) -> Result<Native, CompileError> {
        Native::new(&self.db, file, options, passes)
    }

    pub fn runnable(&self, file: File) -> Result<Runnable, CompileError> {
        Runnable::new(&self.db, file)
    }

    pub fn tuning_params(&self, file: File) -> Vec<TuningParam> {
        db::lowered(&self.db, file).program.tuning_params()
    }

    /// Comments belong to statements of the source, which passes move and remove.
    fn print(&self, file: File, program: &ir::Program, passes: &[Pass]) -> String {
        match passes {
            [] => format::with_comments(program, db::lowered(&self.db, file).root(), self.text(file)),
            _ => ir::print::program(program).text,
        }
    }

    fn last_run(&self, file: File) -> Option<&RunReport> {
        self.runs[&file].report(&self.db).as_ref()
    }

    fn root(&self, file: File) -> Node<'_> {
        file.parse(&self.db).root()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "fun h () : {i32} = { {unbound_4} }";

    #[test]
    fn a_closed_host_stops_its_snapshots_and_keeps_nothing() {
        let mut host = Host::default();
        let file = host.open(TEXT.to_owned(), None);
        let (old, snapshot) = (Arc::downgrade(db::lowered(&host.db, file).root().owner()), host.snapshot());
        let endless = |snapshot: &Snapshot| loop {
            snapshot.unwind_if_cancelled();
        };
        let worker = std::thread::spawn(move || snapshot.run::<()>(endless));
        host.close();
        assert!(worker.join().unwrap().is_err());
        assert!(old.upgrade().is_none());
    }

    #[test]
    fn a_cancelled_snapshot_gives_no_answer() {
        let (snapshot, file) = fixture::file(TEXT);
        snapshot.cancellation_token().cancel();
        assert!(snapshot.run(|snapshot| snapshot.diagnostics(file).len()).is_err());
    }
}
