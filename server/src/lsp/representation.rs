//! The command that tells or overrides the representation of a buffer.

use tower_lsp::jsonrpc::Result;

use super::workspace::Workspace;

pub(super) const COMMAND: &str = "futhark-ir.representation";

pub(super) async fn representation(
    _workspace: &Workspace,
    _arguments: Vec<serde_json::Value>,
) -> Result<serde_json::Value> {
    Err(tower_lsp::jsonrpc::Error::method_not_found())
}
