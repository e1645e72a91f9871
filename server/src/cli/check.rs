//! `futhark-ir check`

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::input::{self, Input};
use super::report::{self, Format};
use super::{Failure, Reading, Status, print};

/// A file that cannot be read does not stop the others. Reports come in the order of the paths.
pub(super) fn run(paths: &[PathBuf], reading: Reading, format: Format) -> Result<Status, Failure> {
    let files: Vec<Result<PathBuf, Failure>> = paths.iter().flat_map(|path| dumps_at(path)).collect();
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

/// The path itself, or the files below it that have the extension of a representation.
fn dumps_at(path: &Path) -> Vec<Result<PathBuf, Failure>> {
    if input::is_stdin(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let mut dumps: Vec<Result<PathBuf, Failure>> = entries
        .map(|entry| entry.map(walkdir::DirEntry::into_path).map_err(Failure::of_call))
        .filter(|entry| entry.as_ref().map_or(true, |path| input::rep_of(path).is_some() && !path.is_dir()))
        .collect();
    if dumps.is_empty() {
        let cause = anyhow!("{} holds no file with an extension such as .fut_soacs", path.display());
        dumps.push(Err(Failure::of_call(cause)));
    }
    dumps
}
