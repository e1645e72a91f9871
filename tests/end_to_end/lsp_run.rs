use serde_json::{Value, json};

use crate::client::{Client, at, range};
use crate::{PROGRAM, faulty_program};

const EXECUTE: &str = "workspace/executeCommand";
const URI: &str = "untitled:program";

/// Traces each number below its argument, and then divides by the argument's distance from 3.
const COUNTING: &str = r#"entry("main", {n: i64}, i64)
  entry_main (n_1 : i64) : {i64} = {
  let {last_2 : i64} = loop {seen_3 : i64} = {0i64} for i_4:i64 < n_1 do {
    let {traced_5 : i64} = trace("i", i_4)
    in {traced_5}
  }
  let {distance_6 : i64} = sub64(n_1, 3i64)
  let {ratio_7 : i64} = sdiv64(last_2, distance_6)
  in {ratio_7}
}
fun idle () : {i32} = { {0i32} }
"#;

/// Longer than anyone will wait.
const FOR_EVER: &str = "9000000000000000000i64";

fn run(input: &str) -> Value {
    command("futhark-ir.run", json!({ "uri": URI, "entry": "main", "input": input }))
}

fn command(name: &str, argument: Value) -> Value {
    json!({ "command": name, "arguments": [argument] })
}

fn start(capabilities: Value, text: &str) -> Client {
    let mut client = Client::start_with(capabilities, |_| {});
    client.open(URI, text);
    client.diagnostics(URI, 1);
    client
}

fn hints(client: &mut Client) -> Vec<Value> {
    let hints = client.result("textDocument/inlayHint", at(URI, 0, 0));
    hints.as_array().unwrap().iter().map(|hint| hint["label"].clone()).collect()
}

fn progress(client: &mut Client, token: &Value, kind: &str) -> Value {
    client.wait_for(|it| it["params"]["token"] == *token && it["params"]["value"]["kind"] == kind)
}

#[test]
fn the_lens_runs_an_entry_point_and_its_values_stay_until_an_edit() {
    let mut client = start(json!({ "workspace": { "inlayHint": { "refreshSupport": true } } }), PROGRAM);
    let mut lens = client.result("textDocument/codeLens", at(URI, 0, 0))[1]["command"].take();
    assert_eq!(lens["arguments"][0]["parameters"], json!([{ "name": "x", "type": "i32" }]));
    lens["arguments"][0]["input"] = json!("8");
    // The result does not wait for the answer to the refresh.
    assert_eq!(client.result(EXECUTE, lens), json!({ "output": "50i32\n" }));
    client.wait_for(|message| message["method"] == "workspace/inlayHint/refresh");
    assert_eq!(hints(&mut client), ["→ 8i32", "→ 42i32", "→ 50i32"]);
    assert!(client.result("textDocument/hover", at(URI, 4, 7)).to_string().contains("50i32"));

    client.edit(URI, 2, range(0, 0, 0), " ");
    assert_eq!(hints(&mut client), ["= 42i32"]);
}

#[test]
fn a_failure_is_an_error_with_the_trace_and_a_diagnostic() {
    let mut client = start(json!({}), COUNTING);
    let id = client.send(EXECUTE, run("3i64"));
    let error = client.response(&id)["error"].take();
    assert!(error["message"].as_str().unwrap().starts_with("main failed on line 8: "), "{error}");
    assert_eq!(error["data"]["trace"].as_str().unwrap().lines().count(), 3);
    let [failure, idle] = client.diagnostics(URI, 1).try_into().unwrap();
    assert_eq!((&failure["code"], &failure["range"]["start"]["line"]), (&json!("run-failed"), &json!(7)));
    assert_eq!(
        (&idle["range"], &idle["tags"], &idle["severity"]),
        (&range(10, 0, 32), &json!([1]), &json!(4))
    );

    // The failure of one run does not stand in the way of the next.
    assert_eq!(client.result(EXECUTE, run("4i64"))["output"], "3i64\n");
    assert_eq!(client.diagnostics(URI, 1), [idle]);
    client.edit(URI, 2, range(0, 0, 0), " ");
    assert_eq!(client.diagnostics(URI, 2), [Value::Null; 0]);
}

#[test]
fn only_the_end_of_a_long_trace_is_kept() {
    let mut client = start(json!({}), COUNTING);
    let result = client.result(EXECUTE, run("5000i64"));
    let lines: Vec<_> = result["trace"].as_str().unwrap().lines().collect();
    assert_eq!((lines.len(), lines[0]), (1001, "… 4000 earlier lines are left out"));
    assert!(lines[1000].contains("4999"));
}

#[test]
fn endless_runs_hold_up_no_edit_and_can_be_cancelled() {
    let mut client = start(json!({}), COUNTING);
    let token = json!("mine");
    let mut watched = run(FOR_EVER);
    watched["workDoneToken"] = token.clone();
    let mut ids = vec![client.send(EXECUTE, watched)];
    assert!(progress(&mut client, &token, "report").to_string().contains("steps"));
    // More than the server has workers.
    ids.extend((0..40).map(|_| client.send(EXECUTE, run(FOR_EVER))));

    client.change(URI, 2, json!([{ "text": faulty_program() }]));
    assert_eq!(client.diagnostics(URI, 2)[0]["range"], range(3, 31, 34));
    for id in ids.iter().rev() {
        client.notify("$/cancelRequest", json!({ "id": id }));
        assert_eq!(client.response(id)["error"]["code"], -32800);
    }
    // The end comes only once the interpreter has stopped.
    progress(&mut client, &token, "end");
}

#[test]
fn a_run_can_be_cancelled_through_the_progress_that_the_server_creates() {
    let mut client = start(json!({ "window": { "workDoneProgress": true } }), COUNTING);
    let id = client.send(EXECUTE, run(FOR_EVER));
    let create = client.wait_for(|message| message["method"] == "window/workDoneProgress/create");
    client.send_body(&json!({ "jsonrpc": "2.0", "id": create["id"], "result": null }).to_string());
    let token = &create["params"]["token"];
    assert_eq!(progress(&mut client, token, "begin")["params"]["value"]["cancellable"], true);
    client.notify("window/workDoneProgress/cancel", json!({ "token": token }));
    assert_eq!(client.response(&id)["error"]["code"], -32800);
    progress(&mut client, token, "end");
    assert_eq!(hints(&mut client), [Value::Null; 0]);
}

#[test]
fn a_run_that_ends_after_an_edit_gives_its_result_and_leaves_nothing() {
    let mut client = start(json!({}), PROGRAM);
    // Endless runs fill every slot, so the run cannot end before they are cancelled.
    client.open("untitled:other", COUNTING);
    let endless = command("futhark-ir.run", json!({ "uri": "untitled:other", "input": FOR_EVER }));
    let blockers: Vec<_> = (0..8).map(|_| client.send(EXECUTE, endless.clone())).collect();
    let id = client.send(EXECUTE, run("8"));
    client.edit(URI, 2, range(2, 26, 27), "1");
    blockers.iter().for_each(|id| client.notify("$/cancelRequest", json!({ "id": id })));
    assert_eq!(client.response(&id)["result"]["output"], "50i32\n");
    assert_eq!(hints(&mut client), ["= 7i32"]);
}

#[test]
fn a_memory_dump_says_that_placement_was_ignored_unless_it_is_checked() {
    let mut client = Client::start();
    for (extension, check, has_note) in
        [("seq_mem", false, true), ("seq_mem", true, false), ("gpu_mem", true, false), ("seq", true, false)]
    {
        let uri = client.uri(&format!("a.fut_{extension}"));
        client.open(&uri, PROGRAM);
        let argument = json!({ "uri": uri, "input": "0", "checkMemory": check });
        let result = client.result(EXECUTE, command("futhark-ir.run", argument));
        assert_eq!((&result["output"], result["note"].is_string()), (&json!("42i32\n"), has_note));
    }
}

#[test]
fn a_test_lens_runs_its_block_and_marks_the_case_that_fails() {
    let blocks = "-- ==\n-- input { 1 } output { 43 }\n-- input { 2 } output { 0 }\n\n-- ==\n-- input { 0 } output { 42 }\n";
    let mut client = start(json!({}), &format!("{blocks}{PROGRAM}"));
    let lenses = client.result("textDocument/codeLens", at(URI, 0, 0));
    let message = client.error_message(EXECUTE, lenses[2]["command"].clone());
    assert!(message.starts_with("1 of 2 test cases failed; on line 3, `main` on { 2 }: "), "{message}");
    let [failure] = client.diagnostics(URI, 1).try_into().unwrap();
    assert_eq!((&failure["code"], &failure["range"]["start"]["line"]), (&json!("test-failed"), &json!(2)));

    assert_eq!(client.result(EXECUTE, lenses[3]["command"].clone())["output"], "1 of 1 test cases passed\n");
    assert_eq!(client.diagnostics(URI, 1), std::slice::from_ref(&failure));
    assert!(
        client
            .error_message(EXECUTE, command("futhark-ir.test", json!({ "uri": URI })))
            .starts_with("1 of 3")
    );
    assert_eq!(client.diagnostics(URI, 1), [failure]);
}

#[test]
fn a_case_whose_run_fails_points_at_the_statement() {
    let mut client =
        start(json!({}), &format!("-- ==\n-- input {{ 3i64 }}\n{COUNTING}").replace('\n', "\r\n"));
    client.error_message(EXECUTE, command("futhark-ir.test", json!({ "uri": URI, "line": 1 })));
    let [failure] = client.diagnostics(URI, 1).try_into().unwrap();
    assert_eq!(failure["relatedInformation"][0]["location"]["range"]["start"]["line"], 9);
}

#[test]
fn a_run_that_cannot_start_says_why() {
    let mut client = start(json!({}), PROGRAM);
    client.open("untitled:faulty", &faulty_program());
    for (request, reason) in [
        (run("true"), "`x`"),
        (command("futhark-ir.run", json!({ "uri": URI, "entry": "other" })), "main"),
        (command("futhark-ir.run", json!({ "uri": "untitled:faulty" })), "has errors; on line 4"),
        (command("futhark-ir.run", json!({ "uri": "untitled:closed" })), "is not open"),
        (command("futhark-ir.run", json!({ "uri": URI, "input": 1 })), "takes one argument"),
        (command("futhark-ir.test", json!({ "uri": URI })), "no test block"),
    ] {
        let message = client.error_message(EXECUTE, request);
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn an_operation_that_futhark_leaves_undefined_is_noted_after_the_trace() {
    let mut client = start(json!({}), &COUNTING.replace("sub64(n_1, 3i64)", "shl64(n_1, 64i64)"));
    let result = client.result(EXECUTE, run("1i64"));
    assert_eq!(result["output"], "0i64\n");
    let trace = result["trace"].as_str().unwrap();
    assert!(trace.starts_with("i: 0i64\nnote: line 7: `shl64(1i64, 64i64)` gives 1i64 here"), "{trace}");
}
