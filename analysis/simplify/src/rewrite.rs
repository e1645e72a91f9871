//! One walk from the top of a body to its end, which simplifies each statement by what is known of
//! those before it, and merges it with an equal one.
//!
//! No check is lost: a variable that is replaced hands its certificates on to whatever used it, and a
//! rule that looks through a statement takes on that statement's.

mod arrays;
mod branches;
mod certs;
mod cse;
mod indexing;
mod integers;
mod loops;
mod ranges;
mod replace;
mod scalars;
mod scope;
mod soacs;
mod usage;

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

pub(crate) use self::certs::MAX_CERTS;
use self::ranges::Ranges;
use self::replace::Replacements;
use self::scope::Scope;
use self::usage::Usage;
use crate::Pass;
use crate::context::Context;

/// How often a statement is rewritten in one walk. An index could go back through any number of views.
const MAX_REWRITES: usize = 32;

/// Returns whether anything changed.
pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    let mut rewriter = Rewriter {
        usage: Usage::new(cx, body),
        ranges: Ranges::new(cx.signature.map_or(&[], |signature| &signature.params)),
        scope: Scope::new(cx.constants, count_statements(body)),
        replacements: Replacements::default(),
        certs: Vec::new(),
        rule_start: 0,
        simplifies: cx.runs(Pass::Simplify),
        changed: false,
        cx,
    };
    rewriter.body(body);
    rewriter.changed
}

struct Rewriter<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    usage: Usage<'cx>,
    ranges: Ranges,
    scope: Scope<'cx>,
    replacements: Replacements,
    /// From `rule_start` on, the certificates of the statement that a rule is at, and of all that it has
    /// looked through. A rule may emit a statement, whose rules then add theirs.
    certs: Vec<Name>,
    rule_start: usize,
    simplifies: bool,
    changed: bool,
}

/// What a rule makes of an expression with one result.
struct Rewrite {
    exp: Exp,
    rule: &'static str,
}

fn rewrite(rule: &'static str, exp: Exp) -> Option<Rewrite> {
    Some(Rewrite { exp, rule })
}

fn value(rule: &'static str, value: impl Into<Operand>) -> Option<Rewrite> {
    rewrite(rule, Exp::Operand(value.into()))
}

impl Rewriter<'_, '_> {
    fn body(&mut self, body: &mut Body) {
        let outer = self.scope.enter();
        self.splice(body, &[]);
        body.stms = self.scope.leave(outer);
    }

    /// Emits the statements of `body` here, under `certs`, and brings its results up to date.
    fn splice(&mut self, body: &mut Body, certs: &[Name]) {
        for mut stm in std::mem::take(&mut body.stms) {
            if !certs.is_empty() {
                Arc::make_mut(&mut stm).certs.extend(certs);
            }
            self.stm(stm);
        }
        for result in &mut body.results {
            let inherited = self.replacements.apply(result);
            result.certs.extend(inherited.iter().chain(certs));
            self.tidy_certs(&mut result.certs);
        }
    }

    /// Most statements stay as they are, and so go on being shared with the source.
    fn stm(&mut self, mut stm: Arc<Stm>) {
        (self.cx.cancel)();
        if self.replacements.affect(&*stm) {
            self.update(Arc::make_mut(&mut stm));
        }
        self.tidy_certs_of(&mut stm);
        if !stm.exp.has_bodies() || self.statement_with_bodies(Arc::make_mut(&mut stm)) {
            self.settle(stm);
        }
    }

    /// Returns whether anything is left of it.
    fn statement_with_bodies(&mut self, stm: &mut Stm) -> bool {
        // Where arrays have places, a statement that binds one keeps its form.
        let is_placed = self.cx.has_memory() && !stm.pattern.iter().all(|binding| binding.ty.is_prim());
        if !self.simplifies || is_placed {
            self.bodies(stm);
            return true;
        }
        if self.known_branch(stm) || self.short_loop(stm) || self.short_soac(stm) {
            return false;
        }
        self.invariant_loop_params(stm);
        self.soac_inputs(stm);
        self.bodies(stm);
        self.branch_results(stm);
        self.soac_outputs(stm);
        !stm.pattern.is_empty()
    }

    /// Replaces the variables in all of the statement but its bodies.
    fn update(&self, stm: &mut Stm) {
        let inherited = self.replacements.apply(stm);
        stm.certs.extend(inherited);
    }

    fn bodies(&mut self, stm: &mut Stm) {
        self.learn_indices(&stm.exp);
        let condition = match &stm.exp {
            Exp::Match(match_) if self.simplifies && match_.sort == MatchSort::Normal => {
                match_.condition().and_then(|condition| condition.as_var())
            }
            _ => None,
        };
        let mut is_then = true;
        map_bodies(&mut stm.exp, |scope, body| {
            scope.binders().for_each(|binder| self.cx.builder.declare(std::slice::from_ref(binder)));
            condition.inspect(|&condition| {
                self.replacements.insert(condition, Scalar::bool(is_then).into(), Vec::new())
            });
            self.body(body);
            is_then = false;
        });
        condition.inspect(|&condition| self.replacements.remove(condition));
    }

    /// Applies the rules to a statement whose operands and bodies are finished, and emits what is left.
    fn settle(&mut self, mut stm: Arc<Stm>) {
        let has_rules = matches!(&stm.pattern[..], [only] if only.ty.is_prim() || !self.cx.has_memory());
        if self.simplifies && has_rules {
            let mut last_rule = "copy propagation";
            for _ in 0..MAX_REWRITES {
                let Some((Rewrite { exp, rule }, certs)) = self.apply_rule(&stm) else { break };
                let stm = Arc::make_mut(&mut stm);
                (stm.exp, stm.certs, last_rule, self.changed) = (exp, certs, rule, true);
                self.cx.record.rewritten(stm.pattern[0].name, rule);
            }
            self.tidy_certs_of(&mut stm);
            match stm.exp {
                Exp::Operand(value) if !certs::is_bundle(&stm) => {
                    return self.replace(stm.pattern[0].name, value, stm.certs.clone(), last_rule);
                }
                // So that equal expressions look equal.
                Exp::Bin(op, x @ Operand::Var(_), y @ Operand::Const(..)) if op.kind.is_commutative() => {
                    Arc::make_mut(&mut stm).exp = Exp::Bin(op, y, x);
                }
                _ => {}
            }
        }
        if matches!(stm.exp, Exp::Apply(_)) {
            self.mark_consumed_arguments(&mut Arc::make_mut(&mut stm).exp);
        }
        if !(self.cx.runs(Pass::Cse) && self.merge_with_equal(&stm)) {
            self.ranges.learn(&stm);
            self.scope.push(stm);
        }
    }

    /// Also yields the certificates that the new expression needs.
    fn apply_rule(&mut self, stm: &Stm) -> Option<(Rewrite, Vec<Name>)> {
        let outer = std::mem::replace(&mut self.rule_start, self.certs.len());
        self.certs.extend(&stm.certs);
        let rewrite = match &stm.exp {
            Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Apply(_) | Exp::Assert(_) => {
                self.scalar_rule(stm)
            }
            _ if self.cx.has_memory() => None,
            Exp::Index(array, slice) => self.index_rule(stm, *array, slice),
            _ => self.array_rule(stm),
        };
        let certs = self.certs.drain(std::mem::replace(&mut self.rule_start, outer)..);
        Some((rewrite?, certs.collect()))
    }

    /// The statement that binds the operand and nothing else. A rule that fires takes on its certificates.
    fn definition(&mut self, operand: impl Into<Operand>) -> Option<&Arc<Stm>> {
        let (stm, _) =
            self.scope.definition(operand.into().as_var()?).filter(|(stm, _)| stm.pattern.len() == 1)?;
        self.certs.extend(&stm.certs);
        Some(stm)
    }

    fn type_of(&self, operand: impl Into<Operand>) -> Type {
        operand_type(&operand.into(), &|name| match self.scope.definition(name) {
            Some((stm, slot)) => stm.pattern[slot].ty.clone(),
            None => self.cx.builder.type_of(name),
        })
    }

    /// Emits a statement that a rule for `source` needs, and yields its value.
    fn bind(&mut self, source: &Stm, ty: Type, exp: Exp) -> Operand {
        let binding = self.cx.builder.binding(source.pattern[0].name.base, ty);
        let name = binding.name;
        let certs = if can_speculate(&exp) { Vec::new() } else { self.certs[self.rule_start..].to_vec() };
        self.emit_for(source, binding, certs, exp);
        self.replacements.resolve(name, &mut self.certs)
    }

    /// Emits one of the statements that take the place of `source`.
    fn emit_for(&mut self, source: &Stm, binding: Binding, certs: Vec<Name>, exp: Exp) {
        self.cx.builder.attribute_to(source);
        self.changed = true;
        self.stm(Arc::new(Stm { certs, ..self.cx.builder.stm(vec![binding], exp) }));
    }

    fn replace(&mut self, name: Name, value: Operand, mut certs: Vec<Name>, rule: &'static str) {
        if let Operand::Var(other) = value {
            self.usage.merge(name, other);
            certs
                .retain(|cert| self.scope.definition(other).is_none_or(|(stm, _)| !stm.certs.contains(cert)));
        }
        self.cx.record.replaced(name, value, rule);
        self.replacements.insert(name, value, certs);
        self.changed = true;
    }

    /// A `*` that was really the start of a name must not outlive that name.
    fn mark_consumed_arguments(&self, exp: &mut Exp) {
        let Exp::Apply(apply) = exp else { return };
        for (index, arg) in apply.args.iter_mut().enumerate() {
            arg.starred = self.cx.job.consumes(apply.function, index) == Some(true);
            if let Operand::Var(name) = &mut arg.value {
                *name = match self.scope.definition(*name) {
                    Some((stm, slot)) => Name { base: stm.pattern[slot].name.base, ..*name },
                    None => self.cx.builder.spelling(*name),
                };
            }
        }
    }
}
