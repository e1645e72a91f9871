//! Judging and converting a file for a release of the compiler.

use std::path::Path;

use serde_json::{Value, json};

use crate::PROGRAM;
use crate::client::{Client, range};
use crate::sandbox::Sandbox;

#[test]
fn opt_makes_a_file_that_check_accepts_for_the_release() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", PROGRAM);
    let rejected = sandbox.run("check --futhark-version 0.25.32 a.fut_soacs");
    assert!(rejected.status == 1 && rejected.stdout.contains("error[release]"), "{rejected:?}");

    let converted = sandbox.run("opt --futhark-version 0.25.32 a.fut_soacs");
    assert_eq!((converted.status, converted.stderr.as_str()), (0, ""));
    assert!(converted.stdout.contains("add32(42i32, x_1000001)"), "{}", converted.stdout);
    sandbox.write("b.fut_soacs", converted.stdout);
    assert_eq!(sandbox.run("check --futhark-version 0.25.32 b.fut_soacs").status, 0);
    assert_eq!(sandbox.run("check --futhark-version 0.27.1 b.fut_soacs").status, 1);
}

#[test]
fn a_scan_is_hidden_from_accumulators_for_a_release_that_would_fuse_them() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.fut_soacs",
        r#"name_source {20}
        entry("main", {xs: []i64}, []i64) entry_main (xs_1 : [2i64]i64) : {[2i64]i64} = {
          let {at_2 : [2i64]i64} =
            scanomap(2i64, {xs_1}, \ {x_3 : i64} : {i64} -> {x_3},
                     {\ {a_4 : i64, b_5 : i64} : {i64} -> let {c_6 : i64} = add64(a_4, b_5) in {c_6}, {0i64}},
                     \ {s_15 : i64} : {i64} -> {s_15})
          let {zeros_7 : [2i64]i64} = replicate([2i64], 0i64)
          let {ys_8 : [2i64]i64} =
            with_acc({([2i64], {zeros_7})}, \ {c_9 : unit, acc_10 : acc(c_9, [2i64], {i64})} : {acc(c_9, [2i64], {i64})} ->
              let {done_11 : acc(c_9, [2i64], {i64})} =
                map(2i64, {at_2, acc_10}, \ {i_12 : i64, acc_13 : acc(c_9, [2i64], {i64})} : {acc(c_9, [2i64], {i64})} ->
                  let {acc_14 : acc(c_9, [2i64], {i64})} = update_acc(acc_13, {i_12}, {7i64}) in {acc_14},
                  \ {acc_16 : acc(c_9, [2i64], {i64})} : {acc(c_9, [2i64], {i64})} -> {acc_16})
              in {done_11})
          in {ys_8}
        }"#,
    );
    for (release, is_hidden) in [("0.25.32", true), ("0.25.33", false)] {
        let converted = sandbox.run(&format!("opt --passes none --futhark-version {release} a.fut_soacs"));
        assert_eq!((converted.status, converted.stderr.as_str()), (0, ""));
        assert_eq!(converted.stdout.contains("opaque(at_1000002)"), is_hidden, "{}", converted.stdout);
    }
}

#[test]
fn an_unknown_release_is_a_wrong_call() {
    let outcome = Sandbox::new().run("check --futhark-version 0.9 a.fut_soacs");
    assert!(outcome.status == 2 && outcome.stderr.contains("0.25.27"), "{outcome:?}");
}

#[test]
fn every_example_but_that_of_errors_is_valid_for_the_latest_release() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    let output = Sandbox::new()
        .command("check --format json --futhark-version 0.27.1")
        .arg(examples)
        .output()
        .unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let is_meant = |line: &str| line.contains("1-errors") && !line.contains(r#""code":"release""#);
    assert!(!stdout.is_empty() && stdout.lines().all(is_meant), "{stdout}");
}

#[test]
fn opt_leaves_alone_a_function_that_consumes_what_it_still_reads() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.fut_soacs",
        r#"let {two_20 : i64} = add64(1i64, 1i64)
        entry("main", {xs: []i64}, i64) entry_main (xs_1 : [2i64]i64) : {i64} = {
          let {own_2 : [2i64]i64} = copy(xs_1)
          let {a_3 : [2i64]i64, b_4 : [2i64]i64} =
            loop {p_5 : *[2i64]i64, q_6 : [2i64]i64} = {own_2, own_2} for i_7:i64 < two_20 do {
              let {next_8 : [2i64]i64} = p_5 with [i_7] = i_7
              in {next_8, q_6}
            }
          let {x_9 : i64} = a_3[0i64]
          in {x_9}
        }"#,
    );
    let outcome = sandbox.run("opt a.fut_soacs");
    assert!(outcome.status == 0 && outcome.stderr.contains("warning[use-after-consume]"), "{outcome:?}");
    assert!(outcome.stdout.contains("for i_7:i64 < 2i64"), "{}", outcome.stdout);
    sandbox.write("b.fut_soacs", outcome.stdout);
    assert_eq!(sandbox.run("check b.fut_soacs").status, 0);
}

#[test]
fn the_setting_judges_open_buffers_and_offers_their_conversion() {
    let (mut client, uri) =
        (Client::start_with(json!({ "workspace": { "applyEdit": true } }), |_| {}), "untitled:1");
    client.open(uri, PROGRAM);
    assert_eq!(client.diagnostics(uri, 1), Vec::<Value>::new());
    let releases = json!({ "command": "futhark-ir.releases", "arguments": [{ "uri": uri }] });
    assert_eq!(
        client.result("workspace/executeCommand", releases),
        json!({ "first": "0.26.1", "last": "0.27.1" })
    );

    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "futharkVersion": "0.25.37" } }));
    assert_eq!(client.diagnostics(uri, 1)[0]["code"], "release");
    let context = json!({ "diagnostics": [], "only": ["refactor.rewrite"] });
    let params = json!({ "textDocument": { "uri": uri }, "range": range(3, 0, 0), "context": context });
    let actions = client.result("textDocument/codeAction", params);
    let convert =
        actions.as_array().unwrap().iter().find(|it| it["title"] == "Convert the file for Futhark 0.25.37");
    client.send("workspace/executeCommand", convert.unwrap()["command"].clone());
    let request = client.wait_for(|message| message["method"] == "workspace/applyEdit");
    assert!(request["params"]["edit"]["changes"][uri][0]["newText"].as_str().unwrap().contains("{i32})"));
}
