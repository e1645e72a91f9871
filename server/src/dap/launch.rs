//! The program that is debugged, its input, and places in it as the client wants them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ide::debug::Debugger;
use ide::line_index::{LineIndex, Unit};
use ide::{File, Host, MachineDependent, Monitor, Runnable, Settings, Snapshot, TextRange, TextSize};
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::{Connection, Request};
use crate::{compile_error, files, futhark, tuning};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Arguments {
    pub(super) program: PathBuf,
    entry: Option<String>,
    #[serde(default)]
    input: String,
    /// Takes the place of `input`. This and the tuning file start in the folder of the program.
    input_file: Option<PathBuf>,
    /// They override the tuning file.
    #[serde(default)]
    params: BTreeMap<String, i64>,
    tuning_file: Option<PathBuf>,
    #[serde(default)]
    check_memory: bool,
    #[serde(default)]
    pub(super) stop_on_entry: bool,
    #[serde(default)]
    pub(super) stop_at_end: bool,
    #[serde(default)]
    pub(super) no_debug: bool,
}

pub(super) struct Launch {
    pub(super) arguments: Arguments,
    pub(super) snapshot: Snapshot,
    pub(super) file: File,
    pub(super) runnable: Runnable,
    lines: LineIndex,
}

impl Launch {
    pub(super) fn new(request: &Request) -> Result<Launch> {
        let mut arguments: Arguments = request.arguments()?;
        arguments.program = std::path::absolute(&arguments.program).context("`program` must name a dump")?;
        let (path, name) = (&arguments.program, arguments.program.display());
        ensure!(
            !futhark::is_source(path),
            "{name} is Futhark source; make a dump of it with Show IR or `futhark dev`, and debug that"
        );
        let (text, _) = files::read_text(path).with_context(|| format!("cannot read {name}"))?;
        let (lines, mut host) = (LineIndex::new(&text), Host::default());
        let file = host.open(text, files::rep_of(path));
        let snapshot = host.snapshot();
        let runnable =
            snapshot.runnable(file).map_err(|error| compile_error::explain(error, snapshot.text(file)));
        Ok(Launch {
            runnable: runnable.with_context(|| format!("cannot run {name}"))?,
            arguments,
            snapshot,
            file,
            lines,
        })
    }

    pub(super) fn debug(&self, connection: &Connection, work: impl FnOnce(&mut Debugger<'_>)) -> Result<()> {
        let Arguments { program, entry, input, input_file, params, tuning_file, check_memory, .. } =
            &self.arguments;
        let beside = |file: &Path| program.parent().unwrap_or(program).join(file);
        let input = match input_file {
            Some(file) => files::read_values(&beside(file))
                .with_context(|| format!("cannot read {}", file.display()))?,
            None => input.clone().into_bytes(),
        };
        let (mut options, mut watcher) = (Settings::default().options, Watcher { connection, launch: self });
        if let Some(file) = tuning_file {
            options.params =
                tuning::read_file(&beside(file), &self.runnable.tuning_params(), &mut |it| watcher.warn(it))?;
        }
        options.params.extend(params.clone());
        options.check_memory = *check_memory && self.runnable.can_check_memory();
        let entry = entry.as_deref().unwrap_or("main");
        let debugged = self.runnable.debug(entry, &input, &options, &mut watcher, work);
        debugged.map_err(|failure| anyhow!("cannot run {entry}: {}", failure.message))
    }

    /// Counts from 0.
    pub(super) fn line_of(&self, range: TextRange) -> usize {
        self.lines.line_at(range.start().into())
    }

    /// Counts from 0.
    pub(super) fn range_of_line(&self, line: usize) -> TextRange {
        let range = self.lines.line(self.snapshot.text(self.file), line);
        TextRange::new(TextSize::new(range.start as u32), TextSize::new(range.end as u32))
    }

    /// `fields`, with the source, the line and the column at which the range starts.
    pub(super) fn located(&self, connection: &Connection, range: TextRange, mut fields: Value) -> Value {
        let (start, program) = (
            self.lines.position(self.snapshot.text(self.file), range.start().into(), Unit::Utf16),
            &self.arguments.program,
        );
        fields["source"] = json!({ "name": program.file_name().unwrap_or_default().to_string_lossy(), "path": program.to_string_lossy() });
        fields["line"] = (start.line + connection.first_line.get()).into();
        fields["column"] = (start.column + connection.first_column.get()).into();
        fields
    }
}

struct Watcher<'a> {
    connection: &'a Connection,
    launch: &'a Launch,
}

impl Monitor for Watcher<'_> {
    fn trace(&mut self, line: &str) {
        self.connection.print("stderr", line);
    }

    fn poll(&mut self, _steps: u64) -> ControlFlow<()> {
        if self.connection.interrupts() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn warn(&mut self, message: &str) {
        self.connection.print("console", &format!("warning: {message}"));
    }

    fn machine_dependent(&mut self, operation: &MachineDependent) {
        if let Some(range) = self.launch.runnable.range_of(operation.place) {
            self.connection.print(
                "console",
                &format!("note: line {}: {}", self.launch.line_of(range) + 1, operation.message),
            );
        }
    }
}
