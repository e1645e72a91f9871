//! The command that tells or overrides the representation of a buffer.

use ide::Rep;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::Url;

use super::workspace::Workspace;
use super::{convert, documents};

pub(super) const COMMAND: &str = "futhark-ir.representation";

#[derive(Deserialize)]
struct Argument {
    uri: Url,
    set: Option<String>,
}

pub(super) async fn representation(workspace: &Workspace, arguments: Vec<Value>) -> Result<Value> {
    let Argument { uri, set } = convert::argument(COMMAND, r#"{"uri": …, "set": …}"#, arguments)?;
    if let Some(name) = set {
        let chosen = Rep::from_name(&name);
        if chosen.is_none() && name != "auto" {
            let names = Rep::ALL.map(Rep::name).join(", ");
            return Err(Error::invalid_params(format!("`{name}` is none of {names} and auto")));
        }
        workspace.update(uri.clone(), |documents, uri| {
            documents.override_rep(uri, chosen);
            Ok(())
        });
        workspace.refresh_hints();
    }
    let source = match (workspace.documents().overridden_rep(&uri), documents::rep_of(&uri)) {
        (Some(_), _) => "override",
        (None, Some(_)) => "extension",
        (None, None) => "constructs",
    };
    let rep = workspace.ask_latest(&uri, |view| view.analysis.rep(view.file)).await;
    Ok(json!({ "representation": rep.ok_or_else(|| documents::not_open(&uri))?.name(), "source": source }))
}
