//! Adds the stops of the debugger, and notes what each of them sees. All of this emits nothing unless the run is debugged.

use std::sync::Arc;

use ir::*;

use super::Compiler;
use crate::debug::{Before, Binder, Link, Stop, Stops};
use crate::step::{Action, ShortCut};

#[derive(Default)]
pub(super) struct StopMaker {
    pub(super) is_on: bool,
    pub(super) stops: Stops,
    /// The link of each variable of the function and of the constants.
    links: TagMap<usize>,
    constants: Option<usize>,
    here: Position,
}

/// Of the steps that are being emitted.
#[derive(Clone, Copy, Default)]
struct Position {
    function: Option<Symbol>,
    /// The innermost statement, which may be a branch.
    statement: Option<usize>,
    parent: Option<usize>,
    previous: Option<usize>,
    scope: Option<usize>,
}

impl StopMaker {
    pub(super) fn statement(&self) -> Option<usize> {
        self.here.statement
    }

    /// The first call ends the constants.
    pub(super) fn enter_function(&mut self, function: Symbol) {
        if self.here.function.is_none() {
            (self.constants, self.stops.constants_end) = (self.here.scope, self.stops.links.len());
        }
        self.here = Position { function: Some(function), scope: self.constants, ..Position::default() };
    }

    fn link(&mut self, link: Link) {
        self.stops.links.push((link, self.here.scope));
        self.here.scope = Some(self.stops.links.len() - 1);
    }

    /// Of those that were bound before the link `end`.
    fn mark_consumed(&mut self, tags: impl IntoIterator<Item = Tag>, end: usize) {
        for tag in tags {
            if let Some(&link) = self.links.get(&tag).filter(|&&link| link < end) {
                self.link(Link::Consumed(link));
            }
        }
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn is_debugged(&self) -> bool {
        self.stops.is_on
    }

    /// `f` emits the statement. One that a pass made up has no stop, since it has no place in the text.
    pub(super) fn with_stop(&mut self, stm: &'a Arc<Stm>, f: impl FnOnce(&mut Self)) {
        if !self.is_debugged() {
            return f(self);
        }
        let stop = (stm.id != OwnerId::NONE)
            .then(|| self.stop(stm.id.at(stm.pattern_part), Before::Statement(stm.clone())));
        let (outside, end) = (self.stops.here, self.stops.stops.links.len());
        let mut consumed = Vec::new();
        stm.exp.for_each_effect(&self.signatures, |effect| {
            if let Effect::Consumes(name) = effect {
                consumed.push(name.tag);
            }
        });
        self.stops.mark_consumed(consumed.iter().copied(), end);
        if let Some(stop) = stop {
            self.stops.stops.all[stop].scope_within = self.stops.here.scope;
            self.stops.here.statement = Some(stop);
            if !matches!(stm.exp, Exp::Match(_)) {
                self.stops.here.parent = Some(stop);
            }
        }
        f(self);
        self.stops.here = outside;
        if stm.exp.has_bodies() && self.consumed.tags().next().is_some() {
            let inside = Aliasing::of_statements(std::slice::from_ref(stm), &self.signatures).consumption();
            consumed = inside.tags().collect();
        }
        self.stops.mark_consumed(consumed, end);
        self.place = stm.id.at(stm.exp_part);
        stm.pattern.iter().for_each(|binding| self.add_binder(binding, stop, true));
    }

    /// `f` emits the statements of the body. A branch that only picks values has no stop.
    pub(super) fn with_results_stop(&mut self, body: &Body, is_branch: bool, f: impl FnOnce(&mut Self)) {
        let (outside, owner) = (self.stops.here, self.place.owner);
        self.stops.here.previous = None;
        f(self);
        if self.is_debugged() && owner != OwnerId::NONE && !(is_branch && body.stms.is_empty()) {
            self.stop(owner.at(body.part), Before::Results(body.results.clone()));
        }
        self.stops.here = outside;
    }

    /// The variables that `f` binds are not seen afterwards.
    pub(super) fn scoped<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> T {
        let outside = self.stops.here;
        let value = f(self);
        self.stops.here = outside;
        value
    }

    /// For steps that are called like a function, though they see the variables here.
    pub(super) fn without_parent<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.stops.here.parent = None;
            f(this)
        })
    }

    /// For a parameter or an index that has got its value.
    pub(super) fn bring_into_scope(&mut self, binding: &Binding) {
        self.add_binder(binding, self.stops.here.statement, false);
    }

    /// Both emit the same work: `quick` without stops, and `full` with them.
    pub(super) fn with_short_cut(&mut self, quick: impl FnOnce(&mut Self), full: impl FnOnce(&mut Self)) {
        if !self.is_debugged() {
            return quick(self);
        }
        let first = self.stops.stops.all.len();
        let (quick, full) = (self.nested(quick).0, self.nested(full).0);
        self.emit(Action::ShortCut(Box::new(ShortCut {
            quick,
            full,
            stops: first..self.stops.stops.all.len(),
        })));
    }

    fn add_binder(&mut self, binding: &Binding, statement: Option<usize>, is_in_pattern: bool) {
        if self.is_debugged() && binding.ty.element().is_some_and(|element| element != PrimType::Unit) {
            let (name, ty, slot) = (binding.name, binding.ty.clone(), self.variable(binding.name));
            let place = self.place.owner.at(name.part);
            let maker = &mut self.stops;
            let first_stop = maker.stops.all.len();
            maker.links.insert(name.tag, maker.stops.links.len());
            maker.link(Link::Binder(Binder { name, place, ty, slot, statement, is_in_pattern, first_stop }));
        }
    }

    fn stop(&mut self, place: Place, before: Before) -> usize {
        let (started, all) = (self.new_word(), &mut self.stops.stops.all);
        let Position { function, parent, previous, scope, statement } = self.stops.here;
        let depth = parent.map_or(0, |parent| all[parent].depth + 1);
        let stop = all.len();
        all.push(Stop {
            place,
            previous,
            parent,
            before,
            function,
            depth,
            scope,
            scope_within: scope,
            started,
        });
        self.stops.here.statement = Some(stop);
        self.emit(Action::Tick { stop, started });
        (self.stops.here.statement, self.stops.here.previous) = (statement, Some(stop));
        stop
    }
}
