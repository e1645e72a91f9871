//! The check of one function, and what it leaves for the check of the file and for the next of its own.

use std::sync::OnceLock;

use ir::{Function, Symbol, Tag, TagSet};

use crate::checker::Checker;
use crate::scope::{Role, VarId};
use crate::summary::{Skipping, Summaries};
use crate::unowned::Arrays;
use crate::{Environment, FunctionReport, Globals};

/// The tags and functions that a function mentions, and the summaries that save work after it is edited.
pub struct Lookups {
    /// All that it binds or uses.
    pub(crate) tags: TagSet,
    /// The lowest and the highest tag that it binds.
    own_tags: Option<(Tag, Tag)>,
    /// The constants that it reads, in ascending order.
    pub(crate) constants: Vec<Tag>,
    pub(crate) callees: Vec<Symbol>,
    /// Whether it returns a constant, or makes a view that overlaps itself.
    pub(crate) has_unowned_array: bool,
    /// It is worked out only for a function that has such an array, or calls one that returns one.
    pub(crate) arrays: OnceLock<Arrays>,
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
    /// Those of the tags of the constants that the function binds again. Both lists are in ascending order.
    pub fn rebound(&self, constants: &[Tag]) -> Vec<Tag> {
        // The compiler numbers a function's variables in one run, so mostly nothing is left to look up.
        let Some((lowest, highest)) = self.own_tags else { return Vec::new() };
        let near = &constants[constants.partition_point(|&tag| tag < lowest)
            ..constants.partition_point(|&tag| tag <= highest)];
        let mut shared: Vec<Tag> = match near.len() <= self.tags.len() {
            true => near.iter().copied().filter(|tag| self.tags.contains(tag)).collect(),
            false => self.tags.iter().copied().filter(|tag| near.binary_search(tag).is_ok()).collect(),
        };
        shared.retain(|tag| self.constants.binary_search(tag).is_err());
        shared.sort_unstable();
        shared
    }

    /// Of those that the function binds.
    pub fn lowest_tag(&self) -> Option<Tag> {
        self.own_tags.map(|(lowest, _)| lowest)
    }

    /// The function of each call.
    pub fn callees(&self) -> &[Symbol] {
        &self.callees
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
        let own = self.scope.vars_from(VarId(0)).iter().filter(|var| var.role != Role::Constant);
        let own = own.map(|var| var.binding.name.tag).chain(bound.iter().copied());
        let lookups = Lookups {
            tags,
            own_tags: own.clone().min().zip(own.max()),
            constants: self.scope.constants_read(),
            callees: std::mem::take(&mut self.callees),
            has_unowned_array: self.returns_constant || self.has_overlapping_view,
            arrays: OnceLock::new(),
            summaries: skipping.as_ref().map(Skipping::summaries).unwrap_or_default(),
            statements_checked: self.statements_checked,
        };
        let highest_tag = self.scope.names().map(|name| name.tag).chain(bound).max();
        let mut diagnostics = self.finish();
        diagnostics.extend(skipped.iter().flat_map(|summary| &summary.unused).cloned());
        Some((FunctionReport { diagnostics, highest_tag }, lookups))
    }
}
