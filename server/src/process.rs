//! Child processes that end when their work is cancelled.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Output};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use hunt::{Ending, Stop};
use tempfile::TempDir;

const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(crate) type IsCancelled<'a> = &'a dyn Fn() -> bool;
/// For work on several threads.
pub(crate) type SharedIsCancelled<'a> = &'a (dyn Fn() -> bool + Sync);

/// Far more than the compiler needs, unless it has run away.
#[cfg(target_os = "linux")]
const MOST_BYTES: u64 = 4 << 30;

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
        let (child, [stdout, stderr]) = self.start(command, input)?;
        let status = wait(child, is_cancelled)?;
        Ok(Output { status, stdout: contents(stdout)?, stderr: contents(stderr)? })
    }

    /// As [`Tool::run`], with a limit on its time, and on Linux on its memory too.
    pub(crate) fn run_within(
        &self,
        limit: Duration,
        command: &mut Command,
        input: &[u8],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<hunt::Call> {
        let ((child, [stdout, stderr]), start) = (self.start(command, input)?, Instant::now());
        #[cfg(target_os = "linux")]
        confine(&child, limit);
        let group = child.id();
        let ending = match wait(child, &|| is_cancelled() || start.elapsed() > limit) {
            Ok(status) if status.success() => Ending::Success,
            Ok(status) if status.code().is_some() => Ending::Failure,
            Ok(_) => Ending::Signal,
            Err(_) if !is_cancelled() && start.elapsed() > limit => Ending::TimedOut,
            Err(error) => return Err(error),
        };
        // It may have left something running in the background.
        end_group(group);
        let (time, stderr) = (start.elapsed(), String::from_utf8_lossy(&contents(stderr)?).into_owned());
        Ok(hunt::Call { ending, stdout: contents(stdout)?, stderr, time })
    }

    /// Yields the files that get its output and its errors.
    fn start(&self, command: &mut Command, input: &[u8]) -> Result<(Child, [File; 2])> {
        // Nothing reads a pipe while this thread waits, so a full one would stall the child.
        let (stdout, stderr) = (file_with(b"")?, file_with(b"")?);
        command.stdin(file_with(input)?).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!("{} was not found: {}", self.title, self.advice),
            _ => anyhow!("cannot start {}: {error}", self.title),
        })?;
        Ok((child, [stdout, stderr]))
    }
}

/// The limit on processor time ends a child that spins even if this process is killed first.
#[cfg(target_os = "linux")]
fn confine(child: &Child, limit: Duration) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
    let seconds = limit.as_secs().saturating_add(2).saturating_mul(cores);
    for (resource, most) in
        [(Resource::Data, MOST_BYTES), (Resource::Fsize, MOST_BYTES), (Resource::Cpu, seconds)]
    {
        // It fails only if the child has ended, or has a lower limit already.
        _ = prlimit(
            Some(Pid::from_child(child)),
            resource,
            Rlimit { current: Some(most), maximum: Some(most) },
        );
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
    end_group(child.id());
    child.kill().and_then(|()| child.wait()).context("cannot stop a process")?;
    bail!("it was cancelled")
}

fn end_group(_leader: u32) {
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(_leader as i32) {
        _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
}

pub(crate) fn scratch_folder() -> Result<TempDir> {
    tempfile::Builder::new().prefix("futhark-ir-").tempdir().context("cannot create a temporary folder")
}

/// For a hunt, which knows nothing of `anyhow`.
pub(crate) fn stop(error: anyhow::Error) -> Stop {
    Stop(format!("{error:#}"))
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
