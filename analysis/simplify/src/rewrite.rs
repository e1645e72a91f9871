//! One walk from the top of a body to its end, which simplifies each statement by what is known of
//! those before it, and merges it with an equal one.
//!
//! No check is lost: a variable that is replaced hands its certificates on to whatever used it, and a
//! rule that looks through a statement takes on that statement's.

mod arrays;
mod branches;
mod cse;
mod indexing;
mod integers;
mod loops;
mod ranges;
mod replace;
mod scalars;
mod soacs;
mod usage;

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

use self::cse::Available;
use self::ranges::Ranges;
use self::replace::{Replacements, add_certs};
use self::usage::Usage;
use crate::context::Context;
use crate::{FateKind, Pass};

/// Returns whether anything changed.
pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    let mut rewriter = Rewriter {
        usage: Usage::new(cx, body),
        ranges: Ranges::new(cx.signature.map_or(&[], |signature| &signature.params)),
        definitions: cx.constants.iter().map(|(&tag, stm)| (tag, (stm.clone(), 0))).collect(),
        depth: 0,
        replacements: Replacements::default(),
        available: Available::default(),
        certs: Vec::new(),
        simplifies: cx.runs(Pass::Simplify),
        changed: false,
        cx,
    };
    rewriter.body(body);
    rewriter.changed
}

struct Rewriter<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    usage: Usage,
    ranges: Ranges,
    /// The finished statement that binds each variable so far, and how many bodies are around it.
    definitions: TagMap<(Arc<Stm>, u32)>,
    depth: u32,
    replacements: Replacements,
    available: Available,
    /// The certificates of the statement that a rule is at, and of all that it has looked through.
    certs: Vec<Name>,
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
        let (outer, scope) = (self.cx.builder.open(), self.available.enter());
        self.depth += 1;
        self.splice(body, &[]);
        self.depth -= 1;
        self.available.leave(scope);
        body.stms = self.cx.builder.close(outer);
    }

    /// Emits the statements of `body` here, under `certs`, and brings its results up to date.
    fn splice(&mut self, body: &mut Body, certs: &[Name]) {
        for stm in std::mem::take(&mut body.stms) {
            let mut stm = Arc::unwrap_or_clone(stm);
            add_certs(&mut stm.certs, certs);
            self.stm(stm);
        }
        for result in &mut body.results {
            let inherited = self.replacements.apply(result);
            add_certs(&mut result.certs, &inherited);
            add_certs(&mut result.certs, certs);
        }
    }

    fn stm(&mut self, mut stm: Stm) {
        (self.cx.cancel)();
        self.update(&mut stm);
        if !stm.exp.has_bodies() {
            return self.settle(stm);
        }
        // Where arrays have places, a statement that binds one keeps its form.
        let is_free = self.simplifies
            && (!self.cx.has_memory() || stm.pattern.iter().all(|binding| binding.ty.is_prim()));
        if is_free && (self.known_branch(&mut stm) || self.short_loop(&mut stm) || self.short_soac(&mut stm))
        {
            return;
        }
        if is_free {
            self.invariant_loop_params(&mut stm);
            self.soac_inputs(&mut stm);
        }
        self.bodies(&mut stm);
        if is_free {
            self.branch_results(&mut stm);
            self.soac_outputs(&mut stm);
        }
        if !(is_free && stm.pattern.is_empty()) {
            self.settle(stm);
        }
    }

    /// Replaces the variables in all of the statement but its bodies.
    fn update(&self, stm: &mut Stm) {
        let inherited = self.replacements.apply(stm);
        add_certs(&mut stm.certs, &inherited);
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
    fn settle(&mut self, mut stm: Stm) {
        if self.simplifies && stm.pattern.len() == 1 && (stm.pattern[0].ty.is_prim() || !self.cx.has_memory())
        {
            let mut last_rule = "copy propagation";
            while let Some(Rewrite { exp, rule }) = self.apply_rule(&mut stm) {
                (stm.exp, last_rule, self.changed) = (exp, rule, true);
                self.cx.record.changed(stm.pattern[0].name, FateKind::Rewritten, rule);
            }
            if let Exp::Operand(value) = stm.exp {
                return self.replace(stm.pattern[0].name, value, stm.certs, last_rule);
            }
            put_constant_first(&mut stm.exp);
        }
        self.mark_consumed_arguments(&mut stm.exp);
        let stm = Arc::new(stm);
        if !(self.cx.runs(Pass::Cse) && self.merge_with_equal(&stm)) {
            self.ranges.learn(&stm);
            self.definitions
                .extend(stm.pattern.iter().map(|binding| (binding.name.tag, (stm.clone(), self.depth))));
            self.cx.builder.emit(stm);
        }
    }

    fn apply_rule(&mut self, stm: &mut Stm) -> Option<Rewrite> {
        let outer = std::mem::replace(&mut self.certs, stm.certs.clone());
        let rewrite = match &stm.exp {
            Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Apply(_) | Exp::Assert(_) => {
                self.scalar_rule(stm)
            }
            _ if self.cx.has_memory() => None,
            Exp::Index(array, slice) => self.index_rule(stm, *array, slice),
            _ => self.array_rule(stm),
        };
        let certs = std::mem::replace(&mut self.certs, outer);
        rewrite.inspect(|_| stm.certs = certs)
    }

    /// The statement that binds the operand and nothing else. A rule that fires takes on its certificates.
    fn definition(&mut self, operand: impl Into<Operand>) -> Option<Arc<Stm>> {
        let (stm, _) =
            self.definitions.get(&operand.into().as_var()?.tag).filter(|(stm, _)| stm.pattern.len() == 1)?;
        add_certs(&mut self.certs, &stm.certs);
        Some(stm.clone())
    }

    /// Emits a statement that a rule for `source` needs, and yields its value.
    fn bind(&mut self, source: &Stm, ty: Type, exp: Exp) -> Operand {
        let binding = self.cx.builder.binding(source.pattern[0].name.base, ty);
        let (name, certs) = (binding.name, if can_speculate(&exp) { Vec::new() } else { self.certs.clone() });
        self.emit_for(source, binding, certs, exp);
        self.replacements.resolve(name, &mut self.certs)
    }

    /// Emits one of the statements that take the place of `source`.
    fn emit_for(&mut self, source: &Stm, binding: Binding, certs: Vec<Name>, exp: Exp) {
        self.cx.builder.attribute_to(source);
        self.changed = true;
        self.stm(Stm { certs, ..self.cx.builder.stm(vec![binding], exp) });
    }

    fn replace(&mut self, name: Name, value: Operand, mut certs: Vec<Name>, rule: &'static str) {
        if let Operand::Var(other) = value {
            self.usage.merge(name, other);
            if let Some((definition, _)) = self.definitions.get(&other.tag) {
                certs.retain(|cert| !definition.certs.contains(cert));
            }
        }
        self.cx.record.replaced(name, value, rule);
        self.replacements.insert(name, value, certs);
        self.changed = true;
    }

    /// A `*` that was really the start of a name must not outlive that name.
    fn mark_consumed_arguments(&self, exp: &mut Exp) {
        let Exp::Apply(apply) = exp else { return };
        let optimiser = self.cx.optimiser;
        let callee = optimiser
            .calls
            .position(apply.function)
            .map(|callee| &optimiser.program.functions[callee].signature);
        for (index, arg) in apply.args.iter_mut().enumerate() {
            arg.starred = callee.is_some_and(|callee| callee.params[index].ty.unique);
            if let Operand::Var(name) = &mut arg.value {
                *name = self.cx.builder.spelling(*name);
            }
        }
    }
}

/// So that equal expressions look equal.
fn put_constant_first(exp: &mut Exp) {
    if let Exp::Bin(op, x @ Operand::Var(_), y @ Operand::Const(..)) = exp
        && op.kind.is_commutative()
    {
        std::mem::swap(x, y);
    }
}
