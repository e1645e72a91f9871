//! `futhark-ir opt`, and what the other subcommands that compile share with it.

use std::path::Path;

use ide::{CompileError, ConversionError, Release};

use super::input::Input;
use super::report::{self, Format};
use super::{Compilation, Failure, Reading, Status, print, print_to_stderr};
use crate::compile_error;

pub(super) fn opt(
    file: &Path,
    compilation: &Compilation,
    release: Option<Release>,
) -> Result<Status, Failure> {
    let input = read(file, compilation)?;
    let text = match release {
        _ if compilation.differentiates() => {
            input.snapshot.differentiated_text(input.file, compilation.passes(), release).map(|text| {
                warn(input, &text.warnings);
                text.value
            })
        }
        Some(release) => input.snapshot.converted_text(input.file, compilation.passes(), release),
        None => {
            input.snapshot.optimised_text(input.file, compilation.passes()).map_err(ConversionError::from)
        }
    };
    let explain = |error: ConversionError| {
        Failure::of_work(
            compile_error::of_conversion(error, input.snapshot.text(input.file)).context(input.name.clone()),
        )
    };
    print(std::io::stdout(), text.map_err(explain)?)?;
    Ok(Status::Success)
}

/// Diagnostics go to standard error here, as standard output is for the result.
pub(super) fn read(file: &Path, compilation: &Compilation) -> Result<&'static Input, Failure> {
    read_dump(&compilation.from_source.dump_of(file)?, compilation.reading)
}

pub(super) fn read_dump(dump: &Path, reading: Reading) -> Result<&'static Input, Failure> {
    let input = Input::read(dump, reading)?.leak();
    print_to_stderr(&report::render(input, Format::Human));
    Ok(input)
}

pub(super) fn warn(input: &Input, warnings: &[String]) {
    warnings.iter().for_each(|warning| print_to_stderr(&format!("warning: {}: {warning}\n", input.name)));
}

pub(super) fn failure(input: &Input, error: CompileError) -> Failure {
    Failure::of_work(
        compile_error::explain(error, input.snapshot.text(input.file)).context(input.name.clone()),
    )
}
