//! The C variables that some values are made of, for passing those to another function.

use std::collections::BTreeMap;

use super::Value;
use crate::c::{self, Atom, Ident};
use crate::index::Index;
use crate::view::{Home, Source, View};

/// Each with the start of its declaration.
#[derive(Clone, Default)]
pub(super) struct Captures(BTreeMap<Ident, String>);

impl Captures {
    pub(super) fn idents(&self) -> impl Iterator<Item = &Ident> {
        self.0.keys()
    }

    pub(super) fn declarations(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(ident, ty)| format!("{ty}{ident}"))
    }

    /// Leaves out what an accumulator needs.
    pub(super) fn value(&mut self, value: &Value) {
        match value {
            Value::Scalar(atom) => self.atom(atom),
            Value::Array(view) => self.view(view),
            Value::Acc(_) | Value::Mem => {}
        }
    }

    pub(super) fn view(&mut self, view: &View) {
        view.indices().for_each(|index| self.index(index));
        match &view.source {
            Source::Memory(memory) => {
                let constant = if memory.home == Home::Static { "const " } else { "" };
                self.0.insert(memory.pointer.clone(), format!("{constant}{} *", c::type_name(view.element)));
            }
            Source::Iota { start, step } => [start, step].into_iter().for_each(|atom| self.atom(atom)),
            Source::Fill(value) => self.atom(value),
        }
    }

    pub(super) fn index(&mut self, index: &Index) {
        self.0.extend(index.variables().map(|ident| (ident.clone(), "i64 ".to_owned())));
    }

    fn atom(&mut self, atom: &Atom) {
        if let Atom::Var(ident, ty) = atom {
            self.0.insert(ident.clone(), format!("{} ", c::type_name(*ty)));
        }
    }
}
