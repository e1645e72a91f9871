//! The check of one function, and what it leaves for the check of the file and for the next of its own.

use ir::{Function, Symbol, Tag, TagSet};

use crate::checker::Checker;
use crate::summary::{Skipping, Summaries};
use crate::{Environment, FunctionReport, Globals};

/// The tags and functions that a function mentions, and the summaries that save work after it is edited.
pub struct Lookups {
    /// All that it binds or uses.
    pub(crate) tags: TagSet,
    /// The constants that it reads, in ascending order.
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
    check_function_in(function, globals, None, cancel)
}

/// `earlier` comes from any earlier check of the function. It saves work, and changes nothing but the order of the
/// diagnostics.
pub fn check_function_in(
    function: &Function,
    environment: &dyn Environment,
    earlier: Option<&Lookups>,
    cancel: &dyn Fn(),
) -> (FunctionReport, Lookups) {
    let with = |summaries: Option<&Summaries>| {
        Checker::after_function(function, environment, summaries.map(Skipping::new), cancel).conclude()
    };
    with(earlier.map(|earlier| &earlier.summaries))
        .or_else(|| with(Some(&Summaries::default())))
        .expect("nothing was skipped")
}

impl Lookups {
    /// Those of the tags of the constants that the function binds again.
    pub fn rebound(&self, constants: &TagSet) -> Vec<Tag> {
        let shared = self.tags.intersection(constants).copied();
        shared.filter(|tag| self.constants.binary_search(tag).is_err()).collect()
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
        let skipping = self.skipping.take();
        let skipped: Vec<_> = skipping.iter().flat_map(Skipping::skipped).collect();
        let bound: Vec<Tag> = skipped.iter().flat_map(|summary| &summary.bound).copied().collect();
        let mut tags =
            TagSet::with_capacity_and_hasher(self.scope.names().len() + bound.len(), Default::default());
        tags.extend(self.scope.names().chain(self.scope.unbound_names()).map(|name| name.tag));
        if !bound.iter().all(|&tag| tags.insert(tag) && !self.environment.is_constant(tag)) {
            return None;
        }
        tags.extend(self.scope.missed());
        let lookups = Lookups {
            tags,
            constants: self.scope.constants_read(),
            callees: std::mem::take(&mut self.callees),
            summaries: skipping.as_ref().map(Skipping::summaries).unwrap_or_default(),
            statements_checked: self.statements_checked,
        };
        let highest_tag = self.scope.names().map(|name| name.tag).chain(bound).max();
        let mut diagnostics = self.finish();
        diagnostics.extend(skipped.iter().flat_map(|summary| &summary.unused).cloned());
        Some((FunctionReport { diagnostics, highest_tag }, lookups))
    }
}
