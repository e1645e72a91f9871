//! The report on a function, with what it took from the rest of the file.

use ir::{Function, Symbol, Tag, TagSet};

use crate::checker::Checker;
use crate::globals::Changes;
use crate::summary::{Skipping, Summaries};
use crate::{FunctionReport, Globals};

/// Tells whether a report is still true after the constants or the other functions have changed, and saves work
/// after the function itself has.
pub struct Lookups {
    /// A tag that no constant has counts too, as a new constant may take it.
    tags: TagSet,
    pub(crate) constants: Vec<Tag>,
    pub(crate) callees: Vec<Symbol>,
    summaries: Summaries,
    statements_checked: usize,
}

/// `cancel` is called at each statement, and may unwind.
pub fn check_function(
    function: &Function,
    globals: &Globals,
    cancel: &dyn Fn(),
) -> (FunctionReport, Lookups) {
    let checker = Checker::after_function(function, globals, None, cancel);
    checker.conclude().expect("nothing was skipped")
}

/// The same for a new version of a function, but for the order of the diagnostics. `earlier` must not be
/// [affected](Lookups::are_affected_by) by what has changed outside the function.
pub fn check_again(
    function: &Function,
    globals: &Globals,
    earlier: &Lookups,
    cancel: &dyn Fn(),
) -> (FunctionReport, Lookups) {
    let with = |summaries: &Summaries| {
        Checker::after_function(function, globals, Some(Skipping::new(summaries)), cancel).conclude()
    };
    with(&earlier.summaries).or_else(|| with(&Summaries::default())).expect("nothing was skipped")
}

impl Lookups {
    pub fn are_affected_by(&self, changes: &Changes) -> bool {
        changes.affect_all
            || !self.tags.is_disjoint(&changes.constants)
            || self.callees.iter().any(|callee| changes.functions.contains(callee))
    }

    /// How many statements were checked rather than skipped.
    pub fn statements_checked(&self) -> usize {
        self.statements_checked
    }
}

impl Checker<'_> {
    /// `None` if a tag that is bound in what was skipped is also bound or missed elsewhere. The diagnostics would
    /// have to point at it.
    fn conclude(mut self) -> Option<(FunctionReport, Lookups)> {
        let (bound, unused, made) =
            self.skipping.take().map(|it| (it.bound, it.unused, it.made)).unwrap_or_default();
        let mut tags =
            TagSet::with_capacity_and_hasher(self.scope.names().len() + bound.len(), Default::default());
        tags.extend(self.scope.names().chain(self.scope.unbound_names()).map(|name| name.tag));
        if !bound.iter().all(|&tag| tags.insert(tag)) {
            return None;
        }
        tags.extend(self.scope.missed());
        let lookups = Lookups {
            tags,
            constants: self.scope.constants_read(),
            callees: std::mem::take(&mut self.callees),
            summaries: made.into_iter().collect(),
            statements_checked: self.statements_checked,
        };
        let highest_tag = self.scope.names().map(|name| name.tag).chain(bound).max();
        let mut diagnostics = self.finish();
        diagnostics.extend(unused);
        Some((FunctionReport { diagnostics, highest_tag }, lookups))
    }
}
