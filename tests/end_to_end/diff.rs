//! Comparing two dumps.

use expect_test::expect;
use serde_json::json;

use crate::PROGRAM;
use crate::client::Client;
use crate::sandbox::{Sandbox, run};

fn retagged() -> String {
    PROGRAM.replace("_1", "_11").replace("_2", "_12").replace("_3", "_13")
}

#[test]
fn the_command_line_shows_only_real_changes() {
    let sandbox = Sandbox::new();
    sandbox.write("old.fut_soacs", format!("\u{feff}-- A comment.\n{PROGRAM}").replace('\n', "\r\n"));
    sandbox.write("same.fut_soacs", retagged());
    let same = sandbox.run("diff old.fut_soacs same.fut_soacs");
    assert_eq!((same.status, same.stdout.as_str()), (0, ""));

    let changed = run(&mut sandbox.command("diff old.fut_soacs -"), &retagged().replace("7i32", "8i32"));
    assert_eq!(changed.status, 1);
    expect![[r#"
        --- old.fut_soacs
        +++ <stdin>
        @@ -4 +3 @@ entry_main
         entry("main", {x: i32}, i32)
           entry_main (x_11 : i32) : {i32} = {
        -  let {k_12 : i32} = mul32(6i32, 7i32)
        +  let {k_12 : i32} = mul32(6i32, 8i32)
           let {y_13 : i32} = add32(x_11, k_12)
           in {y_13}
    "#]]
    .assert_eq(&changed.stdout);
    assert_eq!(sandbox.run("diff old.fut_soacs missing.fut_soacs").status, 2);
    assert_eq!(sandbox.run("diff - -").status, 2);
}

#[test]
fn an_editor_gets_two_texts_with_the_same_tags() {
    let mut client = Client::start();
    let changed = retagged().replace("7i32", "8i32");
    client.open("untitled:old", PROGRAM);
    client.open("untitled:new", &changed);
    let command = |new: &str| json!({ "command": "futhark-ir.compare", "arguments": [{ "old": "untitled:old", "new": new }] });
    let result = client.result("workspace/executeCommand", command("untitled:new"));
    assert_eq!(result, json!({ "old": retagged(), "new": changed, "changes": 1 }));
    assert!(
        client.error_message("workspace/executeCommand", command("untitled:other")).contains("is not open")
    );
}
