//! The rules for reading and consuming variables, and what the results of a body alias.

use ir::{Body, Lambda, Name, Operand, TagSet, Type};
use rustc_hash::FxHashMap;

use crate::aliases::Death;
use crate::checker::Checker;
use crate::scope::{Role, VarId};
use crate::{Code, Diagnostic, Severity};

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

/// So many steps of a chain of aliases are shown.
const MAX_ALIAS_STEPS: usize = 6;

impl Checker<'_> {
    /// Resolves the variable and makes sure that it is alive. The compiler forgets to do that for some
    /// operations, where a dead one is no worse than a warning.
    pub(crate) fn read(&mut self, name: Name, at_worst: Severity) -> Type {
        let Some(var) = self.resolve(name) else { return Type::MISSING };
        if let Some(death) = self.aliases.death(var) {
            self.used_after_death(name, var, Death { severity: death.severity.max(at_worst), ..death });
        }
        self.scope[var].ty().clone()
    }

    fn used_after_death(&mut self, name: Name, var: VarId, death: Death) {
        let consumed = self.scope[death.consumed].binding.name;
        let message = if death.consumed == var {
            format!("`{name}` is used after it was consumed")
        } else {
            format!("`{name}` is used after `{consumed}`, which it shares memory with, was consumed")
        };
        let mut diagnostic =
            Diagnostic::new(Code::UseAfterConsume, death.severity, self.place(name.part), message)
                .with_related(death.place, "consumed here");
        let step = |&(_, from): &(VarId, VarId)| Some((from, self.aliases.death(from)?.via));
        let steps = std::iter::successors(Some((var, death.via)), step).take_while(|(from, to)| from != to);
        for (from, to) in steps.take(MAX_ALIAS_STEPS) {
            diagnostic = self.explain_alias(diagnostic, from, to);
        }
        self.report(diagnostic);
    }

    /// Points at the later of two neighbours in the graph, whose statement made them aliases.
    pub(crate) fn explain_alias(&self, diagnostic: Diagnostic, a: VarId, b: VarId) -> Diagnostic {
        let age = |var: VarId| (self.scope[var].role != Role::Constant, var);
        let (view, source) = if age(a) > age(b) { (a, b) } else { (b, a) };
        let [view_name, source_name] = [view, source].map(|var| self.scope[var].binding.name);
        diagnostic.with_related(
            self.scope[view].place(),
            format!("`{view_name}` aliases `{source_name}` because of this"),
        )
    }

    /// Consumes a variable that has just been read. Any misuse that follows is `at_worst` so bad.
    pub(crate) fn consume(&mut self, name: Name, at_worst: Severity) {
        let Some(var) = self.scope.find(name).filter(|&var| !self.scope[var].binding.ty.is_prim()) else {
            return;
        };
        if let Some(death) = self.aliases.death(var).filter(|death| death.severity <= at_worst) {
            // Reading it has reported that, unless it is this very statement that consumes it twice.
            if death.place.owner == self.owner.id {
                self.used_after_death(name, var, Death { severity: at_worst, ..death });
            }
            return;
        }
        let suspects = [(var, var), self.scope[var].strictest];
        if let Some((culprit, via)) = suspects.into_iter().find(|&(var, _)| !self.may_consume(var)) {
            return self.cannot_consume(name, culprit, via, at_worst);
        }
        if !self.owner.muted {
            let closure = self.aliases.closure(var, |_| true);
            let killed = self.aliases.consume(&closure, self.place(name.part), at_worst);
            self.deaths.extend(killed.into_iter().filter(|&(var, _)| self.scope[var].in_scope));
        }
    }

    pub(crate) fn consume_operand(&mut self, operand: &Operand, at_worst: Severity) {
        operand.as_var().into_iter().for_each(|name| self.consume(name, at_worst));
    }

    /// The compiler overlooks that a lambda which consumes its argument also uses it under its outer name. That
    /// has caused the deaths from `first_death` on.
    pub(crate) fn expect_unused_by(&mut self, lambda: &Lambda, first_death: usize) {
        if self.deaths.len() == first_death {
            return;
        }
        let used: TagSet = ir::free_names(lambda).iter().map(|name| name.tag).collect();
        let mut dead =
            self.deaths[first_death..].iter().map(|&(var, death)| (self.scope[var].binding.name, death));
        if let Some((name, death)) = dead.find(|(name, _)| used.contains(&name.tag)) {
            let message = format!("the lambda consumes this through its parameter, but also uses `{name}`");
            self.report(Diagnostic::new(Code::UseAfterConsume, Severity::Warning, death.place, message));
        }
    }

    fn may_consume(&self, var: VarId) -> bool {
        self.scope[var].consumable_at() >= Some(self.barrier.0)
    }

    fn cannot_consume(&mut self, name: Name, culprit: VarId, via: VarId, severity: Severity) {
        let var = &self.scope[culprit];
        let reason = match var.role {
            Role::Constant => "is a constant".to_owned(),
            _ if var.depth < self.barrier.0 => {
                format!("is bound outside this {}, which may run many times", self.barrier.1)
            }
            _ => "is a parameter without `*` in its type".to_owned(),
        };
        let bound = var.binding.name;
        let message = if bound == name {
            format!("`{name}` cannot be consumed, as it {reason}")
        } else {
            format!("`{name}` cannot be consumed, as it aliases `{bound}`, which {reason}")
        };
        let diagnostic = Diagnostic::new(Code::CannotConsume, severity, self.place(name.part), message)
            .with_related(var.place(), format!("`{bound}` is bound here"));
        self.report(if via == culprit { diagnostic } else { self.explain_alias(diagnostic, via, culprit) });
    }

    /// Runs `f` in a new scope, outside of which nothing may be consumed.
    pub(crate) fn behind_barrier<T>(&mut self, what: &'static str, f: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.barrier, (self.scope.depth() + 1, what));
        let value = self.scoped(f);
        self.barrier = outer;
        value
    }

    /// Checks code of which only one piece runs, so that each may consume the same variables.
    pub(crate) fn alternatives<T>(
        &mut self,
        pieces: impl IntoIterator<Item = T>,
        mut check: impl FnMut(&mut Self, T),
    ) {
        let mut effects = Vec::new();
        for piece in pieces {
            let checkpoint = self.aliases.checkpoint();
            check(self, piece);
            effects.push(self.aliases.rewind(checkpoint));
        }
        let (scope, depth) = (&self.scope, self.scope.depth());
        effects.into_iter().for_each(|effects| self.aliases.replay(effects, |var| scope[var].depth <= depth));
    }

    pub(crate) fn array_var(&self, operand: &Operand) -> Option<VarId> {
        self.scope.find(operand.as_var()?).filter(|&var| self.scope[var].binding.ty.is_array())
    }

    /// What each result aliases, seen from a statement at `depth`. The body must still be in scope.
    pub(crate) fn body_aliases(&self, body: &Body, depth: u32) -> Vec<ResultAliases> {
        let is_inner = |var: VarId| self.scope[var].depth > depth;
        let aliases = |value: Operand| {
            let closure =
                self.array_var(&value).map(|var| self.aliases.closure(var, is_inner)).unwrap_or_default();
            let (inner, outer) = closure.into_iter().map(|(var, _)| var).partition(|&var| is_inner(var));
            ResultAliases { outer, inner, results: Vec::new() }
        };
        body.values().map(aliases).collect()
    }

    /// Records what the variables of a pattern alias.
    pub(crate) fn link(&mut self, vars: &[VarId], mut results: Vec<ResultAliases>) {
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
                    self.aliases.add_sibling(var, sibling);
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
