//! Runs a case, and holds its outcome against what is expected.

use eval::value::{self, Role};
use eval::{FailureKind, Monitor, Value};
use itertools::{Itertools, izip};

use super::{Expected, TestCase, TestFailure};
use crate::run::{RunOptions, Runnable};

/// As in `futhark test`, a float may be off by this share of its array's largest element, or of 1.
const TOLERANCE: f64 = 0.002;

const MAX_SHOWN_ELEMENTS: usize = 24;

impl Runnable {
    /// A case with a [`TestCase::skip_reason`] does not pass.
    pub fn test(&self, case: &TestCase, monitor: &mut dyn Monitor) -> Result<(), TestFailure> {
        let fail = |message: String| TestFailure { message, range: case.range, cause: None };
        if let Some(reason) = case.skip_reason() {
            return Err(fail(format!("the case is skipped: {reason}")));
        }
        let outputs = self.interface(&case.entry).map_err(|failure| fail(failure.message))?.outputs;
        let result = self.run(&case.entry, case.input.as_bytes(), &RunOptions::default(), monitor).result;
        match (&case.expected, result) {
            (Expected::Values(text), Ok(found)) => {
                let expected = value::read(text.as_bytes(), &outputs, Role::Result)
                    .map_err(|error| fail(format!("the expected output is invalid: {error}")))?;
                let difference = izip!(&outputs, &expected, &found).find_map(|(output, expected, found)| {
                    let difference = difference(expected, found)?;
                    Some(format!("result `{}`{difference}", output.path))
                });
                difference.map(fail).map_or(Ok(()), Err)
            }
            (Expected::Error(pattern), Ok(found)) => {
                let found = found.iter().map(abbreviate).join(" ");
                Err(fail(format!("expected an error that matches `{pattern}`, found {{ {found} }}")))
            }
            (_, Ok(_)) => Ok(()),
            (expected, Err(failure)) => {
                let is_expected = |pattern: &regex_lite::Regex| match failure.kind {
                    FailureKind::Assert | FailureKind::Fault => pattern.is_match(&failure.message),
                    // A slip in the input must not pass for the failure that a bare `error:` is after.
                    FailureKind::Usage => !pattern.as_str().is_empty() && pattern.is_match(&failure.message),
                    FailureKind::Cancelled => false,
                };
                let wanted = match expected {
                    Expected::Error(pattern) if is_expected(pattern) => return Ok(()),
                    Expected::Error(pattern) if pattern.as_str().is_empty() => {
                        "the program to fail".to_owned()
                    }
                    Expected::Error(pattern) => format!("an error that matches `{pattern}`"),
                    _ => "results".to_owned(),
                };
                let message = format!("expected {wanted}, found the error: {}", failure.message);
                Err(TestFailure { cause: failure.range, ..fail(message) })
            }
        }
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
