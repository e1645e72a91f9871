//! The functions that the optimiser makes out of bodies which several places share.

use std::sync::Arc;

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::{Optimised, normal_form};

/// Beyond this, a call costs more than sharing saves.
const MAX_PARAMETERS: usize = 24;

/// Stands between the name of the caller and a tag.
const INFIX: &str = "_arm_";

/// Those made for one function, and for the functions that were inlined into it, each of these with its maker.
#[derive(Default)]
pub(crate) struct Lifted(FxHashMap<Symbol, (Arc<Function>, Option<Arc<Optimised>>)>);

impl Lifted {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn include(&mut self, callee: &Arc<Optimised>) {
        for (&name, (function, maker)) in &callee.lifted.0 {
            self.0.insert(name, (function.clone(), Some(maker.as_ref().unwrap_or(callee).clone())));
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = Symbol> {
        self.0.keys().copied()
    }

    /// The callee that it was lifted out of, if it came with one.
    pub(crate) fn maker(&self, name: Symbol) -> Option<&Arc<Optimised>> {
        self.0.get(&name)?.1.as_ref()
    }

    /// Those that `body` calls, directly or not, in the order in which they are found.
    pub(crate) fn called_from(&self, body: &Body) -> Vec<Arc<Function>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = if self.is_empty() { Vec::new() } else { vec![body] };
        while let Some(body) = pending.pop() {
            for_each_statement(body, |stm| {
                if let Exp::Apply(apply) = &stm.exp
                    && let Some((function, _)) = self.0.get(&apply.function)
                    && seen.insert(apply.function)
                {
                    found.push(function.clone());
                    pending.push(&function.body);
                }
            });
        }
        found
    }
}

/// Adds each function once. Several callers have the same ones if they inlined the same callee.
pub(crate) fn add_to(program: &mut Program, functions: impl IntoIterator<Item = Arc<Function>>) {
    let mut seen = FxHashSet::default();
    program.functions.extend(functions.into_iter().filter(|function| seen.insert(function.name())));
}

/// The free variables of a body, sizes first, if it can be a function of them. It cannot if it consumes
/// one, and should not if that would hide a SOAC from fusion or put a call in a kernel.
pub(crate) fn parameters(cx: &Context<'_>, body: &Body) -> Option<Vec<Binding>> {
    let mut has_operations = false;
    for_each_statement(body, |stm| has_operations |= stm.exp.as_op().is_some());
    if has_operations || cx.rep == Rep::Gpu {
        return None;
    }
    let free = free_names(body);
    let sizes = free.iter().flat_map(|&name| free_names(&cx.builder.type_of(name)));
    let mut seen = TagSet::default();
    let params: Vec<Binding> = sizes
        .chain(free.iter().copied())
        .filter(|name| cx.constant(*name).is_none() && seen.insert(name.tag))
        .map(|name| Binding::new(name, cx.builder.type_of(name).plain()))
        .collect();
    let consumption = cx.aliasing(body).consumption();
    let is_read_only =
        |param: &Binding| param.ty.is_prim() || (param.ty.is_array() && !consumption.contains(param.name));
    (params.len() <= MAX_PARAMETERS && params.iter().all(is_read_only)).then_some(params)
}

/// Makes a function that gives scalars like `results`, and returns a body that calls it. The variables
/// keep their tags, so their fates can still be told.
pub(crate) fn lift(cx: &mut Context<'_>, params: Vec<Binding>, mut body: Body, results: &[Binding]) -> Body {
    let name = fresh_name(cx);
    let args: Vec<Operand> = params.iter().map(|param| param.name.into()).collect();
    let returns = results.iter().map(|binding| binding.ty.plain().into()).collect();
    let signature = Arc::new(Signature { name, name_part: Part::WHOLE, params, returns });
    cx.builder.declare_function(signature.clone());
    let call = cx.builder.call(name, &args).expect("the function was just declared with these parameters");
    let pattern: Vec<Binding> =
        results.iter().map(|x| cx.builder.binding(x.name.base, x.ty.plain())).collect();
    let values: Vec<Operand> = pattern.iter().map(|binding| binding.name.into()).collect();
    let caller = Body::new(vec![Arc::new(cx.builder.stm(pattern, call))], values);
    normal_form::leave(&mut cx.builder, &mut body);
    let function =
        Function { id: OwnerId::NONE, attrs: Vec::new(), entry: None, signature, body, broken: false };
    cx.lifted.0.insert(name, (Arc::new(function), None));
    caller
}

pub(crate) fn could_be_named(name: Symbol) -> bool {
    name.as_str().contains(INFIX)
}

/// Functions are optimised in any order, so only the caller's name tells theirs apart.
fn fresh_name(cx: &mut Context<'_>) -> Symbol {
    let caller = cx.signature.map_or("constants", |signature| signature.name.as_str());
    loop {
        let name = Symbol::from(format!("{caller}{INFIX}{}", cx.builder.tags.fresh("arm").tag.0));
        if !cx.job.top_level.reserved_names.contains(&name) {
            return name;
        }
    }
}
