//! Links to the Futhark source, and Show IR.

use serde_json::{Value, json};

use crate::client::{Client, at, range};

fn links(client: &mut Client, name: &str, text: &str) -> Vec<Value> {
    let uri = client.uri(name);
    client.open(&uri, text);
    let links = client.result("textDocument/documentLink", json!({ "textDocument": { "uri": uri } }));
    links.as_array().unwrap().clone()
}

#[test]
fn each_location_with_a_file_is_a_link() {
    let mut client = Client::start();
    assert!(client.capabilities["documentLinkProvider"].is_object());
    for name in ["a/é #.fut", "a/b/near.fut", "near.fut"] {
        client.sandbox.write(name, "");
    }
    let text = "\"é #.fut:4:2-9->/prelude/soacs.fut:1:1-2->gone.fut:1:1-2->../b/near.fut:7:3-8:1\"\r\n\
                let {x_1 : i8} = 1i8\r\n\"near.fut:1:1-2\"\r\nlet {y_2 : i8} = 1i8";
    let found = links(&mut client, "a/b/p.fut_soacs", text);
    let link =
        |range, name, place| json!({ "range": range, "target": format!("{}#{place}", client.uri(name)) });
    let expected = [
        link(range(0, 1, 14), "a/é #.fut", "L4,2"),
        link(range(0, 58, 79), "a/b/near.fut", "L7,3"),
        link(range(2, 1, 15), "a/b/near.fut", "L1,1"),
    ];
    assert_eq!(found, expected);
    let hover = client.result("textDocument/hover", at(&client.uri("a/b/p.fut_soacs"), 0, 3));
    let link = format!("called from [`é #.fut`, line 4, column 2](<{}#L4,2>)", client.uri("a/é #.fut"));
    assert!(hover.to_string().contains(&link), "{hover}");
}

#[test]
fn a_large_dump_gets_a_bounded_number_of_links_all_through_it() {
    let mut client = Client::start();
    client.sandbox.write("a.fut", "");
    let statement = |n| format!("\"a.fut:1:1-2->a.fut:{n}:1-2\" let {{x_{n} : i8}} = 1i8\n");
    let found = links(&mut client, "a.fut_soacs", &(1..=12_000).map(statement).collect::<String>());
    assert_eq!(found.len(), 6000);
    assert!(found[5999]["target"].as_str().unwrap().ends_with("a.fut#L11999,1"));

    // This statement has no link.
    let (dump, source) = (client.uri("a.fut_soacs"), client.uri("a.fut"));
    for (column, line) in [(3, 0), (20, 11_999)] {
        let found = client.result("textDocument/definition", at(&dump, 11_999, column));
        assert_eq!(found, json!({ "uri": source, "range": range(line, 0, 0) }));
    }
    assert!(client.result("textDocument/hover", at(&dump, 11_999, 3)).to_string().contains("a.fut#L12000,1"));
}

#[test]
fn hover_tells_of_aliases_and_operations() {
    let mut client = Client::start();
    let uri = client.uri("a.fut_soacs");
    client.open(&uri, "let {a_1 : [1i64]i8} = scratch(i8, 1i64)\nlet {b_2 : [1i64]i8} = a_1");
    assert!(client.result("textDocument/hover", at(&uri, 0, 6)).to_string().contains("Aliased by `b_2`"));
    assert_eq!(client.result("textDocument/hover", at(&uri, 0, 25))["range"], range(0, 23, 30));
}

#[cfg(unix)]
mod show_ir {
    use std::fs;

    use tower_lsp::lsp_types::Url;

    use super::*;
    use crate::stalled_compiler::eventually;

    const EXECUTE: &str = "workspace/executeCommand";
    const SOURCE: &str = "-p; $x.v2.fut";
    const COMPILER: &str = r#"for source; do :; done
cat <<END
-- $*
"$source:2:1-5->/prelude/soacs.fut:3:1-2"
let {a_1 : i8} = 1i8
"$source:2:3-4"
let {é_2 : i8} = 2i8
"$source:3:1-2"
let {c_3 : i8} = 3i8
END"#;

    fn start(script: &str) -> Client {
        let mut client =
            Client::start_with(json!({ "window": { "showDocument": { "support": true } } }), |_| {});
        client.sandbox.write(SOURCE, "");
        install(&client, script);
        let path = client.sandbox.path("my futhark");
        client.notify("workspace/didChangeConfiguration", json!({ "settings": { "futharkPath": path } }));
        client
    }

    fn install(client: &Client, script: &str) {
        client.sandbox.write_script("my futhark", script);
    }

    fn request(uri: &str, pipeline: &str) -> Value {
        json!({ "command": "futhark-ir.showIr", "arguments": [{ "uri": uri, "line": 1, "pipeline": pipeline }] })
    }

    fn path_of(answer: &Value) -> std::path::PathBuf {
        Url::parse(answer["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap()
    }

    fn text_of(answer: &Value) -> String {
        fs::read_to_string(path_of(answer)).unwrap()
    }

    #[test]
    fn it_opens_the_dump_at_the_statements_of_the_line() {
        let mut client = start(COMPILER);
        let source = client.uri(SOURCE);
        let mut request = request(&source, "standard");
        request["arguments"][0]["show"] = json!(true);
        let answer = client.result(EXECUTE, request);
        assert_eq!(answer["ranges"], json!([range(4, 0, 20), range(2, 0, 20)]));
        let shown = client.wait_for(|message| message["method"] == "window/showDocument");
        assert_eq!(
            (&shown["params"]["uri"], &shown["params"]["selection"]),
            (&answer["uri"], &range(4, 0, 0))
        );

        let dump = answer["uri"].as_str().unwrap();
        client.open(dump, &text_of(&answer));
        let links = client.result("textDocument/documentLink", json!({ "textDocument": { "uri": dump } }));
        assert_eq!(links[0]["target"], format!("{source}#L2,1"));
    }

    #[test]
    fn each_pipeline_has_its_flag_and_its_own_file() {
        let mut client = start(COMPILER);
        let pipelines = [
            ("soacs", "", "soacs"),
            ("standard", "-s ", "soacs"),
            ("seq", "--seq ", "seq"),
            ("seq-mem", "--seq-mem ", "seq_mem"),
            ("mc", "--mc ", "mc"),
            ("mc-mem", "--mc-mem ", "mc_mem"),
            ("gpu", "--gpu ", "gpu"),
            ("gpu-mem", "--gpu-mem ", "gpu_mem"),
        ];
        let answers = pipelines.map(|(name, ..)| client.result(EXECUTE, request(&client.uri(SOURCE), name)));
        for (answer, (name, flag, extension)) in answers.iter().zip(pipelines) {
            assert!(
                answer["uri"].as_str().unwrap().ends_with(&format!(".v2.{name}.1.fut_{extension}")),
                "{answer}"
            );
            let command = format!("-- dev -w {flag}{}", client.sandbox.path(SOURCE).display());
            assert_eq!(text_of(answer).lines().next(), Some(&*command));
        }
    }

    #[test]
    fn earlier_dumps_stay_with_their_edits() {
        let mut client = start("echo '-- first'");
        let request = request(&client.uri(SOURCE), "gpu");
        let first = client.result(EXECUTE, request.clone());
        assert_eq!(first["previous"], Value::Null);
        assert_eq!(client.result(EXECUTE, request.clone()), first);

        install(&client, "echo '-- second'");
        let second = client.result(EXECUTE, request.clone());
        assert_eq!(second["previous"], first["uri"]);
        fs::write(path_of(&second), "-- saved edit").unwrap();
        let third = client.result(EXECUTE, request.clone());
        client.open(third["uri"].as_str().unwrap(), "-- unsaved edit");
        let fourth = client.result(EXECUTE, request);
        assert!(path_of(&fourth).ends_with("-p; $x.v2.gpu.4.fut_gpu"));
        assert_eq!([&first, &second, &fourth].map(text_of), ["-- first\n", "-- saved edit", "-- second\n"]);

        let previous =
            json!({ "command": "futhark-ir.previousDump", "arguments": [{ "uri": fourth["uri"] }] });
        assert_eq!(client.result(EXECUTE, previous), third["uri"]);
    }

    #[test]
    fn a_failure_names_its_cause_and_keeps_the_earlier_dump() {
        let mut client = start("echo 'let {a_1 : i8} = 1i8'");
        let source = client.uri(SOURCE);
        let answer = client.result(EXECUTE, request(&source, "seq"));
        assert_eq!(answer["ranges"], json!([]));

        install(&client, "echo half; echo 'Unknown name' >&2; exit 2");
        for (uri, pipeline, cause) in [
            (&*source, "seq", "Unknown name"),
            (&source, "fast", "unknown variant `fast`"),
            (&client.uri("gone.fut"), "seq", "there is no file"),
            (&client.uri("my futhark"), "seq", "is not a `.fut` file"),
            ("untitled:a.fut", "seq", "save it first"),
        ] {
            let message = client.error_message(EXECUTE, request(uri, pipeline));
            assert!(message.contains(cause), "{message}");
        }
        assert_eq!(text_of(&answer), "let {a_1 : i8} = 1i8\n");

        fs::remove_file(client.sandbox.path("my futhark")).unwrap();
        let message = client.error_message(EXECUTE, request(&source, "seq"));
        assert!(message.contains("was not found") && message.contains("futharkPath"), "{message}");
    }

    #[test]
    fn cancelling_ends_the_compiler() {
        let mut client = start("echo $$ > pid.new; mv pid.new pid; exec sleep 600");
        let id = client.send(EXECUTE, request(&client.uri(SOURCE), "gpu"));
        eventually("the compiler starts", || client.sandbox.path("pid").exists());
        client.notify("$/cancelRequest", json!({ "id": id }));
        assert_eq!(client.response(&id)["error"]["code"], -32800);
        let pid = client.sandbox.read("pid");
        let listing = || std::process::Command::new("ps").args(["-p", pid.trim()]).output().unwrap();
        eventually("the compiler ends", || !listing().status.success());
    }
}
