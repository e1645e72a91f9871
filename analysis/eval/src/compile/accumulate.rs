//! Histograms and accumulators: arrays that many iterations contribute to.

use ir::*;

use super::Compiler;
use super::repeat::Handover;
use crate::buffer::Word;
use crate::step::{Accumulator, Action, Combiner, Outside, Purpose, Slot};

/// The arrays of a histogram or an accumulator that an update can write to without running an operator.
#[derive(Clone)]
pub(super) struct Direct<'a> {
    arrays: Vec<(Name, Slot, Option<Combiner>)>,
    /// What the combiners stand in for.
    operator: Option<&'a Operator>,
}

impl<'a> Compiler<'a> {
    /// Gives the destinations of the histograms to the variables of the pattern.
    pub(super) fn start_histograms(&mut self, histograms: &'a [Histogram], pattern: &[Binding]) {
        let dests = histograms.iter().flat_map(|histogram| &histogram.dests);
        dests.zip(pattern).for_each(|(&dest, binding)| self.open_to_contributions(dest, binding));
        let mut rest = pattern;
        for Histogram { dests, operator, .. } in histograms {
            self.add_empty_histogram(
                operator,
                rest.split_off(..dests.len()).expect("the program is well typed"),
            );
        }
    }

    /// On a GPU, even a bin that gets no value may be combined with the neutral element.
    fn add_empty_histogram(&mut self, operator: &'a Operator, outputs: &[Binding]) {
        let Some(first) = outputs.first().filter(|_| self.order.regroups()) else { return };
        let (lambda, arrays) = (&operator.lambda, self.slots_of(outputs));
        let bins = self
            .words(&first.ty.shape()[..first.ty.rank() - operator.shape.len() - lambda.returns[0].rank()]);
        let neutral = self.neutral_values(std::slice::from_ref(operator));
        self.repeat_over(&bins, &[], &mut |this, bin| {
            this.in_order(|this| {
                this.combine(operator, &arrays, bin, &index_arguments(operator, bin), &neutral)
            });
        });
    }

    /// `values` has the indices for every histogram, and then the values for every one.
    pub(super) fn add_to_histograms(
        &mut self,
        histograms: &'a [Histogram],
        pattern: &[Binding],
        segment: &[usize],
        values: &[Slot],
    ) -> Handover {
        let is_simple =
            histograms.iter().all(|histogram| self.combiners_for_bins(&histogram.operator).is_some());
        let handover = if is_simple { self.nothing_to_commit() } else { self.commit_serially(values) };
        let (indices, values) =
            values.split_at(histograms.iter().map(|histogram| histogram.shape.len()).sum());
        let mut indices = indices.iter().map(|index| index.index());
        let mut pairs = pattern.iter().zip(values.iter().copied());
        for Histogram { shape, dests, operator, .. } in histograms {
            let bin: Vec<usize> = segment.iter().copied().chain(indices.by_ref().take(shape.len())).collect();
            let (outputs, values): (Vec<&Binding>, Vec<Slot>) = pairs.by_ref().take(dests.len()).unzip();
            let arrays: Vec<Slot> = outputs.iter().map(|output| self.variable(output.name)).collect();
            if let Some(direct) = self.direct(Some(operator), &outputs) {
                self.contribute(&direct, &bin, &values, Outside::IsDropped);
            } else if let Some(&first) = arrays.first() {
                self.if_inside(self.within(first, &bin), |this| {
                    let values =
                        if this.order.regroups() { this.as_own_histogram(operator, &values) } else { values };
                    this.combine(operator, &arrays, &bin, &[], &values);
                });
            }
        }
        handover
    }

    fn combiners_for_bins(&self, operator: &Operator) -> Option<Vec<Combiner>> {
        self.short_cut(operator).filter(|_| !self.checks_memory() && !self.order.regroups())
    }

    /// A GPU first adds values to histograms of neutral elements, and then adds those up.
    fn as_own_histogram(&mut self, operator: &'a Operator, values: &[Slot]) -> Vec<Slot> {
        let operators = std::slice::from_ref(operator);
        let bin = self.neutral_values(operators);
        self.in_order(|this| this.fold_into(operators, &bin, values));
        bin
    }

    fn direct(&self, operator: Option<&'a Operator>, outputs: &[&Binding]) -> Option<Direct<'a>> {
        let combiners = match operator {
            Some(operator) => self.combiners_for_bins(operator)?.into_iter().map(Some).collect(),
            None => vec![None; outputs.len()],
        };
        let arrays =
            outputs.iter().zip(combiners).map(|(it, combiner)| (it.name, self.variable(it.name), combiner));
        Some(Direct { arrays: arrays.collect(), operator })
    }

    fn contribute(&mut self, to: &Direct<'a>, at: &[usize], values: &[Slot], outside: Outside) {
        let write = |this: &mut Self| {
            for (&(name, array, combiner), &value) in to.arrays.iter().zip(values) {
                this.write(
                    this.within(array, at).called(name),
                    value,
                    outside,
                    Purpose::Contribution(combiner),
                );
            }
        };
        let (Some(operator), Some(&(_, first, _)), true) =
            (to.operator, to.arrays.first(), self.is_profiled() || self.is_debugged())
        else {
            return write(self);
        };
        // The statements of the operator do not run for a value that is dropped.
        let is_inside = self.new_word();
        self.emit(Action::Inside { to: is_inside, selection: self.within(first, at), is_then_read: false });
        let counted = |this: &mut Self| {
            this.count_statements(&operator.lambda.body.stms);
            this.with_short_cut(write, |this| {
                let arrays: Vec<Slot> = to.arrays.iter().map(|&(_, array, _)| array).collect();
                this.combine(operator, &arrays, at, &index_arguments(operator, at), values)
            });
        };
        self.either(is_inside, counted, |this| {
            if outside == Outside::Fails {
                write(this)
            }
        });
    }

    pub(super) fn with_acc(&mut self, with_acc: &'a WithAcc, pattern: &[Binding]) {
        let WithAcc { inputs, lambda } = with_acc;
        self.declare(&lambda.params);
        let mut rest = pattern;
        for (input, cert) in inputs.iter().zip(&lambda.params) {
            let outputs = rest.split_off(..input.arrays.len()).expect("the program is well typed");
            input
                .arrays
                .iter()
                .zip(outputs)
                .for_each(|(&array, output)| self.open_to_contributions(array, output));
            input.operator.iter().for_each(|operator| self.add_empty_histogram(operator, outputs));
            self.start_accumulator(input, cert.name, outputs);
        }
        let results = self.body(&lambda.body);
        for (output, result) in rest.iter().zip(results.into_iter().skip(inputs.len())) {
            // These may be in other blocks than the lambda's results.
            if self.is_placed(output) {
                self.copy(result, output)
            } else {
                self.assign(&[self.variable(output.name)], &[result])
            }
        }
    }

    fn start_accumulator(&mut self, input: &'a AccInput, cert: Name, outputs: &[Binding]) {
        let arrays = self.slots_of(outputs);
        let direct = self.direct(input.operator.as_ref(), &outputs.iter().collect::<Vec<_>>());
        // A function that gets the accumulator does not know its arrays, and so needs these steps in any case.
        let at: Vec<usize> = input.shape.iter().map(|_| self.new_word()).collect();
        let indices: Vec<Slot> = at.iter().copied().map(Slot::Word).collect();
        let values: Vec<Slot> =
            outputs.iter().map(|output| self.temporary(&output.ty.peel(at.len()))).collect();
        let (steps, ()) = self.without_parent(|this| {
            this.nested(|this| {
                this.apart(|this| match (&direct, &input.operator) {
                    (Some(direct), _) => this.contribute(direct, &at, &values, Outside::Fails),
                    (None, operator) => {
                        operator.iter().for_each(|it| this.combine(it, &arrays, &at, &indices, &values))
                    }
                })
            })
        });
        let certificate = self.variable(cert).index();
        self.words[certificate] = Word::new(self.accumulators.len() as u64);
        self.accumulators.push(Accumulator { params: [indices, values].concat(), steps });
        self.direct_accumulators.remove(&cert.tag);
        self.direct_accumulators.extend(direct.map(|direct| (cert.tag, direct)));
    }

    pub(super) fn update_acc(&mut self, acc: Name, indices: &[Operand], values: &[Operand], safe: bool) {
        let AccType { cert, shape, .. } = self.lookup(acc).1.as_acc().expect("the program is well typed");
        let (at, values) = (self.words(indices), self.slots(values));
        if let Some(direct) = self.direct_accumulators.get(&cert.tag).cloned() {
            let outside = if safe { Outside::IsDropped } else { Outside::Fails };
            return self.contribute(&direct, &at, &values, outside);
        }
        let args = at.iter().copied().map(Slot::Word).chain(values).collect();
        let (shape, is_inside) = (self.words(shape), self.new_word());
        self.other(move |m| {
            let mut fits = true;
            for (&index, &size) in at.iter().zip(&shape) {
                fits &= m.words[index].needed_as("the index of a write")? < m.words[size].bits;
            }
            m.words[is_inside] = Word::new(fits.into());
            if fits || safe { Ok(()) } else { Err(m.outside_accumulator(&at, &m.shape(&shape)?)) }
        });
        let certificate = self.variable(*cert).index();
        self.only_if(is_inside, |this| this.emit(Action::Accumulate { name: acc, certificate, args }));
    }
}

/// The operator of an accumulator takes the indices before its values, and that of a histogram does not.
fn index_arguments(operator: &Operator, indices: &[usize]) -> Vec<Slot> {
    let count = operator.lambda.params.len() - 2 * operator.lambda.returns.len();
    indices.iter().take(count).copied().map(Slot::Word).collect()
}
