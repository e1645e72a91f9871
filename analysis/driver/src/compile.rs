//! The whole program after the simplifier, as IR or as C.

use ir::{OwnerId, Part, Program};
use rustc_hash::FxHashMap;
use simplify::{Parts, Pass};

use db::Diagnostic;
use db::{Db, File};

use crate::derivatives::{self, WithWarnings};
use crate::native::{LoopPass, Native};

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
    /// Those, and a guard on each index, slice, update, division and new shape.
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

/// Without passes it is the program as it is written, which then needs no meaning.
pub fn optimised_program(db: &dyn Db, file: File, passes: &[Pass]) -> Result<Program, CompileError> {
    refuse(
        db,
        file,
        if passes.is_empty() { Diagnostic::prevents_printing } else { Diagnostic::prevents_optimising },
    )?;
    let optimised = with_parts(db, file, passes, simplify::assemble).0;
    Ok(well_typed(db, file, &db::lowered(db, file).program, passes, optimised))
}

/// The compiler's rules for aliases have corners that no pass can foresee. If a function of the optimised program falls
/// into one, the source is optimised again with that function left alone, and in the end with no pass at all.
fn well_typed(db: &dyn Db, file: File, source: &Program, passes: &[Pass], mut optimised: Program) -> Program {
    let (rep, mut left_alone) = (db::rep(db, file), db::faults(db, file).left_alone());
    while !passes.is_empty()
        && let Some(culprits) =
            check::ill_typed_functions(&optimised, rep, &|| db.unwind_if_revision_cancelled())
    {
        let known = left_alone.len();
        left_alone.extend(culprits.into_iter().filter(|&name| source.function(name).is_some()));
        if left_alone.len() == known {
            let mut as_written = source.clone();
            as_written.forget_aliases();
            return as_written;
        }
        let optimiser = simplify::Optimiser::new(source.clone(), rep, passes, left_alone.clone());
        optimised = simplify::assemble(&optimiser.parts(&|| db.unwind_if_revision_cancelled())).0;
    }
    optimised
}

pub fn c_source(db: &dyn Db, file: File, options: &BuildOptions) -> Result<String, CompileError> {
    Ok(translation(db, file, options)?.value)
}

/// The C, with a warning for each entry point or derivative that cannot be built and so fails when it runs.
pub fn translation(
    db: &dyn Db,
    file: File,
    options: &BuildOptions,
) -> Result<WithWarnings<String>, CompileError> {
    let Native { c, warnings, .. } = Native::new(db, file, options, &LoopPass::usual())?;
    Ok(WithWarnings { value: c, warnings })
}

/// The program as it is to be built: with the chosen checks, with its derivatives made, and optimised.
pub(crate) fn for_building(
    db: &dyn Db,
    file: File,
    options: &BuildOptions,
) -> Result<WithWarnings<Program>, CompileError> {
    refuse(db, file, Diagnostic::prevents_running)?;
    let changed = with_other_checks(db, file, options);
    let source = changed.as_ref().unwrap_or(&db::lowered(db, file).program);
    let value = match derivatives::optimised(db, file, source, &options.passes) {
        Some(differentiated) => return Ok(differentiated),
        None if changed.is_some() => optimised_anew(db, file, source, &options.passes),
        None => optimised_program(db, file, &options.passes)?,
    };
    Ok(WithWarnings { value, warnings: Vec::new() })
}

/// For a program that is made from that of the file, so that the database knows nothing of it.
pub(crate) fn optimised_anew(db: &dyn Db, file: File, source: &Program, passes: &[Pass]) -> Program {
    let optimiser = db::optimiser(db, file, source.clone(), passes);
    let optimised = simplify::assemble(&optimiser.parts(&|| db.unwind_if_revision_cancelled())).0;
    well_typed(db, file, source, passes, optimised)
}

pub(crate) fn refuse(
    db: &dyn Db,
    file: File,
    is_obstacle: fn(&Diagnostic) -> bool,
) -> Result<(), CompileError> {
    let obstacles = db::faults(db, file).diagnostics.iter().filter(|diagnostic| is_obstacle(diagnostic));
    match obstacles.min_by_key(|diagnostic| (diagnostic.severity, diagnostic.range.start())) {
        Some(first) if first.is_error() => Err(CompileError::HasErrors(first.clone())),
        Some(first) => Err(CompileError::Meaningless(first.clone())),
        None => Ok(()),
    }
}

/// `None` if the program is to have the checks of the dump.
fn with_other_checks(db: &dyn Db, file: File, options: &BuildOptions) -> Option<Program> {
    let mut program = db::lowered(db, file).program.clone();
    match options.safety {
        Safety::Unsafe => simplify::drop_asserts(&mut program),
        Safety::Asserts => return None,
        Safety::Checked => {
            let lines = lines(db, file);
            simplify::add_guards(&mut program, &|stm| format!("{}:{}", options.path, lines[&stm]));
        }
    }
    Some(program)
}

/// The database keeps what all passes make of a file, which is what the editor shows.
pub(crate) fn with_parts<T>(
    db: &dyn Db,
    file: File,
    passes: &[Pass],
    work: impl FnOnce(&dyn Parts) -> T,
) -> T {
    if Pass::ALL.iter().all(|pass| passes.contains(pass)) {
        return work(&db::parts(db, file));
    }
    let optimiser = db::optimiser(db, file, db::lowered(db, file).program.clone(), passes);
    work(&optimiser.parts(&|| db.unwind_if_revision_cancelled()))
}

/// The line, from 1, of each `let` and each function header.
pub(crate) fn lines(db: &dyn Db, file: File) -> FxHashMap<OwnerId, u32> {
    let root = db::lowered(db, file).root();
    let owners =
        root.descendants_in(root.range()).filter(|owner| owner.stm().is_some() || owner.function().is_some());
    owners
        .map(|owner| (owner.id(), db::line_number(db, file, owner.part(Part::WHOLE).start()) as u32))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    const TEXT: &str = r#"entry("main", {}, i32) main () : {i32} = {
  let {x_1 : i32} = mul32(6i32, 7i32)
  in {x_1}
}"#;

    fn optimised_text(db: &dyn Db, file: File, passes: &[Pass]) -> Result<String, CompileError> {
        Ok(ir::print::program(&optimised_program(db, file, passes)?).text)
    }

    #[test]
    fn only_the_given_passes_run() {
        let (db, file) = fixture::file(TEXT);
        assert!(optimised_text(&db, file, Pass::ALL).unwrap().contains("{42i32}"));
        assert!(optimised_text(&db, file, &[]).unwrap().contains("mul32(6i32, 7i32)"));
    }

    #[test]
    fn a_statement_is_on_the_line_of_its_let() {
        let text = "-- é\nlet {k_1 : bool} = true\n#[noinline]\nfun f () : {i32} = {\n  \"a.fut:1:2-3\"\n  \
                    let {x_2 : i32} = if k_1 then {\n let {y_3 : i32} = 1i32 in {y_3} } else {0i32} : {i32}\n\n  \
                    let {z_4 : i32} = x_2 in {z_4} }";
        for line_end in ["\n", "\r\n", "\r"] {
            let (db, file) = fixture::file(&text.replace('\n', line_end));
            let mut lines: Vec<u32> = lines(&db, file).into_values().collect();
            lines.sort_unstable();
            assert_eq!(lines, [2, 4, 6, 7, 9]);
        }
    }

    #[test]
    fn a_program_with_errors_is_not_compiled() {
        let (db, file) = fixture::file(&TEXT.replace("7i32", "7i64"));
        assert!(matches!(
            c_source(&db, file, &BuildOptions::new(String::new())),
            Err(CompileError::HasErrors(_))
        ));
    }

    #[test]
    fn pasted_statements_with_free_names_are_printed_but_not_optimised() {
        let (db, file) = fixture::file("let {y_2 : i32} = add32(x_1, 1i32)");
        assert!(optimised_text(&db, file, &[]).is_ok());
        assert!(matches!(optimised_text(&db, file, Pass::ALL), Err(CompileError::Meaningless(_))));
    }

    #[test]
    fn an_entry_point_whose_header_is_wrong_is_not_built() {
        let (db, file) = fixture::file(&TEXT.replace("{}, i32", "{}, f64"));
        assert!(optimised_text(&db, file, Pass::ALL).is_ok());
        assert!(matches!(
            c_source(&db, file, &BuildOptions::new(String::new())),
            Err(CompileError::Meaningless(_))
        ));
    }
}
