//! `futhark-ir run`

use std::cell::OnceCell;
use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::ValueHint;
use ide::{MachineDependent, Monitor, RunFailure, RunOptions, Runnable, Severity, TextRange, Value};
use rustc_hash::FxHashSet;

use super::input::{self, Input};
use super::report::{self, Format, Source};
use super::streams::print_verbatim;
use super::{Failure, Reading, Status, compile, print, print_to_stderr};

/// So that an endless stream ends in an error.
const MAX_INPUT_LEN: usize = 2 << 30;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The entry point to run
    #[arg(short, long = "entry-point", value_name = "ENTRY", value_hint = ValueHint::Other, default_value = "main")]
    entry: String,
    /// Print the results in Futhark's binary format
    #[arg(short, long = "binary-output")]
    binary: bool,
    /// Set a tuning parameter, such as a threshold or a tile size
    #[arg(long = "param", value_name = "NAME=VALUE", value_hint = ValueHint::Other, value_parser = parse_param)]
    params: Vec<(String, i64)>,
    /// Check where arrays lie in memory (only for seq_mem and mc_mem)
    #[arg(long)]
    memory: bool,
    #[command(flatten)]
    reading: Reading,
    /// A dump
    file: PathBuf,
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
    let Arguments { entry, binary, params, memory, reading, file } = arguments;
    if input::is_stdin(&file) {
        return Err(Failure::of_call(anyhow!(
            "the program must be a file, as standard input is for its arguments"
        )));
    }
    let input = Input::read(&file, reading)?.leak();
    let runnable = runnable(input)?;
    let rep = runnable.rep();
    if memory && !runnable.can_check_memory() {
        let cause = anyhow!("--memory needs a seq_mem or mc_mem dump, but {} is {}", input.name, rep.name());
        return Err(Failure::of_call(cause));
    }
    let interface =
        runnable.interface(&entry).map_err(|failure| Failure::of_call(anyhow!(failure.message)))?;
    note_warnings(input);
    if rep.has_memory() && !memory {
        let advice = if runnable.can_check_memory() { "; --memory checks it" } else { "" };
        print_to_stderr(&format!("note: the placement of arrays in memory is ignored{advice}\n"));
    }
    // Nobody at a terminal expects to type the end of no arguments.
    let values = if interface.inputs.is_empty() && std::io::stdin().is_terminal() {
        Vec::new()
    } else {
        input::read_at_most(MAX_INPUT_LEN, std::io::stdin(), 0)
            .context("cannot read standard input")
            .map_err(Failure::of_call)?
    };
    let options = RunOptions { params, check_memory: memory, record: false };
    match runnable.run(&entry, &values, &options, &mut Terminal::new(input, &runnable)).result {
        Ok(results) => print_results(&results, binary).map(|()| Status::Success),
        Err(failure) => Ok(report_failure(input, &failure)),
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

fn report_failure(input: &Input, failure: &RunFailure) -> Status {
    print_verbatim(&format!("error: {}", failure.message));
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

fn parse_param(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.rsplit_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.parse().map_err(|_| format!("`{value}` is not a 64-bit integer"))?))
}
