//! The rules for reading and consuming variables.

use ir::{ByStars, Effect, Exp, Name, Operand, Signatures, Stm, Symbol, TagMap, Type};

use crate::aliases::Death;
use crate::checker::Checker;
use crate::scope::{Role, VarId};
use crate::{Code, Diagnostic, Environment, Severity};

/// The signatures that a check may ask for.
pub(crate) struct Callees<'a>(pub(crate) &'a dyn Environment);

impl Signatures for Callees<'_> {
    fn consumes(&self, function: Symbol, param: usize) -> Option<bool> {
        Some(self.0.callee(function)?.signature.as_ref()?.params.get(param)?.ty.unique)
    }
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
            self.consumed.push(var);
            let closure = self.aliases.closure(var, |_| true);
            let killed = self.aliases.consume(&closure, self.place(name.part), at_worst);
            self.deaths.extend(killed.into_iter().filter(|&(var, _)| self.scope[var].in_scope));
        }
    }

    /// Consumes what the expression itself does, once its operands have been read.
    pub(crate) fn consume_operands(&mut self, exp: &Exp, at_worst: Severity) {
        let (first, marked) = (self.consumed.len(), exp.consumed_operands(&ByStars));
        exp.consumed_operands(&Callees(self.environment))
            .into_iter()
            .for_each(|name| self.consume(name, at_worst));
        let mut known = self.consumed.split_off(first);
        known.retain(|&var| marked.contains(&self.scope[var].binding.name));
        self.consumed.extend(known);
    }

    /// The compiler reads all the operands of a statement before it consumes any, and so overlooks one that shares memory
    /// with what is consumed. The statement has caused the deaths from `first_death` on.
    pub(crate) fn expect_apart(&mut self, stm: &Stm, first_death: usize) {
        let own = self.deaths[first_death..].iter().filter(|(_, death)| death.place.owner == stm.id);
        let dead: TagMap<Death> =
            own.map(|&(var, death)| (self.scope[var].binding.name.tag, death)).collect();
        if dead.is_empty() {
            return;
        }
        let mut read = Vec::new();
        match &stm.exp {
            // The body of these is checked after they have consumed.
            Exp::Loop(loop_) => read.extend(loop_.inits.iter().filter_map(Operand::as_var)),
            Exp::WithAcc(_) => {}
            // The compiler makes kernels whose threads each read a row and then write it.
            Exp::Op(_) if stm.exp.as_soac().is_none() => {}
            exp => ir::for_each_name(exp, |name| read.push(name)),
        }
        read.retain(|name| dead.contains_key(&name.tag));
        stm.exp.for_each_effect(&Callees(self.environment), |effect| {
            let given_up = match effect {
                Effect::Consumes(operand) => Some(operand),
                Effect::Lends { operand, param } => self
                    .scope
                    .last_bound(param.name.tag)
                    .and_then(|it| self.aliases.consumed(it))
                    .map(|_| operand),
                _ => None,
            };
            given_up
                .and_then(|it| read.iter().position(|&name| name == it))
                .map(|position| read.remove(position));
        });
        let Some(&name) = read.first() else { return };
        let death = dead[&name.tag];
        let consumed = self.scope[death.consumed].binding.name;
        let message = match consumed == name {
            true => format!("this statement consumes `{name}`, but also reads it"),
            false => format!(
                "this statement consumes `{consumed}`, but also reads `{name}`, which shares its memory"
            ),
        };
        self.report(Diagnostic::new(Code::UseAfterConsume, Severity::Warning, death.place, message));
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
}
