//! The analysis's plain data as LSP types.

use std::any::Any;

use ide::{CodeLensKind, Severity, TextRange};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, ErrorCode};
use tower_lsp::lsp_types::*;

use super::documents::View;
use super::{build, run};

const SOURCE: &str = "futhark-ir";

/// The client carries this out, as LSP gives a server no way to show a list of places.
const SHOW_REFERENCES_COMMAND: &str = "futhark-ir.showReferences";

/// The titles and commands of the lenses that stand wherever Run does, and take its argument.
const BESIDE_RUN: &[(&str, &str)] = &[("Profile", run::PROFILE_COMMAND)];

/// LSP's code for a request that was well formed and could not be carried out.
const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

pub(super) fn error(code: ErrorCode, message: String) -> jsonrpc::Error {
    jsonrpc::Error { code, message: message.into(), data: None }
}

/// Editors show its message to the user.
pub(super) fn refusal(reason: impl std::fmt::Display) -> jsonrpc::Error {
    error(REQUEST_FAILED, format!("{reason:#}"))
}

/// The one argument of a command. `form` shows what it looks like.
pub(super) fn argument<T: DeserializeOwned>(
    command: &str,
    form: &str,
    arguments: Vec<Value>,
) -> jsonrpc::Result<T> {
    match serde_json::from_value::<[T; 1]>(Value::Array(arguments)) {
        Ok([argument]) => Ok(argument),
        Err(cause) => {
            Err(jsonrpc::Error::invalid_params(format!("{command} takes one argument, {form}: {cause}")))
        }
    }
}

pub(super) fn bug_message(panic: &dyn Any) -> String {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    format!("futhark-ir has a bug: {}", cause.unwrap_or("it panicked"))
}

pub(super) fn diagnostic(view: &View<'_>, diagnostic: &ide::Diagnostic) -> Diagnostic {
    let related = diagnostic.related.iter().map(|(range, message)| DiagnosticRelatedInformation {
        location: location(view, *range),
        message: message.clone(),
    });
    Diagnostic {
        range: view.range(diagnostic.range),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(diagnostic.code().to_owned())),
        source: Some(SOURCE.to_owned()),
        message: diagnostic.message.clone(),
        related_information: (!diagnostic.related.is_empty()).then(|| related.collect()),
        tags: diagnostic.is_unused().then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Diagnostic::default()
    }
}

/// Stands at the start of a buffer that could not be analysed.
pub(super) fn failure_diagnostic(message: String) -> Diagnostic {
    let source = Some(SOURCE.to_owned());
    Diagnostic { severity: Some(DiagnosticSeverity::ERROR), source, message, ..Diagnostic::default() }
}

pub(super) fn location(view: &View<'_>, range: TextRange) -> Location {
    Location::new(view.uri.clone(), view.range(range))
}

pub(super) fn text_edit(view: &View<'_>, edit: ide::TextEdit) -> TextEdit {
    TextEdit::new(view.range(edit.range), edit.new_text)
}

pub(super) fn workspace_edit(view: &View<'_>, edits: Vec<ide::TextEdit>) -> WorkspaceEdit {
    let edits = edits.into_iter().map(|edit| text_edit(view, edit));
    WorkspaceEdit::new([(view.uri.clone(), edits.collect())].into())
}

pub(super) fn inlay_hint(view: &View<'_>, hint: ide::InlayHint) -> InlayHint {
    InlayHint {
        position: view.position(hint.offset),
        label: InlayHintLabel::String(hint.label),
        kind: None,
        text_edits: None,
        tooltip: Some(InlayHintTooltip::String(hint.tooltip.to_owned())),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    }
}

pub(super) fn code_lenses(view: &View<'_>) -> Vec<CodeLens> {
    let mut lenses: Vec<CodeLens> =
        view.analysis.code_lenses(view.file).into_iter().map(|lens| code_lens(view, lens)).collect();
    let is_run = |lens: &&CodeLens| lens.command.as_ref().is_some_and(|it| it.command == run::RUN_COMMAND);
    let runs: Vec<CodeLens> = lenses.iter().filter(is_run).cloned().collect();
    for CodeLens { range, command, .. } in runs {
        let arguments = command.and_then(|run| run.arguments);
        lenses.extend(BESIDE_RUN.iter().map(|&(title, command)| {
            let command = Command::new(title.to_owned(), command.to_owned(), arguments.clone());
            CodeLens { range, command: Some(command), data: None }
        }));
    }
    lenses
}

fn code_lens(view: &View<'_>, lens: ide::CodeLens) -> CodeLens {
    let (uri, range) = (view.uri, view.range(lens.range));
    let entry_point = |ide::EntryPoint { name, inputs }| {
        let parameters: Value =
            inputs.iter().map(|input| json!({ "name": input.path, "type": input.ty.to_string() })).collect();
        json!({ "uri": uri, "entry": name, "parameters": parameters })
    };
    let (title, command, argument) = match lens.kind {
        CodeLensKind::Build => ("Build", build::COMMAND, json!({ "uri": uri })),
        CodeLensKind::Run(entry) => ("Run", run::RUN_COMMAND, entry_point(entry)),
        CodeLensKind::BuildAndRun(entry) => ("Build and Run", build::RUN_COMMAND, entry_point(entry)),
        CodeLensKind::Test => {
            ("Run test", run::TEST_COMMAND, json!({ "uri": uri, "line": range.start.line }))
        }
        CodeLensKind::References(calls) => return references_lens(view, range, calls),
    };
    let command = Command::new(title.to_owned(), command.to_owned(), Some(vec![argument]));
    CodeLens { range, command: Some(command), data: None }
}

fn references_lens(view: &View<'_>, range: Range, calls: Vec<TextRange>) -> CodeLens {
    let title = format!("{} reference{}", calls.len(), if calls.len() == 1 { "" } else { "s" });
    let locations: Vec<Location> = calls.into_iter().map(|call| location(view, call)).collect();
    let arguments = vec![json!(view.uri), json!(range.start), json!(locations)];
    let command = Command::new(title, SHOW_REFERENCES_COMMAND.to_owned(), Some(arguments));
    CodeLens { range, command: Some(command), data: None }
}
