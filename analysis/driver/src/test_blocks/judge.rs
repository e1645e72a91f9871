//! Runs a case, and holds its outcome against what is expected.

use std::io::ErrorKind;

use eval::value::{self, Role};
use eval::{FailureKind, Monitor, Value};
use ir::InterfaceValue;
use itertools::{Itertools, izip};
use regex_lite::Regex;

use super::{Case, Expectation, Input, TestBench, TestFailure, Values, Verdict, inputs};
use crate::run::{RunFailure, RunOptions, Runnable};

/// As in `futhark test`, a float may be off by this share of its array's largest element, or of 1.
const TOLERANCE: f64 = 0.002;

const MAX_SHOWN_ELEMENTS: usize = 24;

/// What the compiler's executables say when the shapes of the arguments do not fit their types.
const INVALID_SIZES: &str = "entry point arguments have invalid sizes.";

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
        let run = || Trial { runnable: self, case, bench }.run(options, monitor).err();
        case.foregone_verdict().or_else(run).unwrap_or(Verdict::Passed)
    }
}

impl Trial<'_> {
    fn run(mut self, options: &RunOptions, monitor: &mut dyn Monitor) -> Result<(), Verdict> {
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
        match (&case.expected, runnable.run(&case.entry, &input, options, monitor).result) {
            (Expectation::Error(pattern), Ok(found)) => {
                let found = found.iter().map(abbreviate).join(" ");
                Err(case.failed(format!("expected an error that matches `{pattern}`, found {{ {found} }}")))
            }
            (_, Ok(found)) => {
                let difference =
                    izip!(&interface.outputs, &expected, &found).find_map(|(output, expected, found)| {
                        Some(format!("result `{}`{}", output.path, difference(expected, found)?))
                    });
                difference.map_or(Ok(()), |difference| Err(case.failed(difference)))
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
    ) -> Result<Vec<Value>, Verdict> {
        let case = self.case;
        let bytes = match &case.expected {
            Expectation::Values(values) => self.bytes_of(values)?,
            Expectation::Auto => (self.bench.reference_output(&case.entry, input))
                .map_err(|cause| case.failed(format!("there is no `auto output`: {cause}")))?,
            _ => return Ok(Vec::new()),
        };
        value::read_with_warnings(&bytes, outputs, Role::Result, &mut |warning| monitor.warn(warning))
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

/// To follow the name of the result. Both values have the same type.
fn difference(expected: &Value, found: &Value) -> Option<String> {
    let contrast = |expected: &Value, found: &Value| {
        format!(": expected {}, found {}", abbreviate(expected), abbreviate(found))
    };
    if expected.shape != found.shape {
        return Some(contrast(expected, found));
    }
    let position = first_difference(expected, found)?;
    if expected.shape.is_empty() {
        return Some(contrast(expected, found));
    }
    let mut rest = position;
    let reversed_index = expected.shape.iter().rev().map(|&size| {
        let at = rest % size;
        rest /= size;
        at
    });
    let index = reversed_index.collect_vec().iter().rev().join(", ");
    Some(format!(" at [{index}]{}", contrast(&expected.element(position), &found.element(position))))
}

fn first_difference(expected: &Value, found: &Value) -> Option<usize> {
    let ty = expected.ty.element;
    let mut pairs = expected.elements.iter().zip(&found.elements);
    if !ty.is_float() {
        return pairs.position(|(expected, found)| expected != found);
    }
    let magnitudes = expected.elements.iter().map(|&bits| ty.widen(bits).abs());
    let tolerance = TOLERANCE * magnitudes.filter(|magnitude| magnitude.is_finite()).fold(1.0, f64::max);
    let is_close = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance;
    pairs.position(|(&expected, &found)| !is_close(ty.widen(expected), ty.widen(found)))
}

fn abbreviate(value: &Value) -> String {
    if value.elements.len() <= MAX_SHOWN_ELEMENTS {
        value.to_string()
    } else {
        format!("an array of type {}", value.sized_type())
    }
}
