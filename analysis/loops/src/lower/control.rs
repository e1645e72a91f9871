//! Branches and loops.

use std::mem;

use ir::prim::BinKind;
use ir::{Binding, Body, Case, Loop, LoopForm, Match, PrimType};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::counted::Span;
use super::scope::Scope;
use super::slot::Slot;
use super::view::View;
use super::{Lowering, Value};
use crate::code::{Atom, Block, Instr, Kind, Order, Var};
use crate::writer::Writes;

/// A branch whose results are not stored yet, since their slots depend on what the other branches give.
struct Branch {
    code: Block,
    scope: Scope,
    results: Vec<Value>,
}

impl Lowering<'_> {
    pub(super) fn match_(&mut self, match_: &Match, pattern: &[Binding]) -> Vec<Value> {
        if match_.cases.is_empty() {
            self.enter(&match_.default);
            let results = self.run(&match_.default);
            self.leave_with_results();
            return results;
        }
        let destinations: Vec<Option<View>> = pattern
            .iter()
            .map(|binding| {
                self.known_shape(binding).and_then(|shape| self.take_destination(binding.name, &shape))
            })
            .collect();
        let branches: Vec<Branch> = match_.bodies().map(|body| self.branch(body, &destinations)).collect();
        let mut slots = Vec::new();
        for (index, (binding, destination)) in pattern.iter().zip(destinations).enumerate() {
            // No two branches bind the same variable, so what all of them give is from outside.
            slots.push(
                match (branches.iter().map(|branch| &branch.results[index]).all_equal_value(), destination) {
                    (Ok(value), _) => Slot::Known(value.clone()),
                    (Err(_), Some(destination)) => Slot::Buffer(destination),
                    (Err(_), None) => self.declare_local_slot(binding),
                },
            );
        }
        let conditions = match_.cases.iter().map(|case| self.case_condition(match_, case)).collect_vec();
        let finish = |branch: Branch| {
            let outer = mem::replace(&mut self.out.block, branch.code);
            self.scopes.push(branch.scope);
            slots.iter().zip(&branch.results).for_each(|(slot, result)| self.store(slot, result));
            self.leave();
            mem::replace(&mut self.out.block, outer)
        };
        let mut blocks = branches.into_iter().map(finish).collect_vec();
        let (default, origin) = (blocks.pop().unwrap_or_default(), self.out.origin);
        let chain = conditions.into_iter().zip(blocks).rfold(default, |otherwise, (condition, then)| {
            vec![Instr { kind: Kind::If(condition, then, otherwise), origin }]
        });
        self.out.block.extend(chain);
        self.claim(&slots, pattern)
    }

    pub(super) fn loop_(&mut self, loop_: &Loop, pattern: &[Binding]) -> Vec<Value> {
        ir::for_each_name(&loop_.body, |name| {
            if let Some(array @ Value::Array(_)) = self.values.get(&name.tag) {
                self.keep_alive(&array.clone(), 1);
            }
        });
        let inits = self.initial_values(loop_);
        let mut slots = Vec::new();
        for (index, (binding, init)) in pattern.iter().zip(inits).enumerate() {
            let slot = match init {
                Value::Acc(_) => Slot::Known(init),
                Value::Array(view) if self.origins.stays_in_place(loop_, index) => Slot::Buffer(view),
                _ => {
                    let slot = self.declare_local_slot(binding);
                    self.store(&slot, &init);
                    slot
                }
            };
            slots.push(slot);
        }
        match &loop_.form {
            LoopForm::For { index, bound } => {
                let bound = self.atom(*bound);
                let counter = self.out.supply.var(index.name, bound.ty());
                self.count(counter, &Span::up_to(bound.into()), Order::Sequential, |this| {
                    this.loop_iteration(loop_, Some(counter), &slots)
                });
            }
            LoopForm::While(condition) => {
                let param = loop_.params.iter().position(|param| Some(param.name) == condition.as_var());
                let state = param.map_or_else(|| self.value(*condition), |param| slots[param].peek());
                let body = self.repeated(|this| this.loop_iteration(loop_, None, &slots));
                self.out.push(Kind::While(state.atom(), body));
            }
        }
        self.claim(&slots, pattern)
    }

    fn loop_iteration(&mut self, loop_: &Loop, counter: Option<Var>, slots: &[Slot]) {
        let body = &loop_.body;
        self.enter(body);
        if let (LoopForm::For { index, .. }, Some(counter)) = (&loop_.form, counter) {
            self.bind(index.name, Value::Scalar(counter.into()));
        }
        let params = self.read_slots(slots, &loop_.params);
        self.bind_all(&loop_.params, params);
        let results = self.run(body);
        self.replace(slots, results);
        self.leave();
    }

    fn branch(&mut self, body: &Body, destinations: &[Option<View>]) -> Branch {
        let (offered, mut results) = (self.offer_destinations(body, destinations), Vec::new());
        self.enter(body);
        let code = self.nested(|this| results = this.run(body));
        self.withdraw_destinations(offered);
        Branch { code, scope: self.suspend(), results }
    }

    fn case_condition(&mut self, match_: &Match, case: &Case) -> Atom {
        let mut tests = Vec::new();
        for (&scrutinee, value) in match_.scrutinees.iter().zip(&case.values) {
            let scrutinee = self.atom(scrutinee);
            tests.extend(value.map(|value| match (value.ty(), value.bits()) {
                (PrimType::Bool, 0) => self.out.not(scrutinee),
                (PrimType::Bool, _) => scrutinee,
                _ => self.out.binary(BinKind::Eq, scrutinee, value),
            }));
        }
        self.out.all(tests)
    }

    fn initial_values(&mut self, loop_: &Loop) -> Vec<Value> {
        let inits = self.values(&loop_.inits);
        let pointers = inits.iter().filter_map(|init| init.as_view()?.memory());
        let repeated: FxHashSet<Var> = pointers.duplicates().collect();
        let initial_value = |index: usize| match self.unshared_initial_value(loop_, index, &repeated) {
            Value::Array(view) if self.origins.stays_in_place(loop_, index) => {
                Value::Array(self.writable(view))
            }
            other => other,
        };
        (0..inits.len()).map(initial_value).collect()
    }

    /// The compiler accepts a program that goes on to use what a loop consumed, so that gets a copy.
    /// `repeated` has the memory that several initial values view.
    fn unshared_initial_value(&mut self, loop_: &Loop, index: usize, repeated: &FxHashSet<Var>) -> Value {
        let init = self.value(loop_.inits[index]);
        let consumed = init.as_view().filter(|_| loop_.params[index].ty.unique);
        let Some((view, name)) = consumed.zip(loop_.inits[index].as_var()) else { return init };
        let Some(memory) = view.memory().filter(|_| !self.sole_views.contains(&name.tag)) else {
            return init;
        };
        if self.is_needed_later(name, memory) || repeated.contains(&memory) {
            Value::Array(self.temporary_copy(view))
        } else {
            init
        }
    }
}
