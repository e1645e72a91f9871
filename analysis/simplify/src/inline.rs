//! Replaces calls by the bodies of their functions.

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

use crate::context::Context;
use crate::extent::MAX_DEPTH;
use crate::job::Callee;
use crate::normal_form;
use crate::origins::Expansion;
use crate::plan::Inlining;
use crate::rewrite::MAX_CERTS;

/// A function of at most so many statements is always worth inlining.
const SMALL: usize = 30;
/// The same for one that takes or returns arrays, where inlining lets SOACs fuse.
const SMALL_WITH_ARRAYS: usize = 1000;

/// What the call does, with fresh tags and in the form that the compiler reads.
pub fn inlined_body(builder: &mut Builder, call: &Stm, apply: &Apply, mut callee: Function) -> Body {
    callee.rename(&mut builder.tags);
    let mut body =
        instantiate(call, apply, callee, &mut |stm| (stm.id, stm.origins) = (call.id, call.origins.clone()));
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
    let mut bound = TagSet::default();
    if let Some(signature) = cx.signature.filter(|_| cx.job.callees.values().any(|it| it.source.is_some())) {
        bound.extend(signature.params.iter().map(|param| param.name.tag));
        for_each_binder(body, |binding| _ = bound.insert(binding.name.tag));
    }
    Inliner { cx, later_constants, bound, calls: Vec::new(), depth: 0 }.body(body);
    !cx.expansions.all.is_empty()
}

struct Inliner<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    /// Among the constants, those that are not bound yet. A function may mention them, but a constant not.
    later_constants: TagSet,
    /// The tags from the source that the function binds so far.
    bound: TagSet,
    /// The calls that are being inlined, the outermost first.
    calls: Vec<OwnerId>,
    /// Bodies and inlined calls count alike.
    depth: usize,
}

impl<'cx> Inliner<'_, 'cx> {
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

    /// `None` if the call is to stay.
    fn callee(&mut self, call: &Stm, apply: &Apply) -> Option<&'cx Callee> {
        let callee = self.cx.job.callees.get(&apply.function)?;
        let (source, extent) = (callee.source.as_ref()?, callee.outline()?.extent);
        // Each statement of the callee would get all the certificates.
        if Attr::is_among("noinline", &call.attrs) || call.certs.len() > MAX_CERTS {
            return None;
        }
        let is_only_call = callee.role.inlining == Inlining::FromSource;
        let params = source.function.signature.params.iter().map(|param| &param.ty);
        let is_scalar = params.chain(apply.returns.iter().map(|result| &result.ty)).all(Type::is_prim);
        let is_small = extent.statements <= if is_scalar { SMALL } else { SMALL_WITH_ARRAYS };
        let is_asked_for =
            [&call.attrs, &source.function.attrs].iter().any(|attrs| Attr::is_among("inline", attrs));
        if !(is_only_call || is_small || is_asked_for) || self.depth + extent.nesting > MAX_DEPTH {
            return None;
        }
        // Otherwise functions that each call the one before twice would use up one budget after another.
        if callee.optimised.as_ref().is_some_and(|optimised| optimised.is_overgrown) {
            self.cx.is_overgrown = true;
            return None;
        }
        let is_copy = !is_only_call || self.cx.signature.is_none();
        let reads_too_early =
            || source.outline.constants.iter().any(|tag| self.later_constants.contains(tag));
        ((!is_copy || self.cx.affords_copy(extent.statements + 1)) && !reads_too_early()).then_some(callee)
    }

    fn inline(&mut self, call: &Stm, apply: &Apply, callee: &Callee, out: &mut Vec<Arc<Stm>>) {
        let (mut function, mut arguments) = (self.function_of(callee), Substitution::default());
        if callee.optimised.is_some() {
            arguments = passing(&function.signature.params, apply);
        }
        let keeps_tags = callee.optimised.is_none() && self.claim_tags(&function);
        let renamed =
            if keeps_tags { TagMap::default() } else { function.body.rename(&mut self.cx.builder.tags) };
        let returned: Vec<Option<Name>> = own_results(&function).collect();
        let body = instantiate(call, apply, function, &mut |stm| self.cx.expansions.mark_copy(stm));

        self.calls.push(call.id);
        let (calls, optimised) = (self.calls.iter().rev().copied().collect(), callee.optimised.clone());
        self.cx.expansions.all.push(Expansion {
            callee: apply.function,
            calls,
            optimised,
            renamed,
            arguments,
        });
        match callee.optimised {
            // The calls that are left in an optimised function have been refused already.
            Some(_) => out.extend(body.stms),
            None => self.stms(body.stms, out),
        }
        self.calls.pop();

        call.pattern
            .iter()
            .zip(returned)
            .for_each(|(result, returned)| self.cx.record.inlined(result.name, returned));
        self.cx.builder.attribute_to(call);
        let outer = self.cx.builder.open();
        self.cx.builder.bind_results(&call.pattern, body.results, &call.certs);
        out.extend(self.cx.builder.close(outer));
    }

    fn function_of(&mut self, callee: &Callee) -> Function {
        if let Some(optimised) = &callee.optimised {
            self.cx.import_lifted(optimised);
        }
        let source = || Some(callee.source.as_ref()?.prepared(self.cx.builder.dialect, self.cx.constants));
        let optimised = callee.optimised.as_ref().and_then(|optimised| optimised.function().cloned());
        optimised.or_else(source).expect("only a callee with a source is inlined")
    }

    /// Whether the variables of a function that moves here from its only call can keep their names, which lets a reader
    /// find them in the optimised program. Functions may use the same tags.
    fn claim_tags(&mut self, callee: &Function) -> bool {
        let mut are_free = self.cx.signature.is_some() && self.cx.job.top_level.removes_unused;
        for_each_binder(&callee.body, |binding| are_free = are_free && self.bound.insert(binding.name.tag));
        are_free
    }
}

/// For each result, the variable that the function returns there, if one of its statements binds that.
fn own_results(function: &Function) -> impl Iterator<Item = Option<Name>> {
    let bound: TagSet =
        function.body.stms.iter().flat_map(|stm| &stm.pattern).map(|it| it.name.tag).collect();
    function.body.values().map(move |value| value.as_var().filter(|name| bound.contains(&name.tag)))
}

fn passing(params: &[Binding], apply: &Apply) -> Substitution {
    params.iter().zip(&apply.args).map(|(param, arg)| (param.name.tag, arg.value)).collect()
}

/// The body of the callee, with the arguments, certificates and attributes of the call. `mark` gets each statement.
fn instantiate(call: &Stm, apply: &Apply, callee: Function, mark: &mut dyn FnMut(&mut Stm)) -> Body {
    let Function { signature, mut body, .. } = callee;
    body.substitute(&passing(&signature.params, apply));
    normal_form::enter(&mut body);
    adopt(&mut body, call, apply.safe, mark);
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

/// Gives the statements without provenance that of the call, and drops their asserts if the call is `<unsafe>`.
fn adopt(body: &mut Body, call: &Stm, safe: bool, mark: &mut dyn FnMut(&mut Stm)) {
    for stm in &mut body.stms {
        let stm = Arc::make_mut(stm);
        mark(stm);
        stm.provenance = stm.provenance.take().or_else(|| call.provenance.clone());
        match &mut stm.exp {
            Exp::Assert(_) if !safe => stm.exp = Exp::Operand(Scalar::UNIT.into()),
            Exp::Apply(apply) => apply.safe &= safe,
            exp => map_bodies(exp, |_, body| adopt(body, call, safe, mark)),
        }
    }
}
