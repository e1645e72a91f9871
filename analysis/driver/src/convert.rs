//! The program in the forms of a chosen release of the compiler.

use check::Severity;
use db::{Db, File};
use ir::{Part, Program, Release};
use simplify::NoCounterpart;

use crate::CompileError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConversionError {
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error("{cause}{}", line.map(|line| format!(", which is on line {line}")).unwrap_or_default())]
    NoCounterpart { cause: NoCounterpart, line: Option<usize> },
    #[error("Futhark {release} would reject the program: {message}")]
    Rejected { release: Release, message: String },
}

/// `program` is that of the file, or is made from it.
pub fn converted(
    db: &dyn Db,
    file: File,
    program: Program,
    release: Release,
) -> Result<Program, ConversionError> {
    let rep = db::rep(db, file);
    let rejection = |program: &Program| {
        let error = check::check_program_as(program, rep, release)
            .into_iter()
            .find(|it| it.severity == Severity::Error);
        error.map_or(Ok(()), |error| Err(ConversionError::Rejected { release, message: error.message }))
    };
    rejection(&program)?;
    let converted = simplify::convert(program, release).map_err(|cause| {
        let range = db::lowered(db, file).root().range_of(cause.owner.at(Part::WHOLE));
        ConversionError::NoCounterpart {
            cause,
            line: range.map(|range| db::line_number(db, file, range.start())),
        }
    })?;
    rejection(&converted)?;
    Ok(converted)
}
