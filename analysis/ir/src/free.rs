//! Questions about all that a piece of IR holds, at any depth.

use std::convert::Infallible;
use std::sync::Arc;

use crate::traverse::{Scope, Walk, Walker};
use crate::{Binding, Body, Name, Stm, TagSet, Type};

/// The variables that `node` uses and does not bind, each once, in the order of their first use.
pub fn free_names(node: &(impl Walk + ?Sized)) -> Vec<Name> {
    // A tag is bound once, so nothing needs to leave the set when its scope ends.
    let (mut seen, mut free) = (TagSet::default(), Vec::new());
    visit(node, |event| match event {
        Event::Binder(binding) => drop(seen.insert(binding.name.tag)),
        Event::Use(name) if seen.insert(name.tag) => free.push(name),
        Event::Use(_) => {}
    });
    free
}

/// Calls `f` on every use of a variable, bound inside `node` or not.
pub fn for_each_name(node: &(impl Walk + ?Sized), mut f: impl FnMut(Name)) {
    visit(node, |event| {
        if let Event::Use(name) = event {
            f(name);
        }
    });
}

pub fn for_each_binder(node: &(impl Walk + ?Sized), f: impl FnMut(&Binding)) {
    let Ok(()) = node.walk(&mut Outline { binder: f, stm: |_: &Arc<Stm>| {} });
}

/// Calls `f` on each statement before those nested in it.
pub fn for_each_statement(node: &(impl Walk + ?Sized), f: impl FnMut(&Arc<Stm>)) {
    let Ok(()) = node.walk(&mut Outline { binder: |_: &Binding| {}, stm: f });
}

pub fn count_statements(node: &(impl Walk + ?Sized)) -> usize {
    let mut count = 0;
    for_each_statement(node, |_| count += 1);
    count
}

enum Event<'a> {
    Use(Name),
    Binder(&'a Binding),
}

fn visit(node: &(impl Walk + ?Sized), f: impl FnMut(Event<'_>)) {
    let Ok(()) = node.walk(&mut Deep(f));
}

struct Deep<F>(F);

impl<F: FnMut(Event<'_>)> Walker for Deep<F> {
    type Error = Infallible;

    fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
        self.0(Event::Use(*name));
        Ok(())
    }

    fn binders(&mut self, binders: &[Binding]) -> Result<(), Infallible> {
        binders.iter().for_each(|binding| self.0(Event::Binder(binding)));
        // What a dump says a variable aliases is a remark and not a use.
        binders.iter().try_for_each(|binding| self.ty(&binding.ty))
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        body.walk(self)
    }
}

/// Passes over operands and types, which are most of a program.
struct Outline<B, S> {
    binder: B,
    stm: S,
}

impl<B: FnMut(&Binding), S: FnMut(&Arc<Stm>)> Walker for Outline<B, S> {
    type Error = Infallible;

    fn ty(&mut self, _: &Type) -> Result<(), Infallible> {
        Ok(())
    }

    fn binders(&mut self, binders: &[Binding]) -> Result<(), Infallible> {
        binders.iter().for_each(&mut self.binder);
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        body.stms.walk(self)
    }

    fn stm(&mut self, stm: &Arc<Stm>) -> Result<(), Infallible> {
        (self.stm)(stm);
        if stm.exp.has_bodies() { Stm::walk(stm, self) } else { self.binders(&stm.pattern) }
    }
}
