//! Shows how a hunt or a reduction is getting on.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use hunt::Watcher;

use super::print_to_stderr;
use super::streams::show_status;
use crate::process::SharedIsCancelled;

/// In a log, each status stays.
const TIME_BETWEEN_LINES: Duration = Duration::from_secs(5);

pub(super) struct StatusLine<'a> {
    is_cancelled: SharedIsCancelled<'a>,
    last_line: Mutex<Instant>,
}

impl StatusLine<'_> {
    pub(super) fn new(is_cancelled: SharedIsCancelled<'_>) -> StatusLine<'_> {
        StatusLine { is_cancelled, last_line: Instant::now().into() }
    }
}

impl Watcher for StatusLine<'_> {
    fn report(&self, status: &str) {
        if std::io::stderr().is_terminal() {
            show_status(status);
        } else if let Ok(mut last) = self.last_line.lock()
            && last.elapsed() >= TIME_BETWEEN_LINES
        {
            *last = Instant::now();
            print_to_stderr(&format!("{status}\n"));
        }
    }

    fn is_cancelled(&self) -> bool {
        (self.is_cancelled)()
    }
}

impl Drop for StatusLine<'_> {
    fn drop(&mut self) {
        if std::io::stderr().is_terminal() {
            show_status("");
        }
    }
}
