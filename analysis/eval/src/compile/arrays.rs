//! Operations that make arrays, or other views of them.

use ir::*;

use super::Compiler;
use super::indexing::Outside;
use crate::array::Word;
use crate::failure::Halt;
use crate::layout::{Dim, Layout, Span, element_count, show_shape};
use crate::machine::Slot;

impl Compiler<'_> {
    pub(super) fn array_operation(&mut self, exp: &Exp, result: &Binding) {
        let to = self.variable(result.name);
        match exp {
            _ if to == Slot::Nothing => {}
            Exp::Array { elements, .. } => self.literal_array(elements, result),
            Exp::Iota { start, step, ty, .. } => self.iota(*start, *step, *ty, result),
            Exp::Replicate(_, value) if result.ty.is_prim() => self.assign_operand(to, *value),
            Exp::Replicate(shape, value) => {
                let value = self.slot(*value);
                self.replicate(shape.len(), value, result);
            }
            Exp::Manifest(array, _) => self.replicate(0, self.variable(*array), result),
            Exp::Scratch(..) => self.allocate(result),
            Exp::Index(array, slice) => {
                let selection = self.sliced(*array, slice);
                self.read(to, selection);
            }
            Exp::FlatIndex(array, slice) => {
                let selection = self.flat_sliced(*array, slice);
                self.read(to, selection);
            }
            Exp::Update { array, slice, value, safe } => {
                self.take_over(*array, result);
                let (selection, value) = (self.sliced(result.name, slice), self.slot(*value));
                self.write(
                    selection.called(*array),
                    value,
                    if *safe { Outside::IsDropped } else { Outside::Fails },
                );
            }
            Exp::FlatUpdate { array, slice, value } => {
                self.take_over(*array, result);
                let (selection, value) = (self.flat_sliced(result.name, slice), self.slot(*value));
                self.write(selection.called(*array), value, Outside::Fails);
            }
            Exp::Reshape(array, reshape) => self.reshape(*array, reshape, to.index()),
            Exp::Rearrange(array, _) if result.ty.is_prim() => self.assign(&[to], &[self.variable(*array)]),
            Exp::Rearrange(array, Permutation { order, .. }) => {
                let (from, order) = (self.variable(*array).index(), order.clone());
                let permuted = move |layout: &Layout| Layout {
                    offset: layout.offset,
                    dims: order.iter().map(|&dim| layout.dims[dim]).collect(),
                };
                self.infallible(move |m| m.set_array(to.index(), m.array(from).view(&permuted)));
            }
            Exp::Concat { dimension, arrays, .. } => self.concat(*dimension, arrays, result),
            _ => unreachable!("only array operations come here"),
        }
    }

    /// Gives the variable new memory of the shape in its type, not yet initialised.
    pub(super) fn allocate(&mut self, binding: &Binding) {
        let uninitialised = Word { bits: self.site(binding) as u64, fault: Word::UNINITIALISED };
        match self.variable(binding.name) {
            Slot::Object(to) => self.new_array(to, binding.ty.shape(), uninitialised),
            Slot::Word(to) => self.step(move |m| {
                m.words[to] = m.fault(|m| m.uninitialised(uninitialised, "this value"))?;
                Ok(())
            }),
            Slot::Nothing => {}
        }
        self.follow_annotation(binding);
    }

    pub(super) fn new_array(&mut self, to: usize, shape: &[Operand], fill: Word) {
        let shape = self.words(shape);
        self.step(move |m| {
            let array = m.allocate(&m.shape(&shape)?, fill)?;
            m.set_array(to, array);
            Ok(())
        });
    }

    /// Gives the variable the memory of an array that is consumed.
    pub(super) fn take_over(&mut self, consumed: Name, binding: &Binding) {
        self.assign(&[self.variable(binding.name)], &[self.variable(consumed)]);
        self.follow_annotation(binding);
    }

    /// Gives the variable a value in memory of its own.
    pub(super) fn copy(&mut self, value: Slot, binding: &Binding) {
        match value {
            Slot::Object(_) if binding.ty.is_array() => {
                // The value may be in the variable's own slot.
                let saved = self.temporary_like(value);
                self.assign(&[saved], &[value]);
                self.replicate(0, saved, binding);
            }
            _ => self.assign(&[self.variable(binding.name)], &[value]),
        }
    }

    /// Fills the result with the value, which lacks its `outer` dimensions.
    pub(super) fn replicate(&mut self, outer: usize, value: Slot, result: &Binding) {
        let Slot::Object(to) = self.variable(result.name) else {
            return self.assign(&[self.variable(result.name)], &[value]);
        };
        self.allocate(result);
        self.fill_with(to, outer, value);
    }

    pub(super) fn fill_with(&mut self, to: usize, outer: usize, value: Slot) {
        self.step(move |m| {
            let result = m.array(to);
            let Slot::Object(value) = value else { return result.fill(|| m.words[value.index()]) };
            let repeated = |layout: &Layout| {
                let outer = result.layout.dims[..outer].iter().map(|dim| Dim { count: dim.count, stride: 0 });
                Layout { offset: layout.offset, dims: outer.chain(layout.dims.iter().copied()).collect() }
            };
            result.copy_from(&m.array(value).view(repeated))
        });
    }

    fn literal_array(&mut self, elements: &[Operand], result: &Binding) {
        self.allocate(result);
        let (to, elements) = (self.variable(result.name).index(), self.slots(elements));
        if result.ty.rank() == 1 {
            return self.step(move |m| {
                let mut words = elements.iter().map(|slot| m.words[slot.index()]);
                m.array(to).fill(|| words.next().unwrap_or_default())
            });
        }
        self.step(move |m| {
            let row = |index: i64| m.array(to).view(|layout| layout.slice(&[Span::Fix(index)]));
            (0..)
                .zip(&elements)
                .try_for_each(|(index, element)| row(index).copy_from(m.array(element.index())))
        });
    }

    fn iota(&mut self, start: Operand, step: Operand, ty: PrimType, result: &Binding) {
        self.allocate(result);
        let (to, start, step) = (self.variable(result.name).index(), self.word(start), self.word(step));
        self.step(move |m| {
            let (start, step) = (m.words[start], m.words[step]);
            let mut next = Word { bits: start.bits, fault: start.fault.max(step.fault) };
            m.array(to).fill(|| {
                let following = ty.wrap(next.bits.wrapping_add(step.bits));
                Word { bits: std::mem::replace(&mut next.bits, following), fault: next.fault }
            })
        });
    }

    fn reshape(&mut self, array: Name, reshape: &Reshape, to: usize) {
        let (from, shape, is_coercion) =
            (self.variable(array).index(), self.words(&reshape.shape), reshape.is_coercion());
        let is_scalar = shape.is_empty();
        let view = if is_scalar { self.new_object().index() } else { to };
        self.step(move |m| {
            let (source, new) = (m.array(from), m.shape(&shape)?);
            let old = source.layout.shape();
            if old == new {
                m.set_array(view, source.clone());
                return Ok(());
            }
            if is_coercion || element_count(&old) != element_count(&new) {
                // The compiler hoists reshapes out of the branches in which their sizes are right.
                let shapes = || [&old, &new].map(|shape| show_shape(shape));
                let undefined = m.fault(|_| {
                    let [old, new] = shapes();
                    Halt::fault(format!("`{array}` has shape {old}, so it cannot be given the shape {new}"))
                })?;
                let array = m.allocate(&new, undefined)?;
                m.set_array(view, array);
                return Ok(());
            }
            let mut reshaped =
                if source.layout.is_row_major() { source.clone() } else { m.heap.copy(source)? };
            (reshaped.layout, reshaped.placement) =
                (Layout { offset: reshaped.layout.offset, ..Layout::row_major(&new) }, None);
            m.set_array(view, reshaped);
            Ok(())
        });
        if is_scalar {
            self.read(Slot::Word(to), self.within(Slot::Object(view), &[]).called(array));
        }
    }

    fn concat(&mut self, dimension: usize, arrays: &[Name], result: &Binding) {
        self.allocate(result);
        let to = self.variable(result.name).index();
        let parts: Vec<usize> = arrays.iter().map(|&array| self.variable(array).index()).collect();
        self.step(move |m| {
            let result = m.array(to);
            let size = |slot: usize| m.array(slot).layout.dims[dimension].count;
            let total: i128 = parts.iter().map(|&part| i128::from(size(part))).sum();
            if total != size(to).into() {
                return Err(Halt::fault(format!(
                    "the arrays add up to a size of {total}, but the type says {}",
                    size(to)
                )));
            }
            result.join(dimension, parts.iter().map(|&part| m.array(part)))
        });
    }
}
