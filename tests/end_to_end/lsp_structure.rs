use serde_json::{Value, json};

use crate::client::{Client, at, range};

const URI: &str = "untitled:Untitled-1";

const TEXT: &str = r#"-- Sets the first element,
-- twice.
fun set (n_1 : i64, xs_2 : *[n_1]i8) : {*[n_1]i8} = {
  let {x_3 : i8} = xs_2[1i64]
  "𝕏.fut:1:2-3" let {ys_4 : [n_1]i8} = xs_2 with [0i64] = x_3
  in {ys_4}
}
entry("main", {xs: *[]i8}, *[]i8) main (n_5 : i64, xs_6 : *[n_5]i8) : {*[n_5]i8} = {
  let {r_7 : [n_5]i8} =
    loop {p_8 : *[n_5]i8} = {xs_6} for i_9:i64 < 2i64 do {
      let {q_10 : [n_5]i8} = apply set(n_5, *p_8) : {*[n_5]i8}
      in {q_10}
    }
  in {r_7}
}
"#;

fn start(text_capabilities: Value) -> Client {
    let mut client = Client::start_with(json!({ "textDocument": text_capabilities }), |_| {});
    client.open(URI, TEXT);
    client
}

fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// Each token as its line, column, length, type and modifiers.
fn decode(client: &Client, data: &Value) -> Vec<String> {
    let legend = &client.capabilities["semanticTokensProvider"]["legend"];
    let data: Vec<usize> = serde_json::from_value(data.clone()).unwrap();
    let (mut line, mut column) = (0, 0);
    let decode_one = |token: &[usize]| {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let modifiers =
            (0..32).filter(|bit| token[4] >> bit & 1 == 1).map(|bit| &legend["tokenModifiers"][bit]);
        let names = std::iter::once(&legend["tokenTypes"][token[3]]).chain(modifiers);
        let names: Vec<_> = names.map(|it| it.as_str().unwrap()).collect();
        format!("{line}:{column}+{} {}", token[2], names.join("."))
    };
    data.chunks(5).map(decode_one).collect()
}

#[test]
fn the_tokens_of_a_range_are_those_of_the_whole() {
    let mut client = start(json!({}));
    let params = json!({ "textDocument": { "uri": URI }, "range": range(4, 0, 44) });
    let part = client.result("textDocument/semanticTokens/range", params);
    let part = decode(&client, &part["data"]);
    let expected = [
        "4:2+14 comment.provenance",
        "4:17+3 keyword",
        "4:22+4 variable.declaration",
        "4:30+3 parameter.size",
        "4:34+2 type.defaultLibrary",
        "4:40+4 parameter.consumed",
    ];
    assert_eq!(part, expected);
    let whole = client.result("textDocument/semanticTokens/full", at(URI, 0, 0));
    assert!(decode(&client, &whole["data"]).windows(part.len()).any(|it| it == part));
}

#[test]
fn a_delta_turns_the_old_tokens_into_the_new() {
    let mut client = start(json!({}));
    let delta = |client: &mut Client, id: &Value| {
        let params = json!({ "textDocument": { "uri": URI }, "previousResultId": id });
        client.result("textDocument/semanticTokens/full/delta", params)
    };
    let old = client.result("textDocument/semanticTokens/full", at(URI, 0, 0));
    let unchanged = delta(&mut client, &old["resultId"]);
    assert_eq!(unchanged["edits"], json!([]));

    client.edit(URI, 2, range(5, 0, 0), "  let {z_11 : i8} = x_3\n");
    let edit = delta(&mut client, &unchanged["resultId"])["edits"][0].take();
    let [start, deleted] = ["start", "deleteCount"].map(|key| edit[key].as_u64().unwrap() as usize);
    let mut data = old["data"].as_array().unwrap().clone();
    data.splice(start..start + deleted, edit["data"].as_array().unwrap().clone());
    assert_eq!(edit["data"].as_array().unwrap().len(), 4 * 5);
    // An id that is out of date gets all the tokens.
    assert_eq!(delta(&mut client, &old["resultId"])["data"], json!(data));
}

#[test]
fn the_outline_nests_if_the_client_can() {
    let mut client = start(json!({ "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } }));
    let nested = client.result("textDocument/documentSymbol", at(URI, 0, 0));
    assert_eq!(each(&nested, "/name"), json!(["set", "main"]));
    assert_eq!(nested[1]["children"][0]["selectionRange"], range(9, 4, 8));

    let flat = start(json!({})).result("textDocument/documentSymbol", at(URI, 0, 0));
    assert_eq!(each(&flat, "/name"), json!(["set", "main", "loop r_7"]));
    assert_eq!(each(&flat, "/containerName"), json!([null, null, "main"]));
}

#[test]
fn the_best_symbols_of_all_buffers_are_found() {
    let mut client = start(json!({}));
    let many: String = (0..300).map(|it| format!("fun select{it} () : {{}} = {{ {{}} }}\n")).collect();
    client.open("untitled:Many", &many);
    let found = client.result("workspace/symbol", json!({ "query": "SET" }));
    assert_eq!((&found[0]["location"]["uri"], &found[1]["name"]), (&json!(URI), &json!("select0")));
    assert_eq!(found.as_array().unwrap().len(), 256);
}

#[test]
fn consuming_is_highlighted_as_a_write() {
    let highlights = start(json!({})).result("textDocument/documentHighlight", at(URI, 3, 20));
    assert_eq!(each(&highlights, "/kind"), json!([1, 2, 3]));
    assert_eq!(highlights[2]["range"], range(4, 40, 44));
}

#[test]
fn calls_are_followed_both_ways_even_after_an_edit() {
    let mut client = start(json!({}));
    let set = client.result("textDocument/prepareCallHierarchy", at(URI, 10, 36))[0].take();
    assert_eq!(set["selectionRange"], range(2, 4, 7));
    client.edit(URI, 2, range(0, 0, 0), "\n");
    let incoming = client.result("callHierarchy/incomingCalls", json!({ "item": set }));
    assert_eq!(each(&incoming, "/fromRanges"), json!([[range(11, 35, 38)]]));
    let outgoing = client.result("callHierarchy/outgoingCalls", json!({ "item": incoming[0]["from"] }));
    assert_eq!(each(&outgoing, "/to/name"), json!(["set"]));
}

#[test]
fn a_limit_keeps_the_outer_folds() {
    let all = start(json!({})).result("textDocument/foldingRange", at(URI, 0, 0));
    assert_eq!(each(&all, "/startLine"), json!([0, 2, 7, 8, 9]));
    assert_eq!(each(&all, "/endCharacter"), json!([9, 1, 1, 5, 5]));

    let mut client = start(json!({ "foldingRange": { "lineFoldingOnly": true, "rangeLimit": 3 } }));
    let expected = json!([
        { "startLine": 0, "endLine": 1, "kind": "comment" },
        { "startLine": 2, "endLine": 6 },
        { "startLine": 7, "endLine": 14 },
    ]);
    assert_eq!(client.result("textDocument/foldingRange", at(URI, 0, 0)), expected);
}

#[test]
fn each_position_has_a_chain_of_selections() {
    let positions = json!([{ "line": 3, "character": 20 }, { "line": 99, "character": 0 }]);
    let params = json!({ "textDocument": { "uri": URI }, "positions": positions });
    let chains = start(json!({})).result("textDocument/selectionRange", params);
    assert_eq!(chains[0]["range"], range(3, 19, 23));
    assert_eq!(each(&chains, "/parent/range"), json!([range(3, 19, 29), null]));
}

#[test]
fn a_lens_lists_the_references_to_a_function() {
    let lenses = start(json!({})).result("textDocument/codeLens", at(URI, 0, 0));
    assert_eq!(
        each(&lenses, "/command/title"),
        json!(["Build", "Run", "Build and Run", "1 reference", "Profile"])
    );
    let command = &lenses[3]["command"];
    assert_eq!(command["command"], "futhark-ir.showReferences");
    let locations = json!([{ "uri": URI, "range": range(10, 35, 38) }]);
    assert_eq!(command["arguments"], json!([URI, { "line": 2, "character": 4 }, locations]));
}
