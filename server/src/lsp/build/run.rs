//! Builds a buffer, and runs one entry point of the executable.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::{fs, thread};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tower_lsp::jsonrpc;

use super::{Build, start};
use crate::lsp::convert;
use crate::lsp::monitor::Trace;
use crate::lsp::progress::{Audience, Job, Jobs};
use crate::lsp::run::{Invocation, MAX_OUTPUT_LEN, Remarks, answer};
use crate::lsp::workspace::Workspace;
use crate::process;

pub(in crate::lsp) const RUN_COMMAND: &str = "futhark-ir.buildAndRun";

/// How an executable starts the last thing that it prints when it fails.
const ERROR_MARK: &str = "\nError: ";

struct Execution {
    status: ExitStatus,
    stdout: String,
    /// Its end, if it is long.
    stderr: String,
    /// Of the entry point alone, without reading and printing.
    microseconds: Option<u64>,
}

pub(in crate::lsp) async fn build_and_run(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let arguments: Invocation =
        convert::argument(RUN_COMMAND, r#"{"uri": …, "entry": …, "input": …}"#, arguments)?;
    let (title, uri) = (format!("Building and running {}", arguments.entry), arguments.uri.clone());
    start(workspace, jobs, audience, title, uri, move |build| run(&build, &arguments)).await?
}

fn run(build: &Build<'_>, arguments: &Invocation) -> jsonrpc::Result<Value> {
    let executable = build.executable().map_err(convert::refusal)?;
    build.job.report("running".to_owned());
    let Execution { status, stdout, stderr, microseconds } = execute(&executable, arguments, &build.job)
        .with_context(|| format!("cannot run {}", executable.display()))
        .map_err(convert::refusal)?;

    let (entry, stderr) = (&arguments.entry, format!("\n{stderr}"));
    let (trace, outcome) = match stderr.rfind(ERROR_MARK).filter(|_| status.code().is_some()) {
        _ if status.success() => (&stderr[1..], Ok(stdout)),
        Some(at) => {
            let reason = stderr[at + ERROR_MARK.len()..].trim_end();
            (&stderr[1..=at], Err(format!("{entry} failed: {reason}")))
        }
        None => {
            let advice = "Set build.safety to \"checked\" to guard indices.";
            (&stderr[1..], Err(format!("{entry} crashed ({status}). {advice}")))
        }
    };
    let trace = (!trace.is_empty()).then(|| trace.to_owned());
    let mut result = answer(outcome, Remarks { trace, note: None })?;
    result["executable"] = json!(executable.to_string_lossy());
    result["microseconds"] = json!(microseconds);
    Ok(result)
}

fn execute(executable: &Path, arguments: &Invocation, job: &Job) -> Result<Execution> {
    let input = process::file_with(&arguments.values()?)?;
    let time = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(executable);
    command.args(["-e", &arguments.entry, "-t"]).arg(time.path());
    if let Some(file) = arguments.tuning.file(&arguments.uri) {
        command.arg("--tuning").arg(file);
    }
    command.args(arguments.tuning.params.iter().map(|(name, value)| format!("--param={name}={value}")));
    let mut child = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
    thread::scope(|scope| {
        let (stdout, stderr) = (scope.spawn(|| start_of(stdout)), scope.spawn(|| end_of(stderr)));
        let status = process::wait(child, &|| job.is_cancelled())?;
        let [stdout, stderr] = [stdout, stderr].map(|reader| reader.join().expect("reading does not panic"));
        let microseconds = fs::read_to_string(time.path())?.trim().parse().ok();
        Ok(Execution { status, stdout: stdout?, stderr: stderr?, microseconds })
    })
}

fn start_of(mut stream: impl Read) -> io::Result<String> {
    let mut text = String::new();
    stream.by_ref().take(MAX_OUTPUT_LEN as u64).read_to_string(&mut text)?;
    if io::copy(&mut stream, &mut io::sink())? > 0 {
        text += "…\nThe rest is left out. Run the executable to see it all.\n";
    }
    Ok(text)
}

fn end_of(stream: impl Read) -> io::Result<String> {
    let mut trace = Trace::default();
    for line in BufReader::new(stream).split(b'\n') {
        trace.push(&String::from_utf8_lossy(&line?));
    }
    Ok(trace.into_text().unwrap_or_default())
}
