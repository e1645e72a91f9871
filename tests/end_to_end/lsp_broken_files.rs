//! Every request, at seeded random places in broken dumps, is answered without a panic.
//!
//! The dumps are the project's own programs with random edits. With `FUTHARK_IR_CORPUS`, they are the mutants
//! of that corpus instead: one in `FUTHARK_IR_EVERY`. `FUTHARK_IR_BIN` names another binary to test.

use std::path::{Path, PathBuf};
use std::{env, fs};

use fastrand::Rng;
use ide::refactor::Refactoring;
use serde_json::{Value, json};

use crate::client::Client;

const PLACES_PER_DUMP: usize = 3;
const EDITS_PER_PROGRAM: usize = 4;
const REQUEST_FAILED: i64 = -32803;

const WHOLE_FILE: [&str; 7] = [
    "semanticTokens/full",
    "semanticTokens/full/delta",
    "documentSymbol",
    "foldingRange",
    "documentLink",
    "codeLens",
    "formatting",
];
const AT_A_PLACE: [&str; 14] = [
    "hover",
    "definition",
    "references",
    "documentHighlight",
    "prepareRename",
    "rename",
    "completion",
    "signatureHelp",
    "selectionRange",
    "codeAction",
    "inlayHint",
    "rangeFormatting",
    "semanticTokens/range",
    "prepareCallHierarchy",
];

struct Mutant {
    /// Ends in the extension of its representation.
    name: String,
    text: String,
    /// Where it was edited.
    edit: usize,
}

#[test]
fn every_request_is_answered() {
    let mut rng = Rng::with_seed(7);
    let mutants: Box<dyn Iterator<Item = Mutant>> = match env::var_os("FUTHARK_IR_CORPUS") {
        Some(corpus) => Box::new(corpus_mutants(corpus.into())),
        None => Box::new(own_mutants(&mut rng).into_iter()),
    };
    let capabilities = json!({
        "workspace": { "applyEdit": true },
        "window": { "showDocument": { "support": true } },
        "textDocument": {
            "completion": { "completionItem": { "snippetSupport": true } },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
        },
    });
    let mut session =
        Session { client: Client::start_with(capabilities, |_| {}), asked: 0, faults: Vec::new() };
    let mut previous = None;
    for mutant in mutants {
        let uri = session.client.uri(&mutant.name);
        session.explore(&uri, &mutant, &mut rng);
        if let Some(old) = previous.replace(uri.clone()) {
            session.command("compare", json!({ "old": old, "new": uri }));
            session.client.notify("textDocument/didClose", json!({ "textDocument": { "uri": old } }));
        }
    }
    println!("{} requests", session.asked);
    assert!(session.asked > 0 && session.faults.is_empty(), "{}", session.faults.join("\n"));
}

struct Session {
    client: Client,
    asked: usize,
    faults: Vec<String>,
}

impl Session {
    fn explore(&mut self, uri: &str, Mutant { text, edit, .. }: &Mutant, rng: &mut Rng) {
        self.client.open(uri, text);
        let diagnostics = self.client.diagnostics(uri, 1);
        self.faults.extend(
            diagnostics.iter().filter(|it| it.get("code").is_none()).map(|it| format!("{uri}: {it}")),
        );
        let params = |start: usize, end: usize| {
            let [start, end] = [start, end].map(|offset| position(text, offset));
            json!({
                "textDocument": { "uri": uri },
                "position": start,
                "positions": [start, end],
                "range": { "start": start, "end": end },
                "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
                "options": { "tabSize": 2, "insertSpaces": true },
                "previousResultId": "0",
                "newName": "renamed",
            })
        };
        for method in WHOLE_FILE {
            self.ask(&format!("textDocument/{method}"), params(0, 0));
        }
        self.ask("workspace/symbol", json!({ "query": "e" }));
        self.command("representation", json!({ "uri": uri }));
        for place in 0..PLACES_PER_DUMP {
            let start = if place == 0 { *edit } else { rng.usize(..=text.len()) };
            let params = params(start, start + if rng.bool() { 0 } else { rng.usize(..400) });
            for method in AT_A_PLACE {
                let answer = self.ask(&format!("textDocument/{method}"), params.clone());
                if method == "prepareCallHierarchy" && answer[0].is_object() {
                    self.ask("callHierarchy/incomingCalls", json!({ "item": answer[0] }));
                    self.ask("callHierarchy/outgoingCalls", json!({ "item": answer[0] }));
                }
            }
            for refactoring in Refactoring::ALL {
                self.command(
                    "refactor",
                    json!({ "uri": uri, "range": params["range"], "refactoring": refactoring.name() }),
                );
            }
        }
    }

    fn command(&mut self, name: &str, argument: Value) {
        self.ask(
            "workspace/executeCommand",
            json!({ "command": format!("futhark-ir.{name}"), "arguments": [argument] }),
        );
    }

    /// A refusal is an answer too. Edits are declined, so that the text stays as it is.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.asked += 1;
        let id = self.client.send(method, params.clone());
        loop {
            let mut message = self.client.wait_for(|_| true);
            if message["method"] == "workspace/applyEdit" {
                let declined =
                    json!({ "jsonrpc": "2.0", "id": message["id"], "result": { "applied": false } });
                self.client.send_body(&declined.to_string());
            } else if message["id"] == id && message.get("method").is_none() {
                if message.get("error").is_some_and(|error| error["code"] != REQUEST_FAILED) {
                    self.faults.push(format!("{method} {params}: {}", message["error"]));
                }
                return message["result"].take();
            }
        }
    }
}

fn own_mutants(rng: &mut Rng) -> Vec<Mutant> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folders =
        ["examples", "tests/fixtures/programs"].map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut paths: Vec<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it.to_string_lossy().starts_with("fut_")));
    paths.sort();
    let mut mutants = Vec::new();
    for path in paths.iter().flat_map(|path| [path; EDITS_PER_PROGRAM]) {
        let mut text = fs::read_to_string(path).unwrap();
        let piece = |rng: &mut Rng| {
            let start = text.floor_char_boundary(rng.usize(..text.len()));
            start..text.floor_char_boundary(start + rng.usize(..30))
        };
        let (cut, pasted) = (piece(rng), text[piece(rng)].to_owned());
        text.replace_range(cut.clone(), rng.choice(["", "{", ")", "\"", "é𝑥_1", &pasted]).unwrap());
        let name = format!("{}-{}", mutants.len(), path.file_name().unwrap().display());
        mutants.push(Mutant { name, text, edit: cut.start });
    }
    mutants
}

/// Each line of a version's `mutants.jsonl` replaces some characters of one dump.
fn corpus_mutants(corpus: PathBuf) -> impl Iterator<Item = Mutant> {
    let mut versions: Vec<_> = fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap().path()).collect();
    versions.sort();
    let lines = versions.into_iter().flat_map(|version| {
        let listing = fs::read_to_string(version.join("mutants.jsonl")).unwrap_or_default();
        listing.lines().map(|line| (version.clone(), line.to_owned())).collect::<Vec<_>>()
    });
    let every = env::var("FUTHARK_IR_EVERY").map_or(1, |every| every.parse().unwrap());
    lines.enumerate().step_by(every).map(|(number, (version, line))| {
        let mutant: Value = serde_json::from_str(&line).unwrap();
        let file = mutant["file"].as_str().unwrap();
        let mut text = fs::read_to_string(version.join(file)).unwrap();
        let [start, end] = ["start", "end"].map(|field| {
            text.char_indices().nth(mutant[field].as_u64().unwrap() as usize).map_or(text.len(), |(at, _)| at)
        });
        text.replace_range(start..end, mutant["insert"].as_str().unwrap());
        Mutant { name: format!("{number}-{}", file.replace('/', "-")), text, edit: start }
    })
}

fn position(text: &str, offset: usize) -> Value {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({ "line": before.matches('\n').count(), "character": column })
}
