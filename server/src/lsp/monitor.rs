//! Watches a run for the editor: reports its steps, stops it, and keeps the end of its trace.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::progress::Job;

const REPORT_INTERVAL: Duration = Duration::from_millis(250);
const MAX_TRACE_LINES: usize = 1000;
const MAX_TRACE_LINE_LEN: usize = 1000;

pub(super) struct Monitor {
    job: Job,
    last_report: Instant,
    /// The last lines are kept, as they lead up to a failure.
    trace: VecDeque<String>,
    lines_dropped: u64,
}

impl Monitor {
    pub(super) fn new(job: Job) -> Monitor {
        Monitor { job, last_report: Instant::now(), trace: VecDeque::new(), lines_dropped: 0 }
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.job.is_cancelled()
    }

    pub(super) fn into_trace(self) -> Option<String> {
        let dropped = self.lines_dropped;
        let omission = (dropped > 0).then(|| format!("… {dropped} earlier lines are left out\n"));
        (!self.trace.is_empty()).then(|| omission.into_iter().chain(self.trace).collect())
    }
}

impl ide::Monitor for Monitor {
    fn trace(&mut self, line: &str) {
        if self.trace.len() == MAX_TRACE_LINES {
            self.trace.pop_front();
            self.lines_dropped += 1;
        }
        let kept = &line[..line.floor_char_boundary(MAX_TRACE_LINE_LEN)];
        self.trace.push_back(format!("{kept}{}\n", if kept.len() < line.len() { "…" } else { "" }));
    }

    fn poll(&mut self, steps: u64) -> ControlFlow<()> {
        if self.last_report.elapsed() >= REPORT_INTERVAL {
            self.last_report = Instant::now();
            self.job.report(format!("{:.1} million steps", steps as f64 / 1e6));
        }
        if self.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
