//! Runs the simplifier on the parts of a file that have no errors.

mod background;

use std::sync::Arc;

use ir::Symbol;
use lower::Located;
use simplify::{Optimised, Optimiser, Pass};

use self::background::Background;
use crate::{self as db, Db, File, faults as verdict};

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum NotOptimised {
    #[error("the top level of the file has errors or unbound names")]
    TopLevelErrors,
    #[error("this function has errors")]
    FunctionErrors,
}

/// What became of a top-level item: of the function, or else of all the constants.
pub fn optimised(db: &dyn Db, file: File, item: Located<'_>) -> Result<Arc<Optimised>, NotOptimised> {
    let optimiser = for_editor(db, file).as_ref().ok_or(NotOptimised::TopLevelErrors)?;
    optimiser.part(db, item.function().map(|it| it.name())).ok_or(NotOptimised::FunctionErrors)
}

/// A function, unless it has errors, or without a name all the constants.
pub fn part(optimiser: &Optimiser, function: Option<Symbol>, cancel: &dyn Fn()) -> Option<Arc<Optimised>> {
    match function {
        Some(name) => optimiser.function(name, cancel),
        None => Some(optimiser.constants(cancel)),
    }
}

/// The optimiser is lazy and remembers its results, so hover and hints share one until the next edit.
#[salsa::tracked(no_eq)]
pub fn for_editor(db: &dyn Db, file: File) -> Option<Background> {
    let (lowered, rep, verdict) = (db::lowered(db, file).clone(), db::rep(db, file), verdict(db, file));
    let unsound = verdict.unsound_functions.clone();
    let create = move || Optimiser::new(lowered.program.clone(), rep, Pass::ALL, unsound);
    (!verdict.is_top_level_unsound).then(|| Background::new(create))
}

pub fn with_passes(db: &dyn Db, file: File, passes: &[Pass]) -> Optimiser {
    for_program(db, file, db::lowered(db, file).program.clone(), passes)
}

/// `program` is that of the file, perhaps with other checks.
pub fn for_program(db: &dyn Db, file: File, program: ir::Program, passes: &[Pass]) -> Optimiser {
    Optimiser::new(program, db::rep(db, file), passes, verdict(db, file).unsound_functions.clone())
}
