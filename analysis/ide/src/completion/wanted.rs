//! The type that a place calls for, and how well a candidate fits it.

use ir::{PrimType, Type};

#[derive(Clone)]
pub(crate) enum Wanted {
    Anything,
    Array,
    Memory,
    Type(Type),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Exact,
    /// Only sizes differ, or the type is not known yet.
    Near,
    Other,
}

impl Wanted {
    pub(super) const SIZE: Wanted = Wanted::Type(Type::I64);

    pub(crate) fn fit(&self, ty: &Type) -> Fit {
        match self {
            _ if ty.is_missing() => Fit::Near,
            Wanted::Anything => Fit::Exact,
            Wanted::Array if ty.is_array() || ty.is_acc() => Fit::Exact,
            Wanted::Memory if ty.is_mem() => Fit::Exact,
            Wanted::Type(wanted) if wanted.agrees_with(ty) => Fit::Exact,
            Wanted::Type(wanted) if wanted.without_sizes().agrees_with(ty) => Fit::Near,
            _ => Fit::Other,
        }
    }

    pub(crate) fn element(&self) -> Option<PrimType> {
        if let Wanted::Type(ty) = self { ty.element() } else { None }
    }

    pub(super) fn of(ty: Option<Type>) -> Wanted {
        ty.map_or(Wanted::Anything, Wanted::Type)
    }

    pub(super) fn prim(ty: Option<PrimType>) -> Wanted {
        Wanted::of(ty.map(Type::prim))
    }
}
