//! `futhark-ir reduce`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueHint;
use hunt::{Call, Ending, Specimen};

use super::status_line::StatusLine;
use super::{Failure, Reading, Status, input, interrupt, parse_seconds, print};
use crate::output::is_same_file;
use crate::process::{IsCancelled, Tool, scratch_folder, stop};
use crate::{files, futhark, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Exits with 0 if a candidate is interesting; it runs in the candidate's folder, and gets its path
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString)]
    test: String,
    /// Where the smallest program so far is kept [default: FILE with `.reduced` before its extension]
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// A test that takes longer counts as failed
    #[arg(long, value_name = "SECONDS", value_hint = ValueHint::Other, value_parser = parse_seconds, default_value = "60")]
    timeout: Duration,
    #[command(flatten)]
    reading: Reading,
    /// A dump
    file: PathBuf,
}

struct Test<'a> {
    /// `None` stands for the candidate.
    words: Vec<Option<OsString>>,
    file_name: &'a std::ffi::OsStr,
    limit: Duration,
}

pub(super) fn run(Arguments { test, output, timeout, reading, file }: Arguments) -> Result<Status, Failure> {
    let text = input::read_text(&file)?.0;
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    let output =
        output.unwrap_or_else(|| file.with_extension(format!("reduced.{extension}").trim_end_matches('.')));
    let prepare = || {
        ensure!(
            !futhark::is_source(&file) && !files::is_stdin(&file),
            "the program must be a file with a dump"
        );
        ensure!(!is_same_file(&output, &file), "the output would replace {}", file.display());
        let start = Specimen::read(&text, reading.rep.or_else(|| crate::files::rep_of(&file)));
        Ok((
            start.with_context(|| format!("cannot reduce {}", file.display()))?,
            Test::new(&test, &file, timeout)?,
        ))
    };
    let (start, test) = prepare().map_err(Failure::of_call)?;
    let before = start.statements();
    let reduced = interrupt::deferring(|is_cancelled| {
        let header = test
            .needed_header(&text, &start, is_cancelled)
            .with_context(|| format!("cannot reduce {}", file.display()))?;
        let mut keep = |it: &Specimen| {
            output::write(&output, format!("{header}{}\n", it.text().trim_end())).map_err(stop)
        };
        keep(&start)?;
        let passes =
            |_: &Specimen, text: &str| test.passes(&format!("{header}{text}"), is_cancelled).map_err(stop);
        Ok(hunt::reduce(start, &StatusLine::new(is_cancelled), &passes, &mut keep)?)
    });
    let after = reduced.map_err(Failure::of_work)?.statements();
    print(std::io::stdout(), format!("{}: {after} of {before} statements are left\n", output.display()))?;
    Ok(Status::Success)
}

impl<'a> Test<'a> {
    /// The test runs in another folder, so the program, and any word that looks like a path to a file, become full paths.
    fn new(command: &str, file: &'a Path, limit: Duration) -> Result<Test<'a>> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| anyhow!("--test needs a command, with its quotes closed"))?;
        if let Some(operator) =
            words.iter().find(|word| ["|", "||", "&&", ";", "2>&1", ">", "<", "!"].contains(&word.as_str()))
        {
            bail!(
                "--test starts no shell, so `{operator}` means nothing; put the command in a script, or give it to `sh -c`"
            );
        }
        let resolve = |(index, word): (usize, String)| match std::path::absolute(&word) {
            Ok(path) if is_same_file(&path, file) => None,
            Ok(path) if path.is_file() && (index == 0 || word.contains(['.', '/'])) => Some(path.into()),
            _ => Some(word.into()),
        };
        let mut words: Vec<Option<OsString>> = words.into_iter().enumerate().map(resolve).collect();
        words.extend((!words.contains(&None)).then_some(None));
        Ok(Test { words, file_name: file.file_name().unwrap_or_default(), limit })
    }

    /// The test may need what is in the comments at the top, such as a test block.
    fn needed_header<'t>(
        &self,
        text: &'t str,
        start: &Specimen,
        is_cancelled: IsCancelled<'_>,
    ) -> Result<&'t str> {
        for header in ["", leading_comments(text)] {
            if self.passes(&format!("{header}{}", start.text()), is_cancelled)? {
                return Ok(header);
            }
        }
        let Call { ending, stderr, .. } = self.call(text, is_cancelled)?;
        match ending {
            Ending::Success => bail!("the test fails once the program has the compiler's layout"),
            Ending::TimedOut => bail!("the test takes longer than --timeout"),
            Ending::Failure | Ending::Signal => {
                bail!("the test does not exit with 0 on the program as it is\n{:.2000}", stderr.trim())
            }
        }
    }

    fn passes(&self, text: &str, is_cancelled: IsCancelled<'_>) -> Result<bool> {
        Ok(self.call(text, is_cancelled)?.ending == Ending::Success)
    }

    fn call(&self, text: &str, is_cancelled: IsCancelled<'_>) -> Result<Call> {
        let folder = scratch_folder()?;
        let candidate = folder.path().join(self.file_name);
        std::fs::write(&candidate, format!("{}\n", text.trim_end()))
            .context("cannot write a temporary file")?;
        let mut words = self.words.iter().map(|word| word.as_deref().unwrap_or(candidate.as_os_str()));
        let mut command = Command::new(words.next().unwrap_or_default());
        let tool = Tool { title: "the test", advice: "--test must start with a program" };
        tool.run_within(self.limit, command.args(words).current_dir(folder.path()), b"", is_cancelled)
    }
}

fn leading_comments(text: &str) -> &str {
    let lines = text
        .split_inclusive('\n')
        .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with("--"));
    &text[..lines.map(str::len).sum()]
}
