//! Where did this come from? The requests `origin` and `originBack`, and `why` and `back` in the console.

use anyhow::{Context, Result};
use ide::debug::{self, Origin};
use serde_json::json;

use super::connection::{Request, THREAD};
use super::session::{Session, frame_number};
use super::variables::InFrame;

/// One that has taken the run to an earlier stop.
pub(super) struct Question {
    asked_at: u64,
    /// Which of the elements that the statement there makes it is about.
    pub(super) element: Option<i64>,
}

enum Wish {
    OriginOf(String),
    /// To where the latest question was asked.
    Back,
}

fn wish_of(request: &Request, arguments: &InFrame) -> Option<Wish> {
    let typed = arguments.expression.trim();
    match (request.command.as_str(), arguments.context.as_deref()) {
        ("origin", _) => Some(Wish::OriginOf(typed.to_owned())),
        ("originBack", _) => Some(Wish::Back),
        (_, Some("repl")) if typed == "back" => Some(Wish::Back),
        (_, Some("repl")) => {
            typed.strip_prefix("why ").map(|subject| Wish::OriginOf(subject.trim().to_owned()))
        }
        _ => None,
    }
}

impl Session<'_, '_> {
    pub(super) fn is_about_origins(&self, request: &Request) -> bool {
        request.arguments().is_ok_and(|arguments| wish_of(request, &arguments).is_some())
    }

    pub(super) fn follow_origin(&mut self, request: &Request) {
        let start = self.debugger.time();
        let answer = request.arguments().and_then(|arguments: InFrame| match wish_of(request, &arguments) {
            Some(Wish::OriginOf(subject)) => self.ask(frame_number(arguments.frame_id), &subject),
            Some(Wish::Back) | None => self.go_back(),
        });
        let has_moved = self.debugger.time() != start;
        if let Some(answer) = answer.as_ref().ok().filter(|_| request.command != "evaluate") {
            self.connection.print("console", answer);
        }
        self.connection.respond(
            request,
            answer.map(|it| json!({ "result": it, "moved": has_moved, "variablesReference": 0 })),
        );
        if has_moved {
            self.failure = None;
            // Without this, VS Code keeps parts of the last stop.
            self.connection.event("continued", json!({ "threadId": THREAD, "allThreadsContinued": true }));
            self.stopped(json!({ "reason": "goto", "description": if self.questions.is_empty() { "Back" } else { "At the origin" } }));
        }
    }

    fn ask(&mut self, frame: usize, subject: &str) -> Result<String> {
        let fact = format!("{subject} = {}", debug::value_text(&self.debugger.evaluate(frame, subject)?));
        let (time, element) = match self.debugger.origin(frame, subject)? {
            Origin::Stop { time, element } => (time, element),
            Origin::Argument(argument) if argument == subject => {
                return Ok(format!("{fact} is from the input"));
            }
            Origin::Argument(argument) => return Ok(format!("{fact} is {argument} of the input")),
            _ => return Ok(format!("{fact} is the index of a loop or a kernel")),
        };
        self.questions.push(Question { asked_at: self.debugger.time(), element });
        self.debugger.go_to(time)?;
        let stop = self.debugger.stack().next().context("the run stands at no stop")?.stop;
        let line = self.launch.line_of(self.places.range(stop)) + 1;
        let inside = Some(debug::whereabouts(self.debugger))
            .filter(|it| !it.is_empty())
            .map(|it| format!(", in {it}"));
        Ok(format!("{fact} comes from line {line}{}", inside.unwrap_or_default()))
    }

    fn go_back(&mut self) -> Result<String> {
        let question = self.questions.pop().context("no question about an origin has led here")?;
        self.debugger.go_to(question.asked_at)?;
        Ok("Back at the previous question".to_owned())
    }
}
