//! Names, operands and places.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Scalar;

/// Interned text.
pub type Symbol = symbol_table::GlobalSymbol;

/// The number in `x_12`, which is all that identifies a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(pub u64);

pub type TagMap<T> = FxHashMap<Tag, T>;
pub type TagSet = FxHashSet<Tag>;

/// An occurrence of a variable. Two are equal when their tags are.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub tag: Tag,
    pub base: Symbol,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Var(Name),
    Const(Scalar, Part),
    /// `?0`: whatever the result with this index is. It occurs only in result types.
    Ext(u32, Part),
    Missing,
}

/// Identifies a statement, or a top-level item apart from its statements. An edit elsewhere in the
/// file does not change it, and a statement that a pass derives from another keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnerId(u64);

/// Numbers the pieces of a statement or item. All parts compare equal, so that IR is compared by its
/// meaning alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part(pub u32);

/// A piece of a statement or item.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub owner: OwnerId,
    pub part: Part,
}

/// Hands out tags that nothing in the program has.
#[derive(Clone, Debug)]
pub struct TagSupply {
    next: u64,
}

impl Name {
    pub fn new(base: impl Into<Symbol>, tag: Tag) -> Name {
        Name { tag, base: base.into(), part: Part::WHOLE }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Name) -> bool {
        self.tag == other.tag
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.tag.hash(state);
    }
}

impl Operand {
    pub fn i64(value: i64) -> Operand {
        Scalar::i64(value).into()
    }

    pub fn as_var(&self) -> Option<Name> {
        if let Operand::Var(name) = self { Some(*name) } else { None }
    }

    pub fn as_const(&self) -> Option<Scalar> {
        if let Operand::Const(value, _) = self { Some(*value) } else { None }
    }

    /// The value of an integer constant, taken as signed.
    pub fn as_int(&self) -> Option<i64> {
        self.as_const().filter(|value| value.ty().is_int()).map(Scalar::to_i64)
    }

    pub fn part(&self) -> Part {
        match self {
            Operand::Var(name) => name.part,
            Operand::Const(_, part) | Operand::Ext(_, part) => *part,
            Operand::Missing => Part::WHOLE,
        }
    }
}

impl From<Name> for Operand {
    fn from(name: Name) -> Operand {
        Operand::Var(name)
    }
}

impl From<Scalar> for Operand {
    fn from(value: Scalar) -> Operand {
        Operand::Const(value, Part::WHOLE)
    }
}

impl OwnerId {
    /// The owner of statements that come from no source.
    pub const NONE: OwnerId = OwnerId(0);

    pub fn fresh() -> OwnerId {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        OwnerId(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    pub fn at(self, part: Part) -> Place {
        Place { owner: self, part }
    }
}

impl Part {
    /// The whole statement or item.
    pub const WHOLE: Part = Part(0);
}

impl PartialEq for Part {
    fn eq(&self, _: &Part) -> bool {
        true
    }
}

impl Eq for Part {}

impl Hash for Part {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl PartialEq for Place {
    fn eq(&self, other: &Place) -> bool {
        (self.owner, self.part.0) == (other.owner, other.part.0)
    }
}

impl Eq for Place {}

impl TagSupply {
    pub fn starting_at(next: Tag) -> TagSupply {
        TagSupply { next: next.0 }
    }

    pub fn fresh(&mut self, base: impl Into<Symbol>) -> Name {
        self.next += 1;
        Name::new(base, Tag(self.next - 1))
    }

    /// The lowest tag that is still free.
    pub fn next_tag(&self) -> Tag {
        Tag(self.next)
    }
}
