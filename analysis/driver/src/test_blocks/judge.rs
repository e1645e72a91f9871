//! Runs a case, and holds its outcome against what is expected.

use std::io::ErrorKind;

use eval::value::{self, Packed, Role};
use eval::{FailureKind, Monitor, Settings, Value};
use ir::InterfaceValue;
use itertools::{Itertools, izip};
use regex_lite::Regex;

use super::{Case, Expectation, Input, TestBench, TestFailure, Values, Verdict, inputs, shuffled};
use crate::run::{RunFailure, RunOptions, Runnable};

/// What the compiler's executables say when the shapes of the arguments do not fit their types.
const INVALID_SIZES: &str = "entry point arguments have invalid sizes.";

/// Arguments, and maybe results.
type Example = (Vec<Value>, Option<Vec<Value>>);

struct Trial<'a> {
    runnable: &'a Runnable,
    case: &'a Case,
    bench: &'a mut dyn TestBench,
}

impl Runnable {
    pub fn judge(
        &self,
        case: &Case,
        options: &RunOptions,
        bench: &mut dyn TestBench,
        monitor: &mut dyn Monitor,
    ) -> Verdict {
        self.judge_with(case, &options.into(), bench, monitor)
    }

    /// With [`Settings::shuffle`], a case must pass as written, and its results must not depend on the order.
    pub fn judge_with(
        &self,
        case: &Case,
        settings: &Settings,
        bench: &mut dyn TestBench,
        monitor: &mut dyn Monitor,
    ) -> Verdict {
        let run = || Trial { runnable: self, case, bench }.run(settings, monitor).err();
        case.foregone_verdict().or_else(run).unwrap_or(Verdict::Passed)
    }

    /// The arguments of a case, with large random sizes scaled down, and its results if it states them. `None` if it is to be skipped.
    pub fn small_example(&self, case: &Case, bench: &mut dyn TestBench) -> Result<Option<Example>, String> {
        let reason = |verdict: Verdict| match verdict {
            Verdict::Failed(TestFailure { message, .. }) | Verdict::Skipped(message) => message,
            Verdict::Passed => String::new(),
        };
        match case.foregone_verdict() {
            Some(Verdict::Skipped(_)) => return Ok(None),
            Some(malformed) => return Err(reason(malformed)),
            None => {}
        }
        let interface = self.interface(&case.entry).map_err(|failure| failure.message)?;
        let mut trial = Trial { runnable: self, case, bench };
        let read =
            |bytes: Vec<u8>, types, role| value::read(&bytes, types, role).map_err(|error| error.to_string());
        let (input, output) = match (&case.input, &case.expected) {
            (Input::Random(words), _) => {
                (inputs::random(&inputs::scaled_down(words), &interface.inputs)?, None)
            }
            (Input::Given(input), Expectation::Values(output)) => {
                let output = read(trial.bytes_of(output).map_err(reason)?, &interface.outputs, Role::Result)?;
                (trial.bytes_of(input).map_err(reason)?, Some(output))
            }
            (Input::Given(input), _) => (trial.bytes_of(input).map_err(reason)?, None),
        };
        Ok(Some((read(input, &interface.inputs, Role::Argument)?, output)))
    }
}

impl Trial<'_> {
    fn run(mut self, settings: &Settings, monitor: &mut dyn Monitor) -> Result<(), Verdict> {
        let Trial { runnable, case, .. } = self;
        let interface = runnable.interface(&case.entry).map_err(|failure| case.failed(failure.message))?;
        let input = match &case.input {
            Input::Given(values) => self.bytes_of(values)?,
            Input::Random(words) => {
                inputs::random(words, &interface.inputs).map_err(|error| case.failed(error))?
            }
        };
        // It comes before the run, which would be in vain if a file is missing.
        let expected = self.expected_results(&input, &interface.outputs, monitor)?;
        let mut as_written = settings.clone();
        as_written.shuffle = None;
        match (&case.expected, runnable.run_with(&case.entry, &input, &as_written, monitor).result) {
            (Expectation::Error(pattern), Ok(found)) => {
                let found = found.iter().map(Packed::abridged).join(" ");
                Err(case.failed(format!("expected an error that matches `{pattern}`, found {{ {found} }}")))
            }
            (_, Ok(found)) => {
                let difference =
                    izip!(&interface.outputs, &expected, &found).find_map(|(output, expected, found)| {
                        Some(format!("result `{}`{}", output.path, expected.difference(found)?))
                    });
                difference.map_or(Ok(()), |difference| Err(case.failed(difference)))?;
                shuffled::judge(runnable, case, &input, &found, settings, monitor)
            }
            (expected, Err(failure)) => {
                let wanted = match expected {
                    Expectation::Error(pattern) if self.is_expected(&failure, pattern) => return Ok(()),
                    Expectation::Error(pattern) if pattern.as_str().is_empty() => {
                        "the program to fail".to_owned()
                    }
                    Expectation::Error(pattern) => format!("an error that matches `{pattern}`"),
                    _ => "results".to_owned(),
                };
                let message =
                    format!("expected {wanted}, found the error: {}", runnable.with_origin(&failure));
                Err(Verdict::Failed(TestFailure { message, range: case.range, cause: failure.range }))
            }
        }
    }

    /// There are none if any will do.
    fn expected_results(
        &mut self,
        input: &[u8],
        outputs: &[InterfaceValue],
        monitor: &mut dyn Monitor,
    ) -> Result<Vec<Packed<'static>>, Verdict> {
        let case = self.case;
        let bytes = match &case.expected {
            Expectation::Values(values) => self.bytes_of(values)?,
            Expectation::Auto => (self.bench.reference_output(&case.entry, input))
                .map_err(|cause| case.failed(format!("there is no `auto output`: {cause}")))?,
            _ => return Ok(Vec::new()),
        };
        value::read_packed(&bytes, outputs, Role::Result, &mut |warning| monitor.warn(warning))
            .map(|values| values.into_iter().map(Packed::into_owned).collect())
            .map_err(|error| case.failed(format!("the expected output is invalid: {error}")))
    }

    fn bytes_of(&mut self, values: &Values) -> Result<Vec<u8>, Verdict> {
        match values {
            Values::Text(text) => {
                inputs::without_strings(text).map(String::into_bytes).map_err(|error| self.case.failed(error))
            }
            Values::File(path) => self.bench.read(path).map_err(|error| match error.kind() {
                ErrorKind::NotFound => Verdict::Skipped(format!("the data file {path} is missing")),
                _ => self.case.failed(format!("cannot read {path}: {error}")),
            }),
        }
    }

    /// A pattern may be written for our message, or for all that the compiler's executable would print.
    fn is_expected(&self, failure: &RunFailure, pattern: &Regex) -> bool {
        let as_compiled = match failure.kind {
            FailureKind::Assert | FailureKind::Fault => {
                format!("{}{}", failure.message, self.runnable.source_backtrace(failure))
            }
            // Only a wrong size has a place in the program.
            FailureKind::Usage if failure.range.is_some() => INVALID_SIZES.to_owned(),
            // A slip in the input must not pass for the failure that a bare `error:` is after.
            FailureKind::Usage => return !pattern.as_str().is_empty() && pattern.is_match(&failure.message),
            FailureKind::Cancelled => return false,
        };
        pattern.is_match(&failure.message) || pattern.is_match(&format!("Error: {as_compiled}\n"))
    }
}
