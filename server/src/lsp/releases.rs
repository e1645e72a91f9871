//! The command that tells which releases of the compiler have all the forms of a buffer.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::workspace::Workspace;
use super::{convert, documents};

pub(super) const COMMAND: &str = "futhark-ir.releases";

#[derive(Deserialize)]
struct Argument {
    uri: Url,
}

pub(super) async fn releases(workspace: &Workspace, arguments: Vec<Value>) -> Result<Value> {
    let Argument { uri } = convert::argument(COMMAND, r#"{"uri": …}"#, arguments)?;
    let releases = workspace.ask_latest(&uri, |view| view.analysis.releases(view.file)).await;
    let bounds = releases.ok_or_else(|| documents::not_open(&uri))?.bounds();
    Ok(bounds.map_or(Value::Null, |(first, last)| json!({ "first": first.name(), "last": last.name() })))
}
