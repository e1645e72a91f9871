//! Gives variables other names, where they are bound as well as where they are used.

use std::convert::Infallible;

use crate::traverse::{Mapper, Rebuild, Scope};
use crate::{Binding, Body, Name, Substitute, Substitution, Tag, TagMap, TagSupply, Type};

pub trait Rename {
    /// Gives every binder a fresh tag, so that code can be copied. Free variables keep their tags. Returns the
    /// new name of each binder.
    fn rename(&mut self, tags: &mut TagSupply) -> TagMap<Name>;
}

impl<T: Rebuild + ?Sized> Rename for T {
    fn rename(&mut self, tags: &mut TagSupply) -> TagMap<Name> {
        let mut renamer = Renamer { tags, names: TagMap::default() };
        let Ok(()) = self.rebuild(&mut renamer);
        renamer.names
    }
}

/// As [`Substitute::substitute`], but a variable that is replaced by another gets that name at its binder too.
pub fn rename_by(node: &mut (impl Rebuild + ?Sized), substitution: &Substitution) {
    node.substitute(substitution);
    let Ok(()) = node.rebuild(&mut BinderSubstituter(substitution));
}

/// Changes the tag of every variable, and leaves each occurrence its spelling.
pub fn retag(node: &mut (impl Rebuild + ?Sized), new_tag: &dyn Fn(Tag) -> Tag) {
    let Ok(()) = node.rebuild(&mut Retagger(new_tag));
}

struct Retagger<'a>(&'a dyn Fn(Tag) -> Tag);

impl Mapper for Retagger<'_> {
    type Error = Infallible;

    fn variable(&mut self, name: &mut Name) -> Result<(), Infallible> {
        name.tag = self.0(name.tag);
        Ok(())
    }

    fn binders(&mut self, binders: &mut [Binding]) -> Result<(), Infallible> {
        binders.iter_mut().try_for_each(|binding| self.variable(&mut binding.name))?;
        binders.rebuild(self)
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}

struct Renamer<'a> {
    tags: &'a mut TagSupply,
    names: TagMap<Name>,
}

impl Mapper for Renamer<'_> {
    type Error = Infallible;

    fn variable(&mut self, name: &mut Name) -> Result<(), Infallible> {
        if let Some(new) = self.names.get(&name.tag) {
            *name = Name { part: name.part, ..*new };
        }
        Ok(())
    }

    fn binders(&mut self, binders: &mut [Binding]) -> Result<(), Infallible> {
        for Binding { name, .. } in binders.iter_mut() {
            let new = Name { part: name.part, ..self.tags.fresh(name.base) };
            self.names.insert(std::mem::replace(name, new).tag, new);
        }
        binders.rebuild(self)
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}

struct BinderSubstituter<'a>(&'a Substitution);

impl Mapper for BinderSubstituter<'_> {
    type Error = Infallible;

    fn ty(&mut self, _: &mut Type) -> Result<(), Infallible> {
        Ok(())
    }

    fn binders(&mut self, binders: &mut [Binding]) -> Result<(), Infallible> {
        binders.iter_mut().for_each(|binding| binding.name.substitute(self.0));
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}
