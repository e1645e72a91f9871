//! Replaces calls by the bodies of their functions.
//!
//! A function with one call site is inlined from its source, and any other after it has been optimised
//! once. Either way no code is optimised over and over on its way up a chain of calls.

use std::sync::Arc;

use ir::traverse::{for_each_body, map_bodies};
use ir::*;

use crate::context::Context;
use crate::{FateKind, normal_form};

/// A function of at most so many statements is always worth inlining.
const SMALL: usize = 30;
/// The same for one that takes or returns arrays, where inlining lets SOACs fuse.
const SMALL_WITH_ARRAYS: usize = 1000;
/// How many statements one function may gain from copies of others.
const BUDGET: usize = 200_000;
/// Nothing is inlined that would nest deeper than this, counting bodies and calls alike. The parser's
/// limit is well above.
pub(crate) const MAX_DEPTH: usize = 200;

/// What the call does, with fresh tags and in the form that the compiler reads.
pub fn inlined_body(builder: &mut Builder, call: &Stm, apply: &Apply, callee: Function) -> Body {
    let mut body = instantiate(&mut builder.tags, call, apply, callee);
    normal_form::leave(builder, &mut body);
    body
}

/// Returns whether anything was inlined.
pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    let mut inliner = Inliner { cx, budget: BUDGET, depth: 0, changed: false };
    if !inliner.cx.has_memory() {
        inliner.body(body);
    }
    inliner.changed
}

struct Inliner<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    budget: usize,
    depth: usize,
    changed: bool,
}

impl Inliner<'_, '_> {
    fn body(&mut self, body: &mut Body) {
        let mut stms = Vec::with_capacity(body.stms.len());
        self.stms(std::mem::take(&mut body.stms), &mut stms);
        body.stms = stms;
    }

    fn stms(&mut self, stms: Vec<Arc<Stm>>, out: &mut Vec<Arc<Stm>>) {
        self.depth += 1;
        for mut stm in stms {
            (self.cx.cancel)();
            if let Exp::Apply(apply) = &stm.exp
                && let Some(callee) = self.callee(&stm, apply)
            {
                self.inline(&stm, apply, callee, out);
                continue;
            }
            if stm.exp.has_bodies() {
                map_bodies(&mut Arc::make_mut(&mut stm).exp, |_, body| self.body(body));
            }
            out.push(stm);
        }
        self.depth -= 1;
    }

    /// The function to put in place of the call, if any.
    fn callee(&mut self, call: &Stm, apply: &Apply) -> Option<Function> {
        let Context { optimiser, cancel, signature, .. } = *self.cx;
        let position = optimiser.calls.position(apply.function)?;
        let source = &optimiser.program.functions[position];
        let says = |attr: &str| Attr::is_among(attr, &call.attrs) || Attr::is_among(attr, &source.attrs);
        if says("noinline") || optimiser.calls.is_recursive(position) || !optimiser.is_sound(position) {
            return None;
        }
        let is_only_call = optimiser.calls.is_called_once(position) && source.entry.is_none();
        let callee = match signature {
            // Optimised functions are made from the optimised constants, which these are about to be.
            None => Function::clone(source),
            Some(_) if is_only_call => optimiser.with_optimised_constants(position, cancel),
            Some(_) => {
                let optimised = optimiser.function_at(position, cancel);
                self.cx.import_lifted(optimised);
                optimised.function()?.clone()
            }
        };
        let size = count_statements(&callee.body);
        let types = source
            .signature
            .params
            .iter()
            .map(|param| &param.ty)
            .chain(apply.returns.iter().map(|result| &result.ty));
        let is_small = size <= if types.into_iter().all(Type::is_prim) { SMALL } else { SMALL_WITH_ARRAYS };
        if !(is_only_call || is_small || says("inline")) || self.depth + nesting(&callee.body) > MAX_DEPTH {
            return None;
        }
        self.budget =
            self.budget.checked_sub(if is_only_call && signature.is_some() { 0 } else { size + 1 })?;
        Some(callee)
    }

    fn inline(&mut self, call: &Stm, apply: &Apply, callee: Function, out: &mut Vec<Arc<Stm>>) {
        self.changed = true;
        self.cx.import_constants(free_names(&callee));
        let body = instantiate(&mut self.cx.builder.tags, call, apply, callee);
        self.stms(body.stms, out);
        call.pattern
            .iter()
            .for_each(|binding| self.cx.record.changed(binding.name, FateKind::Inlined, "inlining"));
        self.cx.builder.attribute_to(call);
        let outer = self.cx.builder.open();
        self.cx.builder.bind_results(&call.pattern, body.results, &call.certs);
        out.extend(self.cx.builder.close(outer));
    }
}

/// The body of the callee, with the arguments, certificates and attributes of the call.
fn instantiate(tags: &mut TagSupply, call: &Stm, apply: &Apply, mut callee: Function) -> Body {
    callee.rename(tags);
    let Function { signature, mut body, .. } = callee;
    body.substitute(
        &signature.params.iter().zip(&apply.args).map(|(param, arg)| (param.name.tag, arg.value)).collect(),
    );
    normal_form::enter(&mut body);
    adopt(&mut body, call, apply.safe);
    let is_about_the_call =
        |attr: &Attr| matches!(attr, Attr::Name(name) if matches!(name.as_str(), "inline" | "noinline"));
    for stm in &mut body.stms {
        let stm = Arc::make_mut(stm);
        stm.certs.extend(&call.certs);
        if stm.exp.has_bodies() || matches!(stm.exp, Exp::Apply(_)) {
            let inherited = call.attrs.iter().filter(|attr| !is_about_the_call(attr));
            stm.attrs.extend(inherited.filter(|attr| !stm.attrs.contains(attr)).cloned().collect::<Vec<_>>());
        }
    }
    body
}

/// Makes the statements those of the call, and drops their asserts if that is `<unsafe>`.
fn adopt(body: &mut Body, call: &Stm, safe: bool) {
    for stm in &mut body.stms {
        let stm = Arc::make_mut(stm);
        (stm.id, stm.origins) = (call.id, call.origins.clone());
        stm.provenance = stm.provenance.take().or_else(|| call.provenance.clone());
        match &mut stm.exp {
            Exp::Assert(_) if !safe => stm.exp = Exp::Operand(Scalar::UNIT.into()),
            Exp::Apply(apply) => apply.safe &= safe,
            exp => map_bodies(exp, |_, body| adopt(body, call, safe)),
        }
    }
}

pub(crate) fn nesting(body: &Body) -> usize {
    let mut deepest = 0;
    body.stms
        .iter()
        .for_each(|stm| for_each_body(&stm.exp, |_, body| deepest = deepest.max(1 + nesting(body))));
    deepest
}
