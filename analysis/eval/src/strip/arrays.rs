//! Arrays that a strip makes. One buffer holds those of all lanes, with the lanes innermost.

use std::rc::Rc;

use ir::PrimType;

use super::columns::{Arrays, new_column};
use super::indexing::{gather, scatter};
use super::lanes::{Column, Lanes};
use super::{Attempt, Exit, Strip, require};
use crate::array::Array;
use crate::buffer::Word;
use crate::layout::{Dim, Layout, Shape, element_count};
use crate::step::{ArrayAction, ArrayKind, Slot};

/// More than this would not stay in the cache, and the loops inside are then long enough for strips of their own.
const MOST_BYTES: u64 = 8 << 20;

impl<'m> Strip<'m, '_> {
    pub(super) fn make_array(&mut self, &ArrayAction { to, ref kind }: &ArrayAction) -> Attempt {
        let arrays = match *kind {
            ArrayKind::New { element, ref shape, gap } => self.allocate(element, &self.shape(shape)?, gap)?,
            ArrayKind::Counting { count, start, stride } => {
                let (dim, same) =
                    (Dim { count: self.size(count)?, stride: self.agreed(stride)? }, self.same(start)?);
                let offsets = if same.is_none() { Some(self.column(start)?) } else { None };
                Arrays {
                    array: self.machine.count(same.unwrap_or(0) as i64, dim),
                    offsets,
                    is_private: false,
                }
            }
            ArrayKind::Own if self.is_private(to) => return Ok(()),
            ArrayKind::Own => self.detached(&self.array(to))?,
            ArrayKind::Detach(from) => self.detached(&self.array(from))?,
            ArrayKind::Rearrange { from, ref order } => {
                self.array(from).view(|layout| layout.rearranged(order))
            }
            ArrayKind::Reshape { from, ref shape, is_coercion, .. } => {
                self.reshaped(self.array(from), &self.shape(shape)?, is_coercion)?
            }
            ArrayKind::Fill { outer, value: Slot::Object(value) } => {
                let result = self.array(to);
                let outer = &result.array.layout.dims[..outer];
                return self.copy(&result, &self.array(value).view(|layout| layout.repeated(outer)));
            }
            ArrayKind::Fill { value, .. } => return self.fill(to, std::iter::repeat(value.index())),
            ArrayKind::Elements(ref elements) => return self.fill(to, elements.iter().copied()),
            ArrayKind::Join { dimension, ref parts } => return self.join(&self.array(to), dimension, parts),
        };
        self.set_array(to, arrays);
        Ok(())
    }

    fn shape(&self, slots: &[usize]) -> Attempt<Shape> {
        slots.iter().map(|&slot| self.size(slot)).collect()
    }

    fn allocate(&mut self, element: PrimType, shape: &[i64], gap: Option<Word>) -> Attempt<Arrays<'m>> {
        let len = element_count(shape)
            .and_then(|count| count.checked_mul(self.width as i64))
            .ok_or(Exit::GiveUp)?;
        let bytes = (len as u64).saturating_mul(element.byte_size() as u64);
        require(self.machine.heap.used().saturating_add(bytes) <= self.heap_at_start + MOST_BYTES)?;
        let array = self.machine.allocate(element, &[len], gap).map_err(|_| Exit::GiveUp)?;
        array.buffer.interleaved.set(self.width as i64);
        let layout = Layout::row_major(shape).spaced(self.width as i64);
        Ok(Arrays {
            array: Array { layout, ..array },
            offsets: Some(&self.registers.lane_numbers),
            is_private: true,
        })
    }

    fn detached(&mut self, source: &Arrays<'_>) -> Attempt<Arrays<'m>> {
        let copy = self.allocate(source.array.buffer.element, &source.array.layout.shape(), None)?;
        self.copy(&copy, source)?;
        Ok(copy)
    }

    fn reshaped(&mut self, source: Arrays<'m>, shape: &[i64], is_coercion: bool) -> Attempt<Arrays<'m>> {
        let old = source.array.layout.shape();
        if *old == *shape {
            return Ok(source);
        }
        require(!is_coercion && element_count(&old) == element_count(shape))?;
        Ok(match source.array.layout.reshaped(shape) {
            Some(layout) => source.view(|_| layout.clone()),
            None => self.detached(&source)?.view(|_| Layout::row_major(shape).spaced(self.width as i64)),
        })
    }

    /// Gives each element, in row-major order, the value of the next word.
    fn fill(&self, to: usize, mut words: impl Iterator<Item = usize>) -> Attempt {
        let Arrays { array: Array { buffer, layout, .. }, offsets, .. } = self.array(to);
        layout.zip(&layout, &mut |position, _| {
            let values = self.column(words.next().ok_or(Exit::GiveUp)?)?;
            scatter(&buffer, position, offsets.ok_or(Exit::GiveUp)?, self.lanes, values);
            Ok(())
        })
    }

    fn join(&self, result: &Arrays<'_>, dimension: usize, parts: &[usize]) -> Attempt {
        let (total, mut start) = (result.array.layout.dims[dimension].count, 0);
        for part in parts.iter().map(|&part| self.array(part)) {
            let size = part.array.layout.dims[dimension].count;
            require(size <= total - start)?;
            self.copy(&result.view(|layout| layout.part(dimension, start..start + size)), &part)?;
            start += size;
        }
        require(start == total)
    }

    /// No two lanes have the same target.
    pub(super) fn copy(&self, target: &Arrays<'_>, source: &Arrays<'_>) -> Attempt {
        self.copy_in(self.lanes, target, source)
    }

    fn copy_in(&self, lanes: Lanes, target: &Arrays<'_>, source: &Arrays<'_>) -> Attempt {
        require(source.array.placement.is_none())?;
        let zeros = &self.registers.zeros;
        let [to, from] = [target, source].map(|it| it.offsets.unwrap_or(zeros));
        let values: &Column = &self.registers.in_transit;
        target.array.layout.zip(&source.array.layout, &mut |at_target, at_source| {
            gather(&source.array.buffer, at_source, from, lanes, values)?;
            scatter(&target.array.buffer, at_target, to, lanes, values);
            Ok(())
        })
    }

    /// Gives the slot, in each group of lanes, that group's arrays.
    pub(super) fn merge<'g>(
        &mut self,
        slot: usize,
        groups: impl Iterator<Item = (Lanes, &'g Arrays<'m>)> + Clone,
    ) -> Attempt
    where
        'm: 'g,
    {
        let Some((_, first)) = groups.clone().next() else { return Ok(()) };
        let Array { buffer, layout, .. } = &first.array;
        if groups
            .clone()
            .all(|(_, it)| Rc::ptr_eq(&it.array.buffer, buffer) && it.array.layout.dims == layout.dims)
        {
            let offsets = new_column();
            for (lanes, it) in groups {
                let base = it.array.layout.offset.wrapping_sub(layout.offset);
                lanes.for_each(|lane| offsets[lane].set(base.wrapping_add(it.offset(lane)) as u64));
            }
            self.set_array(slot, Arrays { offsets: Some(&offsets), ..first.clone() });
            return Ok(());
        }
        let merged = self.allocate(buffer.element, &layout.shape(), None)?;
        for (lanes, it) in groups {
            require(it.array.layout.shape() == layout.shape())?;
            self.copy_in(lanes, &merged, it)?;
        }
        self.set_array(slot, merged);
        Ok(())
    }
}

impl<'r> Arrays<'r> {
    pub(super) fn view(&self, change: impl Fn(&Layout) -> Layout) -> Arrays<'r> {
        Arrays { array: self.array.view(change), offsets: self.offsets, is_private: self.is_private }
    }
}
