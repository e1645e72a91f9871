//! Answers the requests about a launched program.

use anyhow::{Result, anyhow};
use ide::RunFailure;
use ide::debug::{Debugger, Motion, StopPlaces};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Setup;
use super::breakpoints::Wishes;
use super::connection::{Connection, Request};
use super::launch::Launch;
use super::origins::Question;
use super::variables::Container;

/// A recursion may be millions of calls deep.
const MOST_FRAMES: usize = 1000;

pub(super) struct Session<'a, 'd> {
    pub(super) connection: &'a Connection,
    pub(super) launch: &'a Launch,
    pub(super) debugger: &'a mut Debugger<'d>,
    pub(super) places: StopPlaces<'a>,
    pub(super) wishes: Wishes,
    pub(super) phase: Phase,
    /// What the references of the present stop stand for, from 1 on.
    pub(super) containers: Vec<Container>,
    /// The questions about origins that have led to the present stop, oldest first.
    pub(super) questions: Vec<Question>,
    /// The one that the run stands at.
    pub(super) failure: Option<RunFailure>,
    /// The time of the last stop, once the run has got to its end.
    pub(super) last_time: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Configuring,
    Configured,
    Stopped,
    Over,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StackArguments {
    #[serde(default)]
    start_frame: usize,
    /// 0 for all.
    #[serde(default)]
    levels: usize,
}

impl<'a, 'd: 'a> Session<'a, 'd> {
    pub(super) fn new(
        connection: &'a Connection,
        launch: &'a Launch,
        debugger: &'a mut Debugger<'d>,
        setup: Setup,
    ) -> Self {
        let places = StopPlaces::new(&launch.snapshot, launch.file, &launch.runnable, debugger.stops());
        let phase = if setup.is_done { Phase::Configured } else { Phase::Configuring };
        let (containers, questions, failure, last_time) = Default::default();
        Session {
            connection,
            launch,
            debugger,
            places,
            wishes: setup.wishes,
            phase,
            containers,
            questions,
            failure,
            last_time,
        }
    }
}

impl Session<'_, '_> {
    pub(super) fn serve(mut self) {
        self.confirm_early_breakpoints();
        loop {
            if self.phase == Phase::Configured {
                self.start();
            }
            let Some(request) = self.connection.next() else { return };
            self.handle(&request);
        }
    }

    fn handle(&mut self, request: &Request) {
        let outcome = match request.command.as_str() {
            _ if self.connection.answer_if_general(request) => return,
            "setBreakpoints" => self.set_breakpoints(request),
            "configurationDone" if self.phase == Phase::Configuring => {
                self.phase = Phase::Configured;
                Ok(json!({}))
            }
            "pause" => Ok(json!({})),
            _ if self.phase == Phase::Over => Err(anyhow!("the run has ended")),
            _ if self.phase != Phase::Stopped => Err(anyhow!("the run starts after `configurationDone`")),
            "continue" => return self.resume(request, Motion::Continue),
            "next" => return self.resume(request, Motion::StepOver),
            "stepIn" => return self.resume(request, Motion::StepInto),
            "stepOut" => return self.resume(request, Motion::StepOut),
            "stepBack" => return self.resume(request, Motion::StepBack),
            "reverseContinue" => return self.resume(request, Motion::ReverseContinue),
            "origin" | "originBack" => return self.follow_origin(request),
            "evaluate" if self.is_about_origins(request) => return self.follow_origin(request),
            "evaluate" => self.evaluate(request),
            "stackTrace" => self.stack_trace(request),
            "scopes" => self.scopes(request),
            "variables" => self.variables(request),
            "inlineValues" => self.inline_values(request),
            "exceptionInfo" => self.exception_info(),
            other => Err(anyhow!("`{other}` is not supported")),
        };
        self.connection.respond(request, outcome);
    }

    fn stack_trace(&self, request: &Request) -> Result<Value> {
        let StackArguments { start_frame, levels } = request.arguments()?;
        let frames: Vec<_> = self.debugger.stack().take(MOST_FRAMES).collect();
        let wanted =
            frames.iter().enumerate().skip(start_frame).take(if levels == 0 { MOST_FRAMES } else { levels });
        let shown = wanted.map(|(number, frame)| {
            let source =
                self.places.source(frame.stop).map(|it| format!(" ({}:{})", file_name(it.path), it.line));
            let name = frame.title.clone() + &source.unwrap_or_default();
            self.launch.located(
                self.connection,
                self.places.range(frame.stop),
                json!({ "id": number + 1, "name": name }),
            )
        });
        Ok(json!({ "stackFrames": shown.collect::<Vec<Value>>(), "totalFrames": frames.len() }))
    }
}

/// The number of the frame with this id. Ids count from 1, since some clients take 0 for none.
pub(super) fn frame_number(id: Option<usize>) -> usize {
    id.unwrap_or(0).saturating_sub(1)
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
