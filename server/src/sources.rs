//! Finds the Futhark source that the provenance of a dump names.

use std::path::{Path, PathBuf};

/// A relative path starts wherever the compiler ran. That is mostly a folder above the dump, or else the root of the
/// workspace, where editors start a server.
pub(crate) fn find(dump: Option<&Path>, path: &str) -> Option<PathBuf> {
    let above = dump.iter().flat_map(|dump| dump.ancestors().skip(1)).map(Path::to_owned);
    above.chain(std::env::current_dir()).map(|folder| folder.join(path)).find(|candidate| candidate.is_file())
}
