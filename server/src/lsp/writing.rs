//! Completion, signature help and formatting.

use ide::completion::{Completion, CompletionKind};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::convert;
use super::documents::View;
use super::workspace::Workspace;

pub(super) fn advertise(capabilities: &mut ServerCapabilities) {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    // A list that opened by itself after a bracket would take the Enter that was meant to end the line.
    capabilities.completion_provider = Some(CompletionOptions::default());
    capabilities.signature_help_provider =
        Some(SignatureHelpOptions { trigger_characters: characters("(,"), ..Default::default() });
    capabilities.document_range_formatting_provider = Some(OneOf::Left(true));
    capabilities.document_on_type_formatting_provider = Some(DocumentOnTypeFormattingOptions {
        first_trigger_character: "\n".to_owned(),
        more_trigger_character: None,
    });
}

pub(super) async fn completion(
    workspace: &Workspace,
    params: CompletionParams,
) -> Result<Option<CompletionResponse>> {
    let TextDocumentPositionParams { text_document, position } = params.text_document_position;
    let client = client(workspace).and_then(|it| it.completion.as_ref()?.completion_item.clone());
    let client = client.unwrap_or_default();
    let list = move |view: &View<'_>, is_overtaken: bool| {
        let found = view.analysis.completions(view.file, view.offset(position))?;
        let mut range = view.range(found.range);
        if is_overtaken {
            range.end = position.max(range.start);
        }
        let items =
            found.items.into_iter().enumerate().map(|(rank, it)| item(view, &client, range, rank, it));
        Some(
            CompletionList { is_incomplete: found.is_incomplete || is_overtaken, items: items.collect() }
                .into(),
        )
    };
    let first_try = list.clone();
    match workspace.ask(&text_document.uri, move |view| first_try(view, false)).await {
        // The next key has come. After an error, VS Code would show no list for the rest of the word.
        Err(_) => Ok(workspace.ask_latest(&text_document.uri, move |view| list(view, true)).await.flatten()),
        answer => answer,
    }
}

pub(super) async fn signature_help(
    workspace: &Workspace,
    params: SignatureHelpParams,
) -> Result<Option<SignatureHelp>> {
    let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
    let information =
        client(workspace).and_then(|it| it.signature_help.as_ref()?.signature_information.as_ref());
    let has_offsets =
        information.and_then(|it| it.parameter_information.as_ref()?.label_offset_support) == Some(true);
    let answer = workspace.ask(&text_document.uri, move |view| {
        let help = view.analysis.signature_help(view.file, view.offset(position))?;
        // Clients count these in UTF-16, whichever unit positions have.
        let units = |offset: ide::TextSize| help.label[..offset.into()].encode_utf16().count() as u32;
        let parameters = help.params.iter().map(|&range| ParameterInformation {
            label: if has_offsets {
                ParameterLabel::LabelOffsets([units(range.start()), units(range.end())])
            } else {
                ParameterLabel::Simple(help.label[range].to_owned())
            },
            documentation: None,
        });
        let parameters = Some(parameters.collect());
        let signature = SignatureInformation {
            label: help.label,
            documentation: None,
            parameters,
            active_parameter: None,
        };
        let active_parameter = u32::try_from(help.active).ok();
        Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
    });
    answer.await
}

pub(super) async fn formatting(
    workspace: &Workspace,
    params: DocumentFormattingParams,
) -> Result<Option<Vec<TextEdit>>> {
    let answer = workspace.ask(&params.text_document.uri, |view| {
        let mut diagnostics = view.analysis.diagnostics(view.file).iter();
        Some(match diagnostics.find(|it| it.code() == "syntax") {
            Some(error) => Err(view.range(error.range).start.line + 1),
            None => Ok(vec![convert::text_edit(view, view.analysis.format(view.file)?)]),
        })
    });
    Ok(answer.await?.transpose().unwrap_or_else(|line| {
        workspace.warn(format!("The file was not formatted, because line {line} has a syntax error."));
        None
    }))
}

pub(super) async fn on_type_formatting(
    workspace: &Workspace,
    params: DocumentOnTypeFormattingParams,
) -> Result<Option<Vec<TextEdit>>> {
    let TextDocumentPositionParams { text_document, position } = params.text_document_position;
    let answer = workspace.ask(&text_document.uri, move |view| {
        Some(vec![convert::text_edit(view, view.analysis.indent_new_line(view.file, view.offset(position))?)])
    });
    answer.await
}

pub(super) async fn range_formatting(
    workspace: &Workspace,
    params: DocumentRangeFormattingParams,
) -> Result<Option<Vec<TextEdit>>> {
    let range = params.range;
    let answer = workspace.ask(&params.text_document.uri, move |view| {
        let edits = view.analysis.format_range(view.file, view.text_range(range));
        Some(edits.into_iter().map(|edit| convert::text_edit(view, edit)).collect())
    });
    answer.await
}

fn item(
    view: &View<'_>,
    client: &CompletionItemCapability,
    range: Range,
    rank: usize,
    completion: Completion,
) -> CompletionItem {
    let has_markdown = client.documentation_format.iter().flatten().any(|it| *it == MarkupKind::Markdown);
    let documentation = completion.documentation().map(|value| {
        if has_markdown {
            Documentation::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value })
        } else {
            Documentation::String(super::hover::plain_text(&value))
        }
    });
    let (new_text, format, mode) = match completion.snippet.filter(|_| client.snippet_support == Some(true)) {
        Some(snippet) => (snippet, InsertTextFormat::SNIPPET, InsertTextMode::ADJUST_INDENTATION),
        None => (completion.text, InsertTextFormat::PLAIN_TEXT, InsertTextMode::AS_IS),
    };
    let modes = client.insert_text_mode_support.as_ref();
    CompletionItem {
        label: completion.label,
        kind: Some(match completion.kind {
            CompletionKind::Variable => CompletionItemKind::VARIABLE,
            CompletionKind::Function | CompletionKind::Operation => CompletionItemKind::FUNCTION,
            CompletionKind::Type => CompletionItemKind::CLASS,
            CompletionKind::Attribute => CompletionItemKind::PROPERTY,
            CompletionKind::Keyword => CompletionItemKind::KEYWORD,
            CompletionKind::Snippet => CompletionItemKind::SNIPPET,
        }),
        detail: completion.detail,
        documentation,
        sort_text: Some(format!("{rank:04}")),
        insert_text_format: Some(format),
        insert_text_mode: modes.is_some_and(|it| it.value_set.contains(&mode)).then_some(mode),
        text_edit: Some(TextEdit::new(range, new_text).into()),
        additional_text_edits: completion.name_source.map(|edit| vec![convert::text_edit(view, edit)]),
        ..CompletionItem::default()
    }
}

fn client(workspace: &Workspace) -> Option<&TextDocumentClientCapabilities> {
    workspace.client_capabilities.get()?.text_document.as_ref()
}
