//! Accumulators, and the other writes that are dropped when they are out of bounds.

use std::sync::Arc;

use ir::prim::BinKind;
use ir::*;

use super::{Lowering, Result};
use crate::cells::{Cell, Holding};
use crate::refusal::Reason;

pub(super) struct Accumulator {
    arrays: Vec<Cell>,
    shape: Vec<Operand>,
    /// Its free variables are lowered already, since it may be used in another function.
    operator: Option<Lambda>,
}

impl Lowering<'_> {
    pub(super) fn with_acc(&mut self, pattern: &[Binding], with_acc: &WithAcc) -> Result {
        let WithAcc { inputs, lambda } = with_acc;
        let (mut certs, mut cells) = (Vec::new(), Vec::new());
        for AccInput { shape, arrays, operator } in inputs {
            let operator = operator.as_ref().map(|operator| {
                let mut lambda = operator.lambda.clone();
                lambda.rename(&mut self.code.builder.tags);
                self.lowered(&lambda)
            });
            let (arrays, shape) = (self.destinations(arrays), self.all(shape));
            let cert = self.code.bind("accumulator", Exp::Operand(Scalar::UNIT.into()));
            cells.extend_from_slice(&arrays);
            certs.push(cert);
            let accumulator = Arc::new(Accumulator { arrays, shape, operator });
            self.accumulators.extend(cert.as_var().map(|cert| (cert.tag, accumulator)));
        }
        let others = self.apply(lambda, certs.repeat(2))?.split_off(inputs.len());
        let arrays = cells.into_iter().map(|cell| self.code.get(cell));
        let values = arrays.chain(others).collect();
        certs.iter().filter_map(Operand::as_var).for_each(|cert| _ = self.accumulators.remove(&cert.tag));
        self.bind(pattern, values);
        Ok(())
    }

    pub(super) fn update_acc(
        &mut self,
        acc: Operand,
        indices: &[Operand],
        values: &[Operand],
        safe: bool,
    ) -> Result {
        let Accumulator { arrays, shape, operator } = &*self.accumulator(acc)?;
        let guard = safe.then(|| (self.are_inside(indices, shape), self.code.begin_branch()));
        let callers = std::mem::take(&mut self.values);
        self.combine(arrays, indices, values, operator.as_ref().map(|operator| (operator, indices)))?;
        self.values = callers;
        guard.into_iter().for_each(|(is_inside, open)| self.code.end_if(open, is_inside));
        Ok(())
    }

    /// Writes the values into the arrays. An operator comes with the arguments that it takes before the old values.
    pub(super) fn combine(
        &mut self,
        arrays: &[Cell],
        indices: &[Operand],
        values: &[Operand],
        operator: Option<(&Lambda, &[Operand])>,
    ) -> Result {
        let mut values = values.to_vec();
        if let Some((operator, first_args)) = operator {
            let mut args = first_args.to_vec();
            for &array in arrays {
                // The operator may return it, and no array can be written into itself.
                let array = self.code.get(array);
                let old = self.code.index(array, indices);
                args.push(self.code.copy(old));
            }
            values = self.apply(operator, [args, values].concat())?;
        }
        arrays.iter().zip(values).for_each(|(&array, value)| self.code.write(array, indices, value));
        Ok(())
    }

    pub(super) fn safe_update(&mut self, array: Operand, slice: Slice, value: Operand) -> Operand {
        let (mut ends, mut sizes) = (Vec::new(), Vec::new());
        for (dim, size) in slice.dims.iter().zip(self.code.shape_of(array)) {
            match *dim {
                DimIndex::Fix(index) => ends.push(index),
                DimIndex::Range { start, count, stride } => {
                    let steps = self.code.int(BinKind::Sub, count, Operand::i64(1));
                    let reach = self.code.int(BinKind::Mul, steps, stride);
                    ends.extend([start, self.code.int(BinKind::Add, start, reach)]);
                }
            }
            sizes.resize(ends.len(), size);
        }
        let (cell, is_inside) =
            (self.code.cell_with("updated", array, Holding::Owned), self.are_inside(&ends, &sizes));
        let open = self.code.begin_branch();
        let updated = self.code.update(array, slice, value);
        self.code.set(cell, updated);
        self.code.end_if(open, is_inside);
        self.code.get(cell)
    }

    /// Cells that take over these arrays.
    pub(super) fn destinations(&mut self, arrays: &[Name]) -> Vec<Cell> {
        arrays
            .iter()
            .map(|&array| self.code.cell_with(array.base, self.value(array), Holding::Owned))
            .collect()
    }

    pub(super) fn are_inside(&mut self, indices: &[Operand], shape: &[Operand]) -> Operand {
        // A negative index is a large unsigned one.
        let each = indices.iter().zip(shape).map(|(&index, &size)| self.code.int(BinKind::ULt, index, size));
        let each = each.collect();
        self.code.all(each)
    }

    /// Makes its arrays depend on the certificates that are in force.
    pub(super) fn certify_accumulator(&mut self, acc: Operand) -> Result {
        for &cell in &self.accumulator(acc)?.arrays {
            let array = self.code.get(cell);
            let array = self.code.certified(array);
            self.code.set(cell, array);
        }
        Ok(())
    }

    pub(super) fn accumulator(&self, acc: Operand) -> Result<Arc<Accumulator>> {
        acc.as_var()
            .and_then(|cert| self.accumulators.get(&cert.tag))
            .cloned()
            .ok_or(Reason::OuterAccumulator)
    }
}
