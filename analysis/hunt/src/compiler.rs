//! What a hunt needs from outside.

use std::time::Duration;

use ir::Rep;

/// Why the work could not go on.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Stop(pub String);

/// The user's Futhark compiler. A call that takes longer than its `limit` is ended.
pub trait Compiler: Sync {
    /// What `futhark dev --help` prints.
    fn help(&self) -> Result<String, Stop>;

    /// Runs `futhark dev`.
    fn dev(&self, subject: Subject<'_>, flags: &[String], limit: Duration) -> Result<Call, Stop>;

    /// Builds an executable from what `futhark dev` makes with the flags, and runs it for each invocation, up to one that
    /// does not end. The inner error is a build that failed.
    fn execute(
        &self,
        subject: Subject<'_>,
        flags: &[String],
        backend: &str,
        invocations: &[Invocation],
        limit: Duration,
    ) -> Result<Result<Vec<Call>, Call>, Stop>;
}

pub trait Watcher: Sync {
    /// Says what is being done.
    fn report(&self, status: &str);

    fn is_cancelled(&self) -> bool;
}

/// What the compiler is to read.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// The `.fut` file.
    UsersFile,
    Dump(&'a str, Rep),
}

pub struct Invocation {
    pub arguments: Vec<String>,
    pub input: Vec<u8>,
    pub limit: Duration,
    /// Whether to run it on Oclgrind's simulated device.
    pub is_simulated: bool,
}

pub struct Call {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Success,
    Failure,
    Signal,
    TimedOut,
}

impl Stop {
    pub(crate) fn if_cancelled(watcher: &dyn Watcher) -> Result<(), Stop> {
        if watcher.is_cancelled() { Err(Stop("it was cancelled".to_owned())) } else { Ok(()) }
    }
}
