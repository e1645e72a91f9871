//! What SOACs and kernels do with the values of each iteration: keep, fold, or combine them into arrays.

use ir::*;

use super::Compiler;
use super::indexing::Outside;
use crate::array::Word;
use crate::failure::Halt;
use crate::layout::show_shape;
use crate::machine::{Accumulator, Slot};

/// The running values of the operators of a scan or reduction.
pub(super) struct Folds<'a> {
    operators: &'a [Operator],
    pub(super) state: Vec<Slot>,
}

impl<'a> Compiler<'a> {
    /// Emits a call of the lambda, and yields the slots of its results. It may consume its parameters
    /// without harm to the arguments.
    pub(super) fn call(&mut self, lambda: &'a Lambda, args: &[Slot]) -> Vec<Slot> {
        self.declare(&lambda.params);
        for (param, &arg) in lambda.params.iter().zip(args) {
            if self.consumed.contains(param.name) || self.is_placed(param) {
                self.copy(arg, param);
            } else if param.ty.is_prim() && !self.options.record {
                // Nothing writes to a parameter, so it needs no slot of its own.
                self.variables.insert(param.name.tag, (arg, &param.ty));
            } else {
                self.assign(&[self.variable(param.name)], &[arg]);
            }
        }
        self.bound(&lambda.params);
        self.body(&lambda.body)
    }

    /// Writes each value into its variable, at the indices.
    pub(super) fn keep(&mut self, values: &[Slot], outputs: &[Binding], indices: &[usize]) {
        for (&value, output) in values.iter().zip(outputs) {
            match self.variable(output.name) {
                Slot::Object(_) => self.write(self.at(output.name, indices), value, Outside::Fails),
                scalar => self.assign(&[scalar], &[value]),
            }
        }
    }

    pub(super) fn allocate_arrays(&mut self, outputs: &[Binding]) {
        outputs.iter().filter(|output| output.ty.is_array()).for_each(|output| self.allocate(output));
    }

    /// Starts the operators at their neutral elements.
    pub(super) fn start_folds(&mut self, operators: &'a [Operator]) -> Folds<'a> {
        let mut state = Vec::new();
        for Operator { neutral, shape, lambda, .. } in operators {
            for (&neutral, ty) in neutral.iter().zip(&lambda.returns) {
                let (neutral, ty) = (self.slot(neutral), ty.array_of(shape));
                let running = self.temporary(&ty);
                if shape.is_empty() {
                    self.assign(&[running], &[neutral]);
                } else {
                    self.new_array(running.index(), ty.shape(), Word::default());
                    self.fill_with(running.index(), shape.len(), neutral);
                }
                state.push(running);
            }
        }
        Folds { operators, state }
    }

    /// Folds the first of the values in, and yields the others.
    pub(super) fn fold<'v>(&mut self, folds: &Folds<'a>, mut values: &'v [Slot]) -> &'v [Slot] {
        let mut state = &folds.state[..];
        for operator in folds.operators {
            let arity = operator.neutral.len();
            let ((running, later_state), (next, later_values)) =
                (state.split_at(arity), values.split_at(arity));
            if operator.shape.is_empty() {
                let results = self.call(&operator.lambda, &[running, next].concat());
                self.assign(running, &results);
            } else {
                self.combine(operator, running, &[], &[], next);
            }
            (state, values) = (later_state, later_values);
        }
        values
    }

    /// Combines the values into the arrays at the indices, element by element if the operator has a
    /// shape. The operator gets `first_args` before the old and the new values.
    fn combine(
        &mut self,
        operator: &'a Operator,
        arrays: &[Slot],
        indices: &[usize],
        first_args: &[Slot],
        values: &[Slot],
    ) {
        let shape = self.words(&operator.shape);
        self.repeat_over(&shape, &[], &mut |this, inner| {
            let outer = [indices, inner].concat();
            let mut args = first_args.to_vec();
            let types = || operator.lambda.returns.iter();
            args.extend(
                arrays
                    .iter()
                    .zip(types())
                    .map(|(&array, ty)| this.element(array, &outer, ty))
                    .collect::<Vec<_>>(),
            );
            for (&value, ty) in values.iter().zip(types()) {
                args.push(if inner.is_empty() { value } else { this.element(value, inner, ty) });
            }
            let results = this.call(&operator.lambda, &args);
            // A result may be a view of what another is about to overwrite.
            let results: Vec<Slot> = results
                .into_iter()
                .map(|result| if arrays.len() > 1 { this.detached(result) } else { result })
                .collect();
            for (&array, result) in arrays.iter().zip(results) {
                this.write(this.within(array, &outer), result, Outside::Fails);
            }
        });
    }

    pub(super) fn element(&mut self, array: Slot, indices: &[usize], ty: &Type) -> Slot {
        let element = self.temporary(ty);
        self.read(element, self.within(array, indices));
        element
    }

    /// The value, in memory that nothing else can reach.
    pub(super) fn detached(&mut self, value: Slot) -> Slot {
        let Slot::Object(from) = value else { return value };
        let to = self.new_object();
        self.step(move |m| {
            m.set_array(to.index(), m.heap.copy(m.array(from))?);
            Ok(())
        });
        to
    }

    /// Gives the destinations of the histograms to the variables of the pattern.
    pub(super) fn start_histograms(&mut self, histograms: &[Histogram], pattern: &[Binding]) {
        let dests = histograms.iter().flat_map(|histogram| &histogram.dests);
        dests.zip(pattern).for_each(|(&dest, binding)| self.take_over(dest, binding));
    }

    /// `values` has the indices for every histogram, and then the values for every one.
    pub(super) fn add_to_histograms(
        &mut self,
        histograms: &'a [Histogram],
        pattern: &[Binding],
        segment: &[usize],
        values: &[Slot],
    ) {
        let (indices, values) =
            values.split_at(histograms.iter().map(|histogram| histogram.shape.len()).sum());
        let (mut indices, mut values, mut arrays) =
            (indices.iter(), values.iter().copied(), self.slots_of(pattern).into_iter());
        for Histogram { shape, dests, operator, .. } in histograms {
            let bin: Vec<usize> = segment
                .iter()
                .copied()
                .chain(indices.by_ref().take(shape.len()).map(|index| index.index()))
                .collect();
            let (arrays, values): (Vec<Slot>, Vec<Slot>) =
                arrays.by_ref().zip(values.by_ref()).take(dests.len()).unzip();
            if let Some(&first) = arrays.first() {
                self.if_inside(self.within(first, &bin), |this| {
                    this.combine(operator, &arrays, &bin, &[], &values)
                });
            }
        }
    }

    pub(super) fn with_acc(&mut self, with_acc: &'a WithAcc, pattern: &[Binding]) {
        let WithAcc { inputs, lambda } = with_acc;
        let certs = self.declare(&lambda.params);
        let mut outputs = pattern.iter();
        for (input, cert) in inputs.iter().zip(certs) {
            let outputs: Vec<&Binding> = outputs.by_ref().take(input.arrays.len()).collect();
            input.arrays.iter().zip(&outputs).for_each(|(&array, output)| self.take_over(array, output));
            let accumulator = self.accumulator(input, &outputs);
            self.words[cert.index()] = Word::new(self.accumulators.len() as u64);
            self.accumulators.push(accumulator);
        }
        let results = self.body(&lambda.body);
        for (output, result) in outputs.zip(results.into_iter().skip(inputs.len())) {
            // These may be in other blocks than the lambda's results.
            if self.is_placed(output) {
                self.copy(result, output)
            } else {
                self.assign(&[self.variable(output.name)], &[result])
            }
        }
    }

    fn accumulator(&mut self, input: &'a AccInput, outputs: &[&Binding]) -> Accumulator {
        let indices: Vec<Slot> = input.shape.iter().map(|_| Slot::Word(self.new_word())).collect();
        let values: Vec<Slot> =
            outputs.iter().map(|output| self.temporary(&output.ty.peel(indices.len()))).collect();
        let arrays: Vec<Slot> = outputs.iter().map(|output| self.variable(output.name)).collect();
        let at: Vec<usize> = indices.iter().map(|index| index.index()).collect();
        let (steps, ()) = self.nested(|this| match &input.operator {
            Some(operator) => this.combine(operator, &arrays, &at, &indices, &values),
            None => arrays
                .iter()
                .zip(&values)
                .for_each(|(&array, &value)| this.write(this.within(array, &at), value, Outside::Fails)),
        });
        Accumulator { indices, values, steps }
    }

    pub(super) fn update_acc(&mut self, acc: Name, indices: &[Operand], values: &[Operand], safe: bool) {
        let AccType { cert, shape, .. } = self.lookup(acc).1.as_acc().expect("the program is well typed");
        let (cert, shape, operands) = (
            self.variable(*cert).index(),
            self.words(shape),
            [self.slots(indices), self.slots(values)].concat(),
        );
        self.step(move |m| {
            let mut is_inside = true;
            for (index, &size) in operands.iter().zip(&shape) {
                is_inside &= m.words[index.index()].needed_as("the index of a write")? < m.words[size].bits;
            }
            let Some(Accumulator { indices, values, steps }) =
                m.code.accumulators.get(m.words[cert].bits as usize)
            else {
                return Err(Halt::fault(format!("`{acc}` comes from no `with_acc`")));
            };
            if is_inside {
                indices.iter().chain(values).zip(&operands).for_each(|(&to, &from)| m.assign(to, from));
                steps.run(m)
            } else if safe {
                Ok(())
            } else {
                let at: Vec<i64> =
                    operands[..shape.len()].iter().map(|index| m.words[index.index()].bits as i64).collect();
                Err(Halt::fault(format!(
                    "index {at:?} is out of bounds for an accumulator of shape {}",
                    show_shape(&m.shape(&shape)?)
                )))
            }
        });
    }
}
