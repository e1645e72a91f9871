//! `futhark-ir fmt`

use std::path::{Path, PathBuf};

use anyhow::anyhow;

use super::input::{self, Input, Wanted};
use super::report::{self, Format};
use super::{Failure, Reading, Status, interrupt, print, print_to_stderr};
use crate::{files, output};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Rewrite,
    /// Names the files that would change.
    Check,
}

pub(super) fn run(paths: &[PathBuf], mode: Mode) -> Status {
    input::for_each_file(paths, Wanted::Dumps, |path| format(path, mode))
}

fn format(path: &Path, mode: Mode) -> Result<Status, Failure> {
    let input = Input::read(path, Reading::default())?;
    let Some(formatted) = input.snapshot.formatted(input.file) else {
        print_to_stderr(&report::render(&input, Format::Human));
        return Err(Failure::of_work(anyhow!("{} has syntax errors, so it is left as it is", input.name)));
    };
    let is_unchanged = formatted == input.snapshot.text(input.file);
    let with_mark = || input.byte_order_mark.encode(&formatted);
    match mode {
        Mode::Check if !is_unchanged => {
            print(std::io::stdout(), format!("{}\n", input.name))?;
            return Ok(Status::Failure);
        }
        Mode::Rewrite if files::is_stdin(path) => print(std::io::stdout(), with_mark())?,
        Mode::Rewrite if !is_unchanged => {
            let content = with_mark();
            interrupt::deferring(|_| output::rewrite(path, &content)).map_err(Failure::of_work)?;
        }
        Mode::Check | Mode::Rewrite => {}
    }
    Ok(Status::Success)
}
