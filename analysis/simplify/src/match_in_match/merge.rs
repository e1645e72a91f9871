//! Carries out a plan: puts an arm of the second match at the end of each path through the first.

use std::sync::Arc;

use ir::*;

use super::Merger;
use super::continuation::Continuation;
use super::leaves::{Exit, Outcome, bind};
use super::plan::{Arm, Plan, Transport};
use crate::{lifted, origins};

const RULE: &str = "match-in-match";

/// In a chain, each match would otherwise get a list of all the later ones.
const MAX_ORIGINS: usize = 64;

/// What the paths through the first match get.
struct Endings<'a> {
    continuation: &'a Continuation,
    /// Each arm, and whether it has to be copied.
    arms: Vec<(Body, bool)>,
    pattern: Vec<Binding>,
    returns: Vec<Type>,
}

impl Merger<'_, '_> {
    pub(super) fn merge(&mut self, continuation: Continuation, plan: Plan) -> Stm {
        let Continuation { first, second, extra_results, .. } = &continuation;
        (self.budget, self.changed) = (self.budget - plan.growth, true);
        let pattern = [&extra_results[..], &second.pattern].concat();
        let existentials = bind(&pattern, (0..).map(|index| Operand::Ext(index, Part::WHOLE)));
        let mut returns: Vec<Type> = pattern.iter().map(|binding| binding.ty.plain()).collect();
        returns.substitute(&existentials);
        pattern.iter().for_each(|binding| self.cx.record.rewritten(binding.name, RULE));
        let kept: TagSet = extra_results.iter().map(|binding| binding.name.tag).collect();
        for binding in first.pattern.iter().filter(|binding| !kept.contains(&binding.name.tag)) {
            self.cx.record.removed(binding.name, RULE);
        }
        let arms = plan.arms.into_iter().map(|arm| self.prepare(arm, second)).collect();
        let mut endings = Endings { continuation: &continuation, arms, pattern: pattern.clone(), returns };
        let mut merged = Stm::clone(first);
        self.extend(&mut merged, &plan.exits, &continuation.unknown_outcome(), &mut endings);
        let more = origins::of(second);
        origins::add(&mut merged, &more[..more.len().min(MAX_ORIGINS)]);
        Stm { pattern, ..merged }
    }

    /// What stands for the arm where it is reached, and whether that has to be copied.
    fn prepare(&mut self, Arm { mut prelude, mut body, transport }: Arm, second: &Stm) -> (Body, bool) {
        let renamed = prelude.rename(&mut self.cx.builder.tags);
        self.cx.record.copied(&renamed);
        prelude.iter().for_each(|stm| self.cx.builder.declare(&stm.pattern));
        body.substitute(&renamed.into_iter().map(|(tag, name)| (tag, name.into())).collect());
        body.stms.splice(..0, prelude);
        match transport {
            Transport::Drop | Transport::Move => (body, false),
            Transport::Copy => (body, true),
            Transport::Lift(params) => {
                self.body(&mut body);
                self.cx.builder.attribute_to(second);
                (lifted::lift(self.cx, params, body, &second.pattern), true)
            }
        }
    }

    /// Makes a match give the results of the merged one. Its pattern is left to the caller.
    fn extend(&mut self, stm: &mut Stm, exits: &[Exit], outcome: &Outcome, endings: &mut Endings<'_>) {
        let Exp::Match(match_) = &mut stm.exp else { unreachable!("only matches have exits") };
        match_.returns = endings.returns.clone();
        for (arm, exit) in match_.bodies_mut().zip(exits) {
            let outcome = outcome.through(&stm.pattern, arm);
            match exit {
                Exit::Arm(index) => self.append(arm, *index, &outcome, endings),
                Exit::Nested(position, exits) => {
                    let mut nested = Arc::unwrap_or_clone(arm.stms.remove(*position));
                    self.extend(&mut nested, exits, &outcome, endings);
                    nested.pattern = endings.pattern.clone();
                    let pattern = &mut nested.pattern;
                    let fresh: Vec<Name> =
                        pattern.iter().map(|x| self.cx.builder.tags.fresh(x.name.base)).collect();
                    pattern.substitute(&bind(&endings.pattern, fresh.iter().map(|&name| name.into())));
                    pattern.iter_mut().zip(&fresh).for_each(|(binding, &name)| binding.name = name);
                    self.cx.builder.declare(pattern);
                    arm.results = fresh.into_iter().map(|name| Operand::Var(name).into()).collect();
                    arm.stms.push(Arc::new(nested));
                }
            }
        }
    }

    fn append(&mut self, leaf: &mut Body, index: usize, outcome: &Outcome, endings: &mut Endings<'_>) {
        let Continuation { first, extra_results, .. } = endings.continuation;
        let (arm, is_copied) = &mut endings.arms[index];
        let mut ending = if *is_copied { arm.clone() } else { std::mem::take(arm) };
        if *is_copied {
            self.cx.record.copied(&ending.rename(&mut self.cx.builder.tags));
        }
        ending.results.splice(..0, extra_results.iter().map(|binding| Operand::Var(binding.name).into()));
        ending.substitute(&bind(&first.pattern, outcome.values.iter().copied()));
        for_each_binder(&ending, |binding| self.cx.builder.declare(std::slice::from_ref(binding)));
        for cert in &outcome.certs {
            let of_stms = ending.stms.iter_mut().map(|stm| &mut Arc::make_mut(stm).certs);
            let all = of_stms.chain(ending.results.iter_mut().map(|result| &mut result.certs));
            all.filter(|certs| !certs.contains(cert)).for_each(|certs| certs.push(*cert));
        }
        leaf.stms.append(&mut ending.stms);
        leaf.results = ending.results;
    }
}
