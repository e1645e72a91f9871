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
    let mut session = Session::start();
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

#[test]
fn every_request_is_answered_at_the_limit_of_nesting_and_past_it() {
    let (mut session, mut rng) = (Session::start(), Rng::with_seed(7));
    for (depth, is_refused) in [(495, false), (1000, true)] {
        for mutant in deep_programs(depth) {
            let uri = session.client.uri(&mutant.name);
            let mut errors = session.explore(&uri, &mutant, &mut rng);
            errors.retain(|it| it["severity"] == 1);
            let says_so = errors.iter().any(|it| it["message"].to_string().contains("more than 500 deep"));
            assert_eq!(says_so, is_refused, "{uri}: {errors:?}");
        }
    }
    assert!(session.faults.is_empty(), "{}", session.faults.join("\n"));
}

struct Session {
    client: Client,
    asked: usize,
    faults: Vec<String>,
}

impl Session {
    fn start() -> Session {
        let capabilities = json!({
            "workspace": { "applyEdit": true },
            "window": { "showDocument": { "support": true } },
            "textDocument": {
                "completion": { "completionItem": { "snippetSupport": true } },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            },
        });
        Session { client: Client::start_with(capabilities, |_| {}), asked: 0, faults: Vec::new() }
    }

    /// Returns the diagnostics.
    fn explore(&mut self, uri: &str, Mutant { text, edit, .. }: &Mutant, rng: &mut Rng) -> Vec<Value> {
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
        diagnostics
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

/// One for each thing that can hold itself. The place of the edit is the innermost.
fn deep_programs(depth: usize) -> Vec<Mutant> {
    let nest = |open: &str, innermost: &str, close: &str| {
        let levels = |pattern: &str| {
            (0..depth).map(|level| pattern.replace('N', &level.to_string())).collect::<Vec<_>>()
        };
        levels(open).concat() + "$0" + innermost + &levels(close).into_iter().rev().collect::<String>()
    };
    let loops = nest(
        "let {r_1N : i64} = loop {s_2N : i64} = {n_0} for i_3N:i64 < n_0 do {\n",
        "{n_0}",
        "} in {r_1N}\n",
    );
    let attribute = format!("let {{r_1 : i64}} = #[{}] n_0 in {{r_1}}", nest("a(", "b", ")"));
    let accumulator = format!("let {{r_1 : {}}} = n_0 in {{n_0}}", nest("acc(n_0, [n_0], {", "i64", "})"));
    let offset = format!(
        "let {{m_1 : mem}} = alloc(n_0)
         let {{a_2 : [n_0]i8 @ m_1 -> {{offset: {}; strides: [1i64]; shape: [n_0]}}}} = scratch(i8, n_0) in {{n_0}}",
        nest("add64 ", "n_0", " n_0")
    );
    let program = |(index, body): (usize, String)| {
        let text = format!("fun f (n_0 : i64) : {{i64}} = {{\n{body}}}");
        let (name, edit) = (format!("{depth}-{index}.fut_seq_mem"), text.find("$0").unwrap());
        Mutant { name, text: text.replace("$0", ""), edit }
    };
    [loops, attribute, accumulator, offset].into_iter().enumerate().map(program).collect()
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
