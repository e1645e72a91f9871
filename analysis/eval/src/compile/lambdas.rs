//! Applies lambdas and operators.

use ir::prim::BinKind;
use ir::*;

use super::Compiler;
use crate::step::{Combiner, Outside, Purpose, Slot};

impl<'a> Compiler<'a> {
    /// Emits a call of the lambda, and yields the slots of its results. It may consume its parameters
    /// without harm to the arguments.
    pub(super) fn call(&mut self, lambda: &'a Lambda, args: &[Slot]) -> Vec<Slot> {
        self.declare(&lambda.params);
        for (param, &arg) in lambda.params.iter().zip(args) {
            if self.consumed.contains(param.name) || self.is_placed(param) {
                self.copy(arg, param);
            } else {
                self.bind(param, arg);
            }
        }
        self.enter(&lambda.params, &lambda.body)
    }

    /// Emits a body whose parameters have got their values.
    pub(super) fn enter(&mut self, params: &[Binding], body: &'a Body) -> Vec<Slot> {
        self.scoped(|this| {
            this.bound(params);
            this.body(body)
        })
    }

    pub(super) fn apply_operator(&mut self, operator: &'a Operator, args: &[Slot]) -> Vec<Slot> {
        let results = self.call(&operator.lambda, args);
        self.allow_for_rounding(&results, &operator.lambda.returns);
        results
    }

    /// Combines the values into the arrays at the indices, element by element if the operator has a
    /// shape. The operator gets `first_args` before the old and the new values.
    pub(super) fn combine(
        &mut self,
        operator: &'a Operator,
        arrays: &[Slot],
        indices: &[usize],
        first_args: &[Slot],
        values: &[Slot],
    ) {
        let (shape, types) = (self.words(&operator.shape), &operator.lambda.returns);
        self.repeat_over(&shape, &[], &mut |this, inner| {
            let (outer, mut args) = ([indices, inner].concat(), first_args.to_vec());
            for (&array, ty) in arrays.iter().zip(types) {
                args.push(this.element(array, &outer, ty));
            }
            for (&value, ty) in values.iter().zip(types) {
                args.push(if inner.is_empty() { value } else { this.element(value, inner, ty) });
            }
            let mut results = this.apply_operator(operator, &args);
            if arrays.len() > 1 {
                // A result may be a view of what another is about to overwrite.
                results = this.detached(&results);
            }
            for (&array, result) in arrays.iter().zip(results) {
                this.write(this.within(array, &outer), result, Outside::Fails, Purpose::Update);
            }
        });
    }

    /// What may stand in for the operator, unless its statements are being watched.
    pub(super) fn short_cut(&self, operator: &Operator) -> Option<Vec<Combiner>> {
        let is_watched = self.settings.has_recording() || self.settings.stops || self.rounding.is_some();
        combiners(operator).filter(|_| !is_watched)
    }
}

/// One for each result, if all that the operator does is to apply one harmless operation to each pair of scalars.
fn combiners(operator: &Operator) -> Option<Vec<Combiner>> {
    use BinKind::*;
    let Lambda { params, body, .. } = &operator.lambda;
    let arity = body.results.len();
    let (old, new) = params[params.len().checked_sub(2 * arity)?..].split_at(arity);
    if !operator.shape.is_empty() || body.stms.len() != arity {
        return None;
    }
    let combiner = |(result, old, new): (Operand, &Binding, &Binding)| {
        let binds_result = |stm: &&std::sync::Arc<Stm>| stm.pattern.iter().any(|it| result == it.name.into());
        let Exp::Bin(op, x, y) = body.stms.iter().find(binds_result)?.exp else { return None };
        let [old, new]: [Operand; 2] = [old.name.into(), new.name.into()];
        let is_harmless = matches!(
            op.kind,
            Add | Mul
                | SMin
                | SMax
                | UMin
                | UMax
                | And
                | Or
                | Xor
                | FAdd
                | FMul
                | FMin
                | FMax
                | LogAnd
                | LogOr
        );
        (is_harmless && [[old, new], [new, old]].contains(&[x, y]))
            .then_some(Combiner { op, new_comes_first: x == new })
    };
    itertools::izip!(body.values(), old, new).map(combiner).collect()
}
