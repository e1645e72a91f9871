//! Reads a dump into a database of its own, so that files are analysed apart from each other.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use ide::{File, Host, MAX_TEXT_LEN, Rep, Snapshot};
use walkdir::WalkDir;

use super::{Failure, Reading, Status};

pub(super) struct Input {
    /// What messages call it.
    pub(super) name: String,
    /// Empty if the file has none. It is kept out of the text, where it would count as a column.
    pub(super) byte_order_mark: &'static str,
    pub(super) snapshot: Snapshot,
    pub(super) file: File,
}

impl Input {
    pub(super) fn read(path: &Path, reading: Reading) -> Result<Input, Failure> {
        let name = if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() };
        let mut text =
            read_text(path).with_context(|| format!("cannot read {name}")).map_err(Failure::of_call)?;
        let byte_order_mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        text.drain(..byte_order_mark.len());
        let mut host = Host::default();
        let file = host.open(text, reading.rep.or_else(|| rep_of(path)));
        host.declare_release(file, reading.release);
        Ok(Input { name, byte_order_mark, snapshot: host.snapshot(), file })
    }

    /// For when the process is about to end. Freeing a large tree takes a good part of a whole run.
    pub(super) fn leak(self) -> &'static Input {
        Box::leak(Box::new(self))
    }
}

/// Gives the worst status. A dump that fails is reported, and does not stop the others.
pub(super) fn for_each_dump(
    paths: &[PathBuf],
    mut work: impl FnMut(&Path) -> Result<Status, Failure>,
) -> Status {
    let results = paths.iter().flat_map(|path| dumps_at(path)).map(|path| work(&path?));
    results.map(|result| result.unwrap_or_else(Failure::report)).max().unwrap_or(Status::Success)
}

/// The path itself, or the files below it that have the extension of a representation.
pub(super) fn dumps_at(path: &Path) -> Vec<Result<PathBuf, Failure>> {
    if is_stdin(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let mut dumps: Vec<Result<PathBuf, Failure>> = entries
        .map(|entry| entry.map(walkdir::DirEntry::into_path).map_err(Failure::of_call))
        .filter(|entry| entry.as_ref().map_or(true, |path| rep_of(path).is_some() && !path.is_dir()))
        .collect();
    if dumps.is_empty() {
        let cause = anyhow!("{} holds no file with an extension such as .fut_soacs", path.display());
        dumps.push(Err(Failure::of_call(cause)));
    }
    dumps
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A source that is known to be too long is refused unread, and an endless one when it reaches the limit.
pub(super) fn read_at_most(limit: usize, source: impl Read, known_len: u64) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if known_len <= limit as u64 {
        bytes.reserve_exact(known_len as usize + 1);
        if source.take(limit as u64 + 1).read_to_end(&mut bytes)? <= limit {
            return Ok(bytes);
        }
    }
    bail!("it is larger than {} MiB", limit >> 20)
}

fn rep_of(path: &Path) -> Option<Rep> {
    Rep::from_extension(path.extension()?.to_str()?)
}

fn read_text(path: &Path) -> anyhow::Result<String> {
    if path.extension().is_some_and(|extension| extension == "fut") {
        let (source, dump) = (path.display(), path.with_extension("fut_soacs"));
        bail!("it is Futhark source, not IR; make a dump with `futhark dev {source} > {}`", dump.display());
    }
    let bytes = if is_stdin(path) {
        read_at_most(MAX_TEXT_LEN, std::io::stdin(), 0)?
    } else {
        let file = std::fs::File::open(path)?;
        read_at_most(MAX_TEXT_LEN, &file, file.metadata()?.len())?
    };
    String::from_utf8(bytes).context("it is not UTF-8 text")
}
