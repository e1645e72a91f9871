//! The whole program after the simplifier, as IR or as C.

use ir::Program;
use simplify::Pass;

use crate::db::{self, Db, File};
use crate::diagnostics::Diagnostic;
use crate::verdict::verdict;
use crate::{format, optimiser};

/// Choices about the C for a native executable.
#[derive(Clone, Debug)]
pub struct BuildOptions {
    pub passes: Vec<Pass>,
    pub threads: bool,
    pub safety: Safety,
    /// What the C calls the IR file.
    pub path: String,
    /// Whether a debugger or an assembly listing should refer to lines of the IR file.
    pub line_directives: bool,
}

/// Which checks an executable makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Safety {
    /// None.
    Unsafe,
    /// The asserts of the dump.
    #[default]
    Asserts,
    /// Those, and a guard on each index, slice, update and division that has no certificate.
    Checked,
}

impl BuildOptions {
    pub fn new(path: String) -> BuildOptions {
        let passes = Pass::ALL.to_vec();
        BuildOptions { passes, threads: false, safety: Safety::default(), path, line_directives: false }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    /// With the first of them.
    #[error("the program has errors")]
    HasErrors(Diagnostic),
    /// With the first warning or hint that says why.
    #[error("the program has no meaning as it stands")]
    Meaningless(Diagnostic),
    #[error(transparent)]
    Codegen(#[from] codegen::Error),
}

pub(crate) fn optimised_text(db: &Db, file: File, passes: &[Pass]) -> Result<String, CompileError> {
    refuse(db, file, if passes.is_empty() { Diagnostic::is_error } else { Diagnostic::prevents_optimising })?;
    let mut program = program(db, file, passes);
    program.forget_aliases();
    if passes.is_empty() {
        return Ok(format::with_comments(&program, db::lowered(db, file).root(), file.parse(db).text()));
    }
    Ok(ir::print::program(&program).text)
}

pub(crate) fn c_source(db: &Db, file: File, options: &BuildOptions) -> Result<String, CompileError> {
    refuse(db, file, Diagnostic::prevents_running)?;
    let codegen_options = codegen::Options { threads: options.threads, lines: None };
    Ok(codegen::generate(&program(db, file, &options.passes), &codegen_options)?)
}

pub(crate) fn refuse(db: &Db, file: File, is_obstacle: fn(&Diagnostic) -> bool) -> Result<(), CompileError> {
    let obstacles = verdict(db, file).diagnostics.iter().filter(|diagnostic| is_obstacle(diagnostic));
    match obstacles.min_by_key(|diagnostic| (diagnostic.severity, diagnostic.range.start())) {
        Some(first) if first.is_error() => Err(CompileError::HasErrors(first.clone())),
        Some(first) => Err(CompileError::Meaningless(first.clone())),
        None => Ok(()),
    }
}

fn program(db: &Db, file: File, passes: &[Pass]) -> Program {
    if passes.is_empty() {
        return db::lowered(db, file).program.clone();
    }
    optimiser::with_passes(db, file, passes).program(&|| db.unwind_if_revision_cancelled())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    const TEXT: &str = r#"entry("main", {}, i32) main () : {i32} = {
  let {x_1 : i32} = mul32(6i32, 7i32)
  in {x_1}
}"#;

    #[test]
    fn only_the_given_passes_run() {
        let (snapshot, file) = fixture::file(TEXT);
        assert!(snapshot.optimised_text(file, Pass::ALL).unwrap().contains("{42i32}"));
        assert!(snapshot.optimised_text(file, &[]).unwrap().contains("mul32(6i32, 7i32)"));
    }

    #[test]
    fn a_program_with_errors_is_not_compiled() {
        let (snapshot, file) = fixture::file(&TEXT.replace("7i32", "7i64"));
        assert!(matches!(
            snapshot.c_source(file, &BuildOptions::new(String::new())),
            Err(CompileError::HasErrors(_))
        ));
    }

    #[test]
    fn pasted_statements_with_free_names_are_printed_but_not_optimised() {
        let (snapshot, file) = fixture::file("let {y_2 : i32} = add32(x_1, 1i32)");
        assert!(snapshot.optimised_text(file, &[]).is_ok());
        assert!(matches!(snapshot.optimised_text(file, Pass::ALL), Err(CompileError::Meaningless(_))));
    }

    #[test]
    fn an_entry_point_whose_header_is_wrong_is_not_built() {
        let (snapshot, file) = fixture::file(&TEXT.replace("{}, i32", "{}, f64"));
        assert!(snapshot.optimised_text(file, Pass::ALL).is_ok());
        assert!(matches!(
            snapshot.c_source(file, &BuildOptions::new(String::new())),
            Err(CompileError::Meaningless(_))
        ));
    }
}
