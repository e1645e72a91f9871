//! The program with plain code for its derivatives, which is what runs and what is built.

use db::{Db, Diagnostic, File};
use ir::Program;
use simplify::Pass;

use crate::compile::{self, CompileError};

/// The result of work that went on although some of the program will fail when it runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WithWarnings<T> {
    pub value: T,
    pub warnings: Vec<String>,
}

impl<T> WithWarnings<T> {
    pub fn with<U>(self, value: U) -> WithWarnings<U> {
        WithWarnings { value, warnings: self.warnings }
    }
}

/// The passes run after differentiation.
pub fn differentiated_program(
    db: &dyn Db,
    file: File,
    passes: &[Pass],
) -> Result<WithWarnings<Program>, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    match optimised(db, file, &db::lowered(db, file).program, passes) {
        Some(program) => Ok(program),
        None => {
            Ok(WithWarnings { value: compile::optimised_program(db, file, passes)?, warnings: Vec::new() })
        }
    }
}

/// `source` is the program of the file, or is made from it. `None` if it has no derivatives.
pub(crate) fn optimised(
    db: &dyn Db,
    file: File,
    source: &Program,
    passes: &[Pass],
) -> Option<WithWarnings<Program>> {
    let differentiated = differentiate(db, source)?;
    // A function that the optimiser must leave alone may have been inlined into any other.
    let passes = if db::faults(db, file).left_alone().is_empty() { passes } else { &[] };
    let root = db::lowered(db, file).root();
    let warning = |refusal: &ad::Refusal| {
        let line = root.range_of(refusal.place).map(|range| db::line_number(db, file, range.start()));
        let place = line.map(|line| format!("on line {line}: ")).unwrap_or_default();
        format!("{place}{refusal}; an entry point that reaches it fails")
    };
    Some(WithWarnings {
        warnings: differentiated.refusals.iter().map(warning).collect(),
        value: match passes {
            [] => differentiated.program,
            _ => compile::optimised_anew(db, file, &differentiated.program, passes),
        },
    })
}

pub(crate) fn runnable(db: &dyn Db, source: &Program) -> Program {
    differentiate(db, source).map_or_else(|| source.clone(), |differentiated| differentiated.program)
}

fn differentiate(db: &dyn Db, source: &Program) -> Option<ad::Differentiated> {
    ad::differentiate(source, &|| db.unwind_if_revision_cancelled())
}
