use serde_json::{Value, json};

use crate::client::{Client, at, range};
use crate::{PROGRAM, faulty_program};

const URI: &str = "untitled:Untitled-1";
const EXECUTE: &str = "workspace/executeCommand";

fn command(name: &str, argument: Value) -> Value {
    json!({ "command": format!("futhark-ir.{name}"), "arguments": [argument] })
}

fn labels(client: &mut Client) -> Vec<Value> {
    let hints = client.result("textDocument/inlayHint", at(URI, 0, 0));
    hints.as_array().unwrap().iter().map(|hint| hint["label"].clone()).collect()
}

fn configure(client: &mut Client, settings: Value) {
    client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
}

#[test]
fn settings_turn_kinds_of_hint_off_at_once() {
    let params = json!({
        "capabilities": { "workspace": { "inlayHint": { "refreshSupport": true } } },
        "initializationOptions": { "inlayHints": { "constant": false } },
    });
    let mut client = Client::initialize(params, |_| {});
    client.open(URI, &PROGRAM.replace("in {y_3}", "in {x_1}"));
    assert_eq!(labels(&mut client), ["dead"]);

    configure(&mut client, json!({ "futhark-ir": { "inlayHints": { "dead": false } } }));
    client.wait_for(|message| message["method"] == "workspace/inlayHint/refresh");
    assert_eq!(labels(&mut client), ["= 42i32"]);

    configure(&mut client, Value::Null);
    configure(&mut client, json!({ "inlayHints": { "dead": "yes" } }));
    let warning = client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(
        warning["params"]["message"].as_str().unwrap().contains("`inlayHints.dead` must be true or false")
    );
    assert_eq!(labels(&mut client), ["= 42i32"]);
}

#[test]
fn without_the_values_of_a_run_the_fates_stay() {
    let mut client = Client::start();
    client.open(URI, PROGRAM);
    client.result(EXECUTE, command("run", json!({ "uri": URI, "input": "1" })));
    assert!(labels(&mut client).contains(&json!("→ 43i32")));
    configure(&mut client, json!({ "inlayHints": { "runValues": false } }));
    assert_eq!(labels(&mut client), ["= 42i32"]);
}

#[test]
fn the_optimised_program_follows_edits_and_links_its_lines() {
    let mut client = Client::start();
    client.open(URI, &faulty_program().replace('\n', "\r\n"));
    let request = command("optimised", json!({ "uri": URI }));
    assert!(client.error_message(EXECUTE, request.clone()).starts_with("the program has errors; on line 4"));

    client.edit(URI, 2, range(3, 33, 34), "2");
    let listing = client.result(EXECUTE, request);
    let line = listing["text"].as_str().unwrap().lines().position(|line| line.contains("42i32")).unwrap();
    assert_eq!(listing["version"], 2);
    assert_eq!(listing["links"][1], json!({ "source": [2, 2], "output": [] }));
    assert_eq!(listing["links"][2], json!({ "source": [3, 3], "output": [[line - 1, line]] }));
}

#[test]
fn the_stages_are_listed_and_then_fetched_one_by_one() {
    let mut client = Client::start();
    let request = command("stages", json!({ "uri": URI }));
    assert!(client.error_message(EXECUTE, request.clone()).ends_with("is not open"));
    client.open(URI, PROGRAM);
    let stages = client.result(EXECUTE, request)["stages"].take();
    assert_eq!((&stages[0]["name"], &stages[0]["statements"]), (&json!("source"), &json!(2)));
    assert_eq!((&stages[1]["name"], &stages[1]["statements"]), (&json!("simplify"), &json!(1)));

    let stage = |index: usize| command("optimised", json!({ "uri": URI, "stage": index }));
    for (index, expected) in [(0, "mul32(6i32, 7i32)"), (1, "42i32")] {
        assert!(client.result(EXECUTE, stage(index))["text"].as_str().unwrap().contains(expected));
    }
    assert_eq!(client.error_message(EXECUTE, stage(99)), "the program has no such stage");
}
