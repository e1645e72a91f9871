//! Counts the bytes that a run holds, so that too large an allocation is an error and not a crash.

use std::cell::Cell;
use std::rc::Rc;

use crate::failure::Halt;

#[derive(Clone, Default)]
pub(crate) struct Heap(Rc<Totals>);

#[derive(Default)]
struct Totals {
    bytes: Cell<u64>,
    buffers: Cell<u64>,
    keeps_stamps: Cell<bool>,
}

/// Bytes that are given back when this is dropped.
pub(crate) struct Lease(Heap, u64);

#[derive(Debug)]
pub(crate) enum Refusal {
    OverLimit,
    BySystem,
}

const MAX_HEAP: u64 = 4 << 30;

impl Heap {
    pub(crate) fn used(&self) -> u64 {
        self.0.bytes.get()
    }

    /// From here on, each new buffer has room for a stamp beside each element.
    pub(crate) fn keep_stamps(&self) {
        self.0.keeps_stamps.set(true);
    }

    pub(crate) fn keeps_stamps(&self) -> bool {
        self.0.keeps_stamps.get()
    }

    /// Counts from 1.
    pub(crate) fn next_serial(&self) -> u64 {
        self.0.buffers.update(|count| count + 1);
        self.0.buffers.get()
    }

    pub(crate) fn lease(&self, bytes: u64) -> Result<Lease, Refusal> {
        let total = self.used().checked_add(bytes).filter(|&total| total <= MAX_HEAP);
        self.0.bytes.set(total.ok_or(Refusal::OverLimit)?);
        Ok(Lease(self.clone(), bytes))
    }

    /// An empty vector with room for exactly `count` items.
    pub(crate) fn reserve<T>(&self, count: u64) -> Result<(Vec<T>, Lease), Refusal> {
        let lease = self.lease(count.saturating_mul(size_of::<T>() as u64))?;
        let mut items = Vec::new();
        items.try_reserve_exact(count as usize).map_err(|_| Refusal::BySystem)?;
        Ok((items, lease))
    }

    pub(crate) fn duplicate<T: Clone>(&self, items: &[T]) -> Result<(Box<[T]>, Lease), Refusal> {
        let (mut copy, lease) = self.reserve(items.len() as u64)?;
        copy.extend_from_slice(items);
        Ok((copy.into(), lease))
    }

    pub(crate) fn filled<T: Clone>(&self, count: u64, item: T) -> Result<(Box<[T]>, Lease), Refusal> {
        let (mut items, lease) = self.reserve(count)?;
        items.resize(count as usize, item);
        Ok((items.into(), lease))
    }
}

impl Refusal {
    #[cold]
    pub(crate) fn of(self, what: &str) -> Halt {
        Halt::fault(match self {
            Refusal::OverLimit => {
                format!("out of memory: {what} would take the interpreter past its {} GiB", MAX_HEAP >> 30)
            }
            Refusal::BySystem => format!("out of memory: the system has no room for {what}"),
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.0.bytes.set(self.0.used() - self.1);
    }
}
