//! Build and Run, and Show Assembly.

use serde_json::{Value, json};

use crate::PROGRAM;
use crate::client::{Client, at};

const EXECUTE: &str = "workspace/executeCommand";
const URI: &str = "untitled:native.fut_soacs";

const GUARDED: &str = r#"entry("main", {x: i32}, i32) entry_main (x_1 : i32) : {i32} = {
  let {seen_2 : i32} = trace("x", x_1)
  let {fits_3 : bool} = slt32(seen_2, 10i32)
  let {c_4 : unit} = assert(fits_3, {"too large"})
  let {y_5 : i32} = #{c_4} add32(seen_2, 1i32)
  in {y_5}
}
entry("forever", {}, i32) entry_forever () : {i32} = {
  let {end_6 : bool, last_7 : i32} = loop {go_8 : bool, n_9 : i32} = {true, 0i32} while go_8 do {
    let {m_10 : i32} = trace("n", n_9)
    in {go_8, m_10}
  }
  in {last_7}
}
"#;

const FUNCTIONS: &str = r#"fun square (n_1 : i32) : {i32} = {
  let {square_2 : i32} = mul32(n_1, n_1)
  in {square_2}
}
fun idle (n_7 : i32) : {i32} = { {n_7} }

entry("area", {x: i32}, i32) entry_area (x_3 : i32) : {i32} = {
  let {area_4 : i32} = apply square(x_3) : {i32}
  in {area_4}
}
entry("mix", {x: i32}, i32) entry_mix (x_5 : i32) : {i32} = {
  let {mixed_6 : i32} = xor32(x_5, 12345i32)
  in {mixed_6}
}
"#;

/// Tests share the cache folder, so each has a file of its own to build beside.
fn start(capabilities: Value, text: &str) -> (Client, String) {
    let mut client = Client::start_with(capabilities, |_| {});
    let uri = client.uri("a.fut_soacs");
    client.open(&uri, text);
    (client, uri)
}

fn run(uri: &str, entry: &str, input: &str) -> Value {
    json!({ "command": "futhark-ir.buildAndRun", "arguments": [{ "uri": uri, "entry": entry, "input": input }] })
}

fn assembly(uri: &str, line: u32) -> Value {
    json!({ "command": "futhark-ir.assembly", "arguments": [{ "uri": uri, "line": line }] })
}

#[test]
fn the_lens_builds_and_runs_an_entry_point_and_times_it() {
    let (mut client, uri) = start(json!({}), PROGRAM);
    let mut lens = client.result("textDocument/codeLens", at(&uri, 0, 0))[2]["command"].take();
    assert_eq!(lens["title"], "Build and Run");
    assert_eq!(lens["arguments"][0]["parameters"], json!([{ "name": "x", "type": "i32" }]));
    lens["arguments"][0]["input"] = json!("8");
    let result = client.result(EXECUTE, lens);
    assert_eq!(
        (&result["output"], &result["executable"]),
        (&json!("50i32\n"), &json!(client.sandbox.path("a")))
    );
    assert!(result["microseconds"].is_u64(), "{result}");
}

#[test]
fn a_failure_comes_apart_from_the_trace() {
    let (mut client, uri) = start(json!({}), GUARDED);
    let id = client.send(EXECUTE, run(&uri, "main", "12"));
    let error = client.response(&id)["error"].take();
    assert!(error["message"].as_str().unwrap().starts_with("main failed: too large"), "{error}");
    let trace = error["data"]["trace"].as_str().unwrap();
    assert!(trace.contains("12") && trace.lines().count() == 1, "{error}");
    assert!(client.error_message(EXECUTE, run(&uri, "main", "true")).contains("`x`"));
    assert!(client.error_message(EXECUTE, run(&uri, "-h", "")).contains("no entry point `-h`"));
}

#[test]
fn the_settings_choose_how_to_build() {
    let (mut client, uri) = start(json!({}), GUARDED);
    let mut configure = |settings: Value| {
        client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    };
    configure(json!({ "futhark-ir": { "build": { "safety": "unsafe", "threads": true } } }));
    configure(json!({ "inlayHints": { "dead": false } }));
    configure(json!({ "build": { "safety": "none" } }));
    let warning = client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(warning.to_string().contains("`checked`"), "{warning}");
    assert_eq!(client.result(EXECUTE, run(&uri, "main", "12"))["output"], "13i32\n");
}

#[test]
fn a_crash_suggests_a_checked_build_which_names_the_line() {
    let program = r#"entry("main", {xs: []i32, i: i64}, i32) entry_main (n_1 : i64, xs_2 : [n_1]i32, i_3 : i64) : {i32} = {
      let {x_4 : i32} = xs_2[i_3]
      in {x_4}
    }"#;
    let (mut client, uri) = start(json!({}), program);
    let far_outside = run(&uri, "main", "[1] 0x100000000000000");
    let crash = client.error_message(EXECUTE, far_outside.clone());
    assert!(crash.starts_with("main crashed (signal") && crash.contains("\"checked\""), "{crash}");
    let settings = json!({ "settings": { "build": { "safety": "checked" } } });
    client.notify("workspace/didChangeConfiguration", settings);
    let failure = client.error_message(EXECUTE, far_outside);
    assert!(failure.contains("a.fut_soacs:2"), "{failure}");
}

#[test]
fn an_endless_executable_can_be_cancelled() {
    let (mut client, uri) = start(json!({}), GUARDED);
    let mut endless = run(&uri, "forever", "");
    endless["workDoneToken"] = json!("mine");
    let id = client.send(EXECUTE, endless);
    client.wait_for(|message| message["params"]["value"]["message"] == "running");
    client.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(client.response(&id)["error"]["code"], -32800);
    // The end comes only once the executable has closed its pipes.
    client.wait_for(|message| message["params"]["value"]["kind"] == "end");
}

#[test]
fn assembly_is_that_of_one_function() {
    let (mut client, uri) = start(json!({}), FUNCTIONS);
    let result = client.result(EXECUTE, assembly(&uri, 11));
    let text = result["text"].as_str().unwrap();
    assert!(result["function"] == "entry_mix" && !text.contains("area"), "{text}");
    let chosen = text.lines().nth(result["line"].as_u64().unwrap() as usize);
    assert_eq!(chosen, Some("# a.fut_soacs:12  let {mixed_6 : i32} = xor32(x_5, 12345i32)"));
    assert!(client.sandbox.names_in("").is_empty());
}

#[test]
fn assembly_says_what_became_of_a_function_without_code() {
    let (mut client, uri) = start(json!({}), FUNCTIONS);
    let inlined = client.result(EXECUTE, assembly(&uri, 1))["text"].to_string();
    assert!(
        inlined.contains("square was inlined into entry_area") && inlined.contains("let {square_2"),
        "{inlined}"
    );
    assert!(client.error_message(EXECUTE, assembly(&uri, 4)).contains("`idle` has no code"));
    for line in [5, 999] {
        assert!(client.error_message(EXECUTE, assembly(&uri, line)).contains("not in a function"));
    }
}

#[test]
fn a_code_action_opens_the_assembly_in_a_client_that_can_show_documents() {
    let actions = |client: &mut Client, line| {
        let mut params = at(URI, line, 0);
        params["context"] = json!({ "diagnostics": [] });
        client.open(URI, FUNCTIONS);
        client.result("textDocument/codeAction", params)
    };
    assert_eq!(actions(&mut Client::start(), 11), Value::Null);
    let mut client = Client::start_with(json!({ "window": { "showDocument": { "support": true } } }), |_| {});
    assert_eq!(actions(&mut client, 5), Value::Null);
    let command = actions(&mut client, 11)[0]["command"].take();
    let result = client.result(EXECUTE, command);
    let shown = client.wait_for(|message| message["method"] == "window/showDocument")["params"].take();
    let uri: tower_lsp::lsp_types::Url = shown["uri"].as_str().unwrap().parse().unwrap();
    assert_eq!(result["text"], std::fs::read_to_string(uri.to_file_path().unwrap()).unwrap());
    assert_eq!(result["line"], shown["selection"]["start"]["line"]);
}

#[test]
fn assembly_has_the_code_of_a_function_that_only_the_c_compiler_inlines() {
    let steps: String = (1..=40)
        .map(|i| format!("  let {{x_{i} : i32}} = {}(x_{}, x_0)\n", ["mul32", "xor32"][i % 2], i - 1))
        .collect();
    let text = format!(
        r#"fun large (x_0 : i32) : {{i32}} = {{
{steps}  in {{x_40}}
}}
entry("main", {{x: i32}}, i32) entry_main (x_0 : i32) : {{i32}} = {{
  let {{a_1 : i32}} = apply large(x_0) : {{i32}}
  let {{b_2 : i32}} = apply large(a_1) : {{i32}}
  in {{b_2}}
}}"#
    );
    let (mut client, uri) = start(json!({}), &text);
    let shown = client.result(EXECUTE, assembly(&uri, 2))["text"].to_string();
    assert!(shown.contains(" : i32} = mul32(") && !shown.contains("was inlined"), "{shown}");
}
