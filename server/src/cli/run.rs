//! `futhark-ir run`

use std::cell::OnceCell;
use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::ValueHint;
use ide::{MachineDependent, Monitor, RunFailure, Runnable, Severity, TextRange, Value};
use rustc_hash::FxHashSet;

use super::input::Input;
use super::report::{self, Format, Source};
use super::run_settings::RunSettings;
use super::streams::print_verbatim;
use super::{Failure, FromSource, Reading, Status, compile, print, print_to_stderr};
use crate::files;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The entry point to run
    #[arg(short, long = "entry-point", value_name = "ENTRY", value_hint = ValueHint::Other, default_value = "main")]
    entry: String,
    /// Print the results in Futhark's binary format
    #[arg(short, long = "binary-output")]
    binary: bool,
    #[command(flatten)]
    settings: RunSettings,
    /// List the tuning parameters, and run nothing
    #[arg(long)]
    print_params: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    from_source: FromSource,
    #[command(flatten)]
    _ignored: CompilerOptions,
    /// A dump, or a `.fut` file with --pipeline
    file: PathBuf,
}

/// Options of the compiler's executables that mean nothing here. Scripts that were written for those may pass them.
#[derive(clap::Args)]
struct CompilerOptions {
    /// Changes nothing
    #[arg(short = 'D', long)]
    debugging: bool,
    /// Changes nothing
    #[arg(short = 'L', long)]
    log: bool,
    /// Changes nothing
    #[arg(short = 'P', long)]
    profile: bool,
}

/// Prints traces and notes, and never cancels.
pub(super) struct Terminal<'a> {
    input: &'a Input,
    runnable: &'a Runnable,
    /// Made at the first note, since it reads the whole text.
    source: OnceCell<Source<'a>>,
    /// The operations that have had their note, in this run or an earlier one.
    noted: FxHashSet<TextRange>,
}

pub(super) fn run(arguments: Arguments) -> Result<Status, Failure> {
    let Arguments { entry, binary, settings, print_params, reading, from_source, file, _ignored } = arguments;
    if files::is_stdin(&file) {
        return Err(Failure::of_call(anyhow!(
            "the program must be a file, as standard input is for its arguments"
        )));
    }
    let input = Input::read(&from_source.dump_of(&file)?, reading)?.leak();
    let runnable = runnable(input)?;
    if print_params {
        let lines: String =
            runnable.tuning_params().iter().map(|param| format!("{param} ({})\n", param.class)).collect();
        return print(std::io::stdout(), lines).map(|()| Status::Success);
    }
    let options = settings.options(input, &runnable, Vec::new())?;
    let interface =
        runnable.interface(&entry).map_err(|failure| Failure::of_call(anyhow!(failure.message)))?;
    note_warnings(input);
    print_to_stderr(&settings.placement_note(&runnable).unwrap_or_default());
    // Nobody at a terminal expects to type the end of no arguments.
    let values = if interface.inputs.is_empty() && std::io::stdin().is_terminal() {
        Vec::new()
    } else {
        files::read_values(Path::new("-")).context("cannot read standard input").map_err(Failure::of_call)?
    };
    match runnable.run(&entry, &values, &options, &mut Terminal::new(input, &runnable)).result {
        Ok(results) => print_results(&results, binary).map(|()| Status::Success),
        Err(failure) => Ok(report_failure(input, &runnable, &failure)),
    }
}

/// Diagnostics are only shown for a program that is refused, as they would bury a result.
pub(super) fn runnable(input: &Input) -> Result<Runnable, Failure> {
    input.snapshot.runnable(input.file).map_err(|error| {
        print_to_stderr(&report::render(input, Format::Human));
        compile::failure(input, error)
    })
}

impl<'a> Terminal<'a> {
    pub(super) fn new(input: &'a Input, runnable: &'a Runnable) -> Terminal<'a> {
        Terminal { input, runnable, source: OnceCell::new(), noted: FxHashSet::default() }
    }
}

impl Monitor for Terminal<'_> {
    fn trace(&mut self, line: &str) {
        print_verbatim(line);
    }

    fn poll(&mut self, _steps: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn warn(&mut self, message: &str) {
        print_to_stderr(&format!("warning: {message}\n"));
    }

    fn machine_dependent(&mut self, operation: &MachineDependent) {
        if let Some(range) = self.runnable.range_of(operation.place).filter(|&it| self.noted.insert(it)) {
            let location = self.source.get_or_init(|| Source::new(self.input)).location(range);
            print_to_stderr(&format!("note: {location}: {}\n", operation.message));
        }
    }
}

fn note_warnings(input: &Input) {
    if input
        .snapshot
        .diagnostics(input.file)
        .iter()
        .any(|diagnostic| diagnostic.severity == Severity::Warning)
    {
        print_to_stderr("note: the program has warnings, which `futhark-ir check` shows\n");
    }
}

fn print_results(results: &[Value], binary: bool) -> Result<(), Failure> {
    results.iter().try_for_each(|value| {
        let bytes =
            if binary { value.to_binary().map_err(Failure::of_work)? } else { format!("{value}\n").into() };
        print(std::io::stdout(), bytes)
    })
}

fn report_failure(input: &Input, runnable: &Runnable, failure: &RunFailure) -> Status {
    print_verbatim(&format!("error: {}", runnable.with_origin(failure)));
    let source = Source::new(input);
    if failure.range.is_some() || !failure.related.is_empty() {
        print_to_stderr(&(source.excerpts(failure.range, &failure.related) + "\n"));
    }
    if !failure.backtrace.is_empty() {
        print_to_stderr("backtrace, innermost first:\n");
    }
    for (range, note) in &failure.backtrace {
        print_to_stderr(&format!("  {}: {note}\n", source.location(*range)));
    }
    Status::Failure
}
