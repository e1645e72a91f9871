//! Rules for making, copying, viewing and updating arrays.
//!
//! A rule may turn a view into a new array freely. The other way round is up to the rule for copies.

use ir::*;

use super::{Rewrite, Rewriter, rewrite, value};

const NEEDLESS_COPY: &str = "a needless copy";

/// Joining gives no more parts or elements than this, or each link of a chain would copy all before it.
pub(super) const MAX_JOINED: usize = 256;

/// The copy of each result of a call looks at all the others, up to so many.
const MAX_CALL_RESULTS: usize = 256;

impl Rewriter<'_, '_> {
    pub(super) fn array_rule(&mut self, stm: &Stm) -> Option<Rewrite> {
        let result = &stm.pattern[0];
        match &stm.exp {
            Exp::Replicate(_, x) if !result.ty.is_array() => value(NEEDLESS_COPY, *x),
            Exp::Replicate(shape, Operand::Var(array)) if shape.is_empty() => self.copy(result, *array),
            Exp::Replicate(_, row @ Operand::Var(_)) => self.uniform(result, *row),
            Exp::Array { elements, .. }
                if elements.len() > 1 && elements.iter().all(|element| *element == elements[0]) =>
            {
                rewrite("equal elements", Exp::Replicate(vec![result.ty.shape()[0]], elements[0]))
            }
            Exp::Reshape(array, reshape) => self.reshape(result, *array, reshape),
            Exp::Rearrange(array, permutation) => self.rearrange(result, *array, &permutation.order),
            Exp::Concat { dimension, size, arrays } => self.concat(result, *dimension, *size, arrays),
            &Exp::Update { array, ref slice, value, safe } => {
                self.update_rule(result, array, slice, value, safe)
            }
            _ => None,
        }
    }

    fn copy(&mut self, result: &Binding, array: Name) -> Option<Rewrite> {
        if (self.usage.may_share(result.name) && self.usage.survives(array)) || self.is_spare(array) {
            return value(NEEDLESS_COPY, array);
        }
        match &self.definition(array)?.clone().exp {
            exp @ (Exp::Iota { .. } | Exp::Scratch(..)) => rewrite(NEEDLESS_COPY, exp.clone()),
            exp @ Exp::Array { row, .. } if row.is_prim() && self.usage.is_mentioned_once(array) => {
                rewrite(NEEDLESS_COPY, exp.clone())
            }
            exp @ Exp::Replicate(_, Operand::Var(row)) if self.usage.survives(*row) => {
                self.mention(*row, NEEDLESS_COPY, exp.clone())
            }
            _ => self.uniform(result, array.into()),
        }
    }

    /// Whether this body made the array, or all that it is a view of, for this one use alone.
    fn is_spare(&self, array: Name) -> bool {
        let Some((stm, slot)) = self.scope.definition(array).filter(|_| self.scope.is_local(array)) else {
            return false;
        };
        self.usage.is_mentioned_once(array)
            && match &stm.exp {
                Exp::Reshape(source, _) => self.is_spare(*source),
                Exp::Loop(loop_) => loop_.params[slot].ty.unique,
                Exp::WithAcc(with_acc) => {
                    slot < stm.pattern.len() - (with_acc.lambda.returns.len() - with_acc.inputs.len())
                }
                Exp::Apply(apply) => {
                    let result = &apply.returns[slot];
                    result.ty.unique
                        && result.param_aliases.is_empty()
                        && apply.returns.len() <= MAX_CALL_RESULTS
                        && apply.returns.iter().all(|other| other.result_aliases.is_empty())
                }
                exp => {
                    let mut is_alias = false;
                    exp.for_each_effect(self.cx.job, |it| {
                        is_alias |= matches!(it, Effect::Is { .. } | Effect::Aliases { .. })
                    });
                    !is_alias
                }
            }
    }

    /// If all elements of the array are one scalar, or all are uninitialised, so are those of the result.
    fn uniform(&mut self, result: &Binding, array: Operand) -> Option<Rewrite> {
        let shape = result.ty.shape().to_vec();
        match self.definition(array)?.clone().exp {
            Exp::Replicate(_, element) if self.type_of(element).is_prim() => {
                rewrite("equal elements", Exp::Replicate(shape, element))
            }
            Exp::Scratch(element, _) if !shape.is_empty() => {
                rewrite("uninitialised elements", Exp::Scratch(element, shape))
            }
            _ => None,
        }
    }

    fn reshape(&mut self, result: &Binding, array: Name, reshape: &Reshape) -> Option<Rewrite> {
        if self.type_of(array).shape() == reshape.shape {
            return value("a reshape to the same shape", array);
        }
        match (&self.definition(array)?.clone().exp, &reshape.shape[..]) {
            (Exp::Reshape(source, first), [_, ..]) => {
                let is_coercion = first.is_coercion() && reshape.is_coercion();
                self.cx.builder.declare(&[Binding::new(*source, self.type_of(*source))]);
                self.mention(
                    *source,
                    "a reshape of a reshape",
                    self.cx.builder.reshape(*source, reshape.shape.clone(), is_coercion),
                )
            }
            (&Exp::Iota { start, step, ty, .. }, &[count]) => {
                rewrite("a reshape of an iota", Exp::Iota { count, start, step, ty })
            }
            _ => self.uniform(result, array.into()),
        }
    }

    fn rearrange(&mut self, result: &Binding, array: Name, order: &[usize]) -> Option<Rewrite> {
        if order.is_sorted() {
            return value("a rearrange that moves nothing", array);
        }
        if let &Exp::Rearrange(source, ref first) = &self.definition(array)?.exp {
            let both = Permutation::new(order.iter().map(|&from| first.order[from]).collect());
            return self.mention(source, "a rearrange of a rearrange", Exp::Rearrange(source, both));
        }
        self.uniform(result, array.into())
    }

    fn concat(
        &mut self,
        result: &Binding,
        dimension: usize,
        size: Operand,
        arrays: &[Name],
    ) -> Option<Rewrite> {
        const RULE: &str = "the parts of a concat";
        if let [array] = *arrays
            && self.type_of(array).shape()[dimension] == size
        {
            return rewrite(RULE, Exp::copy(array));
        }
        let definitions: Vec<_> = arrays.iter().map(|&array| self.definition(array).cloned()).collect();
        let exps = || definitions.iter().map(|definition| definition.as_ref().map(|stm| &stm.exp));
        let scalars = exps().map(|exp| match exp? {
            Exp::Array { elements, row } if row.is_prim() => Some(&elements[..]),
            _ => None,
        });
        if size.as_int().is_some_and(|size| size <= MAX_JOINED as i64)
            && arrays.iter().all(|&array| self.usage.is_mentioned_once(array))
            && let Some(elements) = scalars.collect::<Option<Vec<_>>>().map(|parts| parts.concat())
            && size == Operand::i64(elements.len() as i64)
        {
            return rewrite(RULE, Exp::Array { elements, row: result.ty.peel(1) });
        }
        let mut parts = Vec::new();
        for (&array, exp) in arrays.iter().zip(exps()) {
            match exp {
                _ if self.type_of(array).shape()[dimension] == Operand::i64(0) => {}
                Some(Exp::Concat { dimension: inner, arrays: nested, .. })
                    if *inner == dimension
                        && parts.len() + nested.len() <= MAX_JOINED
                        && self.usage.is_mentioned_once(array)
                        && nested.iter().all(|&part| self.usage.survives(part)) =>
                {
                    parts.extend(nested);
                }
                _ => parts.push(array),
            }
        }
        if parts == arrays || parts.is_empty() {
            return None;
        }
        parts.iter().for_each(|&part| self.usage.mention_again(part));
        rewrite(RULE, Exp::Concat { dimension, size, arrays: parts })
    }

    fn update_rule(
        &mut self,
        result: &Binding,
        array: Name,
        slice: &Slice,
        written: Operand,
        safe: bool,
    ) -> Option<Rewrite> {
        let shape = result.ty.shape();
        // Only a slice that goes forwards through everything makes this a copy.
        if *slice == Slice::at(&[], shape) {
            return rewrite("an update of everything", Exp::Replicate(Vec::new(), written));
        }
        if shape.first() == Some(&Operand::i64(1)) && *slice == Slice::at(&[Operand::i64(0)], shape) {
            return rewrite(
                "an update of everything",
                Exp::Array { elements: vec![written], row: result.ty.peel(1) },
            );
        }
        // A branch that no longer consumed an array from outside would return an alias of it.
        let is_local = self.scope.is_local(array);
        let is_same = !safe
            && self.definition(written).is_some_and(|read| read.exp == Exp::Index(array, slice.clone()));
        (is_local && (is_same || slice.shape().contains(&Operand::i64(0))))
            .then(|| value("an update that changes nothing", array))?
    }
}
