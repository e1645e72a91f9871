//! Semantic tokens, symbols, highlights, calls, folding and selection.

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::workspace::Workspace;

#[derive(Default)]
pub(super) struct SentTokens {}

impl SentTokens {
    pub(super) fn forget(&self, _uri: &Url) {}
}

pub(super) fn advertise(_capabilities: &mut ServerCapabilities) {}

pub(super) async fn semantic_tokens_full(
    _workspace: &Workspace,
    _sent: &SentTokens,
    _params: SemanticTokensParams,
) -> Result<Option<SemanticTokensResult>> {
    Ok(None)
}

pub(super) async fn semantic_tokens_full_delta(
    _workspace: &Workspace,
    _sent: &SentTokens,
    _params: SemanticTokensDeltaParams,
) -> Result<Option<SemanticTokensFullDeltaResult>> {
    Ok(None)
}

pub(super) async fn semantic_tokens_range(
    _workspace: &Workspace,
    _params: SemanticTokensRangeParams,
) -> Result<Option<SemanticTokensRangeResult>> {
    Ok(None)
}

pub(super) async fn document_symbol(
    _workspace: &Workspace,
    _params: DocumentSymbolParams,
) -> Result<Option<DocumentSymbolResponse>> {
    Ok(None)
}

pub(super) async fn symbol(
    _workspace: &Workspace,
    _params: WorkspaceSymbolParams,
) -> Result<Option<Vec<SymbolInformation>>> {
    Ok(None)
}

pub(super) async fn document_highlight(
    _workspace: &Workspace,
    _params: DocumentHighlightParams,
) -> Result<Option<Vec<DocumentHighlight>>> {
    Ok(None)
}

pub(super) async fn prepare_call_hierarchy(
    _workspace: &Workspace,
    _params: CallHierarchyPrepareParams,
) -> Result<Option<Vec<CallHierarchyItem>>> {
    Ok(None)
}

pub(super) async fn incoming_calls(
    _workspace: &Workspace,
    _params: CallHierarchyIncomingCallsParams,
) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
    Ok(None)
}

pub(super) async fn outgoing_calls(
    _workspace: &Workspace,
    _params: CallHierarchyOutgoingCallsParams,
) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
    Ok(None)
}

pub(super) async fn folding_range(
    _workspace: &Workspace,
    _params: FoldingRangeParams,
) -> Result<Option<Vec<FoldingRange>>> {
    Ok(None)
}

pub(super) async fn selection_range(
    _workspace: &Workspace,
    _params: SelectionRangeParams,
) -> Result<Option<Vec<SelectionRange>>> {
    Ok(None)
}
