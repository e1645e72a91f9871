//! The command that compares two dumps.

use tower_lsp::jsonrpc::Result;

use super::workspace::Workspace;

pub(super) const COMMAND: &str = "futhark-ir.compare";

pub(super) async fn compare(
    _workspace: &Workspace,
    _arguments: Vec<serde_json::Value>,
) -> Result<serde_json::Value> {
    Err(tower_lsp::jsonrpc::Error::method_not_found())
}
