//! `futhark-ir opt --explain` and `futhark-ir opt --list-passes`

use std::path::Path;

use anyhow::anyhow;
use ide::{Fact, FactKind, Pass, StageSummary};

use super::input::Input;
use super::report::Source;
use super::{Compilation, DIFFERENTIATION, Failure, Status, compile, print};

pub(super) fn explain(
    file: &Path,
    compilation: &Compilation,
    hidden: &[FactKind],
) -> Result<Status, Failure> {
    if compilation.differentiates() {
        let cause = anyhow!(
            "--explain follows only the optimiser's passes, so leave `{DIFFERENTIATION}` out of --passes"
        );
        return Err(Failure::of_call(cause));
    }
    let (input, passes) = (compile::read(file, compilation)?, compilation.passes());
    let facts = input.snapshot.facts(input.file, passes).map_err(|error| compile::failure(input, error))?;
    let stages =
        input.snapshot.stages_with(input.file, passes).map_err(|error| compile::failure(input, error))?;
    let source = Source::new(input);
    let shown = facts.iter().filter(|fact| !hidden.contains(&fact.kind));
    let lines: String = shown.map(|fact| line(input, &source, fact)).collect();
    let gap = if lines.is_empty() { "" } else { "\n" };
    print(std::io::stdout(), lines + gap + &stage_table(&stages))?;
    Ok(Status::Success)
}

pub(super) fn list_passes() -> Result<Status, Failure> {
    let width = name_width();
    let differentiation = (
        DIFFERENTIATION,
        "replaces jvp, vjp and with_vjp by plain code; runs first, and only if it is named",
    );
    let passes = Pass::ALL.iter().map(|pass| (pass.name(), pass.description())).chain([differentiation]);
    let lines = passes.map(|(name, description)| format!("{name:width$}  {description}\n"));
    print(std::io::stdout(), lines.collect::<String>())?;
    Ok(Status::Success)
}

/// It names its place and its subject, so that it still makes sense after `grep`.
fn line(input: &Input, source: &Source<'_>, fact: &Fact) -> String {
    let name: Vec<&str> = input.snapshot.text(input.file)[fact.subject].split_whitespace().collect();
    let said = fact.phrase.render(str::to_owned, str::to_owned, |range| source.location(range));
    format!("{}: {} {said}\n", source.location(fact.subject), name.join(" "))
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
