//! The variables that have been replaced, and the certificates that come with their replacements.

use std::convert::Infallible;
use std::sync::Arc;

use ir::traverse::{Mapper, Rebuild, Walk, Walker};
use ir::*;

#[derive(Default)]
pub(super) struct Replacements(TagMap<(Operand, Vec<Name>)>);

impl Replacements {
    pub(super) fn insert(&mut self, name: Name, value: Operand, certs: Vec<Name>) {
        self.0.insert(name.tag, (value, certs));
    }

    pub(super) fn remove(&mut self, name: Name) {
        self.0.remove(&name.tag);
    }

    pub(super) fn resolve(&self, name: Name, certs: &mut Vec<Name>) -> Operand {
        let mut value = Operand::Var(name);
        while let Some((next, more)) = value.as_var().and_then(|name| self.0.get(&name.tag)) {
            certs.extend(more);
            value = *next;
        }
        value
    }

    /// Whether [`Replacements::apply`] would change anything.
    pub(super) fn affect(&self, node: &impl Walk) -> bool {
        !self.0.is_empty() && node.walk(&mut StopAtReplaced(self)).is_err()
    }

    /// Replaces the variables in all but the nested bodies. Returns the certificates that came with them.
    pub(super) fn apply(&self, node: &mut (impl Rebuild + ?Sized)) -> Vec<Name> {
        let mut replacer = Replacer { replacements: self, certs: Vec::new() };
        if !self.0.is_empty() {
            let Ok(()) = node.rebuild(&mut replacer);
        }
        replacer.certs
    }
}

struct StopAtReplaced<'a>(&'a Replacements);

impl Walker for StopAtReplaced<'_> {
    type Error = ();

    fn variable(&mut self, name: &Name) -> Result<(), ()> {
        if self.0.0.contains_key(&name.tag) { Err(()) } else { Ok(()) }
    }
}

struct Replacer<'a> {
    replacements: &'a Replacements,
    certs: Vec<Name>,
}

impl Mapper for Replacer<'_> {
    type Error = Infallible;

    fn variable(&mut self, name: &mut Name) -> Result<(), Infallible> {
        *name = self.replacements.resolve(*name, &mut self.certs).as_var().unwrap_or(*name);
        Ok(())
    }

    fn operand(&mut self, operand: &mut Operand) -> Result<(), Infallible> {
        *operand = operand.as_var().map_or(*operand, |name| self.replacements.resolve(name, &mut self.certs));
        Ok(())
    }

    fn certs(&mut self, certs: &mut Vec<Name>) -> Result<(), Infallible> {
        certs.retain_mut(|cert| {
            let new = self.replacements.resolve(*cert, &mut self.certs).as_var();
            new.map(|new| *cert = new).is_some()
        });
        Ok(())
    }

    fn ty(&mut self, ty: &mut Type) -> Result<(), Infallible> {
        // Types are shared, and rebuilding one copies it.
        if self.replacements.affect(ty) {
            ty.rebuild(self)?;
            if let TypeKind::Array(array) = &mut ty.kind
                && let Some(memory) = &mut Arc::make_mut(array).memory
            {
                let IndexFunction { offset, strides, .. } = &mut memory.index;
                strides.iter_mut().chain([offset]).for_each(|exp| *exp = exp.folded());
            }
        }
        Ok(())
    }
}
