//! `futhark-ir check`

use std::path::PathBuf;

use rayon::prelude::*;

use super::input::{self, Input, Wanted};
use super::report::{self, Format};
use super::{Failure, Reading, Status, print};

/// A file that cannot be read does not stop the others. Reports come in the order of the paths.
pub(super) fn run(paths: &[PathBuf], reading: Reading, format: Format) -> Result<Status, Failure> {
    let files: Vec<Result<PathBuf, Failure>> =
        paths.iter().flat_map(|path| input::files_at(path, Wanted::Dumps)).collect();
    let read = |path: Result<PathBuf, Failure>| Input::read(&path?, reading);
    let reports: Vec<Result<(Status, String), Failure>> = if files.len() == 1 {
        files.into_iter().map(|path| Ok(check(read(path)?.leak(), format))).collect()
    } else {
        let pool =
            rayon::ThreadPoolBuilder::new().stack_size(ide::STACK_SIZE).build().map_err(Failure::of_work)?;
        pool.install(|| files.into_par_iter().map(|path| Ok(check(&read(path)?, format))).collect())
    };
    let mut worst = Status::Success;
    for report in reports {
        let (status, text) = report.unwrap_or_else(|failure| (failure.report(), String::new()));
        match format {
            Format::Human => print(anstream::stdout(), &text)?,
            Format::Json => print(std::io::stdout(), &text)?,
        }
        worst = worst.max(status);
    }
    Ok(worst)
}

fn check(input: &Input, format: Format) -> (Status, String) {
    let has_errors = input.snapshot.diagnostics(input.file).iter().any(ide::Diagnostic::is_error);
    (if has_errors { Status::Failure } else { Status::Success }, report::render(input, format))
}
