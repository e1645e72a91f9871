//! `futhark-ir opt --explain` and `futhark-ir opt --list-passes`

use std::path::Path;

use ide::{ExplainedBinding, Pass, StageSummary};

use super::input::Input;
use super::report::Source;
use super::{Compilation, Failure, Status, compile, print};

pub(super) fn explain(file: &Path, compilation: &Compilation) -> Result<Status, Failure> {
    let input = compile::read(file, compilation)?;
    let explanation = input.snapshot.explain(input.file, compilation.passes());
    let explanation = explanation.map_err(|error| compile::failure(input, error))?;
    let source = Source::new(input);
    let bindings: String = explanation.bindings.iter().map(|it| binding_lines(input, &source, it)).collect();
    let gap = if bindings.is_empty() { "" } else { "\n" };
    print(std::io::stdout(), bindings + gap + &stage_table(&explanation.stages))?;
    Ok(Status::Success)
}

pub(super) fn list_passes() -> Result<Status, Failure> {
    let width = name_width();
    let lines = Pass::ALL.iter().map(|pass| format!("{:width$}  {}\n", pass.name(), pass.description()));
    print(std::io::stdout(), lines.collect::<String>())?;
    Ok(Status::Success)
}

/// Each line names its place and its variable, so that it still makes sense after `grep`.
fn binding_lines(input: &Input, source: &Source<'_>, binding: &ExplainedBinding) -> String {
    let name: Vec<&str> = input.snapshot.text(input.file)[binding.range].split_whitespace().collect();
    let subject = format!("{}: {}", source.location(binding.range), name.join(" "));
    let remarks = binding.remarks.iter().map(|remark| match remark.place {
        Some(place) => format!("{} at {}", remark.text, source.location(place)),
        None => remark.text.clone(),
    });
    binding.fate.iter().cloned().chain(remarks).map(|fact| format!("{subject} {fact}\n")).collect()
}

fn stage_table(stages: &[StageSummary]) -> String {
    let width = name_width();
    let mut table = format!("{:width$}  statements  change\n", "stage");
    let mut before: Option<usize> = None;
    for &StageSummary { name, statements, .. } in stages {
        let change = before.replace(statements).map(|before| statements as isize - before as isize);
        let change = change.map_or(String::new(), |change| format!("  {change:+6}"));
        table += &format!("{name:width$}  {statements:10}{change}\n");
    }
    table
}

fn name_width() -> usize {
    Pass::ALL.iter().map(|pass| pass.name().len()).max().unwrap_or_default()
}
