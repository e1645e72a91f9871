//! When each block or array is allocated and freed.

use std::cell::RefCell;
use std::rc::Rc;

use ir::{Name, Place};

use crate::step::Site;

const MOST_LIVES: usize = 10_000;

/// Times count the allocations and frees before them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Life {
    pub name: Name,
    pub place: Place,
    pub bytes: u64,
    pub start: u64,
    /// `None` if it lasts until the run ends.
    pub end: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Ledger(RefCell<Entries>);

#[derive(Default)]
struct Entries {
    time: u64,
    held: u64,
    peak: u64,
    lives: Vec<Life>,
    allocations: usize,
}

/// Bytes that count as held until this is dropped.
pub(crate) struct Allocation {
    ledger: Rc<Ledger>,
    number: usize,
    bytes: u64,
}

impl Ledger {
    pub(crate) fn allocate(self: &Rc<Ledger>, Site { name, place }: Site, bytes: u64) -> Allocation {
        let entries = &mut *self.0.borrow_mut();
        if entries.allocations < MOST_LIVES {
            entries.lives.push(Life { name, place, bytes, start: entries.time, end: None });
        }
        entries.held = entries.held.wrapping_add(bytes);
        entries.peak = entries.peak.max(entries.held);
        (entries.time, entries.allocations) = (entries.time + 1, entries.allocations + 1);
        Allocation { ledger: self.clone(), number: entries.allocations - 1, bytes }
    }

    pub(super) fn peak(&self) -> u64 {
        self.0.borrow().peak
    }

    /// The first ones, and how many others there were.
    pub(super) fn lives(&self) -> (Vec<Life>, u64) {
        let entries = self.0.borrow();
        (entries.lives.clone(), (entries.allocations - entries.lives.len()) as u64)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let entries = &mut *self.ledger.0.borrow_mut();
        if let Some(life) = entries.lives.get_mut(self.number) {
            life.end = Some(entries.time);
        }
        (entries.time, entries.held) = (entries.time + 1, entries.held.wrapping_sub(self.bytes));
    }
}
