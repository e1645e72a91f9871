//! Quick fixes and refactorings.

use serde_json::{Value, json};

use crate::client::{Client, range};
use crate::{PROGRAM, faulty_program};

const URI: &str = "untitled:1";

fn start(text: &str) -> Client {
    let workspace = json!({ "applyEdit": true, "workspaceEdit": { "documentChanges": true } });
    let mut client = Client::start_with(json!({ "workspace": workspace }), |_| {});
    client.open(URI, text);
    client
}

fn actions(client: &mut Client, range: Value, only: &str) -> Value {
    let context = json!({ "diagnostics": [], "only": [only] });
    client.result(
        "textDocument/codeAction",
        json!({ "textDocument": { "uri": URI }, "range": range, "context": context }),
    )
}

#[test]
fn a_quick_fix_comes_with_its_edit_and_its_diagnostic() {
    let mut client = start(&faulty_program());
    let fix = &actions(&mut client, range(3, 32, 32), "quickfix")[0];
    assert_eq!(
        (&fix["diagnostics"][0]["code"], &fix["isPreferred"]),
        (&json!("unknown-variable"), &json!(true))
    );
    assert_eq!(fix["edit"]["changes"][URI], json!([{ "range": range(3, 31, 34), "newText": "k_2" }]));
}

#[test]
fn a_refactoring_is_applied_through_the_client() {
    let mut client = start(&PROGRAM.replace("mul32(6i32, 7i32)", "42i32"));
    let offered = actions(&mut client, range(2, 8, 8), "refactor.inline");
    assert_eq!(offered.as_array().unwrap().len(), 1, "{offered}");
    let id = client.send("workspace/executeCommand", offered[0]["command"].clone());
    let request = client.wait_for(|message| message["method"] == "workspace/applyEdit");
    let edit = &request["params"]["edit"]["documentChanges"][0];
    assert_eq!(edit["textDocument"], json!({ "uri": URI, "version": 1 }));
    assert_eq!(edit["edits"][1], json!({ "range": range(3, 31, 34), "newText": "42i32" }));
    client.send_body(
        &json!({ "jsonrpc": "2.0", "id": request["id"], "result": { "applied": true } }).to_string(),
    );
    assert_eq!(client.response(&id).get("result"), Some(&Value::Null));

    client.edit(URI, 2, range(0, 0, 0), "\n");
    assert!(
        client
            .error_message("workspace/executeCommand", offered[0]["command"].clone())
            .contains("has changed")
    );
}

#[test]
fn a_refusal_gives_its_reason() {
    let mut client = start(&faulty_program());
    let argument = json!({ "uri": URI, "range": range(2, 8, 8), "refactoring": "apply-optimiser" });
    let command = json!({ "command": "futhark-ir.refactor", "arguments": [argument] });
    let reason = client.error_message("workspace/executeCommand", command);
    assert!(reason.contains("error"), "{reason}");
}
