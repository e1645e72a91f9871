//! Variables, and the constants that may stand in their place.

use std::hash::{Hash, Hasher};

use ir::{PrimType, Scalar, Symbol, Tag};

/// A value that costs nothing to mention twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Const(Scalar),
    Var(Var),
}

/// Two are equal when their numbers are. One that is made later has a greater number.
#[derive(Clone, Copy, Debug)]
pub struct Var {
    pub(crate) number: u32,
    pub(crate) label: Label,
    /// Of the scalar, each lane, or the elements.
    pub ty: PrimType,
    pub class: Class,
    pub(crate) is_mutable: bool,
}

/// What a variable would like to be called.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub(crate) base: Symbol,
    pub(crate) tag: Option<Tag>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Scalar,
    Lanes,
    Pointer(Home),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// An array of constant size, which ends with its block of instructions.
    Stack,
    /// A literal, which must not be written to.
    Static,
    /// A counted block that this function allocated. The pointer is its start.
    Heap,
    /// Somewhere in a block that is only known at run time, and that any other pointer may point into.
    Shared,
}

impl Atom {
    pub fn ty(self) -> PrimType {
        match self {
            Atom::Const(value) => value.ty(),
            Atom::Var(var) => var.ty,
        }
    }

    pub fn as_var(self) -> Option<Var> {
        if let Atom::Var(var) = self { Some(var) } else { None }
    }

    /// A boolean is 0 or 1.
    pub fn as_int(self) -> Option<i64> {
        match self {
            Atom::Const(value) if !value.ty().is_float() => Some(value.to_i64()),
            _ => None,
        }
    }

    pub(crate) fn has_lanes(self) -> bool {
        self.as_var().is_some_and(|var| var.class == Class::Lanes)
    }

    pub(crate) fn is_mutable(self) -> bool {
        self.as_var().is_some_and(|var| var.is_mutable)
    }
}

impl From<Var> for Atom {
    fn from(var: Var) -> Atom {
        Atom::Var(var)
    }
}

impl From<Scalar> for Atom {
    fn from(value: Scalar) -> Atom {
        Atom::Const(value)
    }
}

impl From<i64> for Atom {
    fn from(value: i64) -> Atom {
        Scalar::i64(value).into()
    }
}

impl Var {
    pub fn home(self) -> Option<Home> {
        if let Class::Pointer(home) = self.class { Some(home) } else { None }
    }

    pub(crate) fn mutable(self) -> Var {
        Var { is_mutable: true, ..self }
    }

    pub(crate) fn with_lanes(self) -> Var {
        Var { class: Class::Lanes, ..self }
    }

    pub(crate) fn pointing_to(self, home: Home) -> Var {
        Var { class: Class::Pointer(home), ..self }
    }

    /// Whether two pointers may lead to one element. A shared one may later be pointed to newer memory, but is read only where
    /// that is out of scope, or through a copy that is bound after it. So in one scope, none leads into newer memory.
    pub(crate) fn may_overlap(self, other: Var) -> bool {
        let is_shared = |pointer: Var| pointer.home() == Some(Home::Shared);
        let leads_to = |from: Var, to: Var| is_shared(from) && (is_shared(to) || to < from);
        self == other || leads_to(self, other) || leads_to(other, self)
    }
}

impl PartialEq for Var {
    fn eq(&self, other: &Var) -> bool {
        self.number == other.number
    }
}

impl Eq for Var {}

impl PartialOrd for Var {
    fn partial_cmp(&self, other: &Var) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Var {
    fn cmp(&self, other: &Var) -> std::cmp::Ordering {
        self.number.cmp(&other.number)
    }
}

impl Hash for Var {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

impl From<ir::Name> for Label {
    fn from(name: ir::Name) -> Label {
        Label { base: name.base, tag: Some(name.tag) }
    }
}

impl From<&str> for Label {
    fn from(base: &str) -> Label {
        Label { base: base.into(), tag: None }
    }
}
