//! Released items that nothing here needs any more. An [`Environment`] sees what a check depends on.

#![allow(deprecated)]

use ir::{Function, Symbol, TagSet};
use rustc_hash::FxHashSet;

use crate::{Environment, FunctionReport, Globals, Lookups, check_function_in};

/// How the globals of two versions of a file differ.
#[deprecated(note = "track what an `Environment` is asked instead")]
pub struct Changes {
    affect_all: bool,
    constants: TagSet,
    functions: FxHashSet<Symbol>,
}

/// Checks a new version of a function.
#[deprecated(note = "use `check_function_in`")]
pub fn check_again(
    function: &Function,
    globals: &Globals,
    earlier: &Lookups,
    cancel: &dyn Fn(),
) -> (FunctionReport, Lookups) {
    check_function_in(function, globals, Some(earlier), cancel)
}

impl Globals {
    #[deprecated(note = "track what an `Environment` is asked instead")]
    pub fn changes_since(&self, old: &Globals) -> Changes {
        let tags = self.constants.keys().chain(old.constants.keys()).copied();
        let names = self.callees.keys().chain(old.callees.keys()).copied();
        Changes {
            affect_all: self.rules != old.rules,
            constants: tags.filter(|&tag| self.constant(tag) != old.constant(tag)).collect(),
            functions: names.filter(|&name| self.callee(name) != old.callee(name)).collect(),
        }
    }

    #[deprecated(note = "use `Environment::callee`")]
    pub fn defines(&self, function: Symbol) -> bool {
        self.callee(function).is_some()
    }
}

impl Lookups {
    #[deprecated(note = "track what an `Environment` is asked instead")]
    pub fn are_affected_by(&self, changes: &Changes) -> bool {
        changes.affect_all
            || !self.tags.is_disjoint(&changes.constants)
            || self.callees.iter().any(|callee| changes.functions.contains(callee))
    }
}

impl PartialEq for Globals {
    fn eq(&self, other: &Globals) -> bool {
        let Changes { affect_all, constants, functions } = self.changes_since(other);
        !affect_all && constants.is_empty() && functions.is_empty()
    }
}

impl Eq for Globals {}
