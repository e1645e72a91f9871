//! Copies and compares whole buffers, for the debugger's checkpoints.

use std::cell::Cell;

use super::{Buffer, Cells};
use crate::heap::{Heap, Lease, Refusal};

impl Buffer {
    /// The copy has the same serial number.
    pub(crate) fn duplicate(&self, heap: &Heap) -> Result<Buffer, Refusal> {
        fn copy<T: Copy>(
            heap: &Heap,
            cells: &[Cell<T>],
            variant: fn(Box<[Cell<T>]>) -> Cells,
        ) -> Result<(Cells, Lease), Refusal> {
            heap.duplicate(cells).map(|(cells, lease)| (variant(cells), lease))
        }
        let (cells, lease) = match &self.cells {
            Cells::I8(cells) => copy(heap, cells, Cells::I8),
            Cells::I16(cells) => copy(heap, cells, Cells::I16),
            Cells::U16(cells) => copy(heap, cells, Cells::U16),
            Cells::I32(cells) => copy(heap, cells, Cells::I32),
            Cells::U32(cells) => copy(heap, cells, Cells::U32),
            Cells::I64(cells) => copy(heap, cells, Cells::I64),
            Cells::Counting => return Ok(Buffer::counting()),
        }?;
        Ok(Buffer {
            cells,
            gap_count: self.gap_count.clone(),
            gaps: self.gaps.clone(),
            interleaved: self.interleaved.clone(),
            allocation: Cell::default(),
            stamps: self.stamps.as_ref().map(|stamps| heap.duplicate(&stamps.0).map(Box::new)).transpose()?,
            _lease: Some(lease),
            ..*self
        })
    }

    /// For two states of one buffer.
    pub(crate) fn holds_the_same_as(&self, other: &Buffer) -> bool {
        /// Compares a chunk at a time without a branch, so that it is vectorised.
        fn same<T: Copy + PartialEq>(a: &[Cell<T>], b: &[Cell<T>]) -> bool {
            let same_chunk =
                |(a, b): (&[Cell<T>], &[Cell<T>])| a.iter().zip(b).fold(true, |all, (a, b)| all & (a == b));
            a.chunks(1024).zip(b.chunks(1024)).all(same_chunk)
        }
        let has_same_cells = match (&self.cells, &other.cells) {
            (Cells::I8(a), Cells::I8(b)) => same(a, b),
            (Cells::I16(a), Cells::I16(b)) => same(a, b),
            (Cells::U16(a), Cells::U16(b)) => same(a, b),
            (Cells::I32(a), Cells::I32(b)) => same(a, b),
            (Cells::U32(a), Cells::U32(b)) => same(a, b),
            (Cells::I64(a), Cells::I64(b)) => same(a, b),
            _ => false,
        };
        has_same_cells
            && self.gaps == other.gaps
            && self.stamps.iter().zip(&other.stamps).all(|(a, b)| same(&a.0, &b.0))
    }
}
