//! The links between a dump and its Futhark source.

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::workspace::Workspace;

pub(super) fn advertise(_capabilities: &mut ServerCapabilities) {}

pub(super) async fn document_link(
    _workspace: &Workspace,
    _params: DocumentLinkParams,
) -> Result<Option<Vec<DocumentLink>>> {
    Ok(None)
}

pub(super) const SHOW_IR_COMMAND: &str = "futhark-ir.showIr";

pub(super) async fn show_ir(
    _workspace: &Workspace,
    _jobs: &super::progress::Jobs,
    _audience: super::progress::Audience,
    _arguments: Vec<serde_json::Value>,
) -> Result<serde_json::Value> {
    Err(tower_lsp::jsonrpc::Error::method_not_found())
}
