//! The finished statements of the bodies that the walk is in.

use std::hash::BuildHasher;
use std::sync::Arc;

use ir::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::constants::Constants;

/// Nothing leaves the tables when a body ends. No one asks for its variables afterwards, and a statement
/// that is found by its hash is compared anyway.
pub(super) struct Scope<'a> {
    constants: Option<&'a Constants>,
    stms: Vec<Arc<Stm>>,
    /// The position of the first statement of the innermost body.
    start: usize,
    /// The position of the statement that binds each variable, and its position in the pattern.
    places: TagMap<(u32, u32)>,
    /// The position of each statement that a later one may be merged with, by the hash of what it computes.
    available: FxHashMap<u64, u32>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(constants: Option<&'a Constants>, statements: usize) -> Scope<'a> {
        Scope {
            constants,
            stms: Vec::new(),
            start: 0,
            places: TagMap::with_capacity_and_hasher(statements, FxBuildHasher),
            available: FxHashMap::with_capacity_and_hasher(statements, FxBuildHasher),
        }
    }

    /// Starts a body, and returns what [`Scope::leave`] needs.
    pub(super) fn enter(&mut self) -> usize {
        std::mem::replace(&mut self.start, self.stms.len())
    }

    pub(super) fn leave(&mut self, outer: usize) -> Vec<Arc<Stm>> {
        self.stms.drain(std::mem::replace(&mut self.start, outer)..).collect()
    }

    pub(super) fn push(&mut self, stm: Arc<Stm>) {
        for (binding, slot) in stm.pattern.iter().zip(0..) {
            self.places.insert(binding.name.tag, (self.stms.len() as u32, slot));
        }
        self.stms.push(stm);
    }

    /// The statement that binds the variable, and its position in the pattern. Parameters have none.
    pub(super) fn definition(&self, name: Name) -> Option<(&Arc<Stm>, usize)> {
        match self.places.get(&name.tag) {
            Some(&(position, slot)) => Some((&self.stms[position as usize], slot as usize)),
            None => self.constants?.definition(name),
        }
    }

    /// Whether a statement of the innermost body binds the variable.
    pub(super) fn is_local(&self, name: Name) -> bool {
        self.places.get(&name.tag).is_some_and(|&(position, _)| position as usize >= self.start)
    }

    /// The position of an earlier statement that computes the same. If there is none, `stm` must be the next to be
    /// pushed.
    pub(super) fn find_equal_or_expect(&mut self, stm: &Stm) -> Option<usize> {
        let position =
            self.available.entry(FxBuildHasher.hash_one((&stm.exp, &stm.attrs))).or_insert(u32::MAX);
        let is_equal = |earlier: &&Arc<Stm>| earlier.exp == stm.exp && earlier.attrs == stm.attrs;
        let found = self.stms.get(*position as usize).filter(is_equal);
        if found.is_none() {
            *position = self.stms.len() as u32;
        }
        found.map(|_| *position as usize)
    }

    pub(super) fn at(&self, position: usize) -> &Stm {
        &self.stms[position]
    }

    pub(super) fn at_mut(&mut self, position: usize) -> &mut Stm {
        Arc::make_mut(&mut self.stms[position])
    }
}
