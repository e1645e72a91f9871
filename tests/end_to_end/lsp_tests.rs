//! Test cases one by one, tuning parameters, and runs that overlap.

use serde_json::{Value, json};

use crate::cli_test_blocks::THRESHOLDS;
use crate::client::{Client, at};

const EXECUTE: &str = "workspace/executeCommand";

/// Its last case never ends.
const COUNTING: &str = r#"-- ==
-- input { 1 } output { 1 }
-- "wrong" input { 2 } output { 3 }
-- input @ gone.in
-- input { 9000000000000000000 }

entry("main", {n: i64}, i64)
  entry_main (n_1 : i64) : {i64} = {
  let {count_2 : i64} = loop {sum_3 : i64} = {0i64} for i_4:i64 < n_1 do {
    let {next_5 : i64} = add64(sum_3, 1i64)
    in {next_5}
  }
  in {count_2}
}
"#;

fn start(name: &str, text: &str) -> (Client, String) {
    let mut client = Client::start();
    let uri = client.uri(name);
    client.open(&uri, text);
    client.diagnostics(&uri, 1);
    (client, uri)
}

fn command(name: &str, argument: Value) -> Value {
    json!({ "command": format!("futhark-ir.{name}"), "arguments": [argument] })
}

#[test]
fn results_come_as_they_are_found_and_survive_a_cancel() {
    let (mut client, uri) = start("a.fut_soacs", COUNTING);
    let cases = client.result(EXECUTE, command("testCases", json!({ "uri": uri })));
    assert_eq!([&cases[0]["title"], &cases[1]["title"]], ["`main` on { 1 }", "`main` on \"wrong\""]);

    let id = client.send(EXECUTE, command("test", json!({ "uri": uri, "runId": "r" })));
    for (case, verdict) in ["passed", "failed", "skipped"].into_iter().enumerate() {
        let result = &client.wait_for(|message| message["method"] == "futhark-ir/caseResult")["params"];
        assert_eq!(
            (&result["runId"], &result["case"], &result["verdict"]),
            (&json!("r"), &json!(case), &json!(verdict))
        );
    }
    assert!(
        client.diagnostics(&uri, 1)[0]["message"]
            .as_str()
            .unwrap()
            .starts_with("`main` on \"wrong\": result")
    );
    client.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(client.response(&id)["error"]["code"], -32800);
    assert_eq!(client.diagnostics(&uri, 1)[0]["code"], "test-failed");

    let only_skipped = client.error_message(EXECUTE, command("test", json!({ "uri": uri, "cases": [2] })));
    assert_eq!(
        only_skipped,
        "no test case ran; skipped on line 4, `main` on gone.in: the data file gone.in is missing"
    );
}

#[test]
fn a_case_keeps_its_mark_while_another_of_its_line_runs() {
    let block = "-- ==\n-- entry: main other\n-- input { } output { false }\n\n";
    let (mut client, uri) = start("a.fut_gpu", &format!("{block}{THRESHOLDS}"));
    client.sandbox.write("a.fut_gpu.tuning", "other.suff_0=500");
    client.error_message(EXECUTE, command("test", json!({ "uri": uri, "cases": [0] })));
    client.result(EXECUTE, command("test", json!({ "uri": uri, "cases": [1] })));
    // The answer to this waits for the diagnostics.
    client.result(EXECUTE, command("representation", json!({ "uri": uri })));
    assert!(client.latest_diagnostics().to_string().contains("`main`: result"));
}

#[test]
fn a_run_takes_parameters_and_files() {
    let (mut client, uri) = start("in/a.fut_gpu", THRESHOLDS);
    client.sandbox.write("in/a.tuning", "main.suff_0=500");
    client.sandbox.write("in/none.in", "-- no arguments");
    let params = client.result(EXECUTE, command("params", json!({ "uri": uri })));
    assert_eq!(params[0], json!({ "name": "main.suff_0", "class": "threshold" }));
    for name in if cfg!(unix) { &["run", "buildAndRun"][..] } else { &["run"] } {
        for (argument, output) in [
            (json!({ "uri": uri, "input": "junk", "inputFile": "none.in" }), "true\n"),
            (json!({ "uri": uri, "params": { "main.suff_0": 500 } }), "false\n"),
            (json!({ "uri": uri, "tuningFile": "a.tuning" }), "false\n"),
        ] {
            assert_eq!(client.result(EXECUTE, command(name, argument))["output"], output);
        }
        let missing =
            client.error_message(EXECUTE, command(name, json!({ "uri": uri, "inputFile": "gone.in" })));
        assert!(missing.contains("cannot read gone.in"), "{missing}");
    }
}

/// The older run reads its input from a pipe, and so ends when the test lets it.
#[cfg(unix)]
#[test]
fn an_older_run_that_ends_late_leaves_the_values_of_the_newer() {
    let (mut client, uri) = start("a.fut_soacs", COUNTING);
    assert!(
        std::process::Command::new("mkfifo").arg(client.sandbox.path("late.in")).status().unwrap().success()
    );
    let older = client.send(EXECUTE, command("run", json!({ "uri": uri, "inputFile": "late.in" })));
    client.result(EXECUTE, command("run", json!({ "uri": uri, "input": "7" })));
    client.sandbox.write("late.in", "5");
    assert_eq!(client.response(&older)["result"]["output"], "5i64\n");
    assert_eq!(client.result("textDocument/inlayHint", at(&uri, 0, 0))[0]["label"], "→ 7i64");
}
