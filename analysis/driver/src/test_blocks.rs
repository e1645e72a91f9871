//! Test cases in comments, in the form that `futhark test` uses.

mod inputs;
mod judge;
mod parse;
mod shuffled;
#[cfg(test)]
mod tests;

use std::io;

use itertools::Itertools;
use regex_lite::Regex;
use syntax::TextRange;

pub use self::parse::case_blocks;

/// The comment lines from a `-- ==` on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaseBlock {
    pub range: TextRange,
    /// One for each input and entry point. If the rest of the block cannot be read, a last one fails and says why.
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub range: TextRange,
    pub(crate) entry: String,
    pub(crate) name: Option<String>,
    pub(crate) input: Input,
    pub(crate) expected: Expectation,
}

#[derive(Clone, Debug)]
pub(crate) enum Input {
    Given(Values),
    /// Types with their sizes, and constants.
    Random(String),
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Text(String),
    /// A path from the program's folder.
    File(String),
}

#[derive(Clone, Debug)]
pub(crate) enum Expectation {
    /// Any results will do.
    Success,
    Values(Values),
    /// The results of [`TestBench::reference_output`].
    Auto,
    Error(Regex),
    Skipped(&'static str),
    /// Why the text is no case.
    Malformed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(TestFailure),
    Skipped(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestFailure {
    pub message: String,
    /// In the test block.
    pub range: TextRange,
    /// The statement at which the run failed, if it did.
    pub cause: Option<TextRange>,
}

/// What cases need from outside the program.
pub trait TestBench {
    /// The values in the file that a case names, unpacked if they are compressed.
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>>;

    /// What another implementation of the program prints, for `auto output`.
    fn reference_output(&mut self, entry: &str, input: &[u8]) -> Result<Vec<u8>, String>;
}

impl Case {
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// Names the entry point and the input, as in "`main` on data/16.in".
    pub fn title(&self) -> String {
        const MAX_CHARS: usize = 40;
        let braced = |text: &str| {
            let words = text.split_whitespace().join(" ");
            format!("{{ {words:.MAX_CHARS$}{} }}", if words.chars().count() > MAX_CHARS { "…" } else { "" })
        };
        let input = match (&self.name, &self.input) {
            _ if matches!(self.expected, Expectation::Malformed(_)) => return "the test block".to_owned(),
            (Some(name), _) => format!("\"{name}\""),
            (None, Input::Given(Values::Text(text))) if text.is_empty() => {
                return format!("`{}`", self.entry);
            }
            (None, Input::Given(Values::Text(text))) => braced(text),
            (None, Input::Given(Values::File(path))) => path.clone(),
            (None, Input::Random(types)) => format!("random {}", braced(types)),
        };
        format!("`{}` on {input}", self.entry)
    }

    /// The verdict of a case that is skipped or malformed, which needs no program.
    pub fn foregone_verdict(&self) -> Option<Verdict> {
        match &self.expected {
            Expectation::Skipped(reason) => Some(Verdict::Skipped((*reason).to_owned())),
            Expectation::Malformed(message) => Some(self.failed(message.clone())),
            Expectation::Success | Expectation::Values(_) | Expectation::Auto | Expectation::Error(_) => None,
        }
    }

    fn failed(&self, message: String) -> Verdict {
        Verdict::Failed(TestFailure { message, range: self.range, cause: None })
    }
}
