//! Where a result goes, and how it gets there whole.

mod rewrite;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use tempfile::TempDir;

pub(crate) use self::rewrite::rewrite;

/// How ELF, Mach-O and Windows executables start.
const MAGIC_NUMBERS: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\x00"];

/// A place to make a file that then replaces its target in one step. If it is dropped before that, the
/// target stays as it was.
pub(crate) struct Staging {
    folder: TempDir,
    target: PathBuf,
}

/// `prog` for `prog.fut_soacs`, as with `futhark c`. It may replace an earlier build and nothing else.
pub(crate) fn executable_beside(source: &Path) -> Result<PathBuf> {
    let output = source.with_extension(std::env::consts::EXE_EXTENSION);
    ensure!(
        !output.exists() || is_executable(&output),
        "{} is not an executable, so it is not replaced",
        output.display()
    );
    ensure_apart(&output, identity(source))?;
    Ok(output)
}

/// Refuses an output that is the source under any name: a link, or another path to it.
pub(crate) fn ensure_apart(output: &Path, source: Option<Handle>) -> Result<()> {
    let is_source = source.is_some() && source == identity(output);
    ensure!(!is_source, "the build would replace its own source, {}", output.display());
    Ok(())
}

/// Only a regular file has one here, since opening a pipe may block.
pub(crate) fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    identity(a).is_some_and(|a| Some(a) == identity(b))
}

/// A link stays a link.
pub(crate) fn write(target: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let staging = Staging::new(&target.canonicalize().unwrap_or_else(|_| target.to_owned()))?;
    fs::write(staging.path(), content).with_context(|| cannot_write(target))?;
    staging.finish()
}

/// A folder of ours in the user's cache, which this creates.
pub(crate) fn cache_folder(name: &str) -> Result<PathBuf> {
    let folder = dirs::cache_dir().context("there is no cache folder")?.join("futhark-ir").join(name);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}

/// A place in the cache folder for something that is made from the file or buffer with this path.
pub(crate) fn cached_build(source: &str, extension: &str) -> Result<PathBuf> {
    let name = source.rsplit(['/', '\\']).next().unwrap_or_default();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    // The hash keeps two sources of one name apart.
    let hash = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, source) as u32;
    Ok(cache_folder("builds")?.join(format!("{name}_{hash:08x}")).with_extension(extension))
}

impl Staging {
    pub(crate) fn new(target: &Path) -> Result<Staging> {
        ensure!(target.is_file() || !target.exists(), "{}: it is not a regular file", cannot_write(target));
        let create = || -> io::Result<Staging> {
            let target = std::path::absolute(target)?;
            let folder = TempDir::with_prefix_in(".futhark-ir-", target.parent().unwrap_or(&target))?;
            Ok(Staging { folder, target })
        };
        create().with_context(|| cannot_write(target))
    }

    /// It is absolute, so no program takes it for an option. It has the target's name, which a linker writes into
    /// debugging data.
    pub(crate) fn path(&self) -> PathBuf {
        self.folder.path().join(self.target.file_name().unwrap_or_default())
    }

    /// As [`Staging::finish`], for what a linker has written. One for Windows adds an extension where there is none, and one
    /// for macOS puts the debugging data in a folder beside the executable.
    pub(crate) fn finish_executable(self) -> Result<()> {
        let place = || -> io::Result<()> {
            if !self.path().exists() {
                fs::rename(self.path().with_added_extension("exe"), self.path())?;
            }
            let [symbols, old_symbols] =
                [&self.path(), &self.target].map(|path| path.with_added_extension("dSYM"));
            if symbols.is_dir() {
                _ = fs::remove_dir_all(&old_symbols);
                fs::rename(symbols, old_symbols)?;
            }
            Ok(())
        };
        place().with_context(|| cannot_write(&self.target))?;
        self.finish()
    }

    pub(crate) fn finish(self) -> Result<()> {
        fs::rename(self.path(), &self.target).with_context(|| cannot_write(&self.target))
    }
}

fn cannot_write(target: &Path) -> String {
    format!("cannot write {}", target.display())
}

/// Permissions would not tell: a script has the same, and so has every file on some file systems.
fn is_executable(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && MAGIC_NUMBERS.contains(&&start[..])
}
