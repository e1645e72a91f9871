//! Test cases in comments, in the form that `futhark test` uses.

mod judge;
mod parse;
#[cfg(test)]
mod tests;

use regex_lite::Regex;
use syntax::TextRange;

pub use self::parse::test_blocks;

/// The comment lines from a `-- ==` on.
#[derive(Clone, Debug)]
pub struct TestBlock {
    pub range: TextRange,
    /// One for each input and entry point.
    pub cases: Vec<TestCase>,
    /// Why the rest of the block, after `cases`, cannot be read.
    pub error: Option<TestFailure>,
}

#[derive(Clone, Debug)]
pub struct TestCase {
    pub range: TextRange,
    pub entry: String,
    pub name: Option<String>,
    pub input: String,
    pub expected: Expected,
}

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestFailure {
    pub message: String,
    /// In the test block.
    pub range: TextRange,
    /// The statement at which the run failed, if it did.
    pub cause: Option<TextRange>,
}

impl TestCase {
    pub fn skip_reason(&self) -> Option<&'static str> {
        match self.expected {
            Expected::Skipped(reason) => Some(reason),
            _ => None,
        }
    }
}
