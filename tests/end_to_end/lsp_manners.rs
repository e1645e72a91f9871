//! The server with clients that differ from VS Code, and with users who leave in the middle of things.

use serde_json::{Value, json};

use crate::PROGRAM;
use crate::client::{Client, at};

const URI: &str = "untitled:program";

#[test]
fn initialize_accepts_values_that_it_does_not_know() {
    let capabilities = json!({
        "workspace": { "workspaceEdit": { "resourceOperations": ["create", "teleport"], "failureHandling": "pray" } },
        "textDocument": { "hover": { "contentFormat": ["asciidoc", "plaintext"] }, "synchronization": 7 },
        "general": { "positionEncodings": ["utf-8"] },
    });
    let mut client = Client::initialize(
        json!({ "trace": "compact", "rootUri": "no uri", "capabilities": capabilities }),
        |_| {},
    );
    assert_eq!(client.capabilities["positionEncoding"], "utf-8");
    client.open(URI, PROGRAM);
    assert_eq!(client.result("textDocument/hover", at(URI, 2, 8))["contents"]["kind"], "plaintext");
}

#[test]
fn hover_is_plain_text_for_a_client_that_asks() {
    let mut client = Client::start_with(
        json!({ "textDocument": { "hover": { "contentFormat": ["plaintext"] } } }),
        |_| {},
    );
    client.open(URI, &PROGRAM.replace("  let {y_3", "  \"*a*.fut:1:2-3->b.fut:4:5-6\"\n  let {y_3"));
    let mut hover =
        |line, column| client.result("textDocument/hover", at(URI, line, column))["contents"]["value"].take();
    let shown = [hover(2, 8), hover(3, 4)].map(|text| text.as_str().unwrap().to_owned()).join("\n=====\n");
    expect_test::expect![[r#"
        k_2 : i32

        Optimised to 42i32 (constant folding).
        =====
        This statement comes from:

        - b.fut, line 4, column 5
        - called from *a*.fut, line 1, column 2"#]]
    .assert_eq(&shown);
}

#[test]
fn format_says_why_it_did_nothing() {
    let mut client = Client::start();
    client.open(URI, &PROGRAM.replace("6i32,", "6i32"));
    let params = json!({ "textDocument": { "uri": URI }, "options": { "tabSize": 2, "insertSpaces": true } });
    assert_eq!(client.result("textDocument/formatting", params), Value::Null);
    let message = client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(message.to_string().contains("line 3 has a syntax error"), "{message}");
}

#[test]
fn the_light_bulb_has_no_whole_file_rewrites() {
    let mut client = Client::start_with(json!({ "workspace": { "applyEdit": true } }), |_| {});
    client.open(URI, PROGRAM);
    let mut titles = |trigger_kind: u8| {
        let context = json!({ "diagnostics": [], "triggerKind": trigger_kind });
        let params = json!({ "textDocument": { "uri": URI }, "range": crate::client::range(3, 3, 3), "context": context });
        client.result("textDocument/codeAction", params).to_string()
    };
    assert!(titles(1).contains("Renumber tags"));
    assert!(!titles(2).contains("refactor"));
}

#[cfg(unix)]
mod leaving {
    use super::*;
    use crate::stalled_compiler::{StalledCompiler, eventually};

    const ENDLESS: &str = r#"entry("main", {}, bool) entry_main () : {bool} = {
      let {end_1 : bool} = loop {go_2 : bool} = {true} while go_2 do {
        let {again_3 : bool} = trace("", go_2)
        in {again_3}
      }
      in {end_1}
    }"#;

    fn ways_to_leave() -> [fn(&mut Client, &str); 3] {
        [
            |client, _| client.signal("TERM"),
            |client, _| client.signal("HUP"),
            |client, uri| client.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } })),
        ]
    }

    fn start(client: &mut Client, command: &str) -> String {
        let uri = client.uri("endless.fut_soacs");
        client.open(&uri, ENDLESS);
        client.send("workspace/executeCommand", json!({ "command": command, "arguments": [{ "uri": uri }] }));
        uri
    }

    #[test]
    fn a_signal_or_closing_the_buffer_ends_the_compiler() {
        for leave in ways_to_leave() {
            let compiler = StalledCompiler::new();
            let mut client = Client::start_with(json!({}), |command| compiler.serve(command));
            let uri = start(&mut client, "futhark-ir.build");
            compiler.wait_until_running();
            leave(&mut client, &uri);
            compiler.wait_until_gone();
            eventually("the staging folder goes", || client.sandbox.names_in("").is_empty());
        }
    }

    #[test]
    fn a_signal_or_closing_the_buffer_ends_the_executable() {
        for leave in ways_to_leave() {
            let mut client = Client::start();
            let uri = start(&mut client, "futhark-ir.buildAndRun");
            let folder = client
                .sandbox
                .path("")
                .file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .rsplit(' ')
                .next()
                .unwrap()
                .to_owned();
            let is_running = || {
                let listing =
                    std::process::Command::new("ps").args(["-A", "-ww", "-o", "args="]).output().unwrap();
                String::from_utf8_lossy(&listing.stdout).contains(&format!("{folder}/endless -e"))
            };
            eventually("the executable starts", is_running);
            leave(&mut client, &uri);
            eventually("the executable ends", || !is_running());
        }
    }
}
