//! The elements of arrays, each stored at its own size, and which of them have no value.

mod duplicate;

use std::cell::{Cell, OnceCell, RefCell};

use ir::PrimType;
use rustc_hash::FxHashMap;

use crate::debug::Stamp;
use crate::failure::{Flow, Halt};
use crate::heap::{Heap, Lease, Refusal};
use crate::layout::Run;
use crate::profile::Allocation;

/// A scalar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// As in [`ir::prim`].
    pub(crate) bits: u64,
    /// 0, or the number of a fault that made the value undefined.
    pub(crate) fault: u64,
}

pub(crate) struct Buffer {
    pub(crate) element: PrimType,
    pub(crate) cells: Cells,
    len: usize,
    /// How many elements have no value.
    gap_count: Cell<usize>,
    gaps: OnceCell<Box<Gaps>>,
    /// Tells it from all other buffers of the run.
    pub(crate) serial: u64,
    /// How many arrays take turns in it, element by element. A strip keeps those of all its lanes in one buffer.
    pub(crate) interleaved: Cell<i64>,
    /// If a profile follows its life.
    pub(crate) allocation: Cell<Option<Box<Allocation>>>,
    /// Where each element came from, if the debugger asks that.
    stamps: Option<Box<Stamps>>,
    _lease: Option<Lease>,
}

type Stamps = (Box<[Cell<Stamp>]>, Lease);

/// Each type widens, by `as`, to the bits of the elements that it stores.
pub(crate) enum Cells {
    I8(Box<[Cell<i8>]>),
    I16(Box<[Cell<i16>]>),
    U16(Box<[Cell<u16>]>),
    I32(Box<[Cell<i32>]>),
    U32(Box<[Cell<u32>]>),
    I64(Box<[Cell<i64>]>),
    /// Each position holds itself, so an `iota` is a view of this and takes no room. It cannot be written.
    Counting,
}

/// The elements that are undefined or uninitialised.
#[derive(Clone, PartialEq)]
struct Gaps {
    bitmap: Box<[Cell<u64>]>,
    /// What stands in a gap that `unusual` lacks.
    usual: Word,
    unusual: RefCell<FxHashMap<usize, Word>>,
}

/// Evaluates `$stored` with `$cells` as a slice of whichever type the buffer has.
macro_rules! with_cells {
    ($buffer:expr, |$cells:ident| $stored:expr, $counting:expr) => {
        match &$buffer.cells {
            $crate::buffer::Cells::I8($cells) => $stored,
            $crate::buffer::Cells::I16($cells) => $stored,
            $crate::buffer::Cells::U16($cells) => $stored,
            $crate::buffer::Cells::I32($cells) => $stored,
            $crate::buffer::Cells::U32($cells) => $stored,
            $crate::buffer::Cells::I64($cells) => $stored,
            $crate::buffer::Cells::Counting => $counting,
        }
    };
    ($buffer:expr, |$cells:ident| $stored:expr) => {
        with_cells!($buffer, |$cells| $stored, unreachable!("an `iota` is copied before it is written"))
    };
}

pub(crate) use with_cells;

impl Word {
    /// In place of a fault, for an element of `scratch`. The bits then say which `scratch`. It stays in
    /// arrays: reading it as a scalar is a fault.
    pub(crate) const UNINITIALISED: u64 = u64::MAX;

    pub(crate) fn new(bits: u64) -> Word {
        Word { bits, fault: 0 }
    }

    pub(crate) fn undefined(fault: u64) -> Word {
        Word { bits: 0, fault }
    }

    /// The bits, which must be defined as they are `what`.
    #[inline]
    pub(crate) fn needed_as(self, what: &str) -> Flow<u64> {
        if self.fault == 0 { Ok(self.bits) } else { Err(Halt::undefined(self.fault, what)) }
    }
}

impl Buffer {
    /// Its elements are all `gap`, or else zero.
    pub(crate) fn new(
        heap: &Heap,
        element: PrimType,
        len: u64,
        gap: Option<Word>,
    ) -> Result<Buffer, Refusal> {
        fn zeros<T: Copy + Default>(
            heap: &Heap,
            len: u64,
            variant: fn(Box<[Cell<T>]>) -> Cells,
        ) -> Result<(Cells, Lease), Refusal> {
            heap.filled(len, Cell::default()).map(|(cells, lease)| (variant(cells), lease))
        }
        let (cells, lease) = match element {
            PrimType::I8 | PrimType::Bool | PrimType::Unit => zeros(heap, len, Cells::I8),
            PrimType::I16 => zeros(heap, len, Cells::I16),
            PrimType::F16 => zeros(heap, len, Cells::U16),
            PrimType::I32 => zeros(heap, len, Cells::I32),
            PrimType::F32 => zeros(heap, len, Cells::U32),
            PrimType::I64 | PrimType::F64 => zeros(heap, len, Cells::I64),
        }?;
        let mut buffer = Buffer {
            element,
            cells,
            len: len as usize,
            serial: heap.next_serial(),
            _lease: Some(lease),
            ..Buffer::counting()
        };
        if let Some(usual) = gap {
            let (bitmap, _) = heap.filled(len.div_ceil(64), Cell::new(u64::MAX))?;
            buffer.gaps = Box::new(Gaps { bitmap, usual, unusual: RefCell::default() }).into();
            buffer.gap_count.set(buffer.len);
        }
        if heap.keeps_stamps() {
            buffer.stamps = Some(Box::new(heap.filled(len, Cell::default())?));
        }
        Ok(buffer)
    }

    pub(crate) fn counting() -> Buffer {
        let (len, gap_count, gaps, serial, allocation, stamps, _lease) = Default::default();
        let (element, cells, interleaved) = (PrimType::I64, Cells::Counting, Cell::new(1));
        Buffer { element, cells, len, gap_count, gaps, serial, interleaved, allocation, stamps, _lease }
    }

    pub(crate) fn counting_with(heap: &Heap, stamp: Stamp) -> Result<Buffer, Refusal> {
        Ok(Buffer { stamps: Some(Box::new(heap.filled(1, Cell::new(stamp))?)), ..Buffer::counting() })
    }

    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        !matches!(self.cells, Cells::Counting)
    }

    #[inline]
    pub(crate) fn has_gaps(&self) -> bool {
        self.gap_count.get() != 0
    }

    #[inline]
    pub(crate) fn is_gap(&self, position: i64) -> bool {
        self.has_gaps() && self.gaps.get().is_some_and(|gaps| gaps.has(position as usize))
    }

    /// The element, which is no gap.
    #[inline(always)]
    pub(crate) fn bits(&self, position: i64) -> u64 {
        with_cells!(self, |cells| cells[position as usize].get() as u64, position as u64)
    }

    #[inline(always)]
    pub(crate) fn set_bits(&self, position: i64, bits: u64) {
        with_cells!(self, |cells| cells[position as usize].set(bits as _));
        self.close_gap(position);
    }

    #[inline]
    pub(crate) fn close_gap(&self, position: i64) {
        if self.has_gaps()
            && let Some(gaps) = self.gaps.get().filter(|gaps| gaps.has(position as usize))
        {
            gaps.flip(position as usize);
            self.gap_count.set(self.gap_count.get() - 1);
        }
    }

    #[inline]
    pub(crate) fn get(&self, position: i64) -> Word {
        match self.gaps.get().filter(|_| self.is_gap(position)) {
            Some(gaps) => gaps.unusual.borrow().get(&(position as usize)).copied().unwrap_or(gaps.usual),
            None => Word::new(self.bits(position)),
        }
    }

    #[inline]
    pub(crate) fn set(&self, position: i64, word: Word) {
        if word.fault == 0 {
            self.set_bits(position, word.bits)
        } else {
            self.open_gap(position as usize, word)
        }
    }

    #[cold]
    fn open_gap(&self, position: usize, word: Word) {
        let gaps = self.gaps.get_or_init(|| {
            let bitmap = vec![Cell::new(0); self.len.div_ceil(64)].into();
            Box::new(Gaps { bitmap, usual: word, unusual: RefCell::default() })
        });
        if !gaps.has(position) {
            gaps.flip(position);
            self.gap_count.set(self.gap_count.get() + 1);
        }
        let mut unusual = gaps.unusual.borrow_mut();
        if word == gaps.usual {
            unusual.remove(&position)
        } else {
            unusual.insert(position, word)
        };
    }

    /// An `iota` has one for all its elements.
    pub(crate) fn stamp(&self, position: i64) -> Stamp {
        let position = if self.is_writable() { position as usize } else { 0 };
        self.stamps.as_ref().map_or(Stamp::default(), |stamps| stamps.0[position].get())
    }

    pub(crate) fn set_stamp(&self, position: i64, stamp: Stamp) {
        self.stamps.iter().for_each(|stamps| stamps.0[position as usize].set(stamp));
    }

    pub(crate) fn fill(&self, run: Run, word: Word) {
        if word.fault != 0 || self.has_gaps() || run.stride != 1 {
            return run.positions().for_each(|position| self.set(position, word));
        }
        with_cells!(self, |cells| cells[run.range()].iter().for_each(|cell| cell.set(word.bits as _)))
    }

    /// The runs are equally long, and the buffers have one type.
    pub(crate) fn copy(&self, to: Run, source: &Buffer, from: Run) {
        fn copy<T: Copy>(cells: &[Cell<T>], to: Run, source: &[Cell<T>], from: Run) {
            if to.stride == 1 && from.stride == 1 {
                cells[to.range()].iter().zip(&source[from.range()]).for_each(|(to, from)| to.set(from.get()));
            } else {
                let pairs = to.positions().zip(from.positions());
                pairs.for_each(|(to, from)| cells[to as usize].set(source[from as usize].get()));
            }
        }
        if self.stamps.is_some() {
            to.positions()
                .zip(from.positions())
                .for_each(|(to, from)| self.set_stamp(to, source.stamp(from)));
        }
        let is_plain = !self.has_gaps() && !source.has_gaps();
        match (&self.cells, &source.cells) {
            (Cells::I8(cells), Cells::I8(source)) if is_plain => copy(cells, to, source, from),
            (Cells::I16(cells), Cells::I16(source)) if is_plain => copy(cells, to, source, from),
            (Cells::U16(cells), Cells::U16(source)) if is_plain => copy(cells, to, source, from),
            (Cells::I32(cells), Cells::I32(source)) if is_plain => copy(cells, to, source, from),
            (Cells::U32(cells), Cells::U32(source)) if is_plain => copy(cells, to, source, from),
            (Cells::I64(cells), Cells::I64(source)) if is_plain => copy(cells, to, source, from),
            _ => to.positions().zip(from.positions()).for_each(|(to, from)| self.set(to, source.get(from))),
        }
    }
}

impl Gaps {
    #[inline]
    fn has(&self, position: usize) -> bool {
        self.bitmap[position / 64].get() >> (position % 64) & 1 != 0
    }

    #[inline]
    fn flip(&self, position: usize) {
        self.bitmap[position / 64].update(|bits| bits ^ 1 << (position % 64));
    }
}
