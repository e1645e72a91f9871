//! Replaces variables in anything that holds one.

use std::convert::Infallible;

use crate::traverse::{Mapper, Rebuild, Scope};
use crate::{Body, Name, Operand, TagMap};

/// What each variable is replaced by.
pub type Substitution = TagMap<Operand>;

pub trait Substitute {
    /// Replaces every use, and no binder. It assumes that no name is shadowed, which
    /// [`Rename`](crate::Rename) makes true.
    ///
    /// A certificate that becomes a constant is dropped. An array cannot become one, so there a
    /// constant is ignored.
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
            *name = *new;
        }
        Ok(())
    }

    fn operand(&mut self, operand: &mut Operand) -> Result<(), Infallible> {
        if let Some(new) = operand.as_var().and_then(|name| self.0.get(&name.tag)) {
            *operand = *new;
        }
        Ok(())
    }

    fn certs(&mut self, certs: &mut Vec<Name>) -> Result<(), Infallible> {
        certs.retain(|cert| !matches!(self.0.get(&cert.tag), Some(Operand::Const(..))));
        certs.iter_mut().try_for_each(|cert| self.variable(cert))
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}
