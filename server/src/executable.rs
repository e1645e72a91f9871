//! Where an executable goes when the user does not say.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::ensure;

/// How ELF, Mach-O and Windows executables start.
const MAGIC_NUMBERS: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\x00"];

/// `prog` for `prog.fut_soacs`, as with `futhark c`. It may replace an earlier build and nothing else.
pub(crate) fn beside(source: &Path) -> anyhow::Result<PathBuf> {
    let output = source.with_extension(std::env::consts::EXE_EXTENSION);
    ensure!(
        !output.exists() || is_executable(&output),
        "{} is not an executable, so it is not replaced",
        output.display()
    );
    Ok(output)
}

/// Permissions would not tell: a script has the same, and so has every file on some file systems.
fn is_executable(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && MAGIC_NUMBERS.contains(&&start[..])
}
