//! `futhark-ir test`

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use ide::{TestCase, TestFailure};

use super::input::{self, Input};
use super::report::Source;
use super::run::{self, Terminal};
use super::{Failure, Reading, Status, print};

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

pub(super) fn run(paths: &[PathBuf]) -> Result<Status, Failure> {
    let mut tally = Tally::default();
    let worst = input::for_each_dump(paths, |path| test(path, &mut tally));
    let Tally { passed, failed, skipped } = tally;
    if passed + failed + skipped == 0 && worst == Status::Success {
        return Err(Failure::of_call(anyhow!(
            "there are no test cases; a test block starts with the line `-- ==`"
        )));
    }
    let skipped = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    say(&format!("{passed} passed, {failed} failed{skipped}"))?;
    Ok(worst.max(if failed > 0 { Status::Failure } else { Status::Success }))
}

/// The status leaves failed cases out: they are in the tally.
fn test(path: &Path, tally: &mut Tally) -> Result<Status, Failure> {
    let input = Input::read(path, Reading::default())?;
    let source = Source::new(&input);
    let blocks = input.snapshot.test_blocks(input.file);
    for error in blocks.iter().filter_map(|block| block.error.as_ref()) {
        tally.failed += 1;
        say_failure(&source, "the test block is malformed", error)?;
    }
    let mut to_run: Vec<&TestCase> = Vec::new();
    for case in blocks.iter().flat_map(|block| &block.cases) {
        if let Some(reason) = case.skip_reason() {
            tally.skipped += 1;
            say(&format!("{}: {} is skipped: {reason}", source.location(case.range), title(case)))?;
        } else {
            to_run.push(case);
        }
    }
    if to_run.is_empty() {
        return Ok(Status::Success);
    }
    let runnable = run::runnable(&input).inspect_err(|_| tally.failed += to_run.len())?;
    let mut terminal = Terminal::new(&input, &runnable);
    for case in to_run {
        if let Err(failure) = runnable.test(case, &mut terminal) {
            tally.failed += 1;
            say_failure(&source, &format!("{} failed", title(case)), &failure)?;
        } else {
            tally.passed += 1;
        }
    }
    Ok(Status::Success)
}

fn title(case: &TestCase) -> String {
    match &case.name {
        Some(name) => format!("`{}` on \"{name}\"", case.entry),
        None => format!("`{}`", case.entry),
    }
}

fn say_failure(source: &Source<'_>, heading: &str, failure: &TestFailure) -> Result<(), Failure> {
    say(&format!("{}: {heading}: {}", source.location(failure.range), failure.message))?;
    failure.cause.map_or(Ok(()), |cause| say(&source.excerpts(Some(cause), &[])))
}

fn say(line: &str) -> Result<(), Failure> {
    print(anstream::stdout(), format!("{line}\n"))
}
