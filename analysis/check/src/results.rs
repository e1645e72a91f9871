//! What the results of a statement alias, as far as the code after it can tell.

use ir::{ByStars, Effect, Exp, Name, Stm};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aliases::Aliases;
use crate::checker::Checker;
use crate::scope::VarId;

/// What one result of an expression aliases.
#[derive(Clone, Default)]
pub(crate) struct ResultAliases {
    /// Variables that are in scope at the statement.
    pub(crate) outer: Vec<VarId>,
    /// Variables inside the expression. Two results that share one alias each other.
    pub(crate) inner: Vec<VarId>,
    /// The indices of other results.
    pub(crate) results: Vec<usize>,
}

impl Checker<'_> {
    /// This follows the check of the expression, which has added to [`Checker::consumed`] from `first_consumed` on.
    pub(crate) fn result_aliases_of(&self, stm: &Stm, first_consumed: usize) -> Vec<ResultAliases> {
        if !stm.pattern.iter().any(|binding| binding.ty.is_array()) {
            return Vec::new();
        }
        let mut results = vec![ResultAliases::default(); stm.pattern.len()];
        let (mut sources, mut carried) =
            (vec![Vec::new(); results.len()], FxHashMap::<VarId, Vec<VarId>>::default());
        // The compiler's analysis of aliases goes by the stars at a call.
        stm.exp.for_each_effect(&ByStars, |effect| match effect {
            Effect::Is { result, source } | Effect::Aliases { result, source } => {
                sources.get_mut(result).into_iter().for_each(|it| it.extend(self.array_named(source)))
            }
            Effect::AliasesResult { result, other } => {
                results.get_mut(result).into_iter().for_each(|it| it.results.push(other))
            }
            Effect::Carries { value, param } => {
                let param = self.scope.last_bound(param.name.tag);
                param
                    .into_iter()
                    .for_each(|it| carried.entry(it).or_default().extend(self.array_named(value)));
            }
            Effect::Consumes(_) | Effect::Lends { .. } | Effect::Replaces { .. } => {}
        });
        for (result, sources) in results.iter_mut().zip(sources) {
            (result.inner, result.outer) = self.reach_from_inside(sources, &carried);
        }
        if let Exp::Match(_) = stm.exp {
            self.forget_consumed_in_other_branches(&mut results, first_consumed);
        }
        results
    }

    /// Follows aliases through the bodies that have just ended, and through the parameters of their loop. Gives the
    /// variables on the way, and those in scope at which it stopped.
    pub(crate) fn reach_from_inside(
        &self,
        mut pending: Vec<VarId>,
        carried: &FxHashMap<VarId, Vec<VarId>>,
    ) -> (Vec<VarId>, Vec<VarId>) {
        let is_inner = |var: VarId| !self.scope[var].in_scope;
        if !pending.iter().any(|&var| is_inner(var)) {
            return (Vec::new(), pending);
        }
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(next) = pending.pop() {
            for (var, _) in
                self.aliases.closure(next, is_inner).into_iter().filter(|&(var, _)| seen.insert(var))
            {
                found.push(var);
                pending.extend(carried.get(&var).into_iter().flatten());
            }
        }
        found.into_iter().partition(|&var| is_inner(var))
    }

    /// In scope or not.
    pub(crate) fn array_named(&self, name: Name) -> Option<VarId> {
        self.scope.last_bound(name.tag).filter(|&var| self.scope[var].binding.ty.is_array())
    }

    /// Records what the variables of a pattern alias.
    pub(crate) fn link(&mut self, exp: &Exp, vars: &[VarId], mut results: Vec<ResultAliases>) {
        // The compiler does not make the results of a `with_acc` aliases of each other.
        let add_sibling = if matches!(exp, Exp::WithAcc(_)) {
            Aliases::add_overlooked_sibling
        } else {
            Aliases::add_sibling
        };
        let mut sharers: FxHashMap<VarId, Vec<usize>> = FxHashMap::default();
        if results.len() > 1 {
            for (index, result) in results.iter().enumerate() {
                result.inner.iter().for_each(|&inner| sharers.entry(inner).or_default().push(index));
            }
        }
        for (&var, result) in vars.iter().zip(&mut results) {
            if !self.scope[var].binding.ty.is_array() {
                continue;
            }
            result.results.extend(result.inner.iter().filter_map(|inner| sharers.get(inner)).flatten());
            result.results.sort_unstable();
            result.results.dedup();
            result.outer.iter().for_each(|&source| self.add_source(var, source));
            for &sibling in result.results.iter().filter_map(|&index| vars.get(index)) {
                if sibling != var && self.scope[sibling].binding.ty.is_array() {
                    add_sibling(&mut self.aliases, var, sibling);
                }
            }
        }
    }

    fn add_source(&mut self, var: VarId, source: VarId) {
        self.aliases.add_source(var, source);
        let (inherited, via) = self.scope[source].strictest;
        if self.scope[inherited].consumable_at() < self.scope[self.scope[var].strictest.0].consumable_at() {
            self.scope[var].strictest = (inherited, if inherited == source { var } else { via });
        }
    }
}
