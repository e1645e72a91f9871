//! Checks memory in a strip. That is easy for reads of blocks that no thread writes to, and a strip does no more.

use super::lanes::Column;
use super::{Attempt, Exit, Strip, require};
use crate::array::Array;
use crate::layout::{Dim, Layout};
use crate::machine::Object;
use crate::memory::Placement;
use crate::step::Annotation;

impl Strip<'_, '_> {
    /// The lanes' places must be as far apart as their offsets in the buffer.
    pub(super) fn place(&mut self, annotation: &Annotation) -> Attempt {
        let Object::Block(block) = &self.machine.objects[annotation.block] else { return Err(Exit::GiveUp) };
        let (arrays, offsets) = (self.array(annotation.array), self.column(annotation.offset)?);
        let offset = |lane: usize| (offsets[lane].get() as i64).wrapping_sub(arrays.offset(lane));
        let first = offset(self.lanes.span().start);
        require(!arrays.is_private && self.lanes.all(|lane| offset(lane) == first))?;
        let dims = arrays.array.layout.dims.iter().zip(&annotation.strides);
        let dims = dims.map(|(dim, &stride)| Ok(Dim { count: dim.count, stride: self.agreed(stride)? }));
        let layout = Layout { offset: first, dims: dims.collect::<Attempt<_>>()? };
        let placement = Placement::new(block.clone(), layout, annotation);
        require(placement.shift_from(&arrays.array.layout).is_some())?;
        self.machine.array_mut(annotation.array).placement = Some(Box::new(placement));
        Ok(())
    }

    /// No access is put on record, so only the number of the physical thread matters.
    pub(super) fn switch(&self, position: usize, worker: usize) -> Attempt {
        let (positions, workers, threads) =
            (self.column(position)?, self.vary(worker), &self.machine.threads);
        self.lanes.for_each(|lane| workers[lane].set(threads.worker_of(positions[lane].get() as i64) as u64));
        Ok(())
    }

    /// Each lane has read its value from the buffer, at its offset from `position`.
    pub(super) fn check_reads(
        &self,
        array: &Array,
        position: i64,
        offsets: Option<&Column>,
        word: usize,
    ) -> Attempt {
        let Some(placement) = &array.placement else { return Ok(()) };
        let placed = position.wrapping_add(placement.shift_from(&array.layout).ok_or(Exit::GiveUp)?);
        let holds = placement.block.tester(array.buffer.element.byte_size());
        require(match (offsets, self.same(word)?) {
            (Some(offsets), _) => {
                let values = self.column(word)?;
                self.lanes
                    .all(|lane| holds(placed.wrapping_add(offsets[lane].get() as i64), values[lane].get()))
            }
            (None, same) => same.is_some_and(|bits| holds(placed, bits)),
        })
    }
}
