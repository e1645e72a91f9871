//! Rules for the inputs and outputs of SOACs, and for those that are not worth being one.

use std::sync::Arc;

use ir::*;

use super::Rewriter;
use crate::dead::{keep_results, retain};

impl Rewriter<'_, '_> {
    /// Turns a stream, or a screma of width 0 or 1, into plain statements. Returns whether it did.
    pub(super) fn short_soac(&mut self, stm: &mut Stm) -> bool {
        let Some(soac) = stm.exp.as_soac() else { return false };
        if soac.lambda.params.iter().any(|param| param.ty.is_acc())
            || stm.pattern.iter().any(|binding| binding.ty.is_acc())
        {
            return false;
        }
        let copy = |value: Operand| Exp::Replicate(Vec::new(), value);
        let (rule, results): (&str, Vec<(Exp, Vec<Name>)>) = match (&soac.kind, soac.width.as_int()) {
            (SoacKind::Stream { inits }, _) => {
                let args = std::iter::once(soac.width)
                    .chain(inits.iter().copied())
                    .chain(soac.arrays.iter().map(|&array| array.into()));
                let results = self.call(stm, &soac.lambda, args.map(|arg| (copy(arg), Vec::new())).collect());
                (
                    "a stream of one chunk",
                    results.into_iter().map(|result| (copy(result.value), result.certs)).collect(),
                )
            }
            (SoacKind::Screma { scans, reductions, post: None }, Some(0)) => {
                let mut neutral = std::iter::repeat_n(None, Operator::total_arity(scans))
                    .chain(reductions.iter().flat_map(|operator| &operator.neutral).map(Some));
                let mut empty = |Binding { ty, .. }: &Binding| match neutral.next().flatten() {
                    Some(&neutral) => copy(neutral),
                    None => Exp::Array { elements: Vec::new(), row: ty.peel(1) },
                };
                (
                    "a SOAC of width 0",
                    stm.pattern.iter().map(|binding| (empty(binding), Vec::new())).collect(),
                )
            }
            (SoacKind::Screma { scans, reductions, post: None }, Some(1)) => {
                ("a SOAC of width 1", self.only_iteration(stm, soac, scans, reductions))
            }
            _ => return false,
        };
        for (binding, (exp, certs)) in stm.pattern.iter().zip(results) {
            self.cx.record.rewritten(binding.name, rule);
            self.emit_for(stm, binding.clone(), [&stm.certs[..], &certs].concat(), exp);
        }
        self.changed = true;
        true
    }

    fn only_iteration(
        &mut self,
        stm: &Stm,
        soac: &Soac,
        scans: &[Operator],
        reductions: &[Operator],
    ) -> Vec<(Exp, Vec<Name>)> {
        let copy = |BodyResult { value, certs, .. }| (Exp::Replicate(Vec::new(), value), certs);
        let first = |array: Name| {
            (Exp::Index(array, Slice::at(&[Operand::i64(0)], self.type_of(array).shape())), Vec::new())
        };
        let mut values =
            self.call(stm, &soac.lambda, soac.arrays.iter().copied().map(first).collect()).into_iter();
        let mut results = Vec::new();
        for Operator { lambda, neutral, .. } in scans.iter().chain(reductions) {
            let args =
                neutral.iter().map(|&neutral| neutral.into()).chain(values.by_ref().take(neutral.len()));
            results.extend(self.call(stm, lambda, args.map(copy).collect()));
        }
        let reduced = Operator::total_arity(scans)..results.len();
        let output = |(index, result): (usize, BodyResult)| match reduced.contains(&index) {
            true => copy(result),
            false => (
                Exp::Array { elements: vec![result.value], row: stm.pattern[index].ty.peel(1) },
                result.certs,
            ),
        };
        results.into_iter().chain(values).enumerate().map(output).collect()
    }

    /// Emits the body of the lambda with its parameters bound to the expressions.
    fn call(&mut self, stm: &Stm, lambda: &Lambda, args: Vec<(Exp, Vec<Name>)>) -> Vec<BodyResult> {
        for (param, (exp, certs)) in lambda.params.iter().zip(args) {
            self.emit_for(stm, param.clone(), [&stm.certs[..], &certs].concat(), exp);
        }
        let mut body = lambda.body.clone();
        self.splice(&mut body, &stm.certs);
        body.results
    }

    /// Drops the inputs whose rows are known, or are those of another input.
    pub(super) fn soac_inputs(&mut self, stm: &mut Stm) {
        let Stm { exp, certs, .. } = stm;
        let Some(Soac { arrays, lambda, .. }) =
            exp.as_soac_mut().filter(|soac| !matches!(soac.kind, SoacKind::Stream { .. }))
        else {
            return;
        };
        let mut keep = vec![true; arrays.len()];
        let mut first_param: TagMap<Name> = TagMap::default();
        for (index, (param, array)) in lambda.params.iter().zip(arrays.iter()).enumerate() {
            if param.ty.is_acc() || !(param.ty.is_prim() || self.usage.survives(*array)) {
                continue;
            }
            let definition = self.scope.definition(*array).map(|(definition, _)| definition.clone());
            let row = match definition.as_deref() {
                Some(Stm { exp: Exp::Replicate(shape, row), certs: checks, .. })
                    if shape.len() == 1
                        && (param.ty.is_prim()
                            || row.as_var().is_some_and(|row| self.usage.survives(row))) =>
                {
                    certs.extend(checks);
                    *row
                }
                _ => (*first_param.entry(array.tag).or_insert(param.name)).into(),
            };
            if row != param.name.into() {
                keep[index] = false;
                self.replace(param.name, row, Vec::new(), "an input whose rows are known");
            }
        }
        retain(arrays, &keep);
        retain(&mut lambda.params, &keep);
        self.tidy_certs(certs);
    }

    /// Takes out of a screma each array that it does not need to compute.
    pub(super) fn soac_outputs(&mut self, stm: &mut Stm) {
        self.rows_by_index(stm);
        let Some(Soac { width, arrays, lambda, kind: SoacKind::Screma { scans, reductions, post: None } }) =
            stm.exp.as_soac()
        else {
            return;
        };
        let inner = bound_at_top(lambda);
        let inputs: TagMap<Name> =
            lambda.params.iter().map(|param| param.name.tag).zip(arrays.iter().copied()).collect();
        let mut keep = vec![true; stm.pattern.len()];
        let first_kept = Operator::total_arity(scans) + Operator::total_arity(reductions);
        for (index, BodyResult { value, certs, .. }) in
            lambda.body.results.iter().enumerate().skip(first_kept)
        {
            let binding = &stm.pattern[index];
            if !binding.ty.is_array() || certs.iter().any(|cert| inner.contains(&cert.tag)) {
                continue;
            }
            let (rule, exp) = match value.as_var().filter(|name| inner.contains(&name.tag)) {
                None => ("the same in every iteration", Exp::Replicate(vec![*width], *value)),
                Some(name) if inputs.contains_key(&name.tag) => {
                    ("a map that copies its input", Exp::copy(inputs[&name.tag]))
                }
                Some(_) => continue,
            };
            keep[index] = false;
            // It is still an operand of this statement, until dead code goes.
            for_each_name(&exp, |name| self.usage.mention_again(name));
            self.cx.record.rewritten(binding.name, rule);
            self.emit_for(stm, binding.clone(), [&stm.certs[..], certs].concat(), exp);
        }
        if keep.contains(&false) {
            keep_results(stm, &keep);
        }
    }

    /// `xs[i]`, where `i` goes through all of `xs`, is better had by making `xs` an input.
    fn rows_by_index(&mut self, stm: &mut Stm) {
        let Some(Soac { width, arrays, lambda, .. }) =
            stm.exp.as_soac_mut().filter(|soac| !matches!(soac.kind, SoacKind::Stream { .. }))
        else {
            return;
        };
        let counters: Vec<Operand> = lambda
            .params
            .iter()
            .zip(arrays.iter())
            .filter(|(_, array)| self.counts_from_zero(**array))
            .map(|(param, _)| param.name.into())
            .collect();
        if counters.is_empty() {
            return;
        }
        let inner = bound_at_top(lambda);
        for read in &mut lambda.body.stms {
            let &Exp::Index(array, ref slice) = &read.exp else { continue };
            if inner.contains(&array.tag) || !self.usage.survives(array) {
                continue;
            }
            let ty = self.type_of(array);
            let is_row = counters.iter().any(|&counter| *slice == Slice::at(&[counter], ty.shape()));
            if is_row && ty.shape().first() == Some(width) {
                let param = self.cx.builder.binding(array.base, ty.peel(1));
                Arc::make_mut(read).exp = Exp::Operand(param.name.into());
                arrays.push(array);
                lambda.params.push(param);
                self.changed = true;
            }
        }
    }
}

/// What the results of the lambda can mention that is not in scope outside it.
fn bound_at_top(lambda: &Lambda) -> TagSet {
    lambda
        .params
        .iter()
        .chain(lambda.body.stms.iter().flat_map(|stm| &stm.pattern))
        .map(|binding| binding.name.tag)
        .collect()
}
