//! Watches a run for the editor: reports its steps, stops it, and keeps its notes and the end of its trace.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ide::MachineDependent;
use rustc_hash::FxHashSet;

use super::progress::Job;

const REPORT_INTERVAL: Duration = Duration::from_millis(250);
const MAX_TRACE_LINES: usize = 1000;
const MAX_TRACE_LINE_LEN: usize = 1000;

pub(super) struct Monitor {
    job: Job,
    last_report: Instant,
    trace: Trace,
    machine_dependent: Vec<MachineDependent>,
}

/// The last lines are kept, as they lead up to a failure.
#[derive(Default)]
pub(super) struct Trace {
    lines: VecDeque<String>,
    dropped: u64,
}

impl Monitor {
    pub(super) fn new(job: Job) -> Monitor {
        Monitor { job, last_report: Instant::now(), trace: Trace::default(), machine_dependent: Vec::new() }
    }

    /// The notes come last, so that a long trace does not push them out. `line_of` counts from 0.
    pub(super) fn into_trace(
        mut self,
        line_of: impl Fn(&MachineDependent) -> Option<usize>,
    ) -> Option<String> {
        let notes = self.machine_dependent.iter().filter_map(|it| Some((line_of(it)?, &it.message)));
        // Test cases share a monitor, and each may give the same line a note.
        let mut noted = FxHashSet::default();
        for (line, message) in notes.filter(|&(line, _)| noted.insert(line)) {
            self.trace.push(&format!("note: line {}: {message}", line + 1));
        }
        self.trace.into_text()
    }
}

impl Trace {
    pub(super) fn push(&mut self, line: &str) {
        if self.lines.len() == MAX_TRACE_LINES {
            self.lines.pop_front();
            self.dropped += 1;
        }
        let kept = &line[..line.floor_char_boundary(MAX_TRACE_LINE_LEN)];
        self.lines.push_back(format!("{kept}{}\n", if kept.len() < line.len() { "…" } else { "" }));
    }

    pub(super) fn into_text(self) -> Option<String> {
        let Trace { lines, dropped } = self;
        let omission = (dropped > 0).then(|| format!("… {dropped} earlier lines are left out\n"));
        (!lines.is_empty()).then(|| omission.into_iter().chain(lines).collect())
    }
}

impl ide::Monitor for Monitor {
    fn trace(&mut self, line: &str) {
        self.trace.push(line);
    }

    fn poll(&mut self, steps: u64) -> ControlFlow<()> {
        if self.last_report.elapsed() >= REPORT_INTERVAL {
            self.last_report = Instant::now();
            self.job.report(format!("{:.1} million steps", steps as f64 / 1e6));
        }
        if self.job.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn warn(&mut self, message: &str) {
        self.trace.push(&format!("warning: {message}"));
    }

    fn machine_dependent(&mut self, operation: &MachineDependent) {
        self.machine_dependent.push(operation.clone());
    }
}
