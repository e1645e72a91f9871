use serde_json::{Value, json};

use crate::PROGRAM;
use crate::client::{Client, at, range};

const URI: &str = "untitled:Untitled-1";
const METHODS: [&str; 7] =
    ["hover", "definition", "references", "prepareRename", "rename", "inlayHint", "codeLens"];

/// [`PROGRAM`], long enough for edits and cancellations to arrive while it is being analysed.
fn long_program() -> String {
    let padding: String =
        (10..5000).map(|tag| format!("  let {{p_{tag} : i32}} = add32(x_1, {tag}i32)\n")).collect();
    PROGRAM.replace("  in {", &format!("{padding}  in {{"))
}

#[test]
fn the_exit_status_says_whether_there_was_a_shutdown() {
    let mut client = Client::start();
    assert!(client.result("shutdown", Value::Null).is_null());
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_status(), Some(0));

    let mut client = Client::start();
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_status(), Some(1));
}

#[test]
fn the_server_ends_when_its_client_goes_away() {
    let mut client = Client::start();
    client.open(URI, &long_program());
    client.send("textDocument/inlayHint", at(URI, 0, 0));
    client.hang_up();
    assert_eq!(client.exit_status(), Some(1));
}

#[test]
#[cfg(unix)]
fn the_server_ends_when_its_client_dies_though_its_input_stays_open() {
    let mut editor = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let mut client = Client::initialize(json!({ "processId": editor.id(), "capabilities": {} }), |_| {});
    client.open(URI, PROGRAM);
    assert!(client.diagnostics(URI, 1).is_empty());
    editor.kill().unwrap();
    editor.wait().unwrap();
    assert_eq!(client.exit_status(), Some(1));
}

#[test]
fn bad_messages_get_errors_and_the_session_goes_on() {
    let mut client = Client::start();
    for (body, id, code) in [
        ("{oops", Value::Null, -32700),
        ("", Value::Null, -32700),
        ("[1]", Value::Null, -32600),
        (r#"{"jsonrpc": "1.0", "id": "a", "method": "shutdown"}"#, json!("a"), -32600),
        (r#"{"jsonrpc": "2.0", "id": "b", "method": "textDocument/magic"}"#, json!("b"), -32601),
        (r#"{"jsonrpc": "2.0", "id": "c", "method": "$/magic"}"#, json!("c"), -32601),
        (r#"{"jsonrpc": "2.0", "id": "d", "method": "textDocument/hover", "params": 1}"#, json!("d"), -32602),
    ] {
        client.send_body(body);
        assert_eq!(client.response(&id)["error"]["code"], code, "{body}");
    }
    client.send_body(r#"{"jsonrpc": "2.0", "id": 77, "result": null}"#);
    client.notify("textDocument/didOpen", json!({}));
    client.open(URI, PROGRAM);
    assert!(client.diagnostics(URI, 1).is_empty());
}

#[test]
fn a_buffer_that_is_not_open_has_no_answers() {
    let mut client = Client::start();
    client.edit(URI, 2, range(0, 0, 1), "x");
    for method in METHODS {
        assert!(client.result(&format!("textDocument/{method}"), at(URI, 0, 0)).is_null());
    }
}

#[test]
fn positions_past_the_end_are_clamped() {
    let mut client = Client::start();
    client.open(URI, "let {x_1 : i32} = 1i32\nlet {y_2 : i32} = x");
    client.edit(URI, 2, range(9, 9, 5), "_1");
    assert_eq!(client.result("textDocument/definition", at(URI, 1, 999))["range"], range(0, 5, 8));
    assert_eq!(client.result("textDocument/definition", at(URI, 999, 0))["range"], range(0, 5, 8));
}

#[test]
fn hints_come_back_for_the_text_after_an_edit() {
    let mut client = Client::start();
    client.open(URI, &long_program());
    let id = client.send("textDocument/inlayHint", at(URI, 0, 0));
    client.edit(URI, 2, range(2, 26, 27), "2");
    let first = client.response(&id)["result"][0]["label"].take();
    // The answer may also have been sent before the edit arrived.
    assert!(first == "= 14i32" || first == "= 42i32", "{first}");
}

#[test]
fn an_edit_of_one_buffer_fails_no_request_about_another() {
    let mut client = Client::start();
    client.open(URI, &long_program());
    let id = client.send("textDocument/hover", at(URI, 2, 8));
    client.open("untitled:Untitled-2", PROGRAM);
    assert_eq!(client.response(&id)["result"]["range"], range(2, 7, 10));
    assert!(!client.diagnostics(URI, 1).is_empty());
}

#[test]
fn in_a_flood_every_request_is_answered_and_the_last_diagnostics_are_true() {
    let mut client = Client::start();
    client.open(URI, &long_program());
    let mut ids = Vec::new();
    for version in 2..50 {
        client.edit(URI, version, range(3, 33, 34), if version % 2 == 0 { "2" } else { "9" });
        let id = client
            .send(&format!("textDocument/{}", METHODS[version as usize % METHODS.len()]), at(URI, 2, 8));
        if version % 3 == 0 {
            client.notify("$/cancelRequest", json!({ "id": id }));
        }
        ids.push(id);
    }
    for id in ids {
        let response = client.response(&id);
        let (cancelled, modified) = (-32800, -32801);
        assert!(
            response["error"]["code"].as_i64().is_none_or(|it| it == cancelled || it == modified),
            "{response}"
        );
    }
    assert_eq!(client.diagnostics(URI, 49)[0]["range"], range(3, 31, 34));
}
