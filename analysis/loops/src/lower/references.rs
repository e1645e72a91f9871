//! The references to blocks that one scope holds, and when to look at each again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::code::Var;

#[derive(Default)]
pub(super) struct References {
    /// In the order in which they came. One that is gone leaves a gap.
    all: Vec<Option<Var>>,
    indices: FxHashMap<Var, usize>,
    /// Each index after the position of a statement until which its reference is known to be needed.
    due: BinaryHeap<Reverse<(usize, usize)>>,
}

impl References {
    pub(super) fn add(&mut self, memory: Var) {
        self.indices.insert(memory, self.all.len());
        self.due.push(Reverse((0, self.all.len())));
        self.all.push(Some(memory));
    }

    pub(super) fn contains(&self, memory: Var) -> bool {
        self.indices.contains_key(&memory)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Var> {
        self.all.iter().flatten().copied()
    }

    pub(super) fn remove(&mut self, pointer: Var) -> Option<Var> {
        self.all[self.indices.remove(&pointer)?].take()
    }

    /// Removes those that no statement after `position` needs. `needed_until` may only grow between calls.
    pub(super) fn remove_dead(&mut self, position: usize, needed_until: &FxHashMap<Var, usize>) -> Vec<Var> {
        let mut dead = Vec::new();
        while let Some(&Reverse((due, index))) = self.due.peek()
            && due <= position
        {
            self.due.pop();
            let Some(pointer) = self.all[index] else {
                continue;
            };
            match needed_until.get(&pointer) {
                Some(&last) if last > position => self.due.push(Reverse((last, index))),
                _ => dead.extend(self.remove(pointer)),
            }
        }
        dead
    }
}
