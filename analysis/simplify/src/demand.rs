//! Which bindings of the source the results of the entry points depend on, before any optimisation.
//!
//! It errs on the side of need, so that what it finds dead plainly is: a statement of which any result is needed needs
//! all its operands, the results of all its bodies, and the function that it calls.

use std::convert::Infallible;

use ir::traverse::{Scope, Walk, Walker};
use ir::*;
use rustc_hash::FxHashSet;

use crate::Parts;

/// What the results of one part need of it.
#[derive(Default, PartialEq, Eq)]
pub struct Needed {
    variables: TagSet,
    callees: Vec<Symbol>,
}

pub(crate) struct Demand<'a> {
    parts: &'a dyn Parts,
    scope: FxHashSet<Option<Symbol>>,
    /// The parts that are known to be needed.
    needed: FxHashSet<Option<Symbol>>,
    /// Those of them whose calls have not been followed yet.
    pending: Vec<Option<Symbol>>,
}

impl<'a> Demand<'a> {
    /// It can tell of the constants, and of the functions in `scope`, which also has all their callers.
    pub(crate) fn new(parts: &'a dyn Parts, scope: FxHashSet<Option<Symbol>>) -> Demand<'a> {
        let roots = scope.iter().copied().filter(|&part| is_root(parts, part));
        let (needed, pending) = (roots.clone().chain([None]).collect(), roots.collect());
        Demand { parts, scope, needed, pending }
    }

    pub(crate) fn needs(&mut self, part: Option<Symbol>, variable: Name) -> bool {
        self.needs_part(part) && self.parts.needed(part).variables.contains(&variable.tag)
    }

    pub(crate) fn needs_part(&mut self, part: Option<Symbol>) -> bool {
        while !self.needed.contains(&part)
            && let Some(caller) = self.pending.pop()
        {
            let callees = self.parts.needed(caller).callees.iter().map(|&callee| Some(callee));
            self.pending
                .extend(callees.filter(|callee| self.scope.contains(callee) && self.needed.insert(*callee)));
        }
        self.needed.contains(&part)
    }
}

impl Needed {
    /// `body` is that of a function, or [`TopLevel::constants`](crate::TopLevel::constants).
    pub fn of(body: &Body, cancel: &dyn Fn()) -> Needed {
        let mut marker = Marker { needed: Needed::default(), cancel };
        let Ok(()) = marker.mark(body);
        marker.needed
    }
}

fn is_root(parts: &dyn Parts, part: Option<Symbol>) -> bool {
    part.is_none_or(|function| parts.plan().function(function).is_some_and(|planned| planned.is_root))
}

struct Marker<'a> {
    needed: Needed,
    cancel: &'a dyn Fn(),
}

impl Marker<'_> {
    /// Goes from the end, where the uses of a variable are.
    fn mark(&mut self, body: &Body) -> Result<(), Infallible> {
        body.results.walk(self)?;
        for stm in body.stms.iter().rev() {
            (self.cancel)();
            if stm.pattern.iter().any(|binding| self.needed.variables.contains(&binding.name.tag)) {
                if let Exp::Apply(apply) = &stm.exp {
                    self.needed.callees.push(apply.function);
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
        self.needed.variables.insert(name.tag);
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
