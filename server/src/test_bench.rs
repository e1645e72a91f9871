//! Gives test cases their data files and their `auto output`.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use ide::TestBench;

use crate::files;
use crate::process::{IsCancelled, Tool};

/// What differs between the command line and the editor.
pub(crate) trait Reference {
    /// Builds the executable whose results count as right.
    fn build(&self) -> Result<PathBuf>;

    fn cancellably<T>(&self, work: impl FnOnce(IsCancelled<'_>) -> Result<T>) -> Result<T>;
}

pub(crate) struct Bench<'a, R> {
    /// Where the paths in test blocks start.
    folder: &'a Path,
    reference: R,
    /// Built for the first case that needs it.
    executable: Option<Result<PathBuf>>,
}

impl<'a, R: Reference> Bench<'a, R> {
    /// `program` is the file with the test blocks, if they are in one.
    pub(crate) fn new(program: Option<&'a Path>, reference: R) -> Bench<'a, R> {
        Bench { folder: program.and_then(Path::parent).unwrap_or(Path::new("")), reference, executable: None }
    }

    fn run_reference(&mut self, entry: &str, input: &[u8]) -> Result<Vec<u8>> {
        let built = self.executable.get_or_insert_with(|| self.reference.build());
        let mut command = Command::new(built.as_ref().map_err(|error| anyhow!("{error:#}"))?);
        let tool = Tool { title: "the reference executable", advice: "run the test again" };
        let output = self
            .reference
            .cancellably(|is_cancelled| tool.run(command.args(["-b", "-e", entry]), input, is_cancelled))?;
        let message = String::from_utf8_lossy(output.stderr.trim_ascii());
        ensure!(output.status.success(), "{} failed ({}): {message:.1000}", tool.title, output.status);
        Ok(output.stdout)
    }
}

impl<R: Reference> TestBench for Bench<'_, R> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        // A file may be called `-`.
        files::read_values(&Path::new(".").join(self.folder).join(path))
    }

    fn reference_output(&mut self, entry: &str, input: &[u8]) -> Result<Vec<u8>, String> {
        self.run_reference(entry, input).map_err(|error| format!("{error:#}"))
    }
}
