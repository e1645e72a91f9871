//! Runs the simplifier on the parts of a file that have no errors.

use std::sync::Arc;

use lower::Located;
use simplify::{Optimised, Optimiser, Pass};

use crate::db::{self, Db, File};
use crate::verdict::verdict;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum NotOptimised {
    #[error("the top level of the file has errors or unbound names")]
    TopLevelErrors,
    #[error("this function has errors")]
    FunctionErrors,
}

/// What became of a top-level item: of the function, or else of all the constants.
pub(crate) fn optimised(db: &Db, file: File, item: Located<'_>) -> Result<Arc<Optimised>, NotOptimised> {
    let optimiser = for_editor(db, file).as_ref().ok_or(NotOptimised::TopLevelErrors)?;
    optimised_by(db, optimiser, item)
}

pub(crate) fn optimised_by(
    db: &Db,
    optimiser: &Optimiser,
    item: Located<'_>,
) -> Result<Arc<Optimised>, NotOptimised> {
    let cancel = || db.unwind_if_revision_cancelled();
    match item.function() {
        Some(function) => optimiser.function(function.name(), &cancel).ok_or(NotOptimised::FunctionErrors),
        None => Ok(optimiser.constants(&cancel)),
    }
}

/// The optimiser is lazy and remembers its results, so hover and hints share one until the next edit.
#[salsa::tracked(no_eq)]
pub(crate) fn for_editor(db: &dyn salsa::Database, file: File) -> Option<Optimiser> {
    (!verdict(db, file).is_top_level_unsound).then(|| with_passes(db, file, Pass::ALL))
}

pub(crate) fn with_passes(db: &Db, file: File, passes: &[Pass]) -> Optimiser {
    for_program(db, file, db::lowered(db, file).program.clone(), passes)
}

/// `program` is that of the file, perhaps with other checks.
pub(crate) fn for_program(db: &Db, file: File, program: ir::Program, passes: &[Pass]) -> Optimiser {
    Optimiser::new(program, db::rep(db, file), passes, verdict(db, file).unsound_functions.clone())
}
