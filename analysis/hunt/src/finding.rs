//! What a hunt has found.

use std::sync::Arc;

use ir::Rep;
use syntax::TextRange;

use crate::complaint::Complaint;
use crate::trial::{Params, Trial};

pub(crate) const FRONT_END: &str = "front end";
pub(crate) const CODE_GENERATION: &str = "code generation";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    #[default]
    None,
    WrongResult,
    IllTyped,
    Crash,
    Hang,
}

#[derive(Default)]
#[non_exhaustive]
pub struct Finding {
    pub verdict: Verdict,
    /// As the compiler's log names it, or `front end` or `code generation`.
    pub pass: Option<String>,
    /// Which pass of the pipeline it is, counted from 1.
    pub number: Option<usize>,
    /// Where passes have no flag, those that cannot be told from `pass`.
    pub suspects: Vec<String>,
    /// What the compiler said, how the result is wrong, or what was tried in vain.
    pub message: String,
    /// For `futhark dev`, to show the fault.
    pub flags: Vec<String>,
    pub wrong: Option<WrongResult>,
    /// The program on either side of the pass, as far as the compiler prints it.
    pub before: Option<Snapshot>,
    pub after: Option<Snapshot>,
    pub pinpoint: Option<Pinpoint>,
    /// What could not be checked, and why.
    pub notes: Vec<String>,
    pub(crate) bug: Option<Bug>,
}

#[derive(Clone)]
#[non_exhaustive]
pub struct Snapshot {
    pub text: Arc<str>,
    pub rep: Rep,
}

/// The values are in Futhark's text format.
#[derive(Clone)]
#[non_exhaustive]
pub struct WrongResult {
    pub entry: String,
    pub input: String,
    /// Each as `NAME=VALUE`.
    pub params: Vec<String>,
    pub expected: String,
    /// The results, or the error.
    pub got: String,
}

/// The first statement that goes wrong.
#[non_exhaustive]
pub struct Pinpoint {
    /// In [`Finding::after`].
    pub range: TextRange,
    pub message: String,
    /// Its place in the `.fut` source.
    pub origin: Option<String>,
}

/// What it takes to see the fault again in another program.
#[derive(Clone)]
pub(crate) struct Bug {
    pub(crate) culprit: Culprit,
    pub(crate) sign: Sign,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Culprit {
    Stage(usize),
    CodeGeneration,
}

#[derive(Clone)]
pub(crate) enum Sign {
    Complaint(Complaint),
    Wrong { trial: Trial, params: Params, fails: bool },
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::None => "none",
            Verdict::WrongResult => "wrong-result",
            Verdict::IllTyped => "ill-typed",
            Verdict::Crash => "crash",
            Verdict::Hang => "hang",
        }
    }

    /// What the pass does.
    pub(crate) fn deed(self) -> &'static str {
        match self {
            Verdict::None => "is right",
            Verdict::WrongResult => "makes the program go wrong",
            Verdict::IllTyped => "makes the program ill-typed",
            Verdict::Crash => "crashes",
            Verdict::Hang => "hangs",
        }
    }
}

impl Finding {
    /// One sentence, such as "`tile loops` (pass 16) crashes".
    pub fn headline(&self) -> String {
        match self.number.filter(|_| self.suspects.is_empty()) {
            _ if self.pass.is_none() => "no pass is at fault".to_owned(),
            Some(number) => format!("{} (pass {number}) {}", self.culprit(), self.verdict.deed()),
            None => format!("{} {}", self.culprit(), self.verdict.deed()),
        }
    }

    pub fn can_be_reduced(&self) -> bool {
        self.bug.is_some()
    }

    pub(crate) fn culprit(&self) -> String {
        match self.pass.as_deref().unwrap_or_default() {
            _ if self.suspects.len() > 1 => format!("one of `{}`", self.suspects.join("`, `")),
            FRONT_END => format!("the {FRONT_END}"),
            CODE_GENERATION => CODE_GENERATION.to_owned(),
            pass => format!("`{pass}`"),
        }
    }

    pub(crate) fn of_complaint(pass: &str, complaint: &Complaint) -> Finding {
        let (verdict, message) = (complaint.verdict, complaint.message.clone());
        Finding { verdict, pass: Some(pass.to_owned()), message, ..Finding::default() }
    }
}
