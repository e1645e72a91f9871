//! The outline, the search for symbols, and the hierarchy of calls.

use ide::structure::{self, Calls, FoundSymbol, Symbol};
use ide::{File, Snapshot};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::convert;
use crate::lsp::documents::View;
use crate::lsp::workspace::Workspace;

/// The client asks again as the query grows.
const MAX_FOUND_SYMBOLS: usize = 256;

pub(in crate::lsp) async fn document_symbol(
    workspace: &Workspace,
    params: DocumentSymbolParams,
) -> Result<Option<DocumentSymbolResponse>> {
    let capabilities = super::text_capabilities(workspace).and_then(|it| it.document_symbol.as_ref());
    let can_nest = capabilities.and_then(|it| it.hierarchical_document_symbol_support) == Some(true);
    let answer = workspace.ask_in_turn(&params.text_document.uri, move |view| {
        if can_nest {
            return DocumentSymbolResponse::Nested(nested(view, view.analysis.outline(view.file)));
        }
        let all = view.analysis.search_symbols(view.file, "");
        DocumentSymbolResponse::Flat(all.into_iter().map(|found| flat(view, found)).collect())
    });
    Ok(answer.await)
}

pub(in crate::lsp) async fn symbol(
    workspace: &Workspace,
    params: WorkspaceSymbolParams,
) -> Result<Option<Vec<SymbolInformation>>> {
    let mut uris = workspace.documents().uris();
    uris.sort();
    let mut ranked = Vec::new();
    for uri in uris {
        let query = params.query.clone();
        let answer = workspace.ask_in_turn(&uri, move |view| {
            let mut found = view.analysis.search_symbols(view.file, &query);
            found.sort_by_key(|it| it.rank);
            found.into_iter().take(MAX_FOUND_SYMBOLS).map(|it| (it.rank, flat(view, it))).collect::<Vec<_>>()
        });
        ranked.extend(answer.await.unwrap_or_default());
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    Ok(Some(ranked.into_iter().take(MAX_FOUND_SYMBOLS).map(|(_, symbol)| symbol).collect()))
}

pub(in crate::lsp) async fn prepare_call_hierarchy(
    workspace: &Workspace,
    params: CallHierarchyPrepareParams,
) -> Result<Option<Vec<CallHierarchyItem>>> {
    let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
    let answer = workspace.ask(&text_document.uri, move |view| {
        Some(vec![call_item(view, view.analysis.call_item(view.file, view.offset(position))?)])
    });
    answer.await
}

pub(in crate::lsp) async fn incoming_calls(
    workspace: &Workspace,
    params: CallHierarchyIncomingCallsParams,
) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
    let call = |from, from_ranges| CallHierarchyIncomingCall { from, from_ranges };
    Ok(calls(workspace, params.item, Snapshot::incoming_calls, call).await)
}

pub(in crate::lsp) async fn outgoing_calls(
    workspace: &Workspace,
    params: CallHierarchyOutgoingCallsParams,
) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
    let call = |to, from_ranges| CallHierarchyOutgoingCall { to, from_ranges };
    Ok(calls(workspace, params.item, Snapshot::outgoing_calls, call).await)
}

/// A client keeps its items across edits, so they are found again by name.
async fn calls<T: Send + 'static>(
    workspace: &Workspace,
    item: CallHierarchyItem,
    find: fn(&Snapshot, File, &Symbol) -> Vec<Calls>,
    call: fn(CallHierarchyItem, Vec<Range>) -> T,
) -> Option<Vec<T>> {
    let CallHierarchyItem { uri, name, selection_range, .. } = item;
    let answer = workspace.ask_in_turn(&uri, move |view| {
        let symbol = view.analysis.call_item_named(view.file, &name, view.offset(selection_range.start))?;
        let convert = |Calls { other, sites }| {
            call(call_item(view, other), sites.into_iter().map(|site| view.range(site)).collect())
        };
        Some(find(view.analysis, view.file, &symbol).into_iter().map(convert).collect())
    });
    answer.await?
}

#[expect(deprecated, reason = "the struct cannot be built without its field `deprecated`")]
fn nested(view: &View<'_>, symbols: Vec<Symbol>) -> Vec<DocumentSymbol> {
    let convert = |symbol: Symbol| DocumentSymbol {
        name: symbol.name,
        detail: Some(symbol.detail),
        kind: symbol_kind(symbol.kind),
        tags: None,
        deprecated: None,
        range: view.range(symbol.range),
        selection_range: view.range(symbol.focus),
        children: Some(nested(view, symbol.children)),
    };
    symbols.into_iter().map(convert).collect()
}

#[expect(deprecated, reason = "the struct cannot be built without its field `deprecated`")]
fn flat(view: &View<'_>, FoundSymbol { symbol, container, .. }: FoundSymbol) -> SymbolInformation {
    SymbolInformation {
        name: symbol.name,
        kind: symbol_kind(symbol.kind),
        tags: None,
        deprecated: None,
        location: convert::location(view, symbol.range),
        container_name: container,
    }
}

fn call_item(view: &View<'_>, symbol: Symbol) -> CallHierarchyItem {
    CallHierarchyItem {
        name: symbol.name,
        kind: symbol_kind(symbol.kind),
        tags: None,
        detail: Some(symbol.detail),
        uri: view.uri.clone(),
        range: view.range(symbol.range),
        selection_range: view.range(symbol.focus),
        data: None,
    }
}

/// These are all from the first version of LSP, which every client knows.
fn symbol_kind(kind: structure::SymbolKind) -> SymbolKind {
    match kind {
        structure::SymbolKind::Function => SymbolKind::FUNCTION,
        structure::SymbolKind::Type => SymbolKind::CLASS,
        structure::SymbolKind::Constant => SymbolKind::CONSTANT,
        structure::SymbolKind::Kernel => SymbolKind::METHOD,
        structure::SymbolKind::Soac => SymbolKind::ARRAY,
        structure::SymbolKind::Loop => SymbolKind::NAMESPACE,
    }
}
