//! What the check of a function may ask about the rest of its file.
//!
//! It asks for one signature or constant at a time, so whoever answers knows just what the check depends on.

use std::sync::Arc;

use ir::{Binding, Function, OwnerId, Program, Release, Rep, Signature, Stm, Symbol, Tag};

pub trait Environment {
    fn rules(&self) -> Rules;

    /// `None` if the file defines no such function.
    fn callee(&self, name: Symbol) -> Option<&Callee>;

    /// Asked for each name that a function uses and does not bind.
    fn constant(&self, tag: Tag) -> Option<&Constant>;

    /// Asked for each variable that a function binds. A wrong `false` only leaves the clash unreported, and
    /// [`Lookups::rebound`](crate::Lookups::rebound) tells afterwards whether there was one.
    fn is_constant(&self, tag: Tag) -> bool;
}

/// What holds for a whole file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    pub(crate) rep: Rep,
    pub(crate) release: Release,
    pub(crate) is_fragment: bool,
}

/// A function as its callers see it. Two are equal if no call is judged or described differently.
#[derive(Clone, Debug)]
pub struct Callee {
    /// `None` for a function with a syntax error, whose calls are taken on trust.
    pub(crate) signature: Option<Arc<Signature>>,
}

/// A variable of a top-level statement.
#[derive(Clone, Debug)]
pub struct Constant {
    stm: Arc<Stm>,
    slot: usize,
}

impl Rules {
    pub fn new(program: &Program, rep: Rep) -> Rules {
        Rules { rep, release: program.dialect.release(), is_fragment: program.is_fragment() }
    }

    /// In place of the release that the file's forms point to.
    pub fn of_release(self, release: Release) -> Rules {
        Rules { release, ..self }
    }
}

impl Callee {
    pub fn new(function: &Function) -> Callee {
        Callee { signature: (!function.broken).then(|| function.signature.clone()) }
    }
}

impl PartialEq for Callee {
    fn eq(&self, other: &Callee) -> bool {
        match (&self.signature, &other.signature) {
            (Some(this), Some(other)) => {
                Arc::ptr_eq(this, other) || (this == other && spelling(this) == spelling(other))
            }
            (this, other) => this == other,
        }
    }
}

impl Constant {
    /// One for each variable of the statement.
    pub fn all_of(stm: &Arc<Stm>) -> impl Iterator<Item = (Tag, Constant)> {
        let bindings = stm.pattern.iter().enumerate();
        bindings.map(|(slot, binding)| (binding.name.tag, Constant { stm: stm.clone(), slot }))
    }

    pub(crate) fn binding(&self) -> &Binding {
        &self.stm.pattern[self.slot]
    }

    pub(crate) fn owner(&self) -> OwnerId {
        self.stm.id
    }
}

/// A diagnostic may point at a constant, so one whose statement was lowered again has changed.
impl PartialEq for Constant {
    fn eq(&self, other: &Constant) -> bool {
        (self.owner(), self.slot) == (other.owner(), other.slot)
    }
}

/// Names are equal by their tags, but messages show how they are spelled.
fn spelling(signature: &Signature) -> Vec<Symbol> {
    let mut bases: Vec<Symbol> = signature.params.iter().map(|param| param.name.base).collect();
    ir::for_each_name(&signature.params[..], |name| bases.push(name.base));
    ir::for_each_name(&signature.returns[..], |name| bases.push(name.base));
    bases
}
