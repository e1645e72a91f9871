//! Rewrites the statements on flat arrays to work on their components.

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

use super::component_type;
use super::table::{self, Rule};
use crate::context::Context;
use crate::dead::renumber_existentials;

/// `components` has the variables that stand for each flat one.
pub(super) fn run(cx: &Context<'_>, body: &mut Body, components: &TagMap<Vec<Binding>>) {
    Splitter { components, cancel: cx.cancel }.body(body);
}

struct Splitter<'a> {
    components: &'a TagMap<Vec<Binding>>,
    cancel: &'a dyn Fn(),
}

impl Splitter<'_> {
    fn body(&self, body: &mut Body) {
        for stm in std::mem::take(&mut body.stms) {
            (self.cancel)();
            self.stm(stm, &mut body.stms);
        }
        self.expand(
            &mut body.results,
            |x| x.value,
            |x, part| BodyResult { value: part.name.into(), ..x.clone() },
        );
    }

    fn stm(&self, mut stm: Arc<Stm>, out: &mut Vec<Arc<Stm>>) {
        let results = stm.pattern.first().and_then(|binding| self.components.get(&binding.name.tag));
        let rule = table::rule(&stm);
        match (&rule, results) {
            (Ok(Rule::Literal(elements)), Some(results)) => {
                out.extend(
                    results.iter().zip(elements).map(|(result, &it)| define(&stm, result, Exp::Operand(it))),
                );
            }
            (Ok(Rule::Each(arrays)), Some(results)) => {
                let each = |(index, result)| define(&stm, result, self.on_component(&stm.exp, arrays, index));
                out.extend(results.iter().enumerate().map(each));
            }
            (&Ok(Rule::Write { array, component, .. }), Some(results)) => {
                for (index, (result, old)) in results.iter().zip(&self.components[&array.tag]).enumerate() {
                    if index == component {
                        out.push(define(&stm, result, self.on_component(&stm.exp, &[array.into()], index)));
                    } else if result.name != old.name {
                        out.push(define(&stm, result, Exp::Operand(old.name.into())));
                    }
                }
            }
            (&Ok(Rule::Read { array, component }), _) if self.components.contains_key(&array.tag) => {
                Arc::make_mut(&mut stm).exp =
                    on_scalars(self.on_component(&stm.exp, &[array.into()], component));
                out.push(stm);
            }
            _ => {
                if stm.exp.has_bodies() {
                    let stm = Arc::make_mut(&mut stm);
                    if matches!(rule, Ok(Rule::Pass(_))) {
                        self.widen(stm);
                    }
                    map_bodies(&mut stm.exp, |_, body| self.body(body));
                }
                out.push(stm);
            }
        }
    }

    /// The expression on one component of each of the arrays, without their last dimension.
    fn on_component(&self, exp: &Exp, arrays: &[Operand], index: usize) -> Exp {
        let part = |name: Name| (name.tag, self.components[&name.tag][index].name.into());
        let mut exp = exp.clone();
        exp.substitute(&arrays.iter().filter_map(Operand::as_var).map(part).collect());
        match &mut exp {
            Exp::Array { row, .. } => *row = component_type(row),
            Exp::Replicate(shape, _) | Exp::Scratch(_, shape) if arrays.is_empty() => _ = shape.pop(),
            Exp::Index(_, slice) | Exp::Update { slice, .. } => _ = slice.dims.pop(),
            _ => {}
        }
        exp
    }

    /// Makes a branch, loop or SOAC hand on components. The results of its bodies follow later.
    fn widen(&self, stm: &mut Stm) {
        match &mut stm.exp {
            Exp::Match(match_) => {
                let width = |x: &Binding| self.components.get(&x.name.tag).map_or(1, Vec::len);
                renumber_existentials(&mut match_.returns, stm.pattern.iter().map(width));
                self.types(&mut match_.returns, &match_.default);
            }
            Exp::Loop(loop_) => {
                self.bindings(&mut loop_.params);
                self.operands(&mut loop_.inits);
            }
            exp => {
                if let Some(Soac {
                    arrays, lambda, kind: SoacKind::Screma { scans, reductions, .. }, ..
                }) = exp.as_soac_mut()
                {
                    self.expand(arrays, |&array| array.into(), |_, part| part.name);
                    self.lambda(lambda);
                    for operator in scans.iter_mut().chain(reductions) {
                        self.operands(&mut operator.neutral);
                        self.lambda(&mut operator.lambda);
                    }
                }
            }
        }
        self.bindings(&mut stm.pattern);
    }

    fn lambda(&self, lambda: &mut Lambda) {
        self.bindings(&mut lambda.params);
        self.types(&mut lambda.returns, &lambda.body);
    }

    /// Splits the types of those results of `body` that are flat.
    fn types(&self, types: &mut Vec<Type>, body: &Body) {
        let mut typed: Vec<(Operand, Type)> = body.values().zip(std::mem::take(types)).collect();
        self.expand(&mut typed, |(value, _)| *value, |(value, ty), _| (*value, component_type(ty)));
        types.extend(typed.into_iter().map(|(_, ty)| ty));
    }

    fn bindings(&self, bindings: &mut Vec<Binding>) {
        self.expand(bindings, |binding| binding.name.into(), |_, part| part.clone());
    }

    fn operands(&self, operands: &mut Vec<Operand>) {
        self.expand(operands, |&operand| operand, |_, part| part.name.into());
    }

    /// Replaces each item whose value is flat by one for each component.
    fn expand<T>(&self, items: &mut Vec<T>, value: impl Fn(&T) -> Operand, part: impl Fn(&T, &Binding) -> T) {
        for item in std::mem::take(items) {
            match value(&item).as_var().and_then(|name| self.components.get(&name.tag)) {
                Some(components) => items.extend(components.iter().map(|component| part(&item, component))),
                None => items.push(item),
            }
        }
    }
}

/// A statement like `stm`, for one component of its result.
fn define(stm: &Stm, result: &Binding, exp: Exp) -> Arc<Stm> {
    let exp = if result.ty.is_prim() { on_scalars(exp) } else { exp };
    Arc::new(Stm { pattern: vec![result.clone()], exp, ..stm.clone() })
}

/// An array operation that has no dimension left is a plain value.
fn on_scalars(exp: Exp) -> Exp {
    match exp {
        Exp::Index(array, slice) if slice.dims.is_empty() => Exp::Operand(array.into()),
        Exp::Update { value, .. } | Exp::Replicate(_, value) => Exp::Operand(value),
        Exp::Scratch(ty, _) => Exp::Operand(Scalar::zero(ty).into()),
        exp => exp,
    }
}
