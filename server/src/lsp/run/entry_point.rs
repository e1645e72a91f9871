//! Runs an entry point, and leaves its values in the editor.

use std::fmt::Write;

use ide::{FailureKind, RunFailure, RunOptions, RunReport};
use serde::Deserialize;
use serde_json::Value;
use tower_lsp::jsonrpc;

use super::{Invocation, MAX_OUTPUT_LEN, Remarks, Source, answer};
use crate::bounded::Bounded;
use crate::lsp::convert;
use crate::lsp::monitor::Monitor;
use crate::lsp::progress::{Audience, Jobs};
use crate::lsp::workspace::Workspace;

pub(in crate::lsp) const RUN_COMMAND: &str = "futhark-ir.run";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[serde(flatten)]
    invocation: Invocation,
    #[serde(default)]
    check_memory: bool,
}

pub(in crate::lsp) async fn run(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let arguments: Arguments =
        convert::argument(RUN_COMMAND, r#"{"uri": …, "entry": …, "input": …}"#, arguments)?;
    let uri = arguments.invocation.uri.clone();
    let buffer = workspace.documents().detach(&uri)?;
    let (revision, number) = (buffer.revision, buffer.number);
    let title = format!("Running {}", arguments.invocation.entry);
    let running = jobs.run(title, audience, Some(uri.clone()), move |job| {
        interpret(&Source::analyse(buffer)?, &arguments, Monitor::new(job))
    });
    let (report, answer) = running.await??;
    if workspace.documents().admit_run(&uri, number) {
        workspace.annotate(uri, revision, |host, file| host.show_run(file, report));
    }
    answer
}

fn interpret(
    source: &Source,
    arguments: &Arguments,
    mut monitor: Monitor,
) -> jsonrpc::Result<(RunReport, jsonrpc::Result<Value>)> {
    let Arguments { invocation: invocation @ Invocation { uri, entry, tuning, .. }, check_memory } =
        arguments;
    let (options, note) = source.options(uri, tuning, *check_memory, &mut monitor)?;
    let input = invocation.values().map_err(convert::refusal)?;
    let outcome = source.runnable.run(entry, &input, &RunOptions { record: true, ..options }, &mut monitor);
    let text = outcome.result.as_deref().map(output).map_err(|failure| explain(source, entry, failure));
    let has_started = !outcome.result.as_ref().is_err_and(|failure| failure.kind == FailureKind::Usage);
    let remarks = Remarks { trace: source.trace(monitor), note: note.filter(|_| has_started) };
    Ok((RunReport::new(&source.runnable, entry, &outcome), answer(text, remarks)))
}

/// The first line says it all, and the rest is the way there.
pub(super) fn explain(source: &Source, entry: &str, failure: &RunFailure) -> String {
    let summary = match failure.range {
        _ if failure.kind == FailureKind::Usage => format!("cannot run {entry}"),
        Some(range) => format!("{entry} failed on line {}", source.line_of(range) + 1),
        None => format!("{entry} failed"),
    };
    let places = failure.related.iter().chain(&failure.backtrace);
    let notes = places.map(|(range, note)| format!("\n  line {}: {note}", source.line_of(*range) + 1));
    format!("{summary}: {}{}", source.runnable.with_origin(failure), notes.collect::<String>())
}

fn output(values: &[ide::Value]) -> String {
    let mut output = Bounded::new(MAX_OUTPUT_LEN);
    let is_whole = values.iter().try_for_each(|value| writeln!(output, "{value}")).is_ok();
    output.into_string()
        + if is_whole { "" } else { "…\nThe rest is left out. `futhark-ir run` prints it all.\n" }
}
