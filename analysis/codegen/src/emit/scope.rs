//! Bodies, the lifetimes of their variables, and the references that they hold.
//!
//! Each reference to a block belongs to one scope, which releases it after the last statement that uses
//! a view of it. Nested scopes borrow. A count changes only when an array goes into a slot.

use std::fmt::Display;

use ir::{Binding, Body, Lambda, Name, Stm, Tag, TagMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Emitter, Value};
use crate::c::Ident;
use crate::references::References;
use crate::view::{Memory, View};

#[derive(Default)]
pub(super) struct Scope {
    /// The statement being emitted. The results count as one more.
    position: usize,
    last_use: TagMap<usize>,
    /// For each pointer, the last use of the variables of this scope that view it.
    needed_until: FxHashMap<Ident, usize>,
    owned: References,
    bound: Vec<Tag>,
    repeats: bool,
}

impl Scope {
    fn needs_later(&self, memory: &Memory) -> bool {
        self.needed_until.get(&memory.pointer).is_some_and(|&last| last > self.position)
    }

    fn need(&mut self, value: &Value, position: usize) {
        if let Some(memory) = value.as_view().and_then(View::memory) {
            let last = self.needed_until.entry(memory.pointer.clone()).or_default();
            *last = position.max(*last);
        }
    }
}

impl Emitter<'_> {
    /// Starts the scope in which the parameters of `body` are bound and its statements run.
    pub(super) fn enter(&mut self, body: &Body) {
        let mut last_use = TagMap::default();
        for (position, stm) in body.stms.iter().enumerate() {
            ir::for_each_name(stm, |name| _ = last_use.insert(name.tag, position));
        }
        ir::for_each_name(&body.results[..], |name| _ = last_use.insert(name.tag, body.stms.len()));
        self.scopes.push(Scope { last_use, ..Scope::default() });
    }

    /// Emits the statements of the body that was entered, and gives its results.
    pub(super) fn run(&mut self, body: &Body) -> Vec<Value> {
        self.run_and(body, |_, _| {})
    }

    /// As `run`, and calls `after` when a statement has bound its variables.
    pub(super) fn run_and(&mut self, body: &Body, mut after: impl FnMut(&mut Self, &Stm)) -> Vec<Value> {
        let (outer, copiers) = (self.code.origin, self.copiers(body));
        let mut cuts = Vec::new();
        for (position, stm) in body.stms.iter().enumerate() {
            self.consider_cut(&mut cuts);
            self.attribute_to(stm.id);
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
            self.release(dead.iter());
            self.code.origin = outer;
        }
        self.cut_if_huge(body, &cuts);
        body.values().map(|result| self.value(result)).collect()
    }

    pub(super) fn leave(&mut self) {
        let owned = self.suspend().owned;
        self.release(owned.iter());
    }

    /// Ends a scope that has no braces of its own, and hands what its results need to the enclosing one.
    pub(super) fn leave_with_results(&mut self) {
        let owned = self.suspend().owned;
        owned.iter().for_each(|memory| self.own(memory.clone()));
    }

    /// Takes the scope off the stack, with its references. Its variables end here.
    pub(super) fn suspend(&mut self) -> Scope {
        let mut scope = self.scopes.pop().expect("a scope was entered");
        scope.bound.drain(..).for_each(|tag| drop(self.values.remove(&tag)));
        scope
    }

    /// Emits the body of the lambda in place.
    pub(super) fn apply(&mut self, lambda: &Lambda, args: Vec<Value>) -> Vec<Value> {
        self.enter(&lambda.body);
        self.bind_arguments(&lambda.params, args);
        let results = self.run(&lambda.body);
        self.leave_with_results();
        results
    }

    /// Emits braces, with a scope for the temporary arrays between them.
    pub(super) fn block(&mut self, head: impl Display, inside: impl FnOnce(&mut Self)) {
        self.code.open(head);
        self.scopes.push(Scope::default());
        inside(self);
        self.leave();
        self.code.close();
    }

    pub(super) fn repeat(&mut self, head: impl Display, inside: impl FnOnce(&mut Self)) {
        self.code.count_loop();
        self.block(head, |this| {
            this.scope().repeats = true;
            inside(this);
        });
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

    pub(super) fn own(&mut self, memory: Memory) {
        self.scope().owned.add(memory);
    }

    /// What the innermost scope has yet to release.
    pub(super) fn references(&self) -> impl Iterator<Item = &Memory> {
        self.scopes.last().into_iter().flat_map(|scope| scope.owned.iter())
    }

    pub(super) fn owns(&mut self, memory: &Memory) -> bool {
        self.scope().owned.contains(memory)
    }

    /// Gets a reference for someone else to release: this scope's own if it is done with it, or a new one.
    /// Gives C for its block.
    pub(super) fn give_reference(&mut self, memory: &Memory) -> String {
        let (block, scope) = (self.block_of(memory), self.scope());
        let is_handed_over = !scope.needs_later(memory) && scope.owned.remove(&memory.pointer).is_some();
        if !is_handed_over && block != Memory::NO_BLOCK {
            self.code.line(format_args!("rt_retain({block});"));
        }
        block
    }

    pub(super) fn block_of(&self, memory: &Memory) -> String {
        let is_borrowed =
            self.globals.contains(&memory.pointer) || self.borrowed_by_chunk.contains(&memory.pointer);
        if is_borrowed { Memory::NO_BLOCK.to_owned() } else { memory.block() }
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
    pub(super) fn is_needed_later(&self, name: Name, memory: &Memory) -> bool {
        let mut is_local = false;
        for scope in self.scopes.iter().rev() {
            if scope.needs_later(memory)
                || scope.last_use.get(&name.tag).is_some_and(|&last| last > scope.position)
            {
                return true;
            }
            is_local |= scope.needed_until.contains_key(&memory.pointer);
            if scope.repeats {
                break;
            }
        }
        !is_local
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("code is emitted inside a scope")
    }

    fn release<'m>(&mut self, blocks: impl Iterator<Item = &'m Memory>) {
        blocks.for_each(|memory| self.code.line(format_args!("rt_release({});", memory.block())));
    }
}
