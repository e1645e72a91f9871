//! Steps that make arrays, or other views of them.

use ir::{Name, PrimType};

use super::Machine;
use crate::array::Array;
use crate::buffer::Word;
use crate::failure::{Flow, Halt};
use crate::layout::{Dim, Layout, element_count, show_shape};
use crate::step::{ArrayAction, ArrayKind, Slot};

impl Machine<'_> {
    pub(super) fn make_array(&mut self, &ArrayAction { to, ref kind }: &ArrayAction) -> Flow {
        let array = match *kind {
            ArrayKind::New { element, ref shape, gap } => self.allocate(element, &self.shape(shape)?, gap)?,
            ArrayKind::Counting { count, start, stride } => {
                let [start, stride] = [start, stride].map(|slot| self.words[slot]);
                match start.fault.max(stride.fault) {
                    0 => self.count(
                        start.bits as i64,
                        Dim { count: self.size(count)?, stride: stride.bits as i64 },
                    ),
                    fault => {
                        self.allocate(PrimType::I64, &[self.size(count)?], Some(Word::undefined(fault)))?
                    }
                }
            }
            ArrayKind::Detach(from) => self.detached(&self.array(from).clone())?,
            ArrayKind::Rearrange { from, ref order } => {
                self.array(from).view(|layout| layout.rearranged(order))
            }
            ArrayKind::Reshape { from, name, ref shape, is_coercion } => {
                self.reshaped(from, name, &self.shape(shape)?, is_coercion)?
            }
            ArrayKind::Own => return self.own(to),
            ArrayKind::Fill { outer, value: Slot::Object(value) } => {
                let result = self.array(to);
                let outer = &result.layout.dims[..outer];
                return self.copy(result, &self.array(value).view(|layout| layout.repeated(outer)));
            }
            ArrayKind::Fill { value, .. } => {
                self.array(to).fill(self.words[value.index()]);
                return self.written(self.array(to));
            }
            ArrayKind::Elements(ref elements) => {
                let mut words = elements.iter().map(|&slot| self.words[slot]);
                self.array(to).fill_with(|| words.next().unwrap_or_default());
                return self.written(self.array(to));
            }
            ArrayKind::Join { dimension, ref parts } => {
                return self.join(self.array(to), dimension, parts.iter().map(|&part| self.array(part)));
            }
        };
        self.set_array(to, array);
        Ok(())
    }

    /// The numbers from `start` on.
    pub(crate) fn count(&self, start: i64, dim: Dim) -> Array {
        let layout = Layout { offset: start, dims: [dim].into_iter().collect() };
        Array { buffer: self.counting.clone(), layout, placement: None }
    }

    /// A copy that has no place in any block.
    pub(crate) fn detached(&mut self, source: &Array) -> Flow<Array> {
        let copy = self.allocate(source.buffer.element, &source.layout.shape(), None)?;
        self.copy(&copy, source)?;
        Ok(copy)
    }

    #[inline]
    pub(super) fn own(&mut self, slot: usize) -> Flow {
        if !self.array(slot).buffer.is_writable() {
            *self.array_mut(slot) = self.detached(&self.array(slot).clone())?;
        }
        Ok(())
    }

    fn reshaped(&mut self, from: usize, name: Name, new: &[i64], is_coercion: bool) -> Flow<Array> {
        let source = self.array(from).clone();
        let old = source.layout.shape();
        if *old == *new {
            return Ok(source);
        }
        if is_coercion || element_count(&old) != element_count(new) {
            // The compiler hoists reshapes out of the branches in which their sizes are right.
            let undefined = self.fault(|_| {
                let [old, new] = [&old, new].map(show_shape);
                Halt::fault(format!("`{name}` has shape {old}, so it cannot be given the shape {new}"))
            })?;
            return self.allocate(source.buffer.element, new, Some(undefined));
        }
        Ok(match source.layout.reshaped(new) {
            Some(layout) => Array { layout, placement: None, ..source },
            None => {
                // In a dump with memory no element moves, so this is no read.
                let copy = self.detached(&Array { placement: None, ..source })?;
                Array { layout: Layout::row_major(new), ..copy }
            }
        })
    }

    pub(crate) fn join<'p>(
        &self,
        result: &Array,
        dimension: usize,
        mut parts: impl Iterator<Item = &'p Array> + Clone,
    ) -> Flow {
        let size = |array: &Array| array.layout.dims[dimension].count;
        let total: i128 = parts.clone().map(|part| i128::from(size(part))).sum();
        if total != size(result).into() {
            return Err(Halt::fault(format!(
                "the arrays add up to a size of {total}, but the type says {}",
                size(result)
            )));
        }
        let mut end = 0;
        parts.try_for_each(|part| {
            end += size(part);
            self.copy(&result.view(|layout| layout.part(dimension, end - size(part)..end)), part)
        })
    }
}
