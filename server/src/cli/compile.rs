//! `futhark-ir opt`, and what the other subcommands that compile share with it.

use std::path::Path;

use ide::CompileError;

use super::input::Input;
use super::report::{self, Format};
use super::{Compilation, Failure, Status, print, print_to_stderr};
use crate::compile_error;

pub(super) fn opt(file: &Path, compilation: &Compilation) -> Result<Status, Failure> {
    let input = read(file, compilation)?;
    let text = input.snapshot.optimised_text(input.file, compilation.passes());
    print(std::io::stdout(), text.map_err(|error| failure(input, error))?)?;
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
