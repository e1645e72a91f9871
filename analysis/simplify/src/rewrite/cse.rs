//! Common subexpressions.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashSet;

use super::Rewriter;

/// The statements in scope that a later one may be merged with.
#[derive(Default)]
pub(super) struct Available {
    set: FxHashSet<ByExpression>,
    order: Vec<ByExpression>,
}

#[derive(Clone)]
struct ByExpression(Arc<Stm>);

impl Available {
    pub(super) fn enter(&self) -> usize {
        self.order.len()
    }

    pub(super) fn leave(&mut self, scope: usize) {
        self.order.drain(scope..).for_each(|stm| _ = self.set.remove(&stm));
    }
}

impl Rewriter<'_, '_> {
    /// Replaces the statement by an earlier one that computes the same, or else remembers it.
    pub(super) fn merge_with_equal(&mut self, stm: &Arc<Stm>) -> bool {
        let [binding] = &stm.pattern[..] else { return false };
        if !self.may_merge(binding, &stm.exp) {
            return false;
        }
        let key = ByExpression(stm.clone());
        // A rule may have handed the earlier array to something that consumes it.
        if let Some(ByExpression(earlier)) = self.available.set.get(&key) {
            if !self.may_merge(&earlier.pattern[0], &stm.exp) {
                return false;
            }
            self.replace(
                binding.name,
                earlier.pattern[0].name.into(),
                stm.certs.clone(),
                "common subexpression",
            );
            return true;
        }
        self.available.set.insert(key.clone());
        self.available.order.push(key);
        false
    }

    fn may_merge(&self, binding: &Binding, exp: &Exp) -> bool {
        let is_pure = match exp {
            Exp::Opaque(_) | Exp::Trace(..) | Exp::Update { .. } | Exp::FlatUpdate { .. } => false,
            Exp::Apply(apply) => Builtin::from_name(apply.function.as_str()).is_some(),
            exp => !exp.has_bodies(),
        };
        // Two blocks or accumulators are never one. Where an array is matters in memory and on a GPU.
        let is_placed = self.cx.has_memory() || self.cx.optimiser.rep.is_gpu();
        is_pure
            && (binding.ty.is_prim()
                || (binding.ty.is_array() && !is_placed && self.usage.may_share(binding.name)))
    }
}

impl PartialEq for ByExpression {
    fn eq(&self, other: &ByExpression) -> bool {
        self.0.exp == other.0.exp && self.0.attrs == other.0.attrs
    }
}

impl Eq for ByExpression {}

impl Hash for ByExpression {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.exp.hash(state);
    }
}
