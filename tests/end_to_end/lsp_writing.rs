//! Completion, signature help, range formatting and quick fixes.

use serde_json::{Value, json};

use crate::client::{Client, range};

const URI: &str = "untitled:Untitled-1";

const TEXT: &str = "name_source {9}
fun f (𝕏_1 : i32, p_2 : bool) : {i32} = {
  let {a_3:bool} = add32(𝕏_1, 𝕏_1)
  let {b_4 : i32} = apply f(𝕏_1, p
  le
  in {b_4}
}
";

fn at(line: u32, character: u32) -> Value {
    json!({ "textDocument": { "uri": URI }, "position": { "line": line, "character": character } })
}

fn start(text_capabilities: Value) -> Client {
    let mut client = Client::start_with(json!({ "textDocument": text_capabilities }), |_| {});
    client.open(URI, TEXT);
    client
}

#[test]
fn completion_replaces_the_word_and_raises_name_source() {
    let mut plain = start(json!({}));
    let list = plain.result("textDocument/completion", at(3, 35));
    assert_eq!(list["isIncomplete"], false);
    assert_eq!(list["items"][0]["textEdit"], json!({ "range": range(3, 34, 35), "newText": "p_2" }));

    let item = &plain.result("textDocument/completion", at(4, 4))["items"][0];
    assert_eq!(item["textEdit"]["newText"], "let {res_9 : i32} =\n    0i32");
    assert_eq!(item["additionalTextEdits"], json!([{ "range": range(0, 13, 14), "newText": "10" }]));

    let mut rich = start(json!({ "completion": { "completionItem": { "snippetSupport": true } } }));
    let item = &rich.result("textDocument/completion", at(4, 4))["items"][0];
    assert_eq!(item["textEdit"]["newText"], "let {${1:res}_9 : ${2:i32}} =\n  ${3:0i32}");
    assert_eq!(item["insertTextFormat"], 2);
}

#[test]
fn signature_help_gives_offsets_to_clients_that_take_them() {
    let offsets =
        json!({ "signatureInformation": { "parameterInformation": { "labelOffsetSupport": true } } });
    for (capabilities, label) in [(json!({}), json!("p_2 : bool")), (offsets, json!([14, 24]))] {
        let mut client = start(json!({ "signatureHelp": capabilities }));
        let help = client.result("textDocument/signatureHelp", at(3, 35));
        assert_eq!(help["signatures"][0]["label"], "f(𝕏_1 : i32, p_2 : bool) : {i32}");
        assert_eq!(
            (&help["activeParameter"], &help["signatures"][0]["parameters"][1]["label"]),
            (&json!(1), &label)
        );
    }
}

#[test]
fn a_range_is_formatted_and_fixed_beside_a_syntax_error() {
    let mut client = start(json!({}));
    let params = json!({
        "textDocument": { "uri": URI },
        "range": range(2, 11, 12),
        "options": { "tabSize": 2, "insertSpaces": true },
        "context": { "diagnostics": [], "only": ["quickfix"] },
    });
    assert_eq!(
        client.result("textDocument/rangeFormatting", params.clone()),
        json!([{ "range": range(2, 0, 36), "newText": "  let {a_3 : bool} =\n    add32(𝕏_1, 𝕏_1)" }])
    );
    let actions = client.result("textDocument/codeAction", params);
    assert_eq!(actions[0]["edit"]["changes"][URI], json!([{ "range": range(2, 11, 15), "newText": "i32" }]));
}
