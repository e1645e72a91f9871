//! A small client of the Debug Adapter Protocol.

use std::io::{BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::client::{PATIENCE, read};
use crate::sandbox::Sandbox;

pub(crate) struct Adapter {
    pub(crate) sandbox: Sandbox,
    pub(crate) program: String,
    process: Child,
    incoming: Receiver<Value>,
    unread: Vec<Value>,
    last_seq: i64,
}

impl Adapter {
    /// Saves the program, and initialises.
    pub(crate) fn start(name: &str, text: &str) -> Adapter {
        let sandbox = Sandbox::new();
        sandbox.write(name, text);
        let mut process =
            sandbox.command("dap").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, (sender, incoming)) =
            (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut stdout)).try_for_each(|it| sender.send(it))
        });
        let mut adapter =
            Adapter { sandbox, program: name.to_owned(), process, incoming, unread: Vec::new(), last_seq: 0 };
        assert_eq!(adapter.ask("initialize", json!({ "adapterID": "futhark-ir" }))["supportsStepBack"], true);
        adapter.event("initialized");
        adapter
    }

    /// Launches, sets these breakpoints in the program, and starts the run.
    pub(crate) fn run(name: &str, text: &str, arguments: Value, breakpoints: Value) -> Adapter {
        let mut adapter = Adapter::start(name, text);
        adapter.launch(arguments).unwrap();
        adapter.break_at(name, breakpoints);
        adapter.ask("configurationDone", Value::Null);
        adapter
    }

    pub(crate) fn launch(&mut self, mut arguments: Value) -> Result<Value, String> {
        arguments["program"] = json!(self.sandbox.path(&self.program));
        self.try_to("launch", arguments)
    }

    pub(crate) fn break_at(&mut self, file: &str, breakpoints: Value) -> Value {
        let source = json!({ "path": self.sandbox.path(file) });
        self.ask("setBreakpoints", json!({ "source": source, "breakpoints": breakpoints }))["breakpoints"]
            .take()
    }

    pub(crate) fn send_body(&mut self, body: &str) {
        write!(self.process.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub(crate) fn try_to(&mut self, command: &str, arguments: Value) -> Result<Value, String> {
        self.last_seq += 1;
        let seq = self.last_seq;
        self.send_body(
            &json!({ "seq": seq, "type": "request", "command": command, "arguments": arguments }).to_string(),
        );
        let mut response = self.wait_for(|message| message["request_seq"] == seq);
        if response["success"] == true {
            Ok(response["body"].take())
        } else {
            Err(response["message"].as_str().unwrap().to_owned())
        }
    }

    #[track_caller]
    pub(crate) fn ask(&mut self, command: &str, arguments: Value) -> Value {
        self.try_to(command, arguments).unwrap()
    }

    pub(crate) fn event(&mut self, name: &str) -> Value {
        self.wait_for(|message| message["event"] == name)["body"].take()
    }

    /// Waits for a stop, and gives its reason and its stack: `step: 12 loop, i_3 = 0 < 9 main`.
    pub(crate) fn stop(&mut self) -> String {
        let event =
            self.wait_for(|message| message["event"] == "stopped" || message["event"] == "terminated");
        let reason = event["body"]["reason"].as_str().expect("the run has ended").to_owned();
        let stack = self.ask("stackTrace", json!({ "threadId": 1 }));
        let frames = stack["stackFrames"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["line"], it["name"].as_str().unwrap()));
        format!("{reason}: {}", frames.collect::<Vec<_>>().join(" < "))
    }

    pub(crate) fn go(&mut self, command: &str) -> String {
        self.ask(command, json!({ "threadId": 1 }));
        self.stop()
    }

    pub(crate) fn origin(&mut self, expression: &str) -> String {
        self.ask("origin", json!({ "expression": expression }));
        self.stop()
    }

    /// The value, or why there is none.
    pub(crate) fn evaluate(&mut self, expression: &str) -> String {
        let answer =
            self.try_to("evaluate", json!({ "expression": expression, "frameId": 1, "context": "watch" }));
        answer.map_or_else(|message| message, |body| body["result"].as_str().unwrap().to_owned())
    }

    /// The first scope of a frame, as `name = value`.
    pub(crate) fn first_scope(&mut self, frame: u32) -> Vec<String> {
        let scopes = self.ask("scopes", json!({ "frameId": frame }));
        self.variables(json!({ "variablesReference": scopes["scopes"][0]["variablesReference"] }))
    }

    pub(crate) fn variables(&mut self, arguments: Value) -> Vec<String> {
        let shown =
            |it: &Value| format!("{} = {}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap());
        self.ask("variables", arguments)["variables"].as_array().unwrap().iter().map(shown).collect()
    }

    /// Waits for the end of the run, and gives its exit code and all that it printed.
    pub(crate) fn end(&mut self) -> (Value, String) {
        let code = self.event("exited")["exitCode"].take();
        self.event("terminated");
        let outputs = self.unread.iter().filter(|it| it["event"] == "output");
        (code, outputs.map(|it| it["body"]["output"].as_str().unwrap()).collect())
    }

    pub(crate) fn exit_status(&mut self) -> Option<i32> {
        self.process.wait().unwrap().code()
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(position);
            }
            self.unread
                .push(self.incoming.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("{:#?}", self.unread)));
        }
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
