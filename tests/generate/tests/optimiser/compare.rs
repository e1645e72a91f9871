//! Holds each stage of the optimiser against the source.

use std::panic::{AssertUnwindSafe, catch_unwind};

use check::{Code, Severity};
use eval::FailureKind;
use futhark_ir_generate::{NEEDED, Outcome, Sample, interpret, same_values, show_values};
use ir::{Program, Rep};
use simplify::{Optimiser, Pass};

pub(crate) struct Problem {
    pub(crate) culprit: Culprit,
    pub(crate) message: String,
}

#[derive(PartialEq)]
pub(crate) enum Culprit {
    Generator,
    Stage(&'static str),
}

/// Guarded code gets these, and so do the asserts that are meant to fail.
const EXPECTED_WARNINGS: [Code; 3] = [Code::OutOfBounds, Code::DivisionByZero, Code::AssertFails];

/// Returns how many of the inputs give results.
pub(crate) fn compare(sample: &Sample, passes: &[Pass]) -> Result<usize, Problem> {
    let of_generator = |message| Problem { culprit: Culprit::Generator, message };
    let source = read_back(&sample.program).map_err(of_generator)?;
    let expected: Vec<Outcome> =
        sample.inputs.iter().map(|inputs| interpret(&source, &sample.entry, inputs)).collect();
    if let Some(failure) =
        expected.iter().filter_map(|it| it.as_ref().err()).find(|it| it.kind != FailureKind::Assert)
    {
        return Err(of_generator(failure.message.clone()));
    }
    let optimiser = Optimiser::new(source, Rep::Soacs, passes, Default::default());
    let stages = catch_unwind(AssertUnwindSafe(|| optimiser.stages(&|| {})))
        .map_err(|_| Problem { culprit: Culprit::Stage("some pass"), message: "it panicked".to_owned() })?;
    for stage in stages {
        let verdict = read_back(&stage.program).and_then(|program| {
            sample.inputs.iter().zip(&expected).try_for_each(|(inputs, expected)| {
                let found = interpret(&program, &sample.entry, inputs);
                if may_replace(expected, &found) {
                    return Ok(());
                }
                let (inputs, expected, found) = (show_values(inputs), show(expected), show(&found));
                Err(format!("\ninputs:   {inputs}\nexpected: {expected}\nfound:    {found}"))
            })
        });
        verdict.map_err(|message| Problem {
            culprit: Culprit::Stage(stage.name),
            message: format!("{message}\nThe stage:\n{}", ir::print::program(&stage.program).text),
        })?;
    }
    Ok(expected.iter().filter(|outcome| outcome.is_ok()).count())
}

/// Prints, parses and checks.
fn read_back(program: &Program) -> Result<Program, String> {
    let parse = syntax::Parse::new(ir::print::program(program).text);
    let lowered = lower::Lowered::new(&parse, None);
    if !parse.errors().is_empty() || !lowered.root().problems().is_empty() {
        return Err(format!("{:?} {:?}", parse.errors(), lowered.root().problems()));
    }
    // Warnings count too, since they tell what only one compiler overlooks.
    let diagnostics = check::check_program(&lowered.program, Rep::Soacs);
    match diagnostics
        .into_iter()
        .find(|found| found.severity <= Severity::Warning && !EXPECTED_WARNINGS.contains(&found.code))
    {
        Some(found) => Err(found.message),
        None => Ok(lowered.program),
    }
}

fn may_replace(expected: &Outcome, found: &Outcome) -> bool {
    match (expected, found) {
        (Ok(expected), Ok(found)) => same_values(expected, found),
        (Ok(_), Err(_)) => false,
        (Err(failure), Ok(_)) => failure.message != NEEDED,
        // A fault means that an operation has lost its certificate.
        (Err(_), Err(failure)) => failure.kind == FailureKind::Assert,
    }
}

fn show(outcome: &Outcome) -> String {
    match outcome {
        Ok(values) => show_values(values),
        Err(failure) => format!("{:?}: {}", failure.kind, failure.message),
    }
}
