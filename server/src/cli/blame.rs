//! `futhark-ir blame`

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueHint;
use clap::builder::styling::Style;
use hunt::{Finding, Snapshot, Verdict, WrongResult};

use super::report::{Format, Source};
use super::status_line::StatusLine;
use super::{Failure, Reading, Status, diff, input, interrupt, parse_seconds, print};
use crate::files;
use crate::futhark::{self, Futhark, Pipeline};
use crate::hunting::{self, Blame, Outcome, Reduced, Request};

/// Longer values are in the JSON.
const MOST_CHARS: usize = 400;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The compiler's pipeline that goes wrong
    #[arg(long, value_enum)]
    pipeline: Pipeline,
    /// The compiler
    #[arg(long, value_name = "PATH", value_hint = ValueHint::CommandName, default_value = futhark::DEFAULT_PROGRAM)]
    futhark: OsString,
    /// Run only this entry point [default: all, or `main` with --input]
    #[arg(short, long = "entry-point", value_name = "ENTRY", value_hint = ValueHint::Other)]
    entry: Option<String>,
    /// The only input to try, or `-` for standard input [default: those of the test blocks, and made-up ones]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    input: Option<PathBuf>,
    /// Shrink the program, and write it and a report to this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    reduce: Option<PathBuf>,
    /// How long a call of the compiler may take [default: 10, and 40 times what the front end takes]
    #[arg(long, value_name = "SECONDS", value_hint = ValueHint::Other, value_parser = parse_seconds)]
    timeout: Option<Duration>,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    reading: Reading,
    /// A `.fut` program, or a dump
    file: PathBuf,
}

/// Whatever keeps it from a verdict has the status of a wrong call, since a failure would mean a bug.
pub(super) fn run(arguments: Arguments) -> Result<Status, Failure> {
    let Arguments { pipeline, futhark, entry, input, reduce, timeout, format, reading, file } = &arguments;
    let text = input::read_text(file)?.0;
    let read_input = |path: &PathBuf| {
        files::read_values(path).with_context(|| format!("cannot read {}", input::name_of(path)))
    };
    let given = input.as_ref().map(read_input).transpose().map_err(Failure::of_call)?;
    let outcome = interrupt::deferring(|is_cancelled| {
        let futhark = Futhark { program: futhark, chosen_by: "--futhark", is_cancelled };
        let rep = reading.rep.or_else(|| crate::files::rep_of(file));
        let request = Request { futhark, file, text: &text, rep, pipeline: *pipeline, limit: *timeout };
        let blame = Blame { entry: entry.as_deref(), input: given.as_deref(), reduce_to: reduce.as_deref() };
        request.blame(blame, &StatusLine::new(is_cancelled))
    });
    let outcome = outcome.map_err(Failure::of_call)?;
    let text = match format {
        Format::Json => format!("{}\n", outcome.json()),
        Format::Human => render(&outcome, file, *pipeline).map_err(Failure::of_call)?,
    };
    print(anstream::stdout(), text).map_err(|failure| Failure::of_call(failure.cause))?;
    Ok(if outcome.finding.verdict == Verdict::None { Status::Success } else { Status::Failure })
}

fn render(
    Outcome { finding, version, reduced }: &Outcome,
    file: &Path,
    pipeline: Pipeline,
) -> Result<String> {
    let (bold, compiler) =
        (Style::new().bold(), if version.is_empty() { String::new() } else { format!("{version}: ") });
    let mut text = format!("{bold}{compiler}{}{bold:#}\n{}\n", finding.headline(), finding.message);
    if let Some(WrongResult { entry, input, params, expected, got, .. }) = &finding.wrong {
        let rows = [
            ("entry", entry),
            ("input", input),
            ("parameters", &params.join(" ")),
            ("expected", expected),
            ("got", got),
        ];
        text += "\n";
        for (label, value) in rows.into_iter().filter(|(_, value)| !value.is_empty()) {
            let rest = if value.chars().count() > MOST_CHARS { "…" } else { "" };
            _ = writeln!(text, "  {label:11}{value:.MOST_CHARS$}{rest}");
        }
    }
    if finding.after.is_some() || finding.before.is_some() {
        text += &render_dumps(finding, &hunting::folder_for(file, pipeline)?)?;
    }
    if let Some(Reduced { reproducer, file, report }) = reduced {
        let (count, flags) = (reproducer.statements, reproducer.flags.join(" "));
        _ = writeln!(
            text,
            "\n{bold}Reduced to {count} statement{}{bold:#}",
            if count == 1 { "" } else { "s" }
        );
        let file = file.to_string_lossy();
        _ = writeln!(
            text,
            "  futhark dev {flags} {}\n  The report is in {}",
            shlex::try_quote(&file)?,
            report.display()
        );
    }
    finding.notes.iter().for_each(|note| _ = writeln!(text, "note: {note}"));
    Ok(text)
}

/// The statement that goes wrong, and the changes around it.
fn render_dumps(finding: &Finding, folder: &Path) -> Result<String> {
    let (before, after) =
        (saved(folder, "before", &finding.before)?, saved(folder, "after", &finding.after)?);
    let mut text = String::new();
    if let (Some(pinpoint), Some((name, dump))) = (&finding.pinpoint, &after) {
        let origin = pinpoint.origin.as_ref().map(|origin| format!(", from {origin}")).unwrap_or_default();
        let excerpt = Source::of_text(name, &dump.text).excerpts(Some(pinpoint.range), &[]);
        _ = writeln!(text, "\nThe first statement that goes wrong{origin}:\n{}\n{excerpt}", pinpoint.message);
    }
    match (&before, &after) {
        (Some((old_name, old)), Some((new_name, new))) => {
            let comparison = hunting::compare(old, new);
            let line = hunting::line_of_pinpoint(finding, &comparison).unwrap_or(0);
            let changes =
                diff::render(&comparison, [(old_name, &old.text), (new_name, &new.text)], Some(line));
            _ = write!(text, "\nWhat the pass changed:\n{changes}");
        }
        (Some((name, _)), None) => _ = writeln!(text, "\nThe program before it is in {name}"),
        (None, Some((name, _))) => _ = writeln!(text, "\nThe unoptimised program is in {name}"),
        (None, None) => {}
    }
    Ok(text)
}

fn saved<'a>(
    folder: &Path,
    title: &str,
    dump: &'a Option<Snapshot>,
) -> Result<Option<(String, &'a Snapshot)>> {
    dump.as_ref()
        .map(|dump| Ok((hunting::save_snapshot(folder, title, dump)?.display().to_string(), dump)))
        .transpose()
}
