//! The program as it is written, and after each pass that changed it.

use simplify::{Origins, Pass, Stage};

use crate::compile::{self, CompileError};
use db::Diagnostic;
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

/// The source, and then each run of a pass that changed something.
pub fn stages(db: &dyn Db, file: File, passes: &[Pass]) -> Result<Vec<StageSummary>, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    Ok(if passes == Pass::ALL {
        summaries(&with_all_passes(db, file).0)
    } else {
        summaries(&with_passes(db, file, passes).0)
    })
}

/// Kept until the next edit, as an editor asks for the list first and for the texts later. It holds the whole program,
/// so every edit changes it.
#[salsa::tracked(no_eq)]
pub(crate) fn with_all_passes(db: &dyn Db, file: File) -> (Vec<Stage>, Origins) {
    with_passes(db, file, Pass::ALL)
}

/// The file must have no errors.
fn with_passes(db: &dyn Db, file: File, passes: &[Pass]) -> (Vec<Stage>, Origins) {
    let mut program = db::lowered(db, file).program.clone();
    program.forget_aliases();
    let optimiser = db::optimiser(db, file, program.clone(), passes);
    let (mut stages, origins) = optimiser.stages_with_origins(&|| db.unwind_if_revision_cancelled());
    stages.insert(0, Stage { name: SOURCE, program });
    // Two runs of one pass in a row read as one.
    stages.reverse();
    stages.dedup_by_key(|stage| stage.name);
    stages.reverse();
    (stages, origins)
}

fn summaries(stages: &[Stage]) -> Vec<StageSummary> {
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
