//! Where in the Futhark source a run failed, in the words of the compiler's executables.

use std::fmt;

use crate::{Exp, Stm};

/// Source locations, innermost first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceBacktrace(Vec<String>);

impl SourceBacktrace {
    /// `statements` are the one that failed, and then the calls that led to it.
    pub fn new<'a>(statements: impl IntoIterator<Item = &'a Stm>) -> SourceBacktrace {
        let chain = |stm: &'a Stm| match &stm.exp {
            Exp::Assert(assert) if assert.location.is_some() => assert.location.as_deref(),
            _ => stm.provenance.as_deref(),
        };
        SourceBacktrace(
            statements
                .into_iter()
                .filter_map(chain)
                .flat_map(|it| it.rsplit("->"))
                .map(str::to_owned)
                .collect(),
        )
    }

    /// The innermost location that is in a file of the user's.
    pub fn origin(&self) -> Option<&str> {
        self.0.iter().find(|location| !location.starts_with("/prelude/")).map(String::as_str)
    }
}

/// What follows the message of a failure. It is empty if no location is known.
impl fmt::Display for SourceBacktrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, location)| {
            write!(f, "{} #{depth:<2} {location}", if depth == 0 { "\n\nBacktrace:\n->" } else { "\n  " })
        })
    }
}
