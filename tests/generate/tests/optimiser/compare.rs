//! Holds each stage of the optimiser against the source.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use check::{Code, Severity};
use eval::{Failure, FailureKind, Monitor, Value};
use futhark_ir_generate::{ENTRY, NEEDED, Sample};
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

type Outcome = Result<Vec<Value>, Failure>;

/// Guarded code gets these, and so do the asserts that are meant to fail.
const EXPECTED_WARNINGS: [Code; 3] = [Code::OutOfBounds, Code::DivisionByZero, Code::AssertFails];

/// Far more than any generated program takes.
const MAX_STEPS: u64 = 200_000_000;

/// Returns how many of the inputs give results.
pub(crate) fn compare(sample: &Sample, passes: &[Pass]) -> Result<usize, Problem> {
    let of_generator = |message| Problem { culprit: Culprit::Generator, message };
    let source = read_back(&sample.program).map_err(of_generator)?;
    let expected: Vec<Outcome> = sample.inputs.iter().map(|inputs| run(&source, inputs)).collect();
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
                let found = run(&program, inputs);
                if may_replace(expected, &found) {
                    return Ok(());
                }
                let (inputs, expected, found) = (show(&Ok(inputs.clone())), show(expected), show(&found));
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

fn run(program: &Program, inputs: &[Value]) -> Outcome {
    struct Limit;
    impl Monitor for Limit {
        fn trace(&mut self, _: &str) {}

        fn poll(&mut self, steps: u64) -> ControlFlow<()> {
            if steps > MAX_STEPS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    }
    eval::run(program, ENTRY, inputs, &Default::default(), &mut Limit).result
}

fn may_replace(expected: &Outcome, found: &Outcome) -> bool {
    match (expected, found) {
        (Ok(expected), Ok(found)) => expected.iter().map(canonical).eq(found.iter().map(canonical)),
        (Ok(_), Err(_)) => false,
        (Err(failure), Ok(_)) => failure.message != NEEDED,
        // A fault means that an operation has lost its certificate.
        (Err(_), Err(failure)) => failure.kind == FailureKind::Assert,
    }
}

/// The value with all NaNs alike.
fn canonical(value: &Value) -> Value {
    let ty = value.ty.element;
    let element = |&bits| if ty.is_float() && ty.widen(bits).is_nan() { u64::MAX } else { bits };
    Value { elements: value.elements.iter().map(element).collect(), ..value.clone() }
}

fn show(outcome: &Outcome) -> String {
    match outcome {
        Ok(values) => values.iter().map(Value::to_string).collect::<Vec<_>>().join(" "),
        Err(failure) => format!("{:?}: {}", failure.kind, failure.message),
    }
}
