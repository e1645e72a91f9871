//! Lets work clean up before a signal ends the process.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;

use crate::process::SharedIsCancelled;

/// A handler cannot be taken back, so there is one for the whole process.
static WATCH: LazyLock<io::Result<Watch>> = LazyLock::new(Watch::start);

struct Watch {
    received: Arc<AtomicUsize>,
    /// Whether a signal ends the process at once.
    is_idle: Arc<AtomicBool>,
}

impl Watch {
    fn start() -> io::Result<Watch> {
        let watch = Watch { received: Arc::default(), is_idle: Arc::new(true.into()) };
        for signal in TERM_SIGNALS.iter().copied().chain(hang_up()) {
            flag::register_usize(signal, watch.received.clone(), signal as usize)?;
            if owns_terminal() {
                flag::register_conditional_shutdown(signal, status_for(signal), watch.is_idle.clone())?;
            } else {
                flag::register_conditional_default(signal, watch.is_idle.clone())?;
            }
        }
        Ok(watch)
    }
}

/// With no shell above it, as in a task of VS Code, death by a signal would be read as the exit status 0.
pub(super) fn report_signals_as_status() {
    if owns_terminal() {
        LazyLock::force(&WATCH);
    }
}

/// A signal cancels `work`, and then ends the process as it would have, so that a shell or `make` stops too.
pub(super) fn deferring<T>(work: impl FnOnce(SharedIsCancelled<'_>) -> Result<T>) -> Result<T> {
    let Watch { received, is_idle } = WATCH.as_ref().context("cannot watch for signals")?;
    is_idle.store(false, Ordering::SeqCst);
    let result = work(&|| received.load(Ordering::Relaxed) != 0);
    is_idle.store(true, Ordering::SeqCst);
    if let signal @ 1.. = received.load(Ordering::Relaxed) {
        signal_hook::low_level::raise(signal as c_int)?;
    }
    result
}

/// As shells report it.
fn status_for(signal: c_int) -> c_int {
    128 + signal
}

#[cfg(unix)]
fn owns_terminal() -> bool {
    hang_up().is_some() && rustix::process::getsid(None) == Ok(rustix::process::getpid())
}

#[cfg(not(unix))]
fn owns_terminal() -> bool {
    false
}

/// A write past `ulimit -f` then fails as it does on a full disk. The signal would leave the file behind.
#[cfg(unix)]
pub(super) fn survive_file_size_limit() {
    _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

/// Under `nohup` no stream is a terminal, and the signal has to stay ignored.
#[cfg(unix)]
fn hang_up() -> Option<c_int> {
    use std::io::{IsTerminal, stderr, stdin, stdout};
    (stdin().is_terminal() || stdout().is_terminal() || stderr().is_terminal())
        .then_some(signal_hook::consts::SIGHUP)
}

#[cfg(not(unix))]
fn hang_up() -> Option<c_int> {
    None
}
