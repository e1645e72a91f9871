//! What one branch consumes, another may return, since nothing else can reach it any more.
//!
//! The compiler allows that only where its table of aliases relates the two variables, and the table lacks some pairs
//! that share memory. The result is dead from the start otherwise, so the verdict needs the same table.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::Checker;
use crate::results::ResultAliases;
use crate::scope::{Role, VarId};

/// The table grows with the square of the variables that share memory. Beyond so many, all count as related.
const MAX_SHARERS: usize = 200;

type Table = FxHashMap<VarId, FxHashSet<VarId>>;

impl Checker<'_> {
    pub(crate) fn forget_consumed_in_other_branches(
        &self,
        results: &mut [ResultAliases],
        first_consumed: usize,
    ) {
        let is_dead = |var: VarId| self.aliases.death(var).is_some();
        let dead = results.iter().flat_map(|it| &it.outer).copied().filter(|&var| is_dead(var)).collect_vec();
        if dead.is_empty() {
            return;
        }
        let (_, consumed) =
            self.reach_from_inside(self.consumed[first_consumed..].to_vec(), &FxHashMap::default());
        let consumed: FxHashSet<VarId> = consumed.into_iter().collect();
        let doubtful = dead.into_iter().filter(|var| !consumed.contains(var)).collect_vec();
        let table = self.sharers(doubtful).map(|sharers| self.table_of(&sharers));
        let is_related = |var: VarId| {
            table
                .as_ref()
                .is_none_or(|table| table.get(&var).is_some_and(|related| !related.is_disjoint(&consumed)))
        };
        for result in results {
            result.outer.retain(|&var| !is_dead(var) || !(consumed.contains(&var) || is_related(var)));
        }
    }

    /// The variables in scope that aliases connect with these, in the order of their bindings.
    fn sharers(&self, mut pending: Vec<VarId>) -> Option<Vec<VarId>> {
        let mut found = FxHashSet::default();
        while let Some(var) = pending.pop() {
            if self.scope[var].in_scope && found.insert(var) {
                pending.extend(self.aliases.direct(var).chain(self.aliases.direct_views(var)));
            }
            if found.len() > MAX_SHARERS {
                return None;
            }
        }
        Some(found.into_iter().sorted_unstable().collect())
    }

    /// A new variable is related to what it aliases directly, and to all that those were related to before its statement.
    /// They are related to it in turn, unless an earlier variable of the same pattern has claimed them.
    fn table_of(&self, sharers: &[VarId]) -> Table {
        let mut table = Table::default();
        let locals = sharers.iter().copied().filter(|&var| self.scope[var].role == Role::Local);
        for (_, pattern) in &locals.chunk_by(|&var| self.scope[var].place().owner) {
            let related = |var: VarId| -> FxHashSet<VarId> {
                let earlier = self.aliases.direct(var).filter_map(|it| table.get(&it)).flatten().copied();
                self.aliases.direct(var).chain(earlier).collect()
            };
            let mut claimed = FxHashSet::default();
            for (var, others) in pattern.map(|var| (var, related(var))).collect_vec() {
                for &other in others.iter().filter(|&&other| claimed.insert(other)) {
                    table.entry(other).or_default().insert(var);
                }
                table.entry(var).or_default().extend(others);
            }
        }
        table
    }
}
