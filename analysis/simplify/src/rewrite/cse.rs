//! Common subexpressions.

use ir::*;

use super::{Rewriter, certs};
use crate::origins;

impl Rewriter<'_, '_> {
    /// Replaces the statement by an earlier one that computes the same, or else remembers it.
    pub(super) fn merge_with_equal(&mut self, stm: &Stm) -> bool {
        let [binding] = &stm.pattern[..] else { return false };
        if !stm.exp.is_repeatable() || certs::is_bundle(stm) || !self.may_merge(binding) {
            return false;
        }
        let Some(position) = self.scope.find_equal_or_expect(stm) else { return false };
        let earlier = &self.scope.at(position).pattern[0];
        // A rule may have handed the earlier array to something that consumes it.
        if !self.may_merge(earlier) {
            return false;
        }
        let earlier = earlier.name;
        origins::add(self.scope.at_mut(position), origins::of(stm));
        self.replace(binding.name, earlier.into(), stm.certs.clone(), "common subexpression");
        true
    }

    /// Two blocks or accumulators are never one. Where an array is matters in memory and on a GPU.
    fn may_merge(&self, binding: &Binding) -> bool {
        let is_placed = self.cx.has_memory() || self.cx.rep.is_gpu();
        binding.ty.is_prim() || (binding.ty.is_array() && !is_placed && self.usage.may_share(binding.name))
    }
}
