//! Lets the check of an edited function skip the statements with bodies that are as they were.
//!
//! One function may be most of a file. A statement whose expression has no fault, and consumes nothing from outside,
//! depends only on the variables and functions that it looks up, and leaves little behind. A [`Summary`] holds both,
//! so it tells by itself whether it is still true.

use std::ops::Range;
use std::sync::Arc;

use ir::{Binding, Exp, LevelKind, Name, OwnerId, Stm, Symbol, Tag, TagMap, Type};
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::results::ResultAliases;
use crate::scope::{Lookup, Role, VarId};
use crate::{Callee, Diagnostic, Rules};

/// An expression that binds fewer variables is checked as fast as it is skipped.
const MIN_SIZE: usize = 2;

/// Those at every depth, so that an edit inside a statement can skip what is beside it.
pub(crate) type Summaries = FxHashMap<OwnerId, Arc<Summary>>;

pub(crate) struct Summary {
    statement: OwnerId,
    rules: Rules,
    level: Option<LevelKind>,
    /// Each name from outside, with what it stood for.
    outer: Vec<(Lookup, Option<Meaning>)>,
    /// The tags that it binds, and the hints on those that it does not use, but for what `nested` has.
    pub(crate) bound: Vec<Tag>,
    pub(crate) unused: Vec<Diagnostic>,
    nested: Vec<Arc<Summary>>,
    /// Each function that it calls, with what the file defined under that name.
    callees: Vec<(Symbol, Option<Callee>)>,
    /// The outer variables of each are by name, as their numbers differ from check to check.
    results: Vec<(Vec<Name>, ResultAliases)>,
}

/// All that matters of a variable that is alive and is not consumed.
#[derive(PartialEq)]
struct Meaning {
    base: Symbol,
    ty: Type,
    trusted: bool,
}

/// The state of a check that uses summaries, and makes new ones.
pub(crate) struct Skipping<'a> {
    earlier: &'a Summaries,
    /// The outermost summaries so far, each with the variables that it put into the scope's table.
    made: Vec<(Arc<Summary>, Range<VarId>)>,
    skipped: Vec<Arc<Summary>>,
}

/// The lengths of the checker's lists at the start of an expression.
struct Start {
    var: VarId,
    lookups: usize,
    trail: usize,
    reported: usize,
    callees: usize,
    made: usize,
}

impl<'a> Skipping<'a> {
    pub(crate) fn new(earlier: &'a Summaries) -> Skipping<'a> {
        Skipping { earlier, made: Vec::new(), skipped: Vec::new() }
    }

    /// At every depth.
    pub(crate) fn skipped(&self) -> impl Iterator<Item = &Arc<Summary>> {
        with_nested(self.skipped.iter().collect())
    }

    /// For the next check.
    pub(crate) fn summaries(&self) -> Summaries {
        let all = with_nested(self.made.iter().map(|(summary, _)| summary).collect());
        all.map(|summary| (summary.statement, summary.clone())).collect()
    }
}

fn with_nested(mut pending: Vec<&Arc<Summary>>) -> impl Iterator<Item = &Arc<Summary>> {
    std::iter::from_fn(move || pending.pop().inspect(|summary| pending.extend(&summary.nested)))
}

impl<'a> Checker<'a> {
    /// The same as [`Checker::exp`].
    pub(crate) fn exp_unless_summarised(&mut self, stm: &'a Stm) -> Vec<ResultAliases> {
        let may_have_bodies = matches!(stm.exp, Exp::Match(_) | Exp::Loop(_) | Exp::WithAcc(_) | Exp::Op(_));
        let Some(skipping) = self.skipping.as_ref().filter(|_| may_have_bodies) else { return self.exp(stm) };
        if let Some(summary) = skipping.earlier.get(&stm.id).filter(|summary| self.still_holds(summary)) {
            return self.skip(summary);
        }
        let start = Start {
            var: self.scope.next_var(),
            lookups: self.scope.lookups_so_far(),
            trail: self.aliases.checkpoint(),
            reported: self.reported,
            callees: self.callees.len(),
            made: skipping.made.len(),
        };
        let results = self.exp(stm);
        if let Some(summary) = self.summarise(stm.id, &start, &results)
            && let Some(skipping) = &mut self.skipping
        {
            skipping.made.splice(start.made.., [(Arc::new(summary), start.var..self.scope.next_var())]);
        }
        results
    }

    fn still_holds(&self, summary: &Summary) -> bool {
        let is_same = |(lookup, meaning): &(Lookup, Option<Meaning>)| match self.scope.find(lookup.name) {
            Some(var) => self.aliases.death(var).is_none() && Some(self.meaning(var)) == *meaning,
            None => {
                self.unmentioned_constant(lookup.name).map(|it| Meaning::new(it.binding(), true)) == *meaning
            }
        };
        (self.rules, self.level) == (summary.rules, summary.level)
            && summary.outer.iter().all(is_same)
            && summary.callees.iter().all(|(name, callee)| self.environment.callee(*name) == callee.as_ref())
    }

    fn skip(&mut self, summary: &Arc<Summary>) -> Vec<ResultAliases> {
        for (lookup, _) in summary.outer.iter().filter(|(lookup, _)| lookup.is_use) {
            self.mention(lookup.name);
        }
        self.callees.extend(summary.callees.iter().map(|&(name, _)| name));
        if let Some(skipping) = &mut self.skipping {
            skipping.made.push((summary.clone(), self.scope.next_var()..self.scope.next_var()));
            skipping.skipped.push(summary.clone());
        }
        let result = |(outer, rest): &(Vec<Name>, ResultAliases)| ResultAliases {
            outer: outer.iter().filter_map(|&name| self.scope.find(name)).collect(),
            ..rest.clone()
        };
        summary.results.iter().map(result).collect()
    }

    fn summarise(&mut self, statement: OwnerId, start: &Start, results: &[ResultAliases]) -> Option<Summary> {
        let skipping = self.skipping.as_ref()?;
        let nested = &skipping.made[start.made..];
        if (nested.is_empty() && self.scope.vars_from(start.var).len() < MIN_SIZE)
            || self.reported > start.reported
        {
            return None;
        }
        let is_inner = |var: VarId| var >= start.var && self.scope[var].role != Role::Constant;
        let outer = self.outer_lookups(start, is_inner);
        let found = || outer.iter().filter_map(|lookup| self.scope.find(lookup.name));
        if !self.aliases.changed_since(start.trail).all(is_inner)
            || found().any(|var| self.aliases.death(var).is_some())
        {
            return None;
        }
        let meaning = |name: Name| self.scope.find(name).map(|var| self.meaning(var));
        let callee = |&name: &Symbol| (name, self.environment.callee(name).cloned());
        let gap_starts = [start.var].into_iter().chain(nested.iter().map(|(_, vars)| vars.end));
        let gaps = gap_starts.zip(nested.iter().map(|(_, vars)| vars.start).chain([self.scope.next_var()]));
        let vars = gaps.flat_map(|(start, end)| start.0..end.0).map(|var| &self.scope[VarId(var)]);
        let vars = vars.filter(|var| var.role != Role::Constant);
        let result = |result: &ResultAliases| {
            let names = result.outer.iter().map(|&var| self.scope[var].binding.name).collect();
            (names, ResultAliases { outer: Vec::new(), ..result.clone() })
        };
        let summary = Summary {
            statement,
            rules: self.rules,
            level: self.level,
            outer: outer.iter().map(|&lookup| (lookup, meaning(lookup.name))).collect(),
            bound: vars.clone().map(|var| var.binding.name.tag).collect(),
            unused: vars.filter_map(|var| var.hint()).collect(),
            nested: nested.iter().map(|(summary, _)| summary.clone()).collect(),
            callees: self.callees[start.callees..].iter().map(callee).collect(),
            results: results.iter().map(result).collect(),
        };
        // An enclosing statement then need not go through them all again.
        self.scope.replace_lookups(start.lookups, outer);
        Some(summary)
    }

    /// Each tag once, in the order of the first.
    fn outer_lookups(&self, start: &Start, is_inner: impl Fn(VarId) -> bool) -> Vec<Lookup> {
        let (mut outer, mut positions) = (Vec::new(), TagMap::default());
        for lookup in self.scope.lookups_from(start.lookups) {
            if !self.scope.last_bound(lookup.name.tag).is_some_and(&is_inner) {
                let position = *positions.entry(lookup.name.tag).or_insert_with(|| {
                    outer.push(lookup);
                    outer.len() - 1
                });
                outer[position].is_use |= lookup.is_use;
            }
        }
        outer
    }

    fn meaning(&self, var: VarId) -> Meaning {
        Meaning::new(self.scope[var].binding, self.scope[var].trusted)
    }
}

impl Meaning {
    fn new(binding: &Binding, trusted: bool) -> Meaning {
        Meaning { base: binding.name.base, ty: binding.ty.clone(), trusted }
    }
}
