//! A small LSP client.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Only there to turn a hang into a failure.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Client {
    pub(crate) capabilities: Value,
    pub(crate) sandbox: Sandbox,
    server: Child,
    incoming: Receiver<Value>,
    /// Messages that came while another was waited for.
    unread: VecDeque<Value>,
    last_id: i64,
}

impl Client {
    pub(crate) fn start() -> Client {
        Client::start_with(json!({}), |_| {})
    }

    pub(crate) fn start_with(capabilities: Value, configure: impl FnOnce(&mut Command)) -> Client {
        Client::initialize(json!({ "capabilities": capabilities }), configure)
    }

    pub(crate) fn initialize(params: Value, configure: impl FnOnce(&mut Command)) -> Client {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("lsp --stdio");
        configure(&mut command);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut stdout)).try_for_each(|it| sender.send(it))
        });
        let mut client = Client {
            capabilities: Value::Null,
            sandbox,
            server,
            incoming,
            unread: VecDeque::new(),
            last_id: 0,
        };
        client.capabilities = client.result("initialize", params)["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub(crate) fn uri(&self, name: &str) -> String {
        tower_lsp::lsp_types::Url::from_file_path(self.sandbox.path(name)).unwrap().into()
    }

    pub(crate) fn send_body(&mut self, body: &str) {
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send_body(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Sends a request, and returns its id.
    pub(crate) fn send(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send_body(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }).to_string(),
        );
        self.last_id.into()
    }

    pub(crate) fn response(&mut self, id: &Value) -> Value {
        self.wait_for(|message| message.get("id") == Some(id) && message.get("method").is_none())
    }

    #[track_caller]
    pub(crate) fn result(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let response = self.response(&id);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    #[track_caller]
    pub(crate) fn error_message(&mut self, method: &str, params: Value) -> String {
        let id = self.send(method, params);
        let response = self.response(&id);
        response["error"]["message"].as_str().unwrap_or_else(|| panic!("{response}")).to_owned()
    }

    /// As version 1.
    pub(crate) fn open(&mut self, uri: &str, text: &str) {
        let document = json!({ "uri": uri, "languageId": "futhark-ir", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub(crate) fn edit(&mut self, uri: &str, version: i32, range: Value, text: &str) {
        self.change(uri, version, json!([{ "range": range, "text": text }]));
    }

    pub(crate) fn change(&mut self, uri: &str, version: i32, changes: Value) {
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    pub(crate) fn diagnostics(&mut self, uri: &str, version: impl Into<Value>) -> Vec<Value> {
        let version = version.into();
        let message = self.wait_for(|message| {
            let params = &message["params"];
            message["method"] == "textDocument/publishDiagnostics"
                && params["uri"] == uri
                && params["version"] == version
        });
        message["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Of those that have come so far.
    pub(crate) fn latest_diagnostics(&self) -> &Value {
        let latest =
            self.unread.iter().rfind(|message| message["method"] == "textDocument/publishDiagnostics");
        &latest.unwrap()["params"]["diagnostics"]
    }

    pub(crate) fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&wanted) {
                return self.unread.remove(index).unwrap();
            }
            self.unread.push_back(self.incoming.recv_timeout(PATIENCE).expect("the server did not answer"));
        }
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        assert!(
            Command::new("kill")
                .args(["-s", name, &self.server.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
    }

    pub(crate) fn hang_up(&mut self) {
        self.server.stdin = None;
    }

    /// Waits for the server to end by itself.
    pub(crate) fn exit_status(&mut self) -> Option<i32> {
        let end = std::iter::repeat_with(|| self.incoming.recv_timeout(PATIENCE)).find_map(Result::err);
        assert_eq!(end, Some(mpsc::RecvTimeoutError::Disconnected));
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

pub(crate) fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

/// Parameters that suit any request about a position.
pub(crate) fn at(uri: &str, line: u32, character: u32) -> Value {
    json!({
        "textDocument": { "uri": uri },
        "position": { "line": line, "character": character },
        "range": { "start": { "line": line, "character": character }, "end": { "line": u32::MAX, "character": 0 } },
        "context": { "includeDeclaration": true },
        "newName": "total",
    })
}

pub(crate) fn read(stdout: &mut impl BufRead) -> Option<Value> {
    let header: Vec<String> =
        stdout.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let len = header.first()?.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    serde_json::from_reader(stdout.take(len)).ok()
}
