use serde_json::json;

use crate::client::{Client, at, range};
use crate::{PROGRAM, faulty_program};

const URI: &str = "untitled:Untitled-1";

fn with_text(text: &str) -> Client {
    let mut client = Client::start();
    client.open(URI, text);
    client
}

#[test]
fn diagnostics_follow_the_edits_and_go_with_the_buffer() {
    let mut client = with_text(&faulty_program());
    let diagnostics = client.diagnostics(URI, 1);
    assert_eq!(diagnostics[0]["range"], range(3, 31, 34));
    assert_eq!(
        (&diagnostics[0]["severity"], &diagnostics[0]["code"]),
        (&json!(1), &json!("unknown-variable"))
    );

    client.edit(URI, 2, range(3, 33, 34), "2");
    assert!(client.diagnostics(URI, 2).is_empty());

    client.edit(URI, 3, range(4, 6, 9), "x_1");
    let unused = &client.diagnostics(URI, 3)[0];
    assert_eq!((&unused["severity"], &unused["tags"]), (&json!(4), &json!([1])));

    client.change(URI, 4, json!([{ "text": PROGRAM.replace("y_3", "k_2") }]));
    let related = &client.diagnostics(URI, 4)[0]["relatedInformation"][0];
    assert_eq!(related["location"], json!({ "uri": URI, "range": range(2, 7, 10) }));

    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": URI } }));
    assert!(client.diagnostics(URI, ()).is_empty());
}

#[test]
fn each_change_of_a_batch_applies_to_the_result_of_the_last() {
    let mut client = with_text(&faulty_program().replace('\n', "\r\n"));
    let changes =
        json!([{ "range": range(0, 0, 0), "text": "-- é\r" }, { "range": range(4, 33, 34), "text": "2" }]);
    client.change(URI, 2, changes);
    assert!(client.diagnostics(URI, 2).is_empty());
}

#[test]
fn the_extension_gives_the_representation() {
    let mut client = Client::start();
    for (name, errors) in [("a.fut_seq", true), ("a.fut_seq_mem", false)] {
        let uri = client.uri(name);
        client.open(&uri, "fun f () : {i64} = { let {m_1 : mem} = alloc(8i64) in {0i64} }");
        assert_eq!(client.diagnostics(&uri, 1).iter().any(|it| it["severity"] == 1), errors);
    }
}

#[test]
fn columns_are_in_the_encoding_that_was_agreed() {
    let offers_utf8 = json!({ "general": { "positionEncodings": ["utf-16", "utf-8"] } });
    for (capabilities, encoding, name_len) in [(json!({}), "utf-16", 4), (offers_utf8, "utf-8", 6)] {
        let mut client = Client::start_with(capabilities, |_| {});
        assert_eq!(client.capabilities["positionEncoding"], encoding);
        client.open(URI, "let {𝕏_1 : i32} = 1i32 let {y_2 : i32} = 𝕏_1");
        let references = client.result("textDocument/references", at(URI, 0, 5));
        assert_eq!(references[1]["range"], range(0, 38 + name_len, 38 + 2 * name_len));
    }
}

#[test]
fn definition_and_references() {
    let mut client = with_text(PROGRAM);
    let location = |line, start| json!({ "uri": URI, "range": range(line, start, start + 3) });
    let mut params = at(URI, 3, 32);
    assert_eq!(client.result("textDocument/definition", params.clone()), location(2, 7));
    assert_eq!(
        client.result("textDocument/references", params.clone()),
        json!([location(2, 7), location(3, 31)])
    );
    params["context"]["includeDeclaration"] = false.into();
    assert_eq!(client.result("textDocument/references", params), json!([location(3, 31)]));
}

#[test]
fn rename_edits_or_says_why_not() {
    let mut client = with_text(PROGRAM);
    assert_eq!(client.result("textDocument/prepareRename", at(URI, 3, 32)), range(3, 31, 34));
    assert!(client.result("textDocument/prepareRename", at(URI, 3, 22)).is_null());
    let mut params = at(URI, 3, 32);
    let edits =
        [range(2, 7, 10), range(3, 31, 34)].map(|range| json!({ "range": range, "newText": "total_2" }));
    assert_eq!(client.result("textDocument/rename", params.clone()), json!({ "changes": { URI: edits } }));
    params["newName"] = "total_3".into();
    assert_eq!(client.error_message("textDocument/rename", params), "the tag 3 is taken by `y_3`");
}

#[test]
fn hover_and_hints_show_the_optimised_program() {
    let mut client = with_text(PROGRAM);
    let hover = client.result("textDocument/hover", at(URI, 4, 7));
    assert_eq!((&hover["range"], &hover["contents"]["kind"]), (&range(4, 6, 9), &json!("markdown")));
    let markdown = hover["contents"]["value"].as_str().unwrap();
    assert!(markdown.contains("y_3 : i32") && markdown.contains("42i32"), "{markdown}");

    let hints = client.result("textDocument/inlayHint", at(URI, 0, 0));
    assert_eq!((&hints[0]["label"], &hints[0]["position"]), (&json!("= 42i32"), &range(2, 16, 16)["start"]));
}

#[test]
fn formatting_edits_only_the_untidy_lines() {
    let mut client = with_text("let {x_1 : i32} =\n  1i32\nlet {y_2 : i32} = x_1\n");
    let params =
        json!({ "textDocument": { "uri": URI }, "options": { "tabSize": 8, "insertSpaces": false } });
    let edits = client.result("textDocument/formatting", params);
    assert_eq!(
        (&edits[0]["range"]["start"]["line"], &edits[0]["newText"]),
        (&json!(2), &json!("let {y_2 : i32} =\n  x_1\n"))
    );
}
