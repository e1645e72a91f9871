//! Child processes that end when their work is cancelled.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result, bail};

const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(crate) type IsCancelled<'a> = &'a dyn Fn() -> bool;

/// Starts a process in a group of its own, so that [`wait`] can end its children with it.
pub(crate) fn spawn_group(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.spawn()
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
