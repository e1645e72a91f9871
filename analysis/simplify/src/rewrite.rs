//! One walk from the top of a body to its end, which simplifies each statement by what is known of
//! those before it, and merges it with an equal one.
//!
//! A variable that is replaced hands its certificates on to whatever used it, so no check is lost.

mod branches;
mod cse;
mod scalars;
mod usage;

use std::convert::Infallible;
use std::sync::Arc;

use ir::traverse::{Mapper, Rebuild, map_bodies};
use ir::*;

use self::cse::Available;
use self::usage::Usage;
use crate::context::Context;
use crate::{FateKind, Pass};

/// Returns whether anything changed.
pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    let mut rewriter = Rewriter {
        usage: Usage::new(cx, body),
        definitions: cx.constants.clone(),
        replacements: TagMap::default(),
        available: Available::default(),
        certs: Vec::new(),
        changed: false,
        cx,
    };
    rewriter.body(body);
    rewriter.changed
}

struct Rewriter<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    usage: Usage,
    /// The finished statement that binds each variable so far.
    definitions: TagMap<Arc<Stm>>,
    replacements: TagMap<Replacement>,
    available: Available,
    /// The certificates of all that the current rule has looked through.
    certs: Vec<Name>,
    changed: bool,
}

struct Replacement {
    value: Operand,
    certs: Vec<Name>,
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
        self.splice(body, &[]);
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
            let inherited = self.substitute(result);
            add_certs(&mut result.certs, &inherited);
            add_certs(&mut result.certs, certs);
        }
    }

    fn stm(&mut self, mut stm: Stm) {
        (self.cx.cancel)();
        let inherited = self.substitute(&mut stm);
        add_certs(&mut stm.certs, &inherited);
        if stm.exp.has_bodies() {
            if self.cx.runs(Pass::Simplify) && self.known_branch(&mut stm) {
                return;
            }
            map_bodies(&mut stm.exp, |scope, body| {
                scope.binders().for_each(|binder| self.cx.builder.declare(std::slice::from_ref(binder)));
                self.body(body);
            });
        }
        self.settle(stm);
    }

    /// Applies the rules to a statement whose operands and bodies are finished, and emits what is left.
    fn settle(&mut self, mut stm: Stm) {
        if self.cx.runs(Pass::Simplify) && stm.pattern.len() == 1 {
            let mut last_rule = "copy propagation";
            while let Some(Rewrite { exp, rule }) = self.apply_rule(&mut stm) {
                (stm.exp, last_rule, self.changed) = (exp, rule, true);
                self.cx.record.changed(stm.pattern[0].name, FateKind::Rewritten, rule);
            }
            if let Exp::Operand(value) = stm.exp
                && (stm.pattern[0].ty.is_prim() || !self.cx.has_memory())
            {
                return self.replace(stm.pattern[0].name, value, stm.certs, last_rule);
            }
        }
        self.mark_consumed_arguments(&mut stm.exp);
        let stm = Arc::new(stm);
        if !(self.cx.runs(Pass::Cse) && self.merge_with_equal(&stm)) {
            self.definitions.extend(stm.pattern.iter().map(|binding| (binding.name.tag, stm.clone())));
            self.cx.builder.emit(stm);
        }
    }

    fn apply_rule(&mut self, stm: &mut Stm) -> Option<Rewrite> {
        let rewrite = self.scalar_rule(&stm.exp);
        let certs = std::mem::take(&mut self.certs);
        rewrite.inspect(|_| add_certs(&mut stm.certs, &certs))
    }

    fn replace(&mut self, name: Name, value: Operand, mut certs: Vec<Name>, rule: &'static str) {
        if let Some(definition) = value.as_var().and_then(|name| self.definitions.get(&name.tag)) {
            certs.retain(|cert| !definition.certs.contains(cert));
        }
        self.cx.record.replaced(name, value, rule);
        self.replacements.insert(name.tag, Replacement { value, certs });
        self.changed = true;
    }

    /// Replaces the variables in all but the nested bodies. Returns the certificates that came with them.
    fn substitute(&self, node: &mut (impl Rebuild + ?Sized)) -> Vec<Name> {
        let mut replacer = Replacer { replacements: &self.replacements, certs: Vec::new() };
        let Ok(()) = node.rebuild(&mut replacer);
        replacer.certs
    }

    /// A `*` that was really the start of a name must not outlive that name.
    fn mark_consumed_arguments(&self, exp: &mut Exp) {
        let Exp::Apply(apply) = exp else { return };
        let optimiser = self.cx.optimiser;
        let params = optimiser
            .calls
            .position(apply.function)
            .map_or(&[][..], |callee| &optimiser.program.functions[callee].signature.params);
        for (index, arg) in apply.args.iter_mut().enumerate() {
            arg.starred = params.get(index).is_some_and(|param| param.ty.unique);
            let binder = arg.value.as_var().and_then(|name| {
                self.definitions.get(&name.tag)?.pattern.iter().find(|binding| binding.name == name)
            });
            arg.value = binder.map_or(arg.value, |binder| binder.name.into());
        }
    }
}

fn add_certs(certs: &mut Vec<Name>, more: &[Name]) {
    for cert in more {
        if !certs.contains(cert) {
            certs.push(*cert);
        }
    }
}

struct Replacer<'a> {
    replacements: &'a TagMap<Replacement>,
    certs: Vec<Name>,
}

impl Replacer<'_> {
    fn lookup(&mut self, name: Name) -> Operand {
        let Some(replacement) = self.replacements.get(&name.tag) else { return name.into() };
        add_certs(&mut self.certs, &replacement.certs);
        replacement.value
    }
}

impl Mapper for Replacer<'_> {
    type Error = Infallible;

    fn variable(&mut self, name: &mut Name) -> Result<(), Infallible> {
        *name = self.lookup(*name).as_var().unwrap_or(*name);
        Ok(())
    }

    fn operand(&mut self, operand: &mut Operand) -> Result<(), Infallible> {
        *operand = operand.as_var().map_or(*operand, |name| self.lookup(name));
        Ok(())
    }

    fn certs(&mut self, certs: &mut Vec<Name>) -> Result<(), Infallible> {
        for cert in std::mem::take(certs) {
            add_certs(certs, self.lookup(cert).as_var().as_slice());
        }
        Ok(())
    }

    fn ty(&mut self, ty: &mut Type) -> Result<(), Infallible> {
        // Types are shared, and rebuilding one copies it.
        let mut is_stale = false;
        for_each_name(ty, |name| is_stale |= self.replacements.contains_key(&name.tag));
        if is_stale {
            ty.rebuild(self)?;
            if let TypeKind::Array(array) = &mut ty.kind
                && let Some(memory) = &mut Arc::make_mut(array).memory
            {
                let IndexFunction { offset, strides, .. } = &mut memory.index;
                strides.iter_mut().chain([offset]).for_each(|exp| *exp = exp.folded());
            }
        }
        Ok(())
    }
}
