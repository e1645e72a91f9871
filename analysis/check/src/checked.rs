//! The report on a function, with what it took from the rest of the file.

use ir::{Function, Symbol, Tag, TagSet};

use crate::checker::Checker;
use crate::globals::Changes;
use crate::{FunctionReport, Globals};

/// Tells whether a report is still true after the constants or the other functions have changed.
pub struct Lookups {
    /// A tag that no constant has counts too, as a new constant may take it.
    tags: TagSet,
    pub(crate) constants: Vec<Tag>,
    pub(crate) callees: Vec<Symbol>,
}

pub fn check_function(function: &Function, globals: &Globals) -> FunctionReport {
    Checker::after_function(function, globals, &|| {}).into_report()
}

/// `cancel` is called at each statement, and may unwind.
pub fn check_with_lookups(
    function: &Function,
    globals: &Globals,
    cancel: &dyn Fn(),
) -> (FunctionReport, Lookups) {
    let mut checker = Checker::after_function(function, globals, cancel);
    let (tags, constants) = (checker.scope.tags_looked_up(), checker.scope.constants_read());
    let lookups = Lookups { tags, constants, callees: checker.callees.split_off(0) };
    (checker.into_report(), lookups)
}

impl Lookups {
    pub fn are_affected_by(&self, changes: &Changes) -> bool {
        changes.affect_all
            || !self.tags.is_disjoint(&changes.constants)
            || self.callees.iter().any(|callee| changes.functions.contains(callee))
    }
}

impl Checker<'_> {
    fn into_report(self) -> FunctionReport {
        FunctionReport { highest_tag: self.scope.highest_tag(), diagnostics: self.finish() }
    }
}
