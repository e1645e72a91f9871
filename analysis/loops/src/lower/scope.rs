//! Bodies, the lifetimes of their variables, and the references that they hold.
//!
//! Each reference to a block belongs to one scope, which releases it after the last statement that uses
//! a view of it. Nested scopes borrow. A count changes only when an array goes into a slot.

use ir::{Binding, Body, Lambda, Name, Stm, Tag, TagMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::references::References;
use super::view::View;
use super::{Lowering, Value};
use crate::code::{Block, Home, Kind, Var};
use crate::writer::Writes;

#[derive(Default)]
pub(super) struct Scope {
    /// The statement being lowered. The results count as one more.
    position: usize,
    last_use: TagMap<usize>,
    /// For each pointer, the last use of the variables of this scope that view it.
    needed_until: FxHashMap<Var, usize>,
    owned: References,
    bound: Vec<Tag>,
    repeats: bool,
}

impl Scope {
    fn needs_later(&self, memory: Var) -> bool {
        self.needed_until.get(&memory).is_some_and(|&last| last > self.position)
    }

    fn need(&mut self, value: &Value, position: usize) {
        if let Some(memory) = value.as_view().and_then(View::memory) {
            let last = self.needed_until.entry(memory).or_default();
            *last = position.max(*last);
        }
    }
}

impl Lowering<'_> {
    /// Starts the scope in which the parameters of `body` are bound and its statements run.
    pub(super) fn enter(&mut self, body: &Body) {
        let mut last_use = TagMap::default();
        for (position, stm) in body.stms.iter().enumerate() {
            ir::for_each_name(stm, |name| _ = last_use.insert(name.tag, position));
        }
        ir::for_each_name(&body.results[..], |name| _ = last_use.insert(name.tag, body.stms.len()));
        self.scopes.push(Scope { last_use, ..Scope::default() });
    }

    /// Lowers the statements of the body that was entered, and gives its results.
    pub(super) fn run(&mut self, body: &Body) -> Vec<Value> {
        self.run_and(body, |_, _| {})
    }

    /// As `run`, and calls `after` when a statement has bound its variables.
    pub(super) fn run_and(&mut self, body: &Body, mut after: impl FnMut(&mut Self, &Stm)) -> Vec<Value> {
        let (outer, copiers) = (self.out.origin, self.copiers(body));
        for (position, stm) in body.stms.iter().enumerate() {
            self.out.origin = Some(stm.id);
            for binding in &stm.pattern {
                if let Some(&copier) = copiers.get(&binding.name.tag) {
                    self.offer_place(binding, &body.stms[position..=copier]);
                }
            }
            let values = self.statement(stm);
            stm.pattern.iter().for_each(|binding| drop(self.destinations.remove(&binding.name.tag)));
            self.bind_all(&stm.pattern, values);
            after(self, stm);
            let scope = self.scope();
            let dead = scope.owned.remove_dead(scope.position, &scope.needed_until);
            scope.position += 1;
            self.release(dead.into_iter());
            self.out.origin = outer;
        }
        body.values().map(|result| self.value(result)).collect()
    }

    pub(super) fn leave(&mut self) {
        let owned = self.suspend().owned;
        self.release(owned.iter());
    }

    /// Ends a scope that has no block of its own, and hands what its results need to the enclosing one.
    pub(super) fn leave_with_results(&mut self) {
        let owned = self.suspend().owned;
        owned.iter().for_each(|memory| self.own(memory));
    }

    /// Takes the scope off the stack, with its references. Its variables end here.
    pub(super) fn suspend(&mut self) -> Scope {
        let mut scope = self.scopes.pop().expect("a scope was entered");
        scope.bound.drain(..).for_each(|tag| drop(self.values.remove(&tag)));
        scope
    }

    /// Lowers the body of the lambda in place.
    pub(super) fn apply(&mut self, lambda: &Lambda, args: Vec<Value>) -> Vec<Value> {
        self.enter(&lambda.body);
        self.bind_arguments(&lambda.params, args);
        let results = self.run(&lambda.body);
        self.leave_with_results();
        results
    }

    /// A block with a scope for its temporary arrays.
    pub(super) fn scoped(&mut self, inside: impl FnOnce(&mut Self)) -> Block {
        self.nested(|this| {
            this.scopes.push(Scope::default());
            inside(this);
            this.leave();
        })
    }

    /// The same for the body of a loop.
    pub(super) fn repeated(&mut self, inside: impl FnOnce(&mut Self)) -> Block {
        self.scoped(|this| {
            this.scope().repeats = true;
            inside(this);
        })
    }

    pub(super) fn bind(&mut self, name: Name, value: Value) {
        let scope = self.scope();
        scope.need(&value, scope.last_use.get(&name.tag).copied().unwrap_or(0));
        scope.bound.push(name.tag);
        self.values.insert(name.tag, value);
    }

    pub(super) fn bind_all(&mut self, bindings: &[Binding], values: Vec<Value>) {
        bindings.iter().zip_eq(values).for_each(|(binding, value)| self.bind(binding.name, value));
    }

    /// A lambda gets its own copy of an array that it consumes.
    pub(super) fn bind_arguments(&mut self, params: &[Binding], args: Vec<Value>) {
        for (param, arg) in params.iter().zip_eq(args) {
            let arg = match arg {
                Value::Array(view) if self.is_consumed(param.name) => {
                    Value::Array(self.copy_for(param.name, &view))
                }
                other => other,
            };
            self.bind(param.name, arg);
        }
    }

    pub(super) fn own(&mut self, memory: Var) {
        self.scope().owned.add(memory);
    }

    pub(super) fn owns(&mut self, memory: Var) -> bool {
        self.scope().owned.contains(memory)
    }

    /// Gets a reference for someone else to release: this scope's own if it is done with it, or a new one.
    pub(super) fn give_reference(&mut self, memory: Var) {
        let scope = self.scope();
        let is_handed_over = !scope.needs_later(memory) && scope.owned.remove(memory).is_some();
        if !is_handed_over && self.is_counted(memory) {
            self.out.push(Kind::Retain(memory));
        }
    }

    pub(super) fn is_counted(&self, memory: Var) -> bool {
        let is_borrowed = self.globals.contains(&memory) || self.chunk.is_some_and(|chunk| memory < chunk);
        !is_borrowed && matches!(memory.home(), Some(Home::Heap | Home::Shared))
    }

    /// Notes that the value is needed until so many statements after the current one.
    pub(super) fn keep_alive(&mut self, value: &Value, statements: usize) {
        let scope = self.scope();
        scope.need(value, scope.position + statements);
    }

    /// Whether a variable of this scope is used later than so many statements after the current one.
    pub(super) fn is_used_after(&self, variable: Tag, statements: usize) -> bool {
        self.scopes.last().is_some_and(|scope| {
            scope.last_use.get(&variable).is_some_and(|&last| last > scope.position + statements)
        })
    }

    /// Whether the variable, or another view of its memory, is read after the current statement.
    pub(super) fn is_needed_later(&self, name: Name, memory: Var) -> bool {
        let mut is_local = false;
        for scope in self.scopes.iter().rev() {
            if scope.needs_later(memory)
                || scope.last_use.get(&name.tag).is_some_and(|&last| last > scope.position)
            {
                return true;
            }
            is_local |= scope.needed_until.contains_key(&memory);
            if scope.repeats {
                break;
            }
        }
        !is_local
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("code is lowered inside a scope")
    }

    fn release(&mut self, blocks: impl Iterator<Item = Var>) {
        blocks.for_each(|memory| self.out.push(Kind::Release(memory)));
    }
}
