//! Code actions: quick fixes, refactorings and Show Assembly.
//!
//! A refactoring is a command and not an edit. So it is computed only when chosen, and a refusal reaches the
//! user as an error with its reason.

use ide::refactor::Refactoring;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;

use super::documents::{self, View};
use super::workspace::Workspace;
use super::{build, convert};
use crate::compile_error;

pub(super) const REFACTOR_COMMAND: &str = "futhark-ir.refactor";

/// The name of the refactoring that converts a file for the release in the settings.
const CONVERT: &str = "convert";

#[derive(Deserialize)]
struct RefactorArgument {
    uri: Url,
    /// Of the buffer that the range is in.
    version: Option<i32>,
    range: Range,
    refactoring: String,
}

pub(super) fn advertise(capabilities: &mut ServerCapabilities) {
    let kinds = vec![
        CodeActionKind::QUICKFIX,
        CodeActionKind::REFACTOR_INLINE,
        CodeActionKind::REFACTOR_EXTRACT,
        CodeActionKind::REFACTOR_REWRITE,
        build::ASSEMBLY_ACTION,
    ];
    let options = CodeActionOptions { code_action_kinds: Some(kinds), ..Default::default() };
    capabilities.code_action_provider = Some(options.into());
}

pub(super) async fn code_action(
    workspace: &Workspace,
    params: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    let CodeActionParams { text_document, range, context, .. } = params;
    let can_edit = client_workspace(workspace).and_then(|client| client.apply_edit) == Some(true);
    let (can_show, release) = (workspace.can_show_documents(), workspace.settings().release);
    // What is on offer all through a file would keep the light bulb lit on every line.
    let was_asked = context.trigger_kind != Some(CodeActionTriggerKind::AUTOMATIC);
    let answer = workspace.ask(&text_document.uri, move |view| {
        let mut actions = fixes(view, range);
        if can_edit {
            actions.extend(refactorings(view, range, was_asked));
            let other =
                release.filter(|&release| was_asked && !view.analysis.releases(view.file).contains(release));
            let title = other.map(|release| format!("Convert the file for Futhark {release}"));
            actions.extend(
                title.map(|title| action(view, range, CONVERT, title, CodeActionKind::REFACTOR_REWRITE)),
            );
        }
        if can_show {
            actions.extend(build::assembly_action(view, range.start));
        }
        let wanted = actions.into_iter().filter(|action| is_wanted(action, context.only.as_deref()));
        Some(wanted.map(CodeActionOrCommand::from).collect()).filter(|actions: &Vec<_>| !actions.is_empty())
    });
    answer.await
}

pub(super) async fn refactor(workspace: &Workspace, arguments: Vec<Value>) -> Result<Value> {
    let RefactorArgument { uri, version, range, refactoring } =
        convert::argument(REFACTOR_COMMAND, r#"{"uri": …, "range": …, "refactoring": …}"#, arguments)?;
    let known = Refactoring::ALL.into_iter().find(|known| known.name() == refactoring);
    if known.is_none() && refactoring != CONVERT {
        return Err(Error::invalid_params(format!("there is no refactoring `{refactoring}`")));
    }
    let has_versions = client_workspace(workspace)
        .and_then(|client| client.workspace_edit.as_ref()?.document_changes)
        == Some(true);
    let answer = workspace.ask(&uri, move |view| {
        if version.is_some_and(|version| version != view.version) {
            return Some(Err(convert::refusal("the file has changed since this refactoring was offered")));
        }
        let edits = match known {
            Some(known) => {
                view.analysis.refactor(view.file, view.text_range(range), known).map_err(convert::refusal)
            }
            None => conversion(view),
        };
        Some(edits.map(|edits| {
            if has_versions { versioned_edit(view, edits) } else { convert::workspace_edit(view, edits) }
        }))
    });
    workspace.apply_edit(answer.await?.ok_or_else(|| documents::not_open(&uri))??).await?;
    Ok(Value::Null)
}

fn conversion(view: &View<'_>) -> Result<Vec<ide::TextEdit>> {
    let refuse = |error| convert::refusal(compile_error::of_conversion(error, view.analysis.text(view.file)));
    view.analysis.convert(view.file).map(Vec::from_iter).map_err(refuse)
}

fn fixes(view: &View<'_>, range: Range) -> Vec<CodeAction> {
    let fixes = view.analysis.fixes(view.file, view.text_range(range));
    let groups = fixes.chunk_by(|one, other| one.diagnostic == other.diagnostic);
    let actions = groups.flat_map(|group| group.iter().enumerate()).map(|(rank, fix)| CodeAction {
        title: fix.title.clone(),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![convert::diagnostic(view, &fix.diagnostic)]),
        edit: Some(convert::workspace_edit(view, fix.edits.clone())),
        is_preferred: Some(rank == 0),
        ..CodeAction::default()
    });
    actions.collect()
}

fn refactorings(view: &View<'_>, range: Range, was_asked: bool) -> impl Iterator<Item = CodeAction> {
    let possible = view.analysis.refactorings(view.file, view.text_range(range));
    possible.into_iter().filter(move |it| was_asked || it.is_local()).map(move |refactoring| {
        let kind = match refactoring {
            Refactoring::InlineVariable | Refactoring::InlineCall => CodeActionKind::REFACTOR_INLINE,
            Refactoring::ExtractFunction => CodeActionKind::REFACTOR_EXTRACT,
            _ => CodeActionKind::REFACTOR_REWRITE,
        };
        action(view, range, refactoring.name(), refactoring.title().to_owned(), kind)
    })
}

fn action(view: &View<'_>, range: Range, name: &str, title: String, kind: CodeActionKind) -> CodeAction {
    let argument = json!({ "uri": view.uri, "version": view.version, "range": range, "refactoring": name });
    let command = Command::new(title.clone(), REFACTOR_COMMAND.to_owned(), Some(vec![argument]));
    CodeAction { title, kind: Some(kind), command: Some(command), ..CodeAction::default() }
}

/// A kind stands for those below it too: `refactor` for `refactor.inline`.
fn is_wanted(action: &CodeAction, only: Option<&[CodeActionKind]>) -> bool {
    let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
    let covers = |wanted: &CodeActionKind| {
        kind.strip_prefix(wanted.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    only.is_none_or(|only| only.iter().any(covers))
}

/// The client refuses it if the user has typed in the meantime.
fn versioned_edit(view: &View<'_>, edits: Vec<ide::TextEdit>) -> WorkspaceEdit {
    let edit = TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier::new(view.uri.clone(), view.version),
        edits: edits.into_iter().map(|edit| OneOf::Left(convert::text_edit(view, edit))).collect(),
    };
    WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![edit])), ..WorkspaceEdit::default() }
}

fn client_workspace(workspace: &Workspace) -> Option<&WorkspaceClientCapabilities> {
    workspace.client_capabilities.get()?.workspace.as_ref()
}
