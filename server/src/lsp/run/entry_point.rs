//! Runs an entry point, and leaves its values in the editor.

use std::fmt::Write;

use ide::{FailureKind, Rep, RunFailure, RunOptions, RunReport};
use serde::Deserialize;
use serde_json::Value;
use tower_lsp::jsonrpc;

use super::{Invocation, MAX_OUTPUT_LEN, Remarks, Source, answer};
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
    let revision = buffer.revision;
    let running = jobs.run(format!("Running {}", arguments.invocation.entry), audience, move |job| {
        Source::analyse(buffer).map(|source| interpret(&source, &arguments, Monitor::new(job)))
    });
    let (report, answer) = running.await??;
    workspace.annotate(uri, revision, |host, file| host.show_run(file, report));
    answer
}

fn interpret(
    source: &Source,
    arguments: &Arguments,
    mut monitor: Monitor,
) -> (RunReport, jsonrpc::Result<Value>) {
    let Arguments { invocation: Invocation { entry, input, .. }, check_memory } = arguments;
    let (check_memory, note) = match source.runnable.rep() {
        Rep::SeqMem | Rep::McMem if *check_memory => (true, None),
        Rep::SeqMem | Rep::McMem => (
            false,
            Some("The run ignored where arrays are placed in memory. Turn on checkMemory to check that too."),
        ),
        Rep::GpuMem => (
            false,
            Some(
                "The run ignored where arrays are placed in memory. That is checked only for seq_mem and mc_mem.",
            ),
        ),
        _ => (false, None),
    };
    let options = RunOptions { check_memory, record: true, ..RunOptions::default() };
    let outcome = source.runnable.run(entry, input.as_bytes(), &options, &mut monitor);
    let text = outcome.result.as_deref().map(output).map_err(|failure| explain(source, entry, failure));
    let has_started = !outcome.result.as_ref().is_err_and(|failure| failure.kind == FailureKind::Usage);
    let remarks = Remarks { trace: source.trace(monitor), note: note.filter(|_| has_started) };
    (RunReport::new(&source.runnable, entry, &outcome), answer(text, remarks))
}

/// The first line says it all, and the rest is the way there.
fn explain(source: &Source, entry: &str, failure: &RunFailure) -> String {
    let summary = match failure.range {
        _ if failure.kind == FailureKind::Usage => format!("cannot run {entry}"),
        Some(range) => format!("{entry} failed on line {}", source.line_of(range) + 1),
        None => format!("{entry} failed"),
    };
    let places = failure.related.iter().chain(&failure.backtrace);
    let notes = places.map(|(range, note)| format!("\n  line {}: {note}", source.line_of(*range) + 1));
    format!("{summary}: {}{}", failure.message, notes.collect::<String>())
}

fn output(values: &[ide::Value]) -> String {
    let mut output = Bounded(String::new());
    if values.iter().try_for_each(|value| writeln!(output, "{value}")).is_err() {
        output.0 += "…\nThe rest is left out. `futhark-ir run` prints it all.\n";
    }
    output.0
}

/// Fails once it is full, which stops the printing.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        if self.0.len() + text.len() > MAX_OUTPUT_LEN { Err(std::fmt::Error) } else { self.0.write_str(text) }
    }
}
