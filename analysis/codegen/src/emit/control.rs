//! Branches and loops.

use std::mem;

use ir::{Binding, Body, Case, Loop, LoopForm, Match, PrimType, Scalar};
use itertools::Itertools;

use super::scope::Scope;
use super::slot::Slot;
use super::{Emitter, Value};
use crate::c::{self, Atom, Code};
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
                self.keep_alive(&array.clone());
            }
        });
        let inits: Vec<Value> = (0..pattern.len()).map(|index| self.initial_value(loop_, index)).collect();
        let mut slots = Vec::new();
        for (index, (binding, init)) in pattern.iter().zip(inits).enumerate() {
            let slot = match &init {
                Value::Acc(_) => Slot::Known(init.clone()),
                Value::Array(view) if self.origins.stays_in_place(loop_, index) => {
                    Slot::Buffer(self.writable(view.clone()))
                }
                _ => {
                    let slot = self.declare_local_slot(binding);
                    self.store(&slot, &init);
                    slot
                }
            };
            slots.push(slot);
        }
        let (head, counter) = match &loop_.form {
            LoopForm::For { index, bound } => {
                let (i, bound) = (self.names.variable(index.name), self.atom(*bound));
                let head = format!("for ({} {i} = 0; {i} < {bound}; {i}++)", c::type_name(bound.ty()));
                (head, Some((index.name, Atom::Var(i, bound.ty()))))
            }
            LoopForm::While(condition) => {
                let param = loop_.params.iter().position(|param| Some(param.name) == condition.as_var());
                let state = param.map_or_else(|| self.value(*condition), |param| slots[param].peek());
                (format!("while ({})", state.atom()), None)
            }
        };
        self.repeat(head, |this| {
            this.enter(&loop_.body);
            if let Some((name, counter)) = counter {
                this.bind(name, Value::Scalar(counter));
            }
            let params = this.read_slots(&slots, &loop_.params);
            this.bind_all(&loop_.params, params);
            let results = this.run(&loop_.body);
            this.replace(&slots, results);
            this.leave();
        });
        self.claim(&slots, pattern)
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

    /// The compiler accepts a program that goes on to use what a loop consumed, so that gets a copy.
    fn initial_value(&mut self, loop_: &Loop, index: usize) -> Value {
        let init = self.value(loop_.inits[index]);
        let consumed = init.as_view().filter(|_| loop_.params[index].ty.unique);
        let Some((view, name)) = consumed.zip(loop_.inits[index].as_var()) else { return init };
        let Some(memory) = view.memory() else { return init };
        let shares_memory =
            |&&other: &&ir::Operand| self.value(other).as_view().and_then(View::memory) == Some(memory);
        if self.is_needed_later(name, memory) || loop_.inits.iter().filter(shares_memory).count() > 1 {
            Value::Array(self.temporary_copy(view))
        } else {
            init
        }
    }
}
