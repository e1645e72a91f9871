//! What compiled code would have in a memory block, and who put it there.

use std::cell::{Cell, RefCell, RefMut};
use std::ops::Range;

use super::races::History;
use super::threads::Thread;
use crate::failure::Flow;
use crate::heap::{Heap, Lease, Refusal};

pub(crate) struct Block {
    /// In bytes.
    pub(super) len: u64,
    /// The site of the `alloc` or parameter.
    pub(super) origin: usize,
    pub(super) is_on_gpu: bool,
    pub(crate) sharing: Cell<Sharing>,
    maker: Option<Thread>,
    /// How many of the kernels and accumulators that are under way may write to it.
    pub(crate) writers: Cell<u32>,
    /// A granule is as large as the smallest elements that were placed here: two to this power, in bytes.
    granule_log: Cell<Option<u32>>,
    granules: RefCell<Table<Granule>>,
    /// Empty until a thread touches a block that it did not make.
    histories: RefCell<Table<History>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    Common,
    /// Each core has its own part, and one of them stands for all.
    PerCore,
    /// Made by a thread block, each of whose threads has its own copy.
    Registers {
        threads: i64,
    },
}

#[derive(Clone, Copy, Default)]
struct Granule {
    bits: u64,
    /// The site of the array that wrote it.
    writer: Option<u32>,
}

#[derive(Default)]
struct Table<T> {
    items: Box<[T]>,
    _lease: Option<Lease>,
}

impl<T: Clone> Table<T> {
    fn duplicate(&self, heap: &Heap) -> Result<Table<T>, Refusal> {
        heap.duplicate(&self.items).map(|(items, lease)| Table { items, _lease: Some(lease) })
    }
}

impl Block {
    pub(crate) fn new(
        len: u64,
        origin: usize,
        is_on_gpu: bool,
        sharing: Sharing,
        maker: Option<Thread>,
    ) -> Block {
        let (writers, granule_log, granules, histories) = Default::default();
        Block {
            len,
            origin,
            is_on_gpu,
            sharing: sharing.into(),
            maker,
            writers,
            granule_log,
            granules,
            histories,
        }
    }

    pub(crate) fn duplicate(&self, heap: &Heap) -> Result<Block, Refusal> {
        Ok(Block {
            sharing: self.sharing.clone(),
            writers: self.writers.clone(),
            granule_log: self.granule_log.clone(),
            granules: self.granules.borrow().duplicate(heap)?.into(),
            histories: self.histories.borrow().duplicate(heap)?.into(),
            ..*self
        })
    }

    /// Must come before elements of this size are read or written.
    #[inline]
    pub(crate) fn admit(&self, heap: &Heap, size: usize) -> Flow {
        let log = size.max(1).ilog2();
        if self.granule_log.get().is_some_and(|old| old <= log) { Ok(()) } else { self.refine(heap, log) }
    }

    fn refine(&self, heap: &Heap, log: u32) -> Flow {
        let copies = if let Sharing::Registers { threads } = self.sharing.get() { threads as u64 } else { 1 };
        let count = (self.padded_len() >> log).saturating_mul(copies);
        let mut granules = self.table::<Granule>(heap, count)?;
        if let Some(split) = self.granule_log.replace(Some(log)).map(|old| old - log) {
            for (parts, whole) in granules.items.chunks_mut(1 << split).zip(&self.granules.borrow().items) {
                for (part, bits) in parts.iter_mut().zip(pieces(whole.bits, log)) {
                    *part = Granule { bits, ..*whole };
                }
            }
            let mut histories = self.histories.borrow_mut();
            if !histories.items.is_empty() {
                let mut finer = self.table::<History>(heap, count)?;
                finer
                    .items
                    .chunks_mut(1 << split)
                    .zip(&histories.items)
                    .for_each(|(parts, whole)| parts.fill(*whole));
                *histories = finer;
            }
        }
        self.granules.replace(granules);
        Ok(())
    }

    fn table<T: Clone + Default>(&self, heap: &Heap, count: u64) -> Flow<Table<T>> {
        let refused = |refusal: Refusal| refusal.of(&format!("the check of a block of {} bytes", self.len));
        let (items, lease) = heap.filled(count, T::default()).map_err(refused)?;
        Ok(Table { items, _lease: Some(lease) })
    }

    /// A whole number of granules of any size.
    fn padded_len(&self) -> u64 {
        self.len.next_multiple_of(8)
    }

    /// Those of the element at a position, if that is inside.
    #[inline]
    pub(super) fn granules(&self, copy: usize, position: i64, size: usize) -> Option<Range<usize>> {
        let start = u64::try_from(position.checked_mul(size as i64)?).ok()?;
        (start + size as u64 <= self.len).then_some(())?;
        let (start, log) = (start as usize + copy * self.padded_len() as usize, self.granule_log.get()?);
        Some(start >> log..(start + size) >> log)
    }

    #[inline]
    pub(super) fn store(&self, granules: Range<usize>, bits: u64, site: usize) {
        for (granule, bits) in self.granules.borrow_mut().items[granules].iter_mut().zip(self.pieces(bits)) {
            *granule = Granule { bits, writer: Some(site as u32) };
        }
    }

    /// The error is the site that wrote something else, if any did.
    #[inline]
    pub(super) fn compare(&self, granules: Range<usize>, bits: u64) -> Result<(), Option<usize>> {
        let all = self.granules.borrow();
        let mut pairs = all.items[granules].iter().zip(self.pieces(bits));
        match pairs.find(|(granule, bits)| granule.writer.is_none() || granule.bits != *bits) {
            Some((granule, _)) => Err(granule.writer.map(|site| site as usize)),
            None => Ok(()),
        }
    }

    #[inline]
    fn pieces(&self, bits: u64) -> impl Iterator<Item = u64> {
        pieces(bits, self.granule_log.get().unwrap_or(0))
    }

    /// Tells whether the element at a position has these bits.
    pub(crate) fn tester(&self, size: usize) -> impl Fn(i64, u64) -> bool {
        let (table, is_one_granule) =
            (self.granules.borrow(), self.granule_log.get() == size.checked_ilog2());
        let (count, mask) = (self.len / size.max(1) as u64, u64::MAX.unbounded_shr(64 - 8 * size as u32));
        move |position, bits| {
            if is_one_granule && (position as u64) < count {
                let granule = table.items[position as usize];
                return granule.bits == bits & mask && granule.writer.is_some();
            }
            self.granules(0, position, size).is_some_and(|granules| self.compare(granules, bits).is_ok())
        }
    }

    /// By a thread of a launch that is under way.
    #[inline]
    pub(super) fn may_be_written(&self) -> bool {
        self.writers.get() > 0 || self.maker.is_some()
    }

    /// Whether this thread could race with another here.
    #[inline]
    pub(super) fn is_open_to_others(&self, thread: Thread) -> bool {
        self.may_be_written() && self.sharing.get() == Sharing::Common && self.maker != Some(thread)
    }

    #[inline]
    pub(super) fn histories(&self, heap: &Heap) -> Flow<RefMut<'_, [History]>> {
        let mut histories = self.histories.borrow_mut();
        if histories.items.is_empty() {
            *histories = self.table(heap, self.granules.borrow().items.len() as u64)?;
        }
        Ok(RefMut::map(histories, |table| &mut *table.items))
    }
}

/// The bits cut into granules, lowest first.
#[inline]
fn pieces(bits: u64, granule_log: u32) -> impl Iterator<Item = u64> {
    let width = 8 << granule_log;
    (0..).map(move |index: u32| bits.unbounded_shr(index * width) & (u64::MAX >> (64 - width)))
}
