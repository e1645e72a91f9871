//! Replaces variables in anything that holds one.

use std::convert::Infallible;

use crate::traverse::{Mapper, Rebuild, Scope};
use crate::{Binding, Body, Name, Operand, TagMap};

/// What each variable is replaced by.
pub type Substitution = TagMap<Operand>;

pub trait Substitute {
    /// Replaces every use, and no binder. It assumes that no name is shadowed, which
    /// [`Rename`](crate::Rename) makes true.
    ///
    /// A certificate that becomes a constant is dropped, and so is an alias that becomes a constant or
    /// another alias in its list. An array cannot become a constant, so there a constant is ignored.
    ///
    /// A replacement takes over the [`Part`](crate::Part) of the use, so it can be traced to the text.
    fn substitute(&mut self, substitution: &Substitution);
}

impl<T: Rebuild + ?Sized> Substitute for T {
    fn substitute(&mut self, substitution: &Substitution) {
        if !substitution.is_empty() {
            let Ok(()) = self.rebuild(&mut Substituter(substitution));
        }
    }
}

struct Substituter<'a>(&'a Substitution);

impl Mapper for Substituter<'_> {
    type Error = Infallible;

    fn variable(&mut self, name: &mut Name) -> Result<(), Infallible> {
        if let Some(Operand::Var(new)) = self.0.get(&name.tag) {
            *name = Name { part: name.part, ..*new };
        }
        Ok(())
    }

    fn operand(&mut self, operand: &mut Operand) -> Result<(), Infallible> {
        if let Operand::Var(Name { tag, part, .. }) = *operand
            && let Some(&new) = self.0.get(&tag)
        {
            *operand = match new {
                Operand::Var(name) => Operand::Var(Name { part, ..name }),
                Operand::Const(value, _) => Operand::Const(value, part),
                Operand::Ext(index, _) => Operand::Ext(index, part),
                Operand::Missing => Operand::Missing,
            };
        }
        Ok(())
    }

    fn binders(&mut self, binders: &mut [Binding]) -> Result<(), Infallible> {
        for aliases in binders.iter_mut().filter_map(|binding| binding.aliases.as_mut()) {
            let stays = |alias: &Name| match self.0.get(&alias.tag) {
                Some(Operand::Var(new)) => {
                    new == alias || !aliases.contains(new) || self.0.contains_key(&new.tag)
                }
                Some(_) => false,
                None => true,
            };
            *aliases = aliases.iter().copied().filter(stays).collect();
        }
        binders.rebuild(self)
    }

    fn certs(&mut self, certs: &mut Vec<Name>) -> Result<(), Infallible> {
        certs.retain(|cert| !matches!(self.0.get(&cert.tag), Some(Operand::Const(..))));
        certs.iter_mut().try_for_each(|cert| self.variable(cert))
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}
