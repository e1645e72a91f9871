//! Follows arrays through in-place updates, back to the variable that first named their memory.
//!
//! The answers only guide where arrays are put. Lowering compares the views that it really gets, and
//! copies if they differ.

use ir::traverse::for_each_body;
use ir::{Body, ByStars, Effect, Exp, Operand, Stm, Tag, TagMap};
use itertools::Itertools;

#[derive(Default)]
pub(super) struct Origins(TagMap<Tag>);

impl Origins {
    pub(super) fn add(&mut self, body: &Body) {
        for stm in &body.stms {
            for_each_body(&stm.exp, |_, nested| self.add(nested));
            if stm.pattern.iter().all(|binding| !binding.ty.is_array()) {
                continue;
            }
            for (binding, origin) in stm.pattern.iter().zip(self.of_results(stm)) {
                self.0.extend(
                    origin.filter(|_| binding.ty.is_array()).map(|origin| (binding.name.tag, origin)),
                );
            }
        }
    }

    pub(super) fn of(&self, operand: Operand) -> Option<Tag> {
        let tag = operand.as_var()?.tag;
        Some(self.0.get(&tag).copied().unwrap_or(tag))
    }

    /// Whether each iteration leaves this parameter in the memory that it came in.
    pub(super) fn stays_in_place(&self, loop_: &ir::Loop, index: usize) -> bool {
        let param = &loop_.params[index];
        param.ty.unique && self.of(loop_.body.results[index].value) == Some(param.name.tag)
    }

    /// `None` for a result that is its own origin.
    fn of_results(&self, stm: &Stm) -> Vec<Option<Tag>> {
        let indices = 0..stm.pattern.len();
        if let Exp::Loop(loop_) = &stm.exp {
            let origin =
                |index: usize| self.of(loop_.inits[index]).filter(|_| self.stays_in_place(loop_, index));
            return indices.map(origin).collect();
        }
        let mut candidates = vec![Vec::new(); indices.len()];
        // No result of a call is known to be in the memory of an argument, so signatures make no difference.
        stm.exp.for_each_effect(&ByStars, |effect| {
            if let Effect::Is { result, source } | Effect::Replaces { result, operand: source } = effect {
                candidates[result].push(self.of(source.into()));
            }
        });
        candidates.into_iter().map(|origins| origins.into_iter().all_equal_value().ok()?).collect()
    }
}
