//! Reads a dump into a database of its own, so that files are analysed apart from each other.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use ide::{File, Host, Snapshot};
use walkdir::WalkDir;

use super::{Failure, Reading, Status, print_to_stderr};
use crate::files::{self, ByteOrderMark, is_stdin, rep_of};
use crate::futhark;

/// Which files a folder stands for.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Dumps,
    Sources,
}

pub(super) struct Input {
    /// What messages call it.
    pub(super) name: String,
    pub(super) byte_order_mark: ByteOrderMark,
    pub(super) snapshot: Snapshot,
    pub(super) file: File,
}

impl Input {
    pub(super) fn read(path: &Path, reading: Reading) -> Result<Input, Failure> {
        let name = name_of(path);
        if futhark::is_source(path) {
            let dump = path.with_extension("fut_soacs");
            return Err(Failure::of_call(anyhow!(
                "cannot read {name}: it is Futhark source, not IR; make a dump with `futhark dev {name} > {}`, or give \
                 `run`, `profile`, `test`, `opt`, `graph` or `build` a --pipeline",
                dump.display()
            )));
        }
        let (text, byte_order_mark) = read_text(path)?;
        let mut host = Host::default();
        let file = host.open(text, reading.rep.or_else(|| rep_of(path)));
        host.declare_release(file, reading.release);
        let input = Input { name, byte_order_mark, snapshot: host.snapshot(), file };
        input.note_wrapping();
        Ok(input)
    }

    /// Says what was skipped around the dump, if anything was.
    fn note_wrapping(&self) {
        let text = self.snapshot.text(self.file);
        let lines: usize =
            self.snapshot.wrapping(self.file).iter().map(|&range| text[range].lines().count()).sum();
        if lines > 0 {
            let amount = if lines == 1 { "1 line".to_owned() } else { format!("{lines} lines") };
            print_to_stderr(&format!(
                "note: {}: skipped {amount} of the compiler's log or other text around the dump\n",
                self.name
            ));
        }
    }

    /// For when the process is about to end. Freeing a large tree takes a good part of a whole run.
    pub(super) fn leak(self) -> &'static Input {
        Box::leak(Box::new(self))
    }
}

/// What messages call the file.
pub(super) fn name_of(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub(super) fn read_text(path: &Path) -> Result<(String, ByteOrderMark), Failure> {
    files::read_text(path).with_context(|| format!("cannot read {}", name_of(path))).map_err(Failure::of_call)
}

/// Gives the worst status. A file that fails is reported, and does not stop the others.
pub(super) fn for_each_file(
    paths: &[PathBuf],
    wanted: Wanted,
    mut work: impl FnMut(&Path) -> Result<Status, Failure>,
) -> Status {
    let results = paths.iter().flat_map(|path| files_at(path, wanted)).map(|path| work(&path?));
    results.map(|result| result.unwrap_or_else(Failure::report)).max().unwrap_or(Status::Success)
}

/// The path itself, or the files below it that have a wanted extension.
pub(super) fn files_at(path: &Path, wanted: Wanted) -> Vec<Result<PathBuf, Failure>> {
    if is_stdin(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let (is_wanted, example): (fn(&Path) -> bool, _) = match wanted {
        Wanted::Dumps => (|path| rep_of(path).is_some(), "an extension such as .fut_soacs"),
        Wanted::Sources => (futhark::is_source, "the extension .fut"),
    };
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let mut files: Vec<Result<PathBuf, Failure>> = entries
        .map(|entry| entry.map(walkdir::DirEntry::into_path).map_err(Failure::of_call))
        .filter(|entry| entry.as_ref().map_or(true, |path| is_wanted(path) && !path.is_dir()))
        .collect();
    if files.is_empty() {
        files.push(Err(Failure::of_call(anyhow!("{} holds no file with {example}", path.display()))));
    }
    files
}
