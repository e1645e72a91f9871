//! Requests in, and responses and events out.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::Write;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::framing;

/// The threads of a kernel run one after the other, so a run has only one of its own.
pub(super) const THREAD: u32 = 1;

#[derive(Deserialize)]
pub(super) struct Request {
    seq: i64,
    pub(super) command: String,
    #[serde(default)]
    arguments: Value,
}

pub(super) struct Connection {
    incoming: Receiver<Result<Request>>,
    /// What came while the program ran.
    waiting: RefCell<VecDeque<Request>>,
    is_closed: Cell<bool>,
    last_seq: Cell<i64>,
    /// The numbers that the client gives the first line and the first column.
    pub(super) first_line: Cell<usize>,
    pub(super) first_column: Cell<usize>,
    /// Whether the present run can be paused to take new breakpoints, and then go on.
    pub(super) is_resumable: Cell<bool>,
}

impl Request {
    pub(super) fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        let none = json!({});
        serde_path_to_error::deserialize(if self.arguments.is_null() { &none } else { &self.arguments })
            .with_context(|| format!("the arguments of `{}` are wrong", self.command))
    }
}

impl Connection {
    pub(super) fn open() -> Result<Connection> {
        let (sender, incoming) = mpsc::channel();
        let read = move || {
            let mut stdin = std::io::stdin().lock();
            let mut bodies = std::iter::from_fn(|| framing::read_body(&mut stdin).ok().flatten());
            bodies.try_for_each(|body| {
                sender.send(body.map_err(Into::into).and_then(|it| Ok(serde_json::from_slice(&it)?)))
            })
        };
        std::thread::Builder::new().spawn(read).context("cannot start a thread")?;
        let (waiting, is_closed, last_seq, is_resumable) = Default::default();
        Ok(Connection {
            incoming,
            waiting,
            is_closed,
            last_seq,
            first_line: 1.into(),
            first_column: 1.into(),
            is_resumable,
        })
    }

    pub(super) fn initialize(&self, request: &Request) {
        let first = |key: &str| request.arguments[key].as_bool().unwrap_or(true).into();
        self.first_line.set(first("linesStartAt1"));
        self.first_column.set(first("columnsStartAt1"));
    }

    /// `None` once the client has disconnected.
    pub(super) fn next(&self) -> Option<Request> {
        while !self.is_closed.get() && self.waiting.borrow().is_empty() {
            self.accept(self.incoming.recv().ok()?);
        }
        self.waiting.borrow_mut().pop_front().filter(|_| !self.is_closed.get())
    }

    /// Takes in what has come during a run, and tells whether that must pause for it.
    pub(super) fn interrupts(&self) -> bool {
        loop {
            match self.incoming.try_recv() {
                Ok(Ok(request)) if self.answer_if_general(&request) => {}
                Ok(message) => self.accept(message),
                Err(error) => {
                    self.is_closed.set(self.is_closed.get() || error == TryRecvError::Disconnected);
                    break;
                }
            }
        }
        let is_urgent = |it: &Request| {
            it.command == "pause" || (it.command == "setBreakpoints" && self.is_resumable.get())
        };
        self.is_closed.get() || self.waiting.borrow().iter().any(is_urgent)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.get()
    }

    /// The first of the requests with this command that came during a run.
    pub(super) fn take_waiting(&self, command: &str) -> Option<Request> {
        let mut waiting = self.waiting.borrow_mut();
        let position = waiting.iter().position(|request| request.command == command)?;
        waiting.remove(position)
    }

    /// Answers a request that needs no program, and tells whether this is one.
    pub(super) fn answer_if_general(&self, request: &Request) -> bool {
        let body = match request.command.as_str() {
            "threads" => json!({ "threads": [{ "id": THREAD, "name": "The run" }] }),
            "setExceptionBreakpoints" | "disconnect" => json!({}),
            _ => return false,
        };
        self.respond(request, Ok(body));
        self.is_closed.set(self.is_closed.get() || request.command == "disconnect");
        true
    }

    pub(super) fn respond(&self, request: &Request, outcome: Result<Value>) {
        let mut response = json!({ "type": "response", "request_seq": request.seq, "command": request.command, "success": outcome.is_ok() });
        match outcome {
            Ok(body) => response["body"] = body,
            Err(error) => response["message"] = format!("{error:#}").into(),
        }
        self.send(response);
    }

    pub(super) fn event(&self, event: &str, body: Value) {
        self.send(json!({ "type": "event", "event": event, "body": body }));
    }

    /// `category` is `console`, `stdout` or `stderr`.
    pub(super) fn print(&self, category: &str, line: &str) {
        self.event("output", json!({ "category": category, "output": format!("{line}\n") }));
    }

    fn accept(&self, message: Result<Request>) {
        match message {
            Ok(request) => self.waiting.borrow_mut().push_back(request),
            Err(error) => self.print("stderr", &format!("a message is no request: {error:#}")),
        }
    }

    fn send(&self, mut message: Value) {
        self.last_seq.update(|seq| seq + 1);
        message["seq"] = self.last_seq.get().into();
        let (frame, mut stdout) =
            (framing::frame(&message).expect("a value serialises"), std::io::stdout().lock());
        if stdout.write_all(frame.as_bytes()).and_then(|()| stdout.flush()).is_err() {
            self.is_closed.set(true);
        }
    }
}
