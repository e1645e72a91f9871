//! Telling and overriding the representation.

use serde_json::{Value, json};

use crate::client::Client;

const WITH_SOAC: &str = r#"name_source {5}
entry("main", {xs: []i32}, {[]i32}) main (n_1 : i64, xs_2 : [n_1]i32) : {[n_1]i32} = {
  let {ys_3 : [n_1]i32} = map(n_1, {xs_2}, \ {x_4 : i32} : {i32} -> {x_4})
  in {ys_3}
}"#;

fn command(uri: &str, set: Value) -> Value {
    json!({ "command": "futhark-ir.representation", "arguments": [{ "uri": uri, "set": set }] })
}

#[test]
fn an_override_takes_the_place_of_the_extension() {
    let mut client = Client::start();
    let uri = client.uri("a.fut_seq");
    client.open(&uri, WITH_SOAC);
    assert_eq!(client.diagnostics(&uri, 1)[0]["code"], "not-in-representation");

    let told = client.result("workspace/executeCommand", command(&uri, json!("soacs")));
    assert_eq!(told, json!({ "representation": "soacs", "source": "override" }));
    assert_eq!(client.diagnostics(&uri, 1), Vec::<Value>::new());
    let run = json!({ "command": "futhark-ir.run", "arguments": [{ "uri": uri, "input": "[4]" }] });
    assert!(client.result("workspace/executeCommand", run).to_string().contains("[4i32]"));

    let told = client.result("workspace/executeCommand", command(&uri, json!("auto")));
    assert_eq!(told, json!({ "representation": "seq", "source": "extension" }));
    assert!(
        client.error_message("workspace/executeCommand", command(&uri, json!("cuda"))).contains("gpu_mem")
    );
}

#[test]
fn without_an_extension_the_constructs_tell() {
    let mut client = Client::start();
    client.open("untitled:1", WITH_SOAC);
    let told = client.result("workspace/executeCommand", command("untitled:1", Value::Null));
    assert_eq!(told, json!({ "representation": "soacs", "source": "constructs" }));
}
