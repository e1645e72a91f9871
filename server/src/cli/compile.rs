//! `futhark-ir opt` and `futhark-ir build`

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use ide::CompileError;

use super::input::{self, Input};
use super::report::{self, Format};
use super::{Compilation, Failure, Status, print, print_to_stderr};
use crate::{compile_error, executable, native};

pub(super) fn opt(file: &Path, compilation: &Compilation) -> Result<Status, Failure> {
    let input = read(file, compilation)?;
    let text = input.snapshot.optimised_text(input.file, compilation.passes());
    print(std::io::stdout(), text.map_err(|error| failure(input, error))?)?;
    Ok(Status::Success)
}

pub(super) fn build(
    file: &Path,
    compilation: &Compilation,
    output: Option<PathBuf>,
) -> Result<Status, Failure> {
    let output = output_path(file, output).map_err(Failure::of_call)?;
    let input = read(file, compilation)?;
    let c_source = input.snapshot.c_source(input.file, compilation.passes());
    let c_source = c_source.map_err(|error| failure(input, error))?;
    native::compile(&c_source, &output, &|| false).map_err(Failure::of_work)?;
    Ok(Status::Success)
}

/// Diagnostics go to standard error here, as standard output is for the result.
pub(super) fn read(file: &Path, compilation: &Compilation) -> Result<&'static Input, Failure> {
    let input = Input::read(file, compilation.reading)?.leak();
    print_to_stderr(&report::render(input, Format::Human));
    Ok(input)
}

pub(super) fn failure(input: &Input, error: CompileError) -> Failure {
    Failure::of_work(
        compile_error::explain(error, input.snapshot.text(input.file)).context(input.name.clone()),
    )
}

fn output_path(source: &Path, given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    if input::is_stdin(source) {
        return given.context("a program from standard input needs -o");
    }
    let Some(output) = given else {
        return executable::beside(source).context("name the executable with -o");
    };
    let is_source = matches!((source.canonicalize(), output.canonicalize()), (Ok(a), Ok(b)) if a == b);
    ensure!(!is_source, "the executable would replace its own source, {}", source.display());
    Ok(output)
}
