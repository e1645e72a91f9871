//! Branches and loops.

use std::mem;

use ir::{Binding, Body, Case, Loop, LoopForm, Match, Name, Operand, PrimType, Scalar};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::counted::{Counted, Span};
use super::scope::Scope;
use super::slot::Slot;
use super::{Emitter, Value};
use crate::c::{Atom, Code, Ident};
use crate::prim;
use crate::view::View;

/// A branch whose results are not stored yet, since their slots depend on what the other branches give.
struct Branch {
    code: Code,
    scope: Scope,
    results: Vec<Value>,
}

impl Emitter<'_> {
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
            // No two branches declare the same identifier, so what all of them give is from outside.
            slots.push(
                match (branches.iter().map(|branch| &branch.results[index]).all_equal_value(), destination) {
                    (Ok(value), _) => Slot::Known(value.clone()),
                    (Err(_), Some(destination)) => Slot::Buffer(destination),
                    (Err(_), None) => self.declare_local_slot(binding),
                },
            );
        }
        for (index, branch) in branches.into_iter().enumerate() {
            let otherwise = if index == 0 { "" } else { "} else " };
            let test =
                match_.cases.get(index).map(|case| format!("if ({}) ", self.case_condition(match_, case)));
            self.code.line(format_args!("{otherwise}{}{{", test.unwrap_or_default()));
            let outer = mem::replace(&mut self.code, branch.code);
            self.scopes.push(branch.scope);
            slots.iter().zip(&branch.results).for_each(|(slot, result)| self.store(slot, result));
            self.leave();
            let inner = mem::replace(&mut self.code, outer);
            self.code.append(inner);
        }
        self.code.line("}");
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
            LoopForm::For { index, bound } => self.for_loop(loop_, index.name, *bound, &slots),
            LoopForm::While(condition) => {
                let param = loop_.params.iter().position(|param| Some(param.name) == condition.as_var());
                let state = param.map_or_else(|| self.value(*condition), |param| slots[param].peek());
                self.repeat(format_args!("while ({})", state.atom()), |this| {
                    this.loop_iteration(loop_, &loop_.body, None, &slots);
                });
            }
        }
        self.claim(&slots, pattern)
    }

    pub(super) fn loop_iteration(
        &mut self,
        loop_: &Loop,
        body: &Body,
        counter: Option<Atom>,
        slots: &[Slot],
    ) {
        self.enter(body);
        if let (LoopForm::For { index, .. }, Some(counter)) = (&loop_.form, counter) {
            self.bind(index.name, Value::Scalar(counter));
        }
        let params = self.read_slots(slots, &loop_.params);
        self.bind_all(&loop_.params, params);
        let results = self.run(body);
        self.replace(slots, results);
        self.leave();
    }

    fn for_loop(&mut self, loop_: &Loop, index: Name, size: Operand, slots: &[Slot]) {
        let (counter, bound) = (self.names.variable(index), self.atom(size));
        let atom = Atom::Var(counter.clone(), bound.ty());
        let iteration =
            |this: &mut Self, body: &Body| this.loop_iteration(loop_, body, Some(atom.clone()), slots);
        if bound.ty() != PrimType::I64 {
            return self.count_up(&counter, &bound, |this| iteration(this, &loop_.body));
        }
        let span = &Span::up_to((&bound).into());
        self.counted(
            &Counted { counter, span, size, names: &[index], body: &loop_.body, is_independent: false },
            iteration,
        );
    }

    fn branch(&mut self, body: &Body, destinations: &[Option<View>]) -> Branch {
        let nested = self.code.nested();
        let outer = mem::replace(&mut self.code, nested);
        let offered = self.offer_destinations(body, destinations);
        self.enter(body);
        let results = self.run(body);
        self.withdraw_destinations(offered);
        Branch { code: mem::replace(&mut self.code, outer), scope: self.suspend(), results }
    }

    fn case_condition(&self, match_: &Match, case: &Case) -> String {
        let test = |(&scrutinee, value): (&ir::Operand, &Option<Scalar>)| {
            let (scrutinee, value) = (self.atom(scrutinee), (*value)?);
            Some(match value.ty() {
                PrimType::Bool => format!("{}{scrutinee}", if value.bits() == 0 { "!" } else { "" }),
                ty => prim::binary(ir::prim::BinKind::Eq.at(ty), &scrutinee, &Atom::Const(value)),
            })
        };
        let tests = match_.scrutinees.iter().zip(&case.values).filter_map(test).join(" && ");
        if tests.is_empty() { "1".to_owned() } else { tests }
    }

    fn initial_values(&mut self, loop_: &Loop) -> Vec<Value> {
        let inits = self.values(&loop_.inits);
        let pointers = inits.iter().filter_map(|init| Some(&init.as_view()?.memory()?.pointer));
        let repeated: FxHashSet<&Ident> = pointers.duplicates().collect();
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
    fn unshared_initial_value(&mut self, loop_: &Loop, index: usize, repeated: &FxHashSet<&Ident>) -> Value {
        let init = self.value(loop_.inits[index]);
        let consumed = init.as_view().filter(|_| loop_.params[index].ty.unique);
        let Some((view, name)) = consumed.zip(loop_.inits[index].as_var()) else { return init };
        let Some(memory) = view.memory().filter(|_| !self.sole_views.contains(&name.tag)) else {
            return init;
        };
        if self.is_needed_later(name, memory) || repeated.contains(&memory.pointer) {
            Value::Array(self.temporary_copy(view))
        } else {
            init
        }
    }
}
