//! `futhark-ir run`

use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::ValueHint;
use ide::debug::Debugger;
use ide::{Packed, RunFailure, Runnable, Severity, Shuffle};

use super::input::Input;
use super::inquiry::Inquiry;
use super::report::{self, Format, Source};
use super::run_settings::RunSettings;
use super::streams::{print_verbatim, print_with};
use super::terminal::Terminal;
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
    /// Run parallel iterations in another order, and regroup reductions, scans and histograms
    #[arg(long, value_name = "SEED", value_hint = ValueHint::Other)]
    shuffle: Option<u64>,
    #[command(flatten)]
    inquiry: Inquiry,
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

pub(super) fn run(arguments: Arguments) -> Result<Status, Failure> {
    let Arguments {
        entry,
        binary,
        settings,
        shuffle,
        inquiry,
        print_params,
        reading,
        from_source,
        file,
        _ignored,
    } = arguments;
    let input = read_program(&from_source.dump_of(&file)?, reading)?;
    let runnable = runnable(input)?;
    if print_params {
        let lines: String =
            runnable.tuning_params().iter().map(|param| format!("{param} ({})\n", param.class)).collect();
        return print(std::io::stdout(), lines).map(|()| Status::Success);
    }
    let mut options = settings.options(input, &runnable, Vec::new())?;
    options.shuffle = shuffle.map(Shuffle::Run);
    let takes_arguments = takes_arguments(&runnable, &entry)?;
    note_warnings(input);
    print_to_stderr(&settings.placement_note(&runnable).unwrap_or_default());
    let values = read_arguments(takes_arguments)?;
    let conclude = |result: Result<Vec<Packed<'_>>, RunFailure>| match result {
        Ok(results) => print_results(&results, binary).map(|()| Status::Success),
        Err(failure) => Ok(report_failure(input, &runnable, &failure)),
    };
    let mut terminal = Terminal::new(input, &runnable);
    if inquiry.is_empty() {
        return conclude(
            terminal.watch(|terminal| runnable.run_with(&entry, &values, &options, terminal)).result,
        );
    }
    let answer = |debugger: &mut Debugger<'_>| inquiry.answer(input, &runnable, debugger, conclude);
    runnable
        .debug(&entry, &values, &options.options, &mut terminal, answer)
        .unwrap_or_else(|failure| conclude(Err(failure)))
}

pub(super) fn read_program(dump: &Path, reading: Reading) -> Result<&'static Input, Failure> {
    if files::is_stdin(dump) {
        return Err(Failure::of_call(anyhow!(
            "the program must be a file, as standard input is for its arguments"
        )));
    }
    Ok(Input::read(dump, reading)?.leak())
}

/// Fails if there is no such entry point.
pub(super) fn takes_arguments(runnable: &Runnable, entry: &str) -> Result<bool, Failure> {
    let interface =
        runnable.interface(entry).map_err(|failure| Failure::of_call(anyhow!(failure.message)))?;
    Ok(!interface.inputs.is_empty())
}

pub(super) fn read_arguments(are_expected: bool) -> Result<Vec<u8>, Failure> {
    // Nobody at a terminal expects to type the end of no arguments.
    if !are_expected && std::io::stdin().is_terminal() {
        return Ok(Vec::new());
    }
    files::read_values(Path::new("-")).context("cannot read standard input").map_err(Failure::of_call)
}

/// Diagnostics are only shown for a program that is refused, as they would bury a result.
pub(super) fn runnable(input: &Input) -> Result<Runnable, Failure> {
    input.snapshot.runnable(input.file).map_err(|error| {
        print_to_stderr(&report::render(input, Format::Human));
        compile::failure(input, error)
    })
}

pub(super) fn note_warnings(input: &Input) {
    if input
        .snapshot
        .diagnostics(input.file)
        .iter()
        .any(|diagnostic| diagnostic.severity == Severity::Warning)
    {
        print_to_stderr("note: the program has warnings, which `futhark-ir check` shows\n");
    }
}

fn print_results(results: &[Packed<'_>], binary: bool) -> Result<(), Failure> {
    results.iter().try_for_each(|value| {
        let parts = binary.then(|| value.to_binary()).transpose().map_err(Failure::of_work)?;
        print_with(BufWriter::new(std::io::stdout()), |stdout| match parts {
            Some(parts) => parts.iter().try_for_each(|part| stdout.write_all(part)),
            None => writeln!(stdout, "{value}"),
        })
    })
}

pub(super) fn report_failure(input: &Input, runnable: &Runnable, failure: &RunFailure) -> Status {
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
