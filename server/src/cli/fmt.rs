//! `futhark-ir fmt`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::input::{self, Input};
use super::report::{self, Format};
use super::{Failure, Reading, Status, print, print_to_stderr};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Rewrite,
    /// Names the files that would change.
    Check,
}

/// A file that fails does not stop the others.
pub(super) fn run(paths: &[PathBuf], mode: Mode) -> Status {
    let files = paths.iter().flat_map(|path| input::dumps_at(path));
    let statuses =
        files.map(|path| format(&path?, mode)).map(|result| result.unwrap_or_else(Failure::report));
    statuses.max().unwrap_or(Status::Success)
}

fn format(path: &Path, mode: Mode) -> Result<Status, Failure> {
    let input = Input::read(path, Reading { rep: None })?;
    let Some(formatted) = input.snapshot.formatted(input.file) else {
        print_to_stderr(&report::render(&input, Format::Human));
        return Err(Failure::of_work(anyhow!("{} has syntax errors, so it is left as it is", input.name)));
    };
    let is_unchanged = formatted == input.snapshot.text(input.file);
    let with_mark = || [input.byte_order_mark, &formatted].concat();
    match mode {
        Mode::Check if !is_unchanged => {
            print(std::io::stdout(), format!("{}\n", input.name))?;
            return Ok(Status::Failure);
        }
        Mode::Rewrite if input::is_stdin(path) => print(std::io::stdout(), with_mark())?,
        Mode::Rewrite if !is_unchanged => {
            replace(path, &with_mark())
                .with_context(|| format!("cannot write {}", input.name))
                .map_err(Failure::of_work)?;
        }
        Mode::Check | Mode::Rewrite => {}
    }
    Ok(Status::Success)
}

/// Whatever happens, the file holds either its old text or all of the new.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    // A link stays a link.
    let path = path.canonicalize()?;
    let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    new.write_all(text.as_bytes())?;
    new.as_file().set_permissions(path.metadata()?.permissions())?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    Ok(())
}
