//! Child processes that end when their work is cancelled.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Output};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(crate) type IsCancelled<'a> = &'a dyn Fn() -> bool;

/// A program that the user may not have.
pub(crate) struct Tool<'a> {
    /// Such as "the C compiler `cc`".
    pub(crate) title: &'a str,
    /// What to do if it is not found.
    pub(crate) advice: &'a str,
}

impl Tool<'_> {
    /// Runs it in a group of its own, so that cancelling ends its children too.
    pub(crate) fn run(
        &self,
        command: &mut Command,
        input: &[u8],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Output> {
        // Nothing reads a pipe while this thread waits, so a full one would stall the child.
        let (stdout, stderr) = (file_with(b"")?, file_with(b"")?);
        command.stdin(file_with(input)?).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!("{} was not found: {}", self.title, self.advice),
            _ => anyhow!("cannot start {}: {error}", self.title),
        })?;
        let status = wait(child, is_cancelled)?;
        Ok(Output { status, stdout: contents(stdout)?, stderr: contents(stderr)? })
    }
}

/// A temporary file without a name, ready to be read.
pub(crate) fn file_with(bytes: &[u8]) -> Result<File> {
    let mut file = tempfile::tempfile().context("cannot create a temporary file")?;
    file.write_all(bytes).and_then(|()| file.rewind()).context("cannot write a temporary file")?;
    Ok(file)
}

/// Cancelling kills the child, and the group that it leads if there is one.
pub(crate) fn wait(mut child: Child, is_cancelled: IsCancelled<'_>) -> Result<ExitStatus> {
    while !is_cancelled() {
        match child.try_wait()? {
            Some(status) => return Ok(status),
            None => std::thread::sleep(POLL_INTERVAL),
        }
    }
    // The child is not yet reaped, so no other group can have its number.
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::KILL,
    );
    child.kill().and_then(|()| child.wait()).context("cannot stop a process")?;
    bail!("it was cancelled")
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
