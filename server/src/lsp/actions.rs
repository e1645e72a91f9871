//! Code actions: quick fixes, refactorings and Show Assembly.

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::build;
use super::workspace::Workspace;

pub(super) fn advertise(capabilities: &mut ServerCapabilities) {
    let actions =
        CodeActionOptions { code_action_kinds: Some(vec![build::ASSEMBLY_ACTION]), ..Default::default() };
    capabilities.code_action_provider = Some(actions.into());
}

pub(super) async fn code_action(
    workspace: &Workspace,
    params: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    if !workspace.can_show_documents() {
        return Ok(None);
    }
    let answer = workspace.ask(&params.text_document.uri, move |view| {
        Some(vec![build::assembly_action(view, params.range.start)?.into()])
    });
    answer.await
}

pub(super) async fn resolve(_workspace: &Workspace, action: CodeAction) -> Result<CodeAction> {
    Ok(action)
}
