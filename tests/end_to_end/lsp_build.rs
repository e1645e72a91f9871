use std::path::PathBuf;

use serde_json::{Value, json};

use crate::client::{Client, range};
use crate::sandbox::output_of;
use crate::stalled_compiler::{StalledCompiler, eventually};
use crate::{PROGRAM, faulty_program};

const EXECUTE: &str = "workspace/executeCommand";

fn build(uri: &str) -> Value {
    json!({ "command": "futhark-ir.build", "arguments": [{ "uri": uri }] })
}

fn executable(result: &Value) -> PathBuf {
    result["executable"].as_str().unwrap_or_else(|| panic!("{result}")).into()
}

#[test]
fn the_lens_builds_the_buffer_as_it_was_when_it_was_clicked() {
    let mut client = Client::start();
    let uri = client.uri("a.fut_soacs");
    client.sandbox.write("a.fut_soacs", faulty_program());
    client.open(&uri, PROGRAM);
    let mut lens =
        client.result("textDocument/codeLens", json!({ "textDocument": { "uri": uri } }))[0].take();
    assert_eq!((&lens["range"], &lens["command"]["title"]), (&range(0, 0, 5), &json!("Build")));

    let id = client.send(EXECUTE, lens["command"].take());
    client.edit(&uri, 2, range(0, 0, 5), "oops");
    let built = executable(&client.response(&id)["result"]);
    assert_eq!(built, client.sandbox.path("a"));
    assert_eq!(output_of(&built, "1"), "43i32");
}

#[test]
fn a_buffer_without_a_file_is_built_in_the_cache_folder() {
    let mut client = Client::start();
    client.open("untitled:Untitled-1", PROGRAM);
    let built = executable(&client.result(EXECUTE, build("untitled:Untitled-1")));
    assert!(built.parent().unwrap().ends_with("futhark-ir/builds"));
    assert_eq!(output_of(&built, "-42"), "0i32");
}

#[test]
fn a_build_that_cannot_be_done_says_why() {
    let mut client = Client::start_with(json!({}), |command| {
        command.env("CC", "no-such-compiler");
    });
    client.sandbox.write("taken", "my notes");
    for (name, text, reason) in [
        ("faulty.fut_soacs", faulty_program().as_str(), "the program has errors; on line 4"),
        ("taken.fut_soacs", PROGRAM, "is not an executable"),
        ("sound.fut_soacs", PROGRAM, "no-such-compiler"),
    ] {
        let uri = client.uri(name);
        client.open(&uri, text);
        let message = client.error_message(EXECUTE, build(&uri));
        assert!(message.contains(reason), "{message}");
    }
    assert_eq!(client.sandbox.read("taken"), "my notes");
    assert!(client.error_message(EXECUTE, build("untitled:closed")).contains("is not open"));
    assert!(
        client
            .error_message(EXECUTE, json!({ "command": "futhark-ir.build" }))
            .contains("takes one argument")
    );
}

#[test]
fn a_build_does_not_replace_what_its_source_links_to() {
    let mut client = Client::start();
    // It starts as an executable does, so only the link tells that it must stay.
    client.sandbox.write("a", "\x7fELF");
    std::os::unix::fs::symlink("a", client.sandbox.path("a.fut_soacs")).unwrap();
    let uri = client.uri("a.fut_soacs");
    client.open(&uri, PROGRAM);
    assert!(client.error_message(EXECUTE, build(&uri)).contains("its own source"));
    assert_eq!(client.sandbox.read("a"), "\x7fELF");
}

#[test]
fn each_way_to_cancel_ends_the_compiler_and_leaves_the_old_executable() {
    let ways: [fn(&mut Client, &Value); 3] = [
        |client, id| client.notify("$/cancelRequest", json!({ "id": id })),
        |client, _| client.notify("window/workDoneProgress/cancel", json!({ "token": "mine" })),
        |client, _| client.hang_up(),
    ];
    for cancel in ways {
        let compiler = StalledCompiler::new();
        let mut client = Client::start_with(json!({}), |command| compiler.serve(command));
        client.sandbox.write("a", "\x7fELF, built earlier");
        let uri = client.uri("a.fut_soacs");
        client.open(&uri, PROGRAM);
        let mut request = build(&uri);
        request["workDoneToken"] = json!("mine");
        let id = client.send(EXECUTE, request);
        client.wait_for(|message| message["params"]["value"]["message"] == "compiling C");
        compiler.wait_until_running();
        cancel(&mut client, &id);
        compiler.wait_until_gone();
        eventually("the staging folder goes", || client.sandbox.names_in("") == ["a"]);
        assert_eq!(client.sandbox.read("a"), "\x7fELF, built earlier");
    }
}
