//! What the compiler says when it fails.

use itertools::Itertools;

use crate::{Call, Ending, Verdict};

const TYPE_ERROR: &str = "Type error after pass '";
const OWN_FAULTS: [&str; 3] = ["Internal compiler error", "Known compiler limitation", "CallStack (from"];
const PLEASANTRIES: [&str; 4] = ["Please report", "  https://", "Revise your program", "Inferred type"];
/// After an internal error the compiler may print the whole program.
const MOST_LINES: usize = 20;

#[derive(Clone)]
pub(crate) struct Complaint {
    pub(crate) verdict: Verdict,
    pub(crate) message: String,
    /// Whether the compiler owns up to it, rather than refusing the program.
    pub(crate) is_own_fault: bool,
}

impl Complaint {
    /// `None` if the call succeeded.
    pub(crate) fn of(call: &Call) -> Option<Complaint> {
        let is_noise = |line: &&str| {
            line.starts_with("[  +")
                || OWN_FAULTS[..2].iter().chain(&PLEASANTRIES).any(|it| line.starts_with(it))
        };
        let lines = call.stderr.lines().filter(|line| !is_noise(line)).take(MOST_LINES);
        let message = lines.map(|line| format!("{line:.300}")).join("\n").trim().to_owned();
        let (verdict, message) = match call.ending {
            Ending::Success => return None,
            Ending::TimedOut => {
                (Verdict::Hang, format!("the compiler did not end within {:.1} s", call.time.as_secs_f32()))
            }
            _ if message.contains("out of memory") || message.contains("Unable to commit") => {
                (Verdict::Hang, "the compiler ran out of memory".to_owned())
            }
            _ if message.contains(TYPE_ERROR) || message.starts_with("After internalisation") => {
                (Verdict::IllTyped, message)
            }
            Ending::Signal if message.is_empty() => {
                (Verdict::Crash, "a signal ended the compiler".to_owned())
            }
            Ending::Failure | Ending::Signal => (Verdict::Crash, message),
        };
        let is_own_fault = verdict != Verdict::Crash
            || call.ending == Ending::Signal
            || OWN_FAULTS.iter().any(|it| call.stderr.contains(it));
        Some(Complaint { verdict, message, is_own_fault })
    }

    /// The pass that the compiler itself holds responsible.
    pub(crate) fn pass(&self) -> Option<&str> {
        Some(self.message.split_once(TYPE_ERROR)?.1.split_once('\'')?.0)
    }

    /// Whether this is the same failure, maybe with other variables.
    pub(crate) fn is_like(&self, other: &Complaint) -> bool {
        self.verdict == other.verdict && (self.verdict == Verdict::Hang || self.gist() == other.gist())
    }

    /// The pass, the words before the first name or number, and where in its own source the compiler gave up.
    fn gist(&self) -> (Option<&str>, Vec<&str>, Option<&str>) {
        let is_context = |line: &&str| {
            ["Type error", "In ", "Inside ", "When ", " "].iter().any(|it| line.starts_with(it))
        };
        let headline = self.message.lines().find(|line| !is_context(line)).unwrap_or_default();
        let is_plain = |word: &&str| word.chars().all(|c| c.is_ascii_alphabetic() || ".,:!'-".contains(c));
        let site = self.message.split_once("called at ").and_then(|(_, rest)| rest.split_whitespace().next());
        (self.pass(), headline.split_whitespace().take_while(is_plain).collect(), site)
    }
}
