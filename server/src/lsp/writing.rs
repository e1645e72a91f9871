//! Completion, signature help and range formatting.

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::workspace::Workspace;

pub(super) fn advertise(_capabilities: &mut ServerCapabilities) {}

pub(super) async fn completion(
    _workspace: &Workspace,
    _params: CompletionParams,
) -> Result<Option<CompletionResponse>> {
    Ok(None)
}

pub(super) async fn signature_help(
    _workspace: &Workspace,
    _params: SignatureHelpParams,
) -> Result<Option<SignatureHelp>> {
    Ok(None)
}

pub(super) async fn range_formatting(
    _workspace: &Workspace,
    _params: DocumentRangeFormattingParams,
) -> Result<Option<Vec<TextEdit>>> {
    Ok(None)
}
