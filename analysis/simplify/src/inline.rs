//! Replaces calls by the bodies of their functions.
//!
//! A function with one call site is inlined from its source, and any other after it has been optimised
//! once. Either way no code is optimised over and over on its way up a chain of calls.

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

use crate::context::Context;
use crate::extent::MAX_DEPTH;
use crate::rewrite::MAX_CERTS;
use crate::{FateKind, normal_form};

/// A function of at most so many statements is always worth inlining.
const SMALL: usize = 30;
/// The same for one that takes or returns arrays, where inlining lets SOACs fuse.
const SMALL_WITH_ARRAYS: usize = 1000;

/// What the call does, with fresh tags and in the form that the compiler reads.
pub fn inlined_body(builder: &mut Builder, call: &Stm, apply: &Apply, callee: Function) -> Body {
    let mut body = instantiate(&mut builder.tags, call, apply, callee);
    normal_form::leave(builder, &mut body);
    body
}

/// Returns whether anything was inlined.
pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    if cx.has_memory() {
        return false;
    }
    let bindings = body.stms.iter().filter(|_| cx.signature.is_none()).flat_map(|stm| &stm.pattern);
    let later_constants = bindings.map(|binding| binding.name.tag).collect();
    let mut inliner = Inliner { cx, later_constants, depth: 0, changed: false };
    inliner.body(body);
    inliner.changed
}

struct Inliner<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    /// Among the constants, those that are not bound yet. A function may mention them, but a constant not.
    later_constants: TagSet,
    /// Bodies and inlined calls count alike.
    depth: usize,
    changed: bool,
}

struct Callee {
    function: Function,
    /// The calls that are left in an optimised function have been refused already.
    is_optimised: bool,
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
            } else {
                if stm.exp.has_bodies() {
                    map_bodies(&mut Arc::make_mut(&mut stm).exp, |_, body| self.body(body));
                }
                out.push(stm.clone());
            }
            if self.depth == 1 {
                stm.pattern.iter().for_each(|binding| _ = self.later_constants.remove(&binding.name.tag));
            }
        }
        self.depth -= 1;
    }

    /// The function to put in place of the call, if any.
    fn callee(&mut self, call: &Stm, apply: &Apply) -> Option<Callee> {
        let Context { optimiser, cancel, signature, .. } = *self.cx;
        let position = optimiser.calls.position(apply.function)?;
        let source = &optimiser.program.functions[position];
        // Each statement of the callee would get all the certificates.
        let is_refused = Attr::is_among("noinline", &call.attrs) || call.certs.len() > MAX_CERTS;
        if is_refused || !optimiser.may_inline(position) {
            return None;
        }
        let is_only_call = optimiser.has_one_use(position);
        // Optimised functions are made from the optimised constants, so those cannot use them.
        let optimised =
            (signature.is_some() && !is_only_call).then(|| optimiser.function_at(position, cancel));
        let extent = optimised.map_or_else(|| optimiser.source_extent(position), |it| it.extent());
        let params = source.signature.params.iter().map(|param| &param.ty);
        let is_scalar = params.chain(apply.returns.iter().map(|result| &result.ty)).all(Type::is_prim);
        let is_small = extent.statements <= if is_scalar { SMALL } else { SMALL_WITH_ARRAYS };
        let is_asked_for = Attr::is_among("inline", &call.attrs) || Attr::is_among("inline", &source.attrs);
        if !(is_only_call || is_small || is_asked_for) || self.depth + extent.nesting > MAX_DEPTH {
            return None;
        }
        // Otherwise functions that each call the one before twice would use up one budget after another.
        if optimised.is_some_and(|optimised| optimised.is_overgrown) {
            self.cx.is_overgrown = true;
            return None;
        }
        let is_copy = !is_only_call || signature.is_none();
        if is_copy && !self.cx.affords_copy(extent.statements + 1) {
            return None;
        }
        let function = match (optimised, signature) {
            (Some(optimised), _) => {
                self.cx.import_lifted(optimised);
                optimised.function()?.clone()
            }
            (None, Some(_)) => optimiser.with_optimised_constants(position, cancel),
            (None, None) if self.mentions_a_later_constant(source) => return None,
            (None, None) => Function::clone(source),
        };
        Some(Callee { function, is_optimised: optimised.is_some() })
    }

    fn mentions_a_later_constant(&self, function: &Function) -> bool {
        free_names(function).iter().any(|name| self.later_constants.contains(&name.tag))
    }

    fn inline(&mut self, call: &Stm, apply: &Apply, callee: Callee, out: &mut Vec<Arc<Stm>>) {
        self.changed = true;
        let body = instantiate(&mut self.cx.builder.tags, call, apply, callee.function);
        if callee.is_optimised {
            out.extend(body.stms);
        } else {
            self.stms(body.stms, out);
        }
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
