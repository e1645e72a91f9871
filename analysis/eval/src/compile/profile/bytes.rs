//! Counts what is allocated, filled and copied.

use std::rc::Rc;

use ir::prim::BinKind;
use ir::*;

use super::Compiler;
use crate::machine::Object;
use crate::profile::{MeterKind, Quantity};
use crate::step::{Site, Slot};

impl Compiler<'_> {
    /// Follows the statement.
    pub(super) fn count_bytes(&mut self, stm: &Stm) {
        let Some(result) = stm.pattern.first() else { return };
        match &stm.exp {
            Exp::Op(op)
                if let Op::Alloc { bytes, space } = &**op
                    && !space.is_registers() =>
            {
                let bytes = self.word(*bytes);
                self.count_allocation(result, bytes);
            }
            _ if result.ty.is_prim() && stm.pattern.len() == 1 => return,
            Exp::Replicate(shape, Operand::Var(source)) if shape.is_empty() => {
                self.count_copy(*source, result, &[])
            }
            Exp::Manifest(source, _) => self.count_copy(*source, result, &[]),
            Exp::Update { slice, value: Operand::Var(source), .. } => {
                let start = |dim: &DimIndex| {
                    let start = dim.start();
                    self.word(start)
                };
                let starts: Vec<usize> = slice.dims.iter().map(start).collect();
                self.count_copy(*source, result, &starts);
            }
            Exp::FlatUpdate { slice, value: Operand::Var(source), .. } => {
                let start = self.word(slice.offset);
                self.count_copy(*source, result, &[start]);
            }
            Exp::Concat { dimension, arrays, .. } => {
                let mut starts = vec![self.literal(0); dimension + 1];
                for &part in arrays {
                    self.count_copy(part, result, &starts);
                    let size = self.word(self.lookup(part).1.shape()[*dimension]);
                    starts[*dimension] = self.arithmetic(BinKind::Add, starts[*dimension], size);
                }
            }
            Exp::Array { .. } | Exp::Iota { .. } | Exp::Replicate(..) if result.ty.is_array() => {
                let elements = self.product(result.ty.shape());
                self.count_elements(elements);
            }
            _ => {}
        }
        if self.profiler.rep.is_some_and(|rep| !rep.has_memory()) {
            for (position, array) in stm.pattern.iter().enumerate() {
                if array.ty.is_array() && is_new_array(&stm.exp, position) {
                    let bytes = self.bytes_of(&array.ty);
                    self.count_allocation(array, bytes);
                }
            }
        }
    }

    /// Lets the arguments of the entry point count towards the peak.
    pub(in crate::compile) fn hold_inputs(&mut self, params: &[Binding]) {
        for array in params.iter().filter(|param| param.ty.is_array()) {
            let block = array.ty.memory().and_then(|memory| memory.block.as_var());
            let holder = params.iter().find(|param| Some(param.name) == block).unwrap_or(array);
            if self.is_profiled() {
                let bytes = self.bytes_of(&array.ty);
                self.hold(holder, bytes);
            }
        }
    }

    /// What a GPU kernel allocates is shared memory or registers, and is left out.
    fn count_allocation(&mut self, holder: &Binding, bytes: usize) {
        if self.is_profiled_on_host() {
            self.hold(holder, bytes);
        } else if self.is_profiled_for_gpu() {
            return;
        }
        self.count(MeterKind::Add, Quantity::BytesAllocated, bytes);
    }

    /// The bytes are held for as long as the block or the array is.
    fn hold(&mut self, holder: &Binding, bytes: usize) {
        let (Slot::Object(slot), is_block) = (self.variable(holder.name), holder.ty.is_mem()) else { return };
        let site = Site { name: holder.name, place: self.place.owner.at(holder.name.part) };
        self.allocations += 1;
        self.infallible(move |m| {
            let allocation =
                m.meters.ledger.allocate(site, crate::profile::Meter::amount_of(m.words[bytes].bits));
            if is_block {
                m.objects[slot] = Object::Allocation(Rc::new(allocation));
            } else {
                m.array(slot).buffer.allocation.set(Some(Box::new(allocation)));
            }
        });
    }

    /// The source goes to the part of the target that starts at these indices.
    fn count_copy(&mut self, source: Name, target: &Binding, starts: &[usize]) {
        let source = self.lookup(source).1;
        let Some(array) = source.as_array() else { return };
        let mut elements = self.product(&array.shape);
        // Compiled code leaves out a copy whose source was made right where it is to go.
        if let Some((from, to)) =
            source.memory().zip(target.ty.memory()).filter(|(from, to)| from.block == to.block)
        {
            let (from, mut offset) = (self.formula(&from.index.offset), self.formula(&to.index.offset));
            for (&start, stride) in starts.iter().zip(&to.index.strides) {
                let stride = self.formula(stride);
                offset = self.scaled(start, stride, offset);
            }
            let stays = self.arithmetic(BinKind::Eq, from, offset);
            let saved = self.arithmetic(BinKind::Mul, elements, stays);
            elements = self.arithmetic(BinKind::Sub, elements, saved);
        }
        self.count_elements(elements);
        let size = self.literal(array.element.byte_size() as u64);
        let bytes = self.arithmetic(BinKind::Mul, elements, size);
        self.count(MeterKind::Add, Quantity::BytesCopied, bytes);
    }

    fn count_elements(&mut self, elements: usize) {
        self.count(MeterKind::Work, Quantity::Elements, elements);
        if self.is_sequential() {
            // Depths are added up when the iteration ends, and by then a loop's own words have their next values.
            let zero = self.literal(0);
            let depth = self.arithmetic(BinKind::SMax, elements, zero);
            self.deepen_by_word(depth);
        }
    }

    fn bytes_of(&mut self, array: &Type) -> usize {
        let size = Operand::i64(array.element().map_or(0, PrimType::byte_size) as i64);
        self.product(&[array.shape(), &[size]].concat())
    }
}

/// Whether the result at this position needs memory of its own. An `iota` is taken to need none.
fn is_new_array(exp: &Exp, position: usize) -> bool {
    let of_kernel = |kernel: &Kernel| match kernel.kind {
        KernelKind::Map => !matches!(kernel.body.results[position].kind, ResultKind::Write(_)),
        KernelKind::Reduce(_) | KernelKind::Scan(..) => true,
        KernelKind::Hist(_) => false,
    };
    match exp.as_op() {
        Some(Op::Soac(soac)) => matches!(soac.kind, SoacKind::Screma { .. } | SoacKind::FlatMap),
        Some(Op::Kernel(kernel)) => of_kernel(kernel),
        Some(Op::Par { parallel, .. }) => of_kernel(parallel),
        Some(op) => matches!(op, Op::Gpu { .. }),
        None => matches!(
            exp,
            Exp::Array { .. }
                | Exp::Replicate(..)
                | Exp::Scratch(..)
                | Exp::Manifest(..)
                | Exp::Concat { .. }
        ),
    }
}
