//! Asks where a value came from, and then the same of its operands, and so on.

use std::collections::VecDeque;

use eval::debug::{Debugger, Origin, Refusal};
use rustc_hash::FxHashSet;

use super::{value_text, whereabouts};

/// Asking breadth first, this reaches about ten statements back.
const MOST_CAUSES: usize = 60;

/// A value, and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cause {
    /// A variable, or an element of one.
    pub subject: String,
    pub value: String,
    pub reason: Reason,
    /// Their positions among all causes.
    pub operands: Vec<usize>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reason {
    /// The operands of a statement are followed only for the first value that it explains.
    Statement {
        stop: usize,
        whereabouts: String,
        is_followed: bool,
    },
    Argument(String),
    Index,
    /// Such as an array of which no one element is meant.
    Unknown,
}

/// The first cause is about `subject`, at the stop where the run stands. The run ends up at an earlier one.
pub fn why(debugger: &mut Debugger<'_>, subject: &str) -> Result<Vec<Cause>, Refusal> {
    debugger.origin(0, subject)?;
    let (mut causes, mut followed) = (Vec::<Cause>::new(), FxHashSet::default());
    let mut questions = VecDeque::from([(None::<usize>, debugger.time(), subject.trim().to_owned())]);
    while let Some((user, time, subject)) = questions.pop_front() {
        let number = causes.len();
        debugger.go_to(time)?;
        let value =
            debugger.evaluate(0, &subject).map_or_else(|_| "undefined".to_owned(), |it| value_text(&it));
        let reason = match debugger.origin(0, &subject) {
            Ok(Origin::Stop { time, element }) => {
                debugger.go_to(time)?;
                let stop = debugger.stack().next().expect("it stands at a stop").stop;
                let operands = debugger.operands(0, element)?;
                let is_followed =
                    operands.is_empty() || (number + questions.len() < MOST_CAUSES && followed.insert(stop));
                questions
                    .extend(operands.into_iter().filter(|_| is_followed).map(|it| (Some(number), time, it)));
                Reason::Statement { stop, whereabouts: whereabouts(debugger), is_followed }
            }
            Ok(Origin::Argument(argument)) => Reason::Argument(argument),
            Ok(Origin::Index) => Reason::Index,
            _ => Reason::Unknown,
        };
        causes.push(Cause { subject, value, reason, operands: Vec::new() });
        user.into_iter().for_each(|user| causes[user].operands.push(number));
    }
    Ok(causes)
}
