//! Reads a dump into a database of its own, so that files are analysed apart from each other.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use ide::{File, Host, MAX_TEXT_LEN, Rep, Snapshot};

use super::{Failure, Reading};

pub(super) struct Input {
    /// What messages call it.
    pub(super) name: String,
    pub(super) snapshot: Snapshot,
    pub(super) file: File,
}

impl Input {
    pub(super) fn read(path: &Path, reading: Reading) -> Result<Input, Failure> {
        let name = if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() };
        let text =
            read_text(path).with_context(|| format!("cannot read {name}")).map_err(Failure::of_call)?;
        let mut host = Host::default();
        let file = host.open(text, reading.rep.or_else(|| rep_of(path)));
        Ok(Input { name, snapshot: host.snapshot(), file })
    }

    /// For when the process is about to end. Freeing a large tree takes a good part of a whole run.
    pub(super) fn leak(self) -> &'static Input {
        Box::leak(Box::new(self))
    }
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn rep_of(path: &Path) -> Option<Rep> {
    Rep::from_extension(path.extension()?.to_str()?)
}

fn read_text(path: &Path) -> anyhow::Result<String> {
    if path.extension().is_some_and(|extension| extension == "fut") {
        let (source, dump) = (path.display(), path.with_extension("fut_soacs"));
        bail!("it is Futhark source, not IR; make a dump with `futhark dev {source} > {}`", dump.display());
    }
    let limit = MAX_TEXT_LEN as u64 + 1;
    let mut bytes = Vec::new();
    if is_stdin(path) {
        std::io::stdin().take(limit).read_to_end(&mut bytes)?;
    } else {
        let file = std::fs::File::open(path)?;
        bytes.reserve_exact(file.metadata()?.len().min(limit) as usize + 1);
        file.take(limit).read_to_end(&mut bytes)?;
    }
    ensure!(bytes.len() <= MAX_TEXT_LEN, "it is larger than {} MiB", MAX_TEXT_LEN >> 20);
    let mut text = String::from_utf8(bytes)?;
    // A byte-order mark would count as a column.
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}
