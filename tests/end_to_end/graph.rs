//! The graph of a function, for Graphviz and for an editor.

use std::process::Command;

use expect_test::expect;
use serde_json::json;

use crate::client::Client;
use crate::faulty_program;
use crate::sandbox::{Sandbox, run};

const FUSION: &str = include_str!("../../examples/8-fusion.fut_soacs");

const IN_A_LOOP: &str = r#"fun f (n_1 : i64, d<{"a" \N &lt;}>_2 : [n_1]i32) : {[n_1]i32#([1], [])} = {
  let {r_3 : [n_1]i32} = loop {p_4 : [n_1]i32} = {d<{"a" \N &lt;}>_2} for i_5:i64 < n_1 do {
    let {q_6 : [n_1]i32} = manifest(p_4, (0))
    in {q_6}
  }
  in {r_3}
}"#;

#[test]
fn the_command_line_prints_dot() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", FUSION);
    expect![[r#"
        digraph "entry_main" {
          graph [fontname=monospace, fontsize=10];
          node [shape=box, fontname=monospace, fontsize=10];
          edge [fontname=monospace, fontsize=9];
          n0 [label="parameter xs_2\n[n_1]i32\nline 7", style=rounded];
          n1 [label="map sums_4\n[n_1]\nfrom map at line 9\nfrom map at line 17"];
          n2 [label="map offsets_6\n[n_1]\nfrom map at line 27"];
          n3 [label="results\nline 35", style=rounded];
          n0 -> n1 [label="xs_2"];
          n1 -> n2 [label="sums_4\nnot fused: a result of its SOAC is\nneeded in between (before offsets_6, the\nmap at line 27) at line 25", color=red3, fontcolor=red3];
          n2 -> n3 [label="offsets_6"];
        }
    "#]].assert_eq(&sandbox.run("graph a.fut_soacs --function main").stdout);

    let unknown = sandbox.run("graph a.fut_soacs --function other");
    assert_eq!((unknown.status, unknown.stdout.as_str()), (1, ""));
    assert!(unknown.stderr.contains("there is no function `other`; choose from `entry_main`"));
    let faulty = run(&mut sandbox.command("graph -"), &faulty_program());
    assert!(faulty.status == 1 && faulty.stderr.contains("has errors; on line 4"));
}

#[test]
fn names_stay_text_for_graphviz() {
    let dot = run(&mut Sandbox::new().command("graph --rep gpu -"), IN_A_LOOP).stdout;
    expect![[r#"
        digraph "f" {
          graph [fontname=monospace, fontsize=10];
          node [shape=box, fontname=monospace, fontsize=10];
          edge [fontname=monospace, fontsize=9];
          n0 [label="parameter d<{\"a\" \\N &amp;lt;}>_2\n[n_1]i32\nline 1", style=rounded];
          subgraph cluster_0 {
            label="loop for i_5 < n_1"; labeljust=l; style=dashed;
            n1 [label="manifest q_6\n[n_1]i32 as (0)\nline 3", style=filled];
          }
          n2 [label="results\nline 6", style=rounded];
          n0 -> n1 [label="d<{\"a\" \\N &amp;lt;}>_2\nthrough loop"];
          n1 -> n1 [label="q_6\nthrough loop\nto the next iteration"];
          n0 -> n2 [label="d<{\"a\" \\N &amp;lt;}>_2\nthrough loop"];
          n1 -> n2 [label="q_6\nthrough loop"];
        }
    "#]]
    .assert_eq(&dot);
    if Command::new("dot").arg("-V").output().is_ok() {
        let svg = run(Command::new("dot").arg("-Tsvg"), &dot);
        assert_eq!(svg.stderr, "");
        assert!(svg.stdout.contains(r"d&lt;{&quot;a&quot; \N &amp;lt;}&gt;_2"), "{}", svg.stdout);
    }
}

#[test]
fn an_editor_gets_json() {
    let mut client = Client::start();
    client.open("untitled:a", FUSION);
    let command = |function: Option<&str>| json!({ "command": "futhark-ir.graph", "arguments": [{ "uri": "untitled:a", "function": function }] });
    let graph = client.result("workspace/executeCommand", command(None));
    assert_eq!((&graph["function"], &graph["optimised"]), (&json!("entry_main"), &json!(true)));
    expect![[r#"
        {"detail":"[n_1]","group":null,"kind":"parallel","line":16,"name":"sums_4","operation":"map","origins":[{"line":8,"name":"squares_3","operation":"map","provenance":null},{"line":16,"name":"sums_4","operation":"map","provenance":null}]}
        {"from":1,"obstacles":["not fused: a result of its SOAC is needed in between (before offsets_6, the map at line 27) at line 25"],"remark":null,"scalar":false,"through":[],"to":2,"variables":["sums_4"]}"#]].assert_eq(&format!("{}\n{}", graph["nodes"][1], graph["edges"][1]));
    assert!(client.error_message("workspace/executeCommand", command(Some("g"))).contains("no function `g`"));
}
