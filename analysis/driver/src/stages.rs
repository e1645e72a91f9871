//! The program as it is written, and after each pass that changed it.

use simplify::{Pass, Stage};

use crate::compile::{self, CompileError};
use db::Diagnostic;
use db::optimiser;
use db::{Db, File};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StageSummary {
    /// `source` for the first, then `constants` or the name of a pass.
    pub name: &'static str,
    pub description: &'static str,
    /// Nested ones included.
    pub statements: usize,
}

const SOURCE: &str = "source";

pub fn stages(db: &dyn Db, file: File) -> Result<Vec<StageSummary>, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    Ok(summaries(for_editor(db, file)))
}

/// Kept until the next edit, as an editor asks for the list first and for the texts later.
#[salsa::tracked(no_eq)]
pub(crate) fn for_editor(db: &dyn Db, file: File) -> Vec<Stage> {
    with_passes(db, file, Pass::ALL)
}

/// The file must have no errors.
pub(crate) fn with_passes(db: &dyn Db, file: File, passes: &[Pass]) -> Vec<Stage> {
    let mut program = db::lowered(db, file).program.clone();
    program.forget_aliases();
    let mut stages = vec![Stage { name: SOURCE, program }];
    stages.extend(optimiser::with_passes(db, file, passes).stages(&|| db.unwind_if_revision_cancelled()));
    // Two runs of one pass in a row read as one.
    stages.reverse();
    stages.dedup_by_key(|stage| stage.name);
    stages.reverse();
    stages
}

pub(crate) fn summaries(stages: &[Stage]) -> Vec<StageSummary> {
    let summary = |Stage { name, program }: &Stage| {
        let description = match Pass::from_name(name) {
            Some(pass) => pass.description(),
            None if *name == SOURCE => "the program as it is written",
            None => "runs every pass on the top-level constants",
        };
        StageSummary { name, description, statements: ir::count_statements(program) }
    };
    stages.iter().map(summary).collect()
}
