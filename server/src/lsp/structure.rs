//! Semantic tokens, symbols, highlights, calls, folding and selection.

mod symbols;
mod tokens;

use std::cmp::Reverse;

use ide::structure::{Access, Fold, FoldKind, Highlight};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

pub(super) use self::symbols::{
    document_symbol, incoming_calls, outgoing_calls, prepare_call_hierarchy, symbol,
};
pub(super) use self::tokens::{
    SentTokens, semantic_tokens_full, semantic_tokens_full_delta, semantic_tokens_range,
};
use super::documents::View;
use super::workspace::Workspace;

pub(super) fn advertise(capabilities: &mut ServerCapabilities) {
    capabilities.semantic_tokens_provider = Some(tokens::options().into());
    capabilities.document_symbol_provider = Some(OneOf::Left(true));
    capabilities.workspace_symbol_provider = Some(OneOf::Left(true));
    capabilities.document_highlight_provider = Some(OneOf::Left(true));
    capabilities.call_hierarchy_provider = Some(true.into());
    capabilities.folding_range_provider = Some(true.into());
    capabilities.selection_range_provider = Some(true.into());
}

pub(super) async fn document_highlight(
    workspace: &Workspace,
    params: DocumentHighlightParams,
) -> Result<Option<Vec<DocumentHighlight>>> {
    let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
    let answer = workspace.ask(&text_document.uri, move |view| {
        let highlights = view.analysis.highlights(view.file, view.offset(position))?;
        Some(highlights.into_iter().map(|it| highlight(view, it)).collect())
    });
    answer.await
}

pub(super) async fn folding_range(
    workspace: &Workspace,
    params: FoldingRangeParams,
) -> Result<Option<Vec<FoldingRange>>> {
    let capabilities = text_capabilities(workspace).and_then(|it| it.folding_range.as_ref());
    let lines_only = capabilities.and_then(|it| it.line_folding_only) == Some(true);
    let limit = capabilities.and_then(|it| it.range_limit).map_or(usize::MAX, |limit| limit as usize);
    let answer = workspace.ask_in_turn(&params.text_document.uri, move |view| {
        let mut folds = view.analysis.folds(view.file);
        folds.sort_by_key(|fold| (fold.depth, Reverse(fold.range.len())));
        let mut ranges: Vec<FoldingRange> =
            folds.into_iter().filter_map(|it| fold(view, it, lines_only)).take(limit).collect();
        ranges.sort_by_key(|range| range.start_line);
        ranges
    });
    Ok(answer.await)
}

pub(super) async fn selection_range(
    workspace: &Workspace,
    params: SelectionRangeParams,
) -> Result<Option<Vec<SelectionRange>>> {
    let answer = workspace.ask(&params.text_document.uri, move |view| {
        let around = |&position: &Position| {
            let ranges = view.analysis.selection_ranges(view.file, view.offset(position));
            ranges.into_iter().rfold(None, |parent: Option<SelectionRange>, range| {
                Some(SelectionRange { range: view.range(range), parent: parent.map(Box::new) })
            })
        };
        params.positions.iter().map(around).collect()
    });
    answer.await
}

fn text_capabilities(workspace: &Workspace) -> Option<&TextDocumentClientCapabilities> {
    workspace.client_capabilities.get()?.text_document.as_ref()
}

fn highlight(view: &View<'_>, highlight: Highlight) -> DocumentHighlight {
    let kind = match highlight.access {
        Access::Bind => DocumentHighlightKind::TEXT,
        Access::Read => DocumentHighlightKind::READ,
        Access::Consume => DocumentHighlightKind::WRITE,
    };
    DocumentHighlight { range: view.range(highlight.range), kind: Some(kind) }
}

fn fold(view: &View<'_>, fold: Fold, lines_only: bool) -> Option<FoldingRange> {
    let Range { start, end } = view.range(fold.range);
    let end_line = end.line - u32::from(lines_only && fold.shares_last_line);
    (start.line < end_line).then_some(FoldingRange {
        start_line: start.line,
        start_character: (!lines_only).then_some(start.character),
        end_line,
        end_character: (!lines_only).then_some(end.character),
        kind: (fold.kind == FoldKind::Comment).then_some(FoldingRangeKind::Comment),
        collapsed_text: None,
    })
}
