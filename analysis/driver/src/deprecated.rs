//! Released items that nothing here needs any more.

#![allow(deprecated)]

use std::io;

use eval::Monitor;
use regex_lite::Regex;
use syntax::TextRange;

use crate::test_blocks::{Expectation, Input, Values};
use crate::{Case, CaseBlock, RunOptions, Runnable, TestBench, TestFailure, Verdict};

#[deprecated(note = "use `CaseBlock`")]
#[derive(Clone, Debug)]
pub struct TestBlock {
    pub range: TextRange,
    pub cases: Vec<TestCase>,
    /// Why the rest of the block, after `cases`, cannot be read.
    pub error: Option<TestFailure>,
}

#[deprecated(note = "use `Case`, which may have data files, random input and `auto output`")]
#[derive(Clone, Debug)]
pub struct TestCase {
    pub range: TextRange,
    pub entry: String,
    pub name: Option<String>,
    pub input: String,
    pub expected: Expected,
}

#[deprecated(note = "use `Case`")]
#[derive(Clone, Debug)]
pub enum Expected {
    /// Any results will do.
    Success,
    /// In the text format.
    Values(String),
    Error(Regex),
    /// The case is not to be run, for this reason.
    Skipped(&'static str),
}

/// A [`TestCase`] needs nothing from outside.
struct NoBench;

impl From<CaseBlock> for TestBlock {
    fn from(block: CaseBlock) -> TestBlock {
        const FILE: Expected = Expected::Skipped("values from a file are not supported");
        let (mut cases, mut error) = (Vec::new(), None);
        for Case { range, entry, name, input, expected } in block.cases {
            let expected = match (&input, expected) {
                (_, Expectation::Malformed(message)) => {
                    error = Some(TestFailure { message, range, cause: None });
                    continue;
                }
                (_, Expectation::Skipped(reason)) => Expected::Skipped(reason),
                (Input::Random(_), _) => Expected::Skipped("`random input` is not supported"),
                (Input::Given(Values::File(_)), _) | (_, Expectation::Values(Values::File(_))) => FILE,
                (_, Expectation::Auto) => Expected::Skipped("`auto output` is not supported"),
                (_, Expectation::Success) => Expected::Success,
                (_, Expectation::Values(Values::Text(text))) => Expected::Values(text),
                (_, Expectation::Error(pattern)) => Expected::Error(pattern),
            };
            let input = match input {
                Input::Given(Values::Text(text)) | Input::Random(text) => text,
                Input::Given(Values::File(_)) => String::new(),
            };
            cases.push(TestCase { range, entry, name, input, expected });
        }
        TestBlock { range: block.range, cases, error }
    }
}

impl TestCase {
    pub fn skip_reason(&self) -> Option<&'static str> {
        if let Expected::Skipped(reason) = self.expected { Some(reason) } else { None }
    }
}

impl Runnable {
    /// A case with a [`TestCase::skip_reason`] does not pass.
    #[deprecated(note = "use `Runnable::judge`")]
    pub fn test(&self, case: &TestCase, monitor: &mut dyn Monitor) -> Result<(), TestFailure> {
        let TestCase { range, entry, name, input, expected } = case.clone();
        let expected = match expected {
            Expected::Success => Expectation::Success,
            Expected::Values(text) => Expectation::Values(Values::Text(text)),
            Expected::Error(pattern) => Expectation::Error(pattern),
            Expected::Skipped(reason) => Expectation::Skipped(reason),
        };
        let case = Case { range, entry, name, input: Input::Given(Values::Text(input)), expected };
        match self.judge(&case, &RunOptions::default(), &mut NoBench, monitor) {
            Verdict::Passed => Ok(()),
            Verdict::Failed(failure) => Err(failure),
            Verdict::Skipped(reason) => {
                Err(TestFailure { message: format!("the case is skipped: {reason}"), range, cause: None })
            }
        }
    }
}

impl TestBench for NoBench {
    fn read(&mut self, _path: &str) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn reference_output(&mut self, _entry: &str, _input: &[u8]) -> Result<Vec<u8>, String> {
        Err("it is not supported".to_owned())
    }
}
