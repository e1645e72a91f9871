//! Writes to the standard streams, where `print!` would panic on a closed pipe or a full disk.

use std::io::{ErrorKind, Write};

use super::Failure;

/// A reader that has seen enough, as `head` does, is no failure.
pub(super) fn print(stdout: impl Write, output: impl AsRef<[u8]>) -> Result<(), Failure> {
    print_with(stdout, |stdout| stdout.write_all(output.as_ref()))
}

/// The same for output that is too long to be made first.
pub(super) fn print_with<W: Write>(
    mut stdout: W,
    write: impl FnOnce(&mut W) -> std::io::Result<()>,
) -> Result<(), Failure> {
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::of_work(anyhow::Error::new(error).context("cannot write to standard output")))
        }
        _ => Ok(()),
    }
}

/// If this fails, there is nowhere left to say so.
pub(super) fn print_to_stderr(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// For a line of the program's own words, from which [`print_to_stderr`] would strip control characters.
pub(super) fn print_verbatim(line: &str) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Replaces the line that the cursor is on, in a terminal.
pub(super) fn show_status(line: &str) {
    let _ = std::io::stderr().write_all(format!("\r\x1b[K{line}").as_bytes());
}
