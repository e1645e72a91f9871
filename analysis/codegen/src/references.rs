//! The references to blocks that one scope holds, and when to look at each again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::c::Ident;
use crate::view::Memory;

#[derive(Default)]
pub(crate) struct References {
    /// In the order in which they came. One that is gone leaves a gap.
    all: Vec<Option<Memory>>,
    indices: FxHashMap<Ident, usize>,
    /// Each index after the position of a statement until which its reference is known to be needed.
    due: BinaryHeap<Reverse<(usize, usize)>>,
}

impl References {
    pub(crate) fn add(&mut self, memory: Memory) {
        self.indices.insert(memory.pointer.clone(), self.all.len());
        self.due.push(Reverse((0, self.all.len())));
        self.all.push(Some(memory));
    }

    pub(crate) fn contains(&self, memory: &Memory) -> bool {
        self.indices.contains_key(&memory.pointer)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Memory> {
        self.all.iter().flatten()
    }

    pub(crate) fn remove(&mut self, pointer: &Ident) -> Option<Memory> {
        self.all[self.indices.remove(pointer)?].take()
    }

    /// Removes those that no statement after `position` needs. `needed_until` may only grow between calls.
    pub(crate) fn remove_dead(
        &mut self,
        position: usize,
        needed_until: &FxHashMap<Ident, usize>,
    ) -> Vec<Memory> {
        let mut dead = Vec::new();
        while let Some(&Reverse((due, index))) = self.due.peek()
            && due <= position
        {
            self.due.pop();
            let Some(pointer) = self.all[index].as_ref().map(|memory| memory.pointer.clone()) else {
                continue;
            };
            match needed_until.get(&pointer) {
                Some(&last) if last > position => self.due.push(Reverse((last, index))),
                _ => dead.extend(self.remove(&pointer)),
            }
        }
        dead
    }
}
