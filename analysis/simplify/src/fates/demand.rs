//! Which bindings of the source the results of the entry points depend on, before any optimisation.
//!
//! It errs on the side of need, so that what it finds dead plainly is: a statement of which any result is needed needs
//! all its operands, the results of all its bodies, and the function that it calls.

use std::convert::Infallible;

use ir::traverse::{Scope, Walk, Walker};
use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Parts;

pub(super) struct Demand<'a> {
    parts: &'a dyn Parts,
    scope: FxHashSet<Option<Symbol>>,
    /// The needed variables of each part that is known to be needed.
    needed: FxHashMap<Option<Symbol>, TagSet>,
    /// Needed functions that may not have been analysed yet.
    pending: Vec<Option<Symbol>>,
}

impl<'a> Demand<'a> {
    /// It can tell of the constants, and of the functions in `scope`, which also has all their callers.
    pub(super) fn new(parts: &'a dyn Parts, scope: FxHashSet<Option<Symbol>>) -> Demand<'a> {
        let pending = scope.iter().copied().filter(|&part| is_root(parts, part)).collect();
        Demand { parts, scope, needed: FxHashMap::default(), pending }
    }

    pub(super) fn needs(&mut self, part: Option<Symbol>, variable: Name) -> bool {
        self.needs_part(part) && self.needed[&part].contains(&variable.tag)
    }

    pub(super) fn needs_part(&mut self, part: Option<Symbol>) -> bool {
        if is_root(self.parts, part) {
            self.analyse(part);
        }
        while !self.needed.contains_key(&part)
            && let Some(next) = self.pending.pop()
        {
            self.analyse(next);
        }
        self.needed.contains_key(&part)
    }

    fn analyse(&mut self, part: Option<Symbol>) {
        if self.needed.contains_key(&part) {
            return;
        }
        let body = match part {
            Some(function) => &self.parts.source(function).0.body,
            None => &self.parts.top_level().constants,
        };
        let mut marker = Marker { needed: TagSet::default(), callees: Vec::new(), parts: self.parts };
        let Ok(()) = marker.mark(body);
        self.pending
            .extend(marker.callees.into_iter().map(Some).filter(|callee| self.scope.contains(callee)));
        self.needed.insert(part, marker.needed);
    }
}

fn is_root(parts: &dyn Parts, part: Option<Symbol>) -> bool {
    part.is_none_or(|function| parts.plan().function(function).is_some_and(|planned| planned.is_root))
}

struct Marker<'a> {
    needed: TagSet,
    callees: Vec<Symbol>,
    parts: &'a dyn Parts,
}

impl Marker<'_> {
    /// Goes from the end, where the uses of a variable are.
    fn mark(&mut self, body: &Body) -> Result<(), Infallible> {
        body.results.walk(self)?;
        for stm in body.stms.iter().rev() {
            self.parts.cancel();
            if stm.pattern.iter().any(|binding| self.needed.contains(&binding.name.tag)) {
                if let Exp::Apply(apply) = &stm.exp {
                    self.callees.push(apply.function);
                }
                Stm::walk(stm, self)?;
            }
        }
        Ok(())
    }
}

impl Walker for Marker<'_> {
    type Error = Infallible;

    fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
        self.needed.insert(name.tag);
        Ok(())
    }

    /// What a dump says a variable aliases is no use of it.
    fn binders(&mut self, binders: &[Binding]) -> Result<(), Infallible> {
        binders.iter().try_for_each(|binding| self.ty(&binding.ty))
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        self.mark(body)
    }
}
