//! `futhark-ir test`

use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use ide::{BuildOptions, Case, LoopPass, Runnable, Shuffle, Verdict};
use rustc_hash::FxHashSet;

use super::input::{self, Input, Wanted};
use super::report::Source;
use super::run_settings::RunSettings;
use super::terminal::Terminal;
use super::{Failure, FromSource, Reading, Status, interrupt, print, print_to_stderr, run};
use crate::native::Program;
use crate::output;
use crate::process::IsCancelled;
use crate::test_bench::{Bench, Reference};
use crate::tuning::{self, Setting};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    settings: RunSettings,
    /// Also run each case in other orders, and report the first operation whose result changes
    #[arg(long, value_name = "SEED")]
    shuffle: Option<Option<PathBuf>>,
    #[command(flatten)]
    from_source: FromSource,
    /// Dumps, folders of dumps, or `-` for standard input; with --pipeline, `.fut` files or folders of those
    #[arg(required_unless_present = "shuffle", value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
    /// Each is said once, however many files it holds for.
    notes: FxHashSet<String>,
}

/// A file with test blocks, and the dump that they are run on.
struct Subject<'a> {
    path: &'a Path,
    dump: &'a Input,
    from_source: &'a FromSource,
}

impl Arguments {
    /// The seed is optional, so a word after `--shuffle` that is no number is a path.
    fn take_seed(&mut self) -> Option<u64> {
        let word = self.shuffle.take()?;
        let seed = word.as_ref().and_then(|word| word.to_str()?.parse().ok());
        self.paths.splice(..0, word.filter(|_| seed.is_none()));
        seed.or(Some(0))
    }
}

pub(super) fn run(mut arguments: Arguments) -> Result<Status, Failure> {
    let shuffle = arguments.take_seed().map(Shuffle::Compare);
    if arguments.paths.is_empty() {
        return Err(Failure::of_call(anyhow!("there is no file or folder to test")));
    }
    let mut tally = Tally::default();
    let wanted = if arguments.from_source.pipeline.is_some() { Wanted::Sources } else { Wanted::Dumps };
    let worst =
        input::for_each_file(&arguments.paths, wanted, |path| test(path, &arguments, shuffle, &mut tally));
    let Tally { passed, failed, skipped, .. } = tally;
    if passed + failed + skipped == 0 && worst == Status::Success {
        return Err(Failure::of_call(anyhow!(
            "there are no test cases; a test block starts with the line `-- ==`"
        )));
    }
    let skipped_part = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    say(&format!("{passed} passed, {failed} failed{skipped_part}"))?;
    if passed + failed == 0 && worst == Status::Success {
        return Err(Failure::of_work(anyhow!("every case was skipped, so nothing was tested")));
    }
    Ok(worst.max(if failed > 0 { Status::Failure } else { Status::Success }))
}

/// The status leaves failed cases out: they are in the tally.
fn test(
    path: &Path,
    arguments: &Arguments,
    shuffle: Option<Shuffle>,
    tally: &mut Tally,
) -> Result<Status, Failure> {
    let Arguments { settings, from_source, .. } = arguments;
    let (given_dump, text) = if from_source.pipeline.is_some() {
        (None, input::read_text(path)?.0)
    } else {
        let dump = Input::read(path, Reading::default())?;
        let text = dump.snapshot.text(dump.file).to_owned();
        (Some(dump), text)
    };
    let name = input::name_of(path);
    let blocks = Source::of_text(&name, &text);
    let mut to_run: Vec<Case> = Vec::new();
    for case in ide::case_blocks(&text).into_iter().flat_map(|block| block.cases) {
        match case.foregone_verdict() {
            Some(verdict) => tally.add(&blocks, &case, &verdict)?,
            None => to_run.push(case),
        }
    }
    if to_run.is_empty() {
        return Ok(Status::Success);
    }
    let prepare = || {
        let dump =
            given_dump.map_or_else(|| Input::read(&from_source.dump_of(path)?, Reading::default()), Ok)?;
        let runnable = run::runnable(&dump)?;
        let inherited =
            if settings.tuning.file.is_none() { tuning_beside(path, &runnable)? } else { Vec::new() };
        Ok((settings.options(&dump, &runnable, inherited)?, dump, runnable))
    };
    let (mut options, dump, runnable) = prepare().inspect_err(|_: &Failure| tally.failed += to_run.len())?;
    options.shuffle = shuffle;
    if let Some(note) = settings.placement_note(&runnable).filter(|note| tally.notes.insert(note.clone())) {
        print_to_stderr(&note);
    }
    let (mut terminal, statements) = (Terminal::new(&dump, &runnable), Source::new(&dump));
    let mut bench = Bench::new(Some(path), Subject { path, dump: &dump, from_source });
    for case in &to_run {
        let verdict = terminal.watch(|terminal| runnable.judge_with(case, &options, &mut bench, terminal));
        tally.add(&blocks, case, &verdict)?;
        if let Verdict::Failed(ide::TestFailure { cause: cause @ Some(_), .. }) = verdict {
            say(&statements.excerpts(cause, &[]))?;
        }
    }
    Ok(Status::Success)
}

fn tuning_beside(path: &Path, runnable: &Runnable) -> Result<Vec<Setting>, Failure> {
    let settings = tuning::beside(path, runnable).map_err(Failure::of_call)?;
    if !settings.is_empty() {
        print_to_stderr(&format!("note: tuning parameters are set from {}.tuning\n", path.display()));
    }
    Ok(settings)
}

impl Tally {
    fn add(&mut self, blocks: &Source<'_>, case: &Case, verdict: &Verdict) -> Result<(), Failure> {
        let (count, outcome) = match verdict {
            Verdict::Passed => (&mut self.passed, None),
            Verdict::Failed(failure) => (&mut self.failed, Some(format!("failed: {}", failure.message))),
            Verdict::Skipped(reason) => (&mut self.skipped, Some(format!("is skipped: {reason}"))),
        };
        *count += 1;
        outcome.map_or(Ok(()), |outcome| {
            say(&format!("{}: {} {outcome}", blocks.location(case.range), case.title()))
        })
    }
}

impl Reference for Subject<'_> {
    /// With `futhark c` if there is source, and else with our own back end.
    fn build(&self) -> anyhow::Result<PathBuf> {
        let executable = output::cached_build(
            &format!("{}.reference", std::path::absolute(self.path)?.display()),
            EXE_EXTENSION,
        )?;
        if self.from_source.pipeline.is_some() {
            self.from_source.with_compiler(|futhark| futhark.build(self.path, &executable))?;
        } else {
            let program = Program::new(
                &self.dump.snapshot,
                self.dump.file,
                BuildOptions::new(self.dump.name.clone()),
                &LoopPass::usual(),
            )?;
            self.cancellably(|is_cancelled| program.link(&executable, is_cancelled))?;
        }
        Ok(executable)
    }

    fn cancellably<T>(&self, work: impl FnOnce(IsCancelled<'_>) -> anyhow::Result<T>) -> anyhow::Result<T> {
        interrupt::deferring(|is_cancelled| work(is_cancelled))
    }
}

fn say(line: &str) -> Result<(), Failure> {
    print(anstream::stdout(), format!("{line}\n"))
}
