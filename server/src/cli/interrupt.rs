//! Lets work clean up before a signal ends the process.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::{Context, Result};
use signal_hook::consts::TERM_SIGNALS;

use crate::native::process::IsCancelled;

/// A signal cancels `work`, and then ends the process as it would have, so that a shell or `make` stops too.
pub(super) fn deferring<T>(work: impl FnOnce(IsCancelled<'_>) -> Result<T>) -> Result<T> {
    let (received, is_over) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    for signal in TERM_SIGNALS.iter().copied().chain(hang_up()) {
        signal_hook::flag::register_usize(signal, received.clone(), signal as usize)
            .and_then(|_| signal_hook::flag::register_conditional_default(signal, is_over.clone()))
            .context("cannot watch for signals")?;
    }
    let result = work(&|| received.load(Ordering::Relaxed) != 0);
    is_over.store(true, Ordering::SeqCst);
    if let signal @ 1.. = received.load(Ordering::Relaxed) {
        signal_hook::low_level::emulate_default_handler(signal as c_int)?;
    }
    result
}

/// A write past `ulimit -f` then fails as it does on a full disk. The signal would leave the file behind.
#[cfg(unix)]
pub(super) fn survive_file_size_limit() {
    _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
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
