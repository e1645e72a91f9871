//! The ways out of a match, and the arm of the next match that each leads to.

use ir::prim::BinKind;
use ir::*;

use super::continuation::Continuation;
use super::{binds_any, is_cheap, ordinary_match, uses_any};

/// What happens at the end of one arm of the first match.
pub(super) enum Exit {
    /// It goes on in this arm of the second.
    Arm(usize),
    /// That depends on the match at this position in the arm, whose own arms have these exits.
    Nested(usize, Vec<Exit>),
}

/// What the first match gives on one path through it, and the certificates of those results.
#[derive(Clone)]
pub(super) struct Outcome {
    pub(super) values: Vec<Operand>,
    pub(super) certs: Vec<Name>,
}

impl Exit {
    /// Counts the uses of each arm, and returns how deep the deepest one is.
    pub(super) fn count(exits: &[Exit], uses: &mut [usize]) -> usize {
        let depths = exits.iter().map(|exit| match exit {
            Exit::Arm(arm) => {
                uses[*arm] += 1;
                1
            }
            Exit::Nested(_, exits) => 1 + Exit::count(exits, uses),
        });
        depths.max().unwrap_or(0)
    }
}

impl Outcome {
    /// The outcome once the match that binds `pattern` has taken `arm`.
    pub(super) fn through(&self, pattern: &[Binding], arm: &Body) -> Outcome {
        let mut outcome = self.clone();
        let results = bind(pattern, arm.values());
        outcome.values.substitute(&results);
        outcome.certs.substitute(&results);
        outcome.certs.extend(arm.results.iter().flat_map(|result| &result.certs));
        outcome
    }
}

impl Continuation {
    /// The exit of each arm of the first match, if every path through it decides the second.
    pub(super) fn exits(&self) -> Option<Vec<Exit>> {
        self.exits_of(&self.first, &self.unknown_outcome())
    }

    pub(super) fn unknown_outcome(&self) -> Outcome {
        let values = self.first.pattern.iter().map(|binding| binding.name.into()).collect();
        Outcome { values, certs: self.second.certs.clone() }
    }

    fn exits_of(&self, stm: &Stm, outcome: &Outcome) -> Option<Vec<Exit>> {
        let exit = |arm: &Body| {
            let outcome = outcome.through(&stm.pattern, arm);
            if let Some(taken) = self.arm_taken(&outcome) {
                return Some(Exit::Arm(taken));
            }
            let position = last_match(arm)?;
            Some(Exit::Nested(position, self.exits_of(&arm.stms[position], &outcome)?))
        };
        ordinary_match(stm)?.bodies().map(exit).collect()
    }

    fn arm_taken(&self, outcome: &Outcome) -> Option<usize> {
        let mut known = bind(&self.first.pattern, outcome.values.iter().copied());
        let value = |known: &Substitution, operand: Operand| match operand {
            Operand::Var(name) => known.get(&name.tag)?.as_const(),
            operand => operand.as_const(),
        };
        for stm in &self.inside {
            let folded = match stm.exp {
                Exp::Operand(x) => value(&known, x),
                Exp::Un(op, x) => value(&known, x).map(|x| op.fold(x)),
                Exp::Conv(op, x) => value(&known, x).map(|x| op.fold(x)),
                Exp::Bin(op, x, y) => value(&known, x).zip(value(&known, y)).and_then(|(x, y)| op.fold(x, y)),
                _ => None,
            };
            known.extend(folded.map(|folded| (stm.pattern[0].name.tag, folded.into())));
        }
        let Match { scrutinees, cases, .. } = ordinary_match(&self.second)?;
        for (index, case) in cases.iter().enumerate() {
            let tests = case.values.iter().zip(scrutinees).filter_map(|(&wanted, &x)| Some((wanted?, x)));
            let answers: Vec<Option<Scalar>> = tests
                .map(|(wanted, x)| BinKind::Eq.at(wanted.ty()).fold(wanted, value(&known, x)?))
                .collect();
            if !answers.contains(&Some(Scalar::bool(false))) {
                return (!answers.contains(&None)).then_some(index);
            }
        }
        Some(cases.len())
    }
}

pub(super) fn bind(pattern: &[Binding], values: impl Iterator<Item = Operand>) -> Substitution {
    pattern.iter().map(|binding| binding.name.tag).zip(values).collect()
}

/// The position of a statement that gives results of the arm, and that could be its last.
fn last_match(arm: &Body) -> Option<usize> {
    let position = arm.stms.iter().rposition(|stm| !is_cheap(stm))?;
    let stm = &arm.stms[position];
    let results: TagSet = arm.values().filter_map(|value| Some(value.as_var()?.tag)).collect();
    let bound: TagSet = stm.pattern.iter().map(|binding| binding.name.tag).collect();
    let is_read = uses_any(&arm.stms[position + 1..], |name| bound.contains(&name.tag));
    (binds_any(stm, &results) && !is_read).then_some(position)
}
