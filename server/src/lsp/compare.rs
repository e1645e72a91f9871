//! The command that compares two dumps.

use ide::diff::{Comparison, Line};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::convert;
use super::workspace::{Workspace, on_worker};

pub(super) const COMMAND: &str = "futhark-ir.compare";

#[derive(Deserialize)]
struct Argument {
    old: Url,
    new: Url,
}

pub(super) async fn compare(workspace: &Workspace, arguments: Vec<Value>) -> Result<Value> {
    let Argument { old, new } = convert::argument(COMMAND, r#"{"old": …, "new": …}"#, arguments)?;
    let old = workspace.documents().detach(&old)?;
    let new = workspace.documents().detach(&new)?;
    let comparison = on_worker(|| {
        let ((old, old_file), (new, new_file)) = (old.open(), new.open());
        old.compare(old_file, &new, new_file)
    })
    .await;
    Ok(json(&comparison))
}

pub(super) fn json(comparison: &Comparison) -> Value {
    let text = |lines: &[Line]| lines.iter().flat_map(|line| [&line.text, "\n"]).collect::<String>();
    json!({ "old": text(&comparison.old), "new": text(&comparison.new), "changes": comparison.changes.len() })
}
