//! Moves the run, and tells the client where it has got to.

use std::fmt::Write;

use anyhow::{Context, Result};
use ide::debug::{self, Arrival, Motion};
use ide::{FailureKind, Packed, RunFailure};
use serde_json::{Value, json};

use super::connection::{Request, THREAD};
use super::session::{Phase, Session};
use crate::bounded::Bounded;

/// A console is slow with more. The debugger shows the rest page by page.
const MAX_RESULTS_LEN: usize = 1 << 20;

impl Session<'_, '_> {
    pub(super) fn start(&mut self) {
        let arguments = &self.launch.arguments;
        self.phase = Phase::Stopped;
        if arguments.stop_on_entry && !arguments.no_debug {
            self.go(Motion::StepInto, "entry");
        } else {
            self.go(Motion::Continue, "step");
        }
    }

    pub(super) fn resume(&mut self, request: &Request, motion: Motion) {
        self.connection.respond(request, Ok(json!({ "allThreadsContinued": true })));
        self.questions.clear();
        self.go(motion, "step");
    }

    /// `reason` is what the client is told when a step ends.
    fn go(&mut self, motion: Motion, reason: &str) {
        let start = self.debugger.time();
        self.failure = None;
        match self.travel(motion) {
            Arrival::Breakpoints(hit) => {
                let ids: Vec<i64> = hit.into_iter().map(|number| self.wishes.id(number)).collect();
                self.stopped(json!({ "reason": "breakpoint", "hitBreakpointIds": ids }))
            }
            Arrival::Paused => self.stopped(json!({ "reason": "pause" })),
            Arrival::Start => {
                self.stopped(json!({ "reason": "entry", "description": "At the start of the run" }))
            }
            Arrival::Failed(failure) => {
                let failure = self.launch.runnable.locate(failure);
                if self.launch.arguments.no_debug {
                    return self.end(Some(failure));
                }
                let text = self.launch.runnable.with_origin(&failure);
                self.failure = Some(failure);
                self.stopped(
                    json!({ "reason": "exception", "description": "The run fails here", "text": text }),
                )
            }
            Arrival::Ended(Ok(results)) => self.finish(&results, start),
            Arrival::Ended(Err(failure)) => self.end(Some(self.launch.runnable.locate(failure))),
            _ => self.stopped(json!({ "reason": reason })),
        }
    }

    /// New breakpoints pause a run that goes forward, which then goes on.
    fn travel(&mut self, mut motion: Motion) -> Arrival {
        let is_resumable = matches!(motion, Motion::Continue | Motion::StepOver | Motion::StepOut);
        loop {
            let Session { connection, launch, debugger, places, wishes, .. } = self;
            connection.is_resumable.set(is_resumable);
            let arrival = debugger.go(motion, &mut |debugger, breakpoint| {
                let output = debug::log_message(debugger, wishes.log_message(breakpoint)) + "\n";
                let range = debugger.stack().next().map(|frame| places.range(frame.stop)).unwrap_or_default();
                connection.event(
                    "output",
                    launch.located(connection, range, json!({ "category": "console", "output": output })),
                );
            });
            connection.is_resumable.set(false);
            let pause = connection.take_waiting("pause");
            pause.iter().for_each(|request| connection.respond(request, Ok(json!({}))));
            if !matches!(arrival, Arrival::Paused) || pause.is_some() || connection.is_closed() {
                return arrival;
            }
            while let Some(request) = self.connection.take_waiting("setBreakpoints") {
                let outcome = self.set_breakpoints(&request);
                self.connection.respond(&request, outcome);
            }
            motion = Motion::Resume;
        }
    }

    pub(super) fn stopped(&mut self, mut body: Value) {
        self.containers.clear();
        (body["threadId"], body["allThreadsStopped"]) = (THREAD.into(), true.into());
        body["time"] = self.debugger.time().into();
        self.connection.event("stopped", body);
    }

    /// The motion began at the time `start`.
    fn finish(&mut self, results: &[Packed<'_>], start: u64) {
        let (arguments, last) = (&self.launch.arguments, self.debugger.time() - 1);
        let is_first_end = self.last_time.replace(last).is_none();
        if is_first_end {
            let mut text = Bounded::new(MAX_RESULTS_LEN);
            let is_whole = results.iter().try_for_each(|value| writeln!(text, "{value}")).is_ok();
            let output = text.into_string() + if is_whole { "" } else { "…\n" };
            self.connection.event("output", json!({ "category": "stdout", "output": output }));
        }
        let stays =
            arguments.stop_at_end && !arguments.no_debug && (start < last || (is_first_end && last == 0));
        if stays && self.debugger.go_to(last).is_ok() {
            self.stopped(json!({ "reason": "end", "description": "At the results" }))
        } else {
            self.end(None)
        }
    }

    fn end(&mut self, failure: Option<RunFailure>) {
        self.phase = Phase::Over;
        if let Some(failure) = &failure {
            self.connection.print("stderr", &format!("error: {}", self.explain(failure)));
        }
        self.connection.event("exited", json!({ "exitCode": i32::from(failure.is_some()) }));
        self.connection.event("terminated", json!({}));
    }

    pub(super) fn exception_info(&self) -> Result<Value> {
        let failure = self.failure.as_ref().context("the run does not stand at a failure")?;
        let id = if failure.kind == FailureKind::Assert { "a failed assert" } else { "a fault" };
        Ok(json!({ "exceptionId": id, "description": self.explain(failure), "breakMode": "always" }))
    }

    /// The stack shows the backtrace.
    fn explain(&self, failure: &RunFailure) -> String {
        let notes = failure
            .related
            .iter()
            .map(|(range, note)| format!("\nline {}: {note}", self.launch.line_of(*range) + 1));
        self.launch.runnable.with_origin(failure) + &notes.collect::<String>()
    }
}
