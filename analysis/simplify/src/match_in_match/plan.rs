//! Decides how each arm of the second match gets to the places that reach it, and what that costs.

use std::sync::Arc;

use ir::*;

use super::continuation::Continuation;
use super::leaves::Exit;
use super::{Merger, add_uses, binds_any, ordinary_match};
use crate::extent::{Extent, MAX_DEPTH};
use crate::lifted;

/// An arm of at most so many statements is no dearer to copy than to call.
const MAX_COPIED: usize = 2;
/// In a chain an arm moves once for each link, and grows as it goes. After so many moves it is lifted,
/// which keeps the time linear and the nesting shallow.
const MAX_MOVES: usize = 32;
/// Each path through the first match is tried against each case of the second, and gets all its results.
const MAX_CASES_AND_RESULTS: usize = 256;

pub(super) struct Plan {
    pub(super) exits: Vec<Exit>,
    pub(super) arms: Vec<Arm>,
    /// How many statements the function gains.
    pub(super) growth: usize,
}

pub(super) struct Arm {
    /// The statements between the matches that it needs.
    pub(super) prelude: Vec<Arc<Stm>>,
    pub(super) body: Body,
    pub(super) transport: Transport,
}

pub(super) enum Transport {
    /// Nothing reaches the arm.
    Drop,
    Move,
    Copy,
    /// It becomes a function with these parameters.
    Lift(Vec<Binding>),
}

impl Plan {
    pub(super) fn moves_an_arm(&self) -> bool {
        self.arms.iter().any(|arm| matches!(arm.transport, Transport::Move))
    }
}

impl Merger<'_, '_> {
    /// `moves` is how often the arms have been moved already.
    pub(super) fn plan(&self, continuation: &Continuation, moves: usize) -> Option<Plan> {
        let Continuation { first, second, inside, .. } = continuation;
        let gives_scalars = |stm: &Stm| stm.pattern.iter().all(|binding| binding.ty.is_prim());
        // A kernel cannot always allocate an array whose size a branch decides.
        if self.cx.rep == Rep::Gpu && !(gives_scalars(first) && gives_scalars(second)) {
            return None;
        }
        let match_ =
            ordinary_match(second).filter(|it| it.cases.len() + it.returns.len() <= MAX_CASES_AND_RESULTS)?;
        let exits = continuation.exits()?;
        let mut uses = vec![0; match_.cases.len() + 1];
        let depth = self.depth + Exit::count(&exits, &mut uses);
        let (mut arms, mut added) = (Vec::new(), 0);
        for (body, uses) in match_.bodies().zip(uses) {
            let prelude = needed_by(body, inside);
            let whole = Body { stms: [&prelude[..], &body.stms].concat(), ..body.clone() };
            let Extent { statements: size, nesting: height } = Extent::of(&whole);
            let (transport, cost) = match uses {
                0 => (Transport::Drop, 0),
                2.. if fails(body) => return None,
                _ if size <= MAX_COPIED && height == 0 => (Transport::Copy, uses * size),
                1 if moves < MAX_MOVES && depth + height <= MAX_DEPTH => (Transport::Move, size),
                _ if gives_scalars(second) => {
                    (Transport::Lift(lifted::parameters(self.cx, &whole)?), size + uses)
                }
                _ => return None,
            };
            added += cost;
            arms.push(Arm { prelude, body: body.clone(), transport });
        }
        let growth = added.saturating_sub(count_statements(second));
        (growth <= self.budget).then_some(Plan { exits, arms, growth })
    }
}

fn needed_by(body: &Body, stms: &[Arc<Stm>]) -> Vec<Arc<Stm>> {
    let (mut used, mut needed) = (TagSet::default(), Vec::new());
    add_uses(&mut used, body);
    for stm in stms.iter().rev() {
        if binds_any(stm, &used) {
            add_uses(&mut used, stm);
            needed.insert(0, stm.clone());
        }
    }
    needed
}

/// Whether the arm is a failure path, which is never worth a copy or a function.
fn fails(arm: &Body) -> bool {
    let never = Operand::from(Scalar::bool(false));
    arm.stms.iter().any(|stm| matches!(&stm.exp, Exp::Assert(assert) if assert.condition == never))
}
