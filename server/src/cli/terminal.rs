//! What the command line shows of a run while it goes on.

use std::cell::OnceCell;
use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ide::{FrameKind, MachineDependent, Monitor, OrderDependent, Paused, Runnable, TextRange};
use rustc_hash::FxHashSet;

use super::input::Input;
use super::print_to_stderr;
use super::report::Source;
use super::streams::{print_verbatim, show_status};

const QUIET_TIME: Duration = Duration::from_secs(2);
const TIME_BETWEEN_UPDATES: Duration = Duration::from_millis(250);
/// More would wrap on a narrow terminal, and only the last line can be redrawn.
const LOOPS_SHOWN: usize = 2;

/// Prints traces, notes and progress, and never cancels.
pub(super) struct Terminal<'a> {
    input: &'a Input,
    runnable: &'a Runnable,
    /// Made at the first note, since it reads the whole text.
    source: OnceCell<Source<'a>>,
    /// The operations that have had their note, in this run or an earlier one.
    noted: FxHashSet<TextRange>,
    start: Instant,
    /// Counted from the start. `None` if nobody watches.
    next_update: Option<Duration>,
    shows_progress: bool,
}

impl<'a> Terminal<'a> {
    pub(super) fn new(input: &'a Input, runnable: &'a Runnable) -> Terminal<'a> {
        let (source, noted) = Default::default();
        Terminal {
            input,
            runnable,
            source,
            noted,
            start: Instant::now(),
            next_update: None,
            shows_progress: false,
        }
    }

    /// Shows the progress of the run that `f` makes, if it takes long.
    pub(super) fn watch<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> T {
        (self.start, self.next_update) =
            (Instant::now(), std::io::stderr().is_terminal().then_some(QUIET_TIME));
        let value = f(self);
        self.clear();
        value
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.shows_progress) {
            show_status("");
        }
    }

    fn source(&self) -> &Source<'a> {
        self.source.get_or_init(|| Source::new(self.input))
    }

    fn note(&mut self, range: Option<TextRange>, message: &str) {
        if let Some(range) = range.filter(|&it| self.noted.insert(it)) {
            self.clear();
            print_to_stderr(&format!("note: {}: {message}\n", self.source().location(range)));
        }
    }
}

impl Monitor for Terminal<'_> {
    fn trace(&mut self, line: &str) {
        self.clear();
        print_verbatim(line);
    }

    fn poll(&mut self, _steps: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn warn(&mut self, message: &str) {
        self.clear();
        print_to_stderr(&format!("warning: {message}\n"));
    }

    fn machine_dependent(&mut self, operation: &MachineDependent) {
        self.note(self.runnable.range_of(operation.place), &operation.message);
    }

    fn order_dependent(&mut self, operation: &OrderDependent) {
        self.note(
            self.runnable.range_of(operation.place),
            &format!("{}; the results stay the same", operation.message),
        );
    }

    fn progress(&mut self, run: &Paused<'_>) {
        let elapsed = self.start.elapsed();
        if self.next_update.is_none_or(|due| elapsed < due) {
            return;
        }
        let loops = run.frames().filter_map(|frame| {
            let FrameKind::Iteration { index, bound, .. } = frame.kind else { return None };
            Some((frame.place, index, bound))
        });
        let mut status = format!("running for {} s", elapsed.as_secs());
        for (place, index, bound) in loops.collect::<Vec<_>>().into_iter().rev().take(LOOPS_SHOWN) {
            let Some(range) = self.runnable.range_of(place) else { continue };
            let total = bound.map(|bound| format!(" of {bound}")).unwrap_or_default();
            status += &format!(", line {} at {index}{total}", self.source().line(range));
        }
        show_status(&status);
        (self.next_update, self.shows_progress) = (Some(elapsed + TIME_BETWEEN_UPDATES), true);
    }
}
