//! Operators that combine values into slots or bins, and the accumulators of `with_acc`.

use std::rc::Rc;

use ir::{Name, Operand, Operator, WithAcc};

use super::slot::Slot;
use super::view::View;
use super::{Lowering, Value};
use crate::code::{Index, Order};

/// Arrays whose elements are overwritten or combined into: those of `with_acc`, `hist` or `scatter`.
#[derive(Clone)]
pub(super) struct Accumulator {
    pub(super) shape: Vec<Index>,
    pub(super) arrays: Vec<View>,
    pub(super) operator: Option<Operator>,
}

impl Lowering<'_> {
    /// Consumes the arrays.
    pub(super) fn accumulator(
        &mut self,
        shape: &[Operand],
        arrays: &[Name],
        operator: Option<&Operator>,
    ) -> Accumulator {
        Accumulator {
            shape: self.indices(shape),
            arrays: arrays.iter().map(|&array| self.writable(self.view(array))).collect(),
            operator: operator.cloned(),
        }
    }

    pub(super) fn with_acc(&mut self, with_acc: &WithAcc) -> Vec<Value> {
        let (first, count) = (self.accumulators.len(), with_acc.inputs.len());
        for input in &with_acc.inputs {
            let accumulator = self.accumulator(&input.shape, &input.arrays, input.operator.as_ref());
            self.accumulators.push(Rc::new(accumulator));
        }
        let args = std::iter::repeat_n(Value::UNIT, count).chain((first..first + count).map(Value::Acc));
        let results = self.apply(&with_acc.lambda, args.collect());
        let arrays = self.accumulators.drain(first..).flat_map(|accumulator| accumulator.arrays.clone());
        arrays.map(Value::Array).chain(results.into_iter().skip(count)).collect()
    }

    pub(super) fn update_acc(
        &mut self,
        acc: Name,
        indices: &[Operand],
        values: &[Operand],
        safe: bool,
    ) -> Value {
        let Value::Acc(handle) = self.value(acc) else {
            unreachable!("a well-typed program has an accumulator here")
        };
        let accumulator = self.accumulators[handle].clone();
        let (bin, leading, values) = (self.indices(indices), self.values(indices), self.values(values));
        let update = |this: &mut Self| this.accumulate(&accumulator, &bin, &leading, values);
        if safe {
            self.if_in_bounds(&bin, &accumulator.shape, update);
        } else {
            update(self);
        }
        Value::Acc(handle)
    }

    /// `leading` are the arguments that the operator takes before the values.
    pub(super) fn accumulate(
        &mut self,
        accumulator: &Accumulator,
        bin: &[Index],
        leading: &[Value],
        values: Vec<Value>,
    ) {
        let slots: Vec<Slot> = accumulator.arrays.iter().map(|array| Slot::Buffer(array.at(bin))).collect();
        match &accumulator.operator {
            Some(operator) => self.combine(operator, &slots, leading, values),
            None => slots.iter().zip(&values).for_each(|(slot, value)| self.store(slot, value)),
        }
    }

    /// Slots that hold the neutral elements of the operators.
    pub(super) fn start_running(&mut self, operators: &[Operator]) -> Vec<Slot> {
        operators.iter().flat_map(|operator| self.start_one(operator)).collect()
    }

    /// Each operator takes its share of the slots and of the values.
    pub(super) fn combine_all(
        &mut self,
        operators: &[Operator],
        mut slots: &[Slot],
        values: &mut impl Iterator<Item = Value>,
    ) {
        for operator in operators {
            let own = slots.split_off(..operator.neutral.len()).expect("each neutral element has a slot");
            self.combine(operator, own, &[], values.take(own.len()).collect());
        }
    }

    fn start_one(&mut self, operator: &Operator) -> Vec<Slot> {
        let outer = self.indices(&operator.shape);
        let start = |&neutral: &Operand| match self.value(neutral) {
            acc @ Value::Acc(_) => Slot::Known(acc),
            Value::Scalar(neutral) if outer.is_empty() => {
                let running = self.out.supply.var("running", neutral.ty()).mutable();
                Slot::Variable(self.out.start(running, neutral))
            }
            neutral => Slot::Buffer(self.temporary_copy(&neutral.to_view().replicate(&outer))),
        };
        operator.neutral.iter().map(start).collect()
    }

    /// Replaces the contents of the slots with the operator applied to them and the values.
    fn combine(&mut self, operator: &Operator, slots: &[Slot], leading: &[Value], values: Vec<Value>) {
        let (olds, news) = operator.lambda.params[leading.len()..].split_at(slots.len());
        self.for_each_index(&self.indices(&operator.shape), Order::Sequential, |this, at| {
            let element = |slot: &Slot| {
                if let Slot::Buffer(view) = slot { Slot::Buffer(view.at(at)) } else { slot.clone() }
            };
            let slots: Vec<Slot> = slots.iter().map(element).collect();
            let mut args = leading.to_vec();
            args.extend(this.read_slots(&slots, olds));
            args.extend(news.iter().zip(values).map(|(param, value)| this.row(param.name, value, at)));
            let results = this.apply(&operator.lambda, args);
            this.replace(&slots, results);
        });
    }

    /// A row of an array. Every row of an accumulator is the accumulator.
    pub(super) fn row(&mut self, name: Name, value: Value, at: &[Index]) -> Value {
        if let Value::Array(view) = value { self.load(name, view.at(at)) } else { value }
    }
}
