//! The commands that show a buffer after the optimiser, and after each of its passes.

use ide::line_index::{LineIndex, Unit};
use ide::{CompileError, LinkedText, TextRange};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{TextDocumentIdentifier, Url};

use super::convert;
use super::documents::{View, not_open};
use super::workspace::Workspace;
use crate::compile_error;

pub(super) const LISTING_COMMAND: &str = "futhark-ir.optimised";
pub(super) const STAGES_COMMAND: &str = "futhark-ir.stages";

#[derive(Deserialize)]
struct ListingArgument {
    uri: Url,
    stage: Option<usize>,
}

pub(super) async fn listing(workspace: &Workspace, arguments: Vec<Value>) -> jsonrpc::Result<Value> {
    let ListingArgument { uri, stage } =
        convert::argument(LISTING_COMMAND, r#"{"uri": …, "stage": …}"#, arguments)?;
    let answer = workspace.ask_latest(&uri, move |view| {
        let listing = view.analysis.linked_text(view.file, stage).map_err(|error| refusal(view, error))?;
        let listing = listing.ok_or_else(|| convert::refusal("the program has no such stage"))?;
        Ok(json!({ "version": view.version, "links": links(view, &listing), "text": listing.text }))
    });
    answer.await.unwrap_or_else(|| Err(not_open(&uri)))
}

pub(super) async fn stages(workspace: &Workspace, arguments: Vec<Value>) -> jsonrpc::Result<Value> {
    let TextDocumentIdentifier { uri } = convert::argument(STAGES_COMMAND, r#"{"uri": …}"#, arguments)?;
    let answer = workspace.ask_latest(&uri, |view| {
        let stages = view.analysis.stages(view.file).map_err(|error| refusal(view, error))?.into_iter();
        let stages = stages
            .map(|it| json!({ "name": it.name, "description": it.description, "statements": it.statements }));
        Ok(json!({ "version": view.version, "stages": stages.collect::<Value>() }))
    });
    answer.await.unwrap_or_else(|| Err(not_open(&uri)))
}

/// As first and last lines, since a dump has tens of thousands of links.
fn links(view: &View<'_>, listing: &LinkedText) -> Value {
    let lines = LineIndex::new(&listing.text);
    let output_lines = |range: &TextRange| {
        [range.start(), range.end()]
            .map(|offset| lines.position(&listing.text, offset.into(), Unit::Utf8).line)
    };
    let links = listing.links.iter().map(|link| {
        let source = view.range(link.source);
        let output: Vec<[usize; 2]> = link.output.iter().map(output_lines).collect();
        let mut json = json!({ "source": [source.start.line, source.end.line], "output": output });
        for (flag, _) in
            [("indirect", link.is_indirect), ("merged", link.is_merged)].into_iter().filter(|it| it.1)
        {
            json[flag] = true.into();
        }
        json
    });
    links.collect()
}

fn refusal(view: &View<'_>, error: CompileError) -> jsonrpc::Error {
    convert::refusal(compile_error::explain(error, view.analysis.text(view.file)))
}
