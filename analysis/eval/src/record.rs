//! What a run leaves for an editor to show. It takes the same room however long the run is.

use ir::{OwnerId, Place, PrimType, Scalar};
use rustc_hash::FxHashMap;

use crate::array::Array;
use crate::buffer::Word;

#[derive(Clone, Debug, Default)]
pub struct Recording {
    statements: FxHashMap<OwnerId, usize>,
    pub(crate) runs: Vec<u64>,
    binders: FxHashMap<(OwnerId, u32), usize>,
    pub(crate) observations: Vec<Observation>,
}

/// The last value of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    /// How many times it was bound.
    pub count: u64,
    pub element: PrimType,
    pub shape: Vec<usize>,
    /// Its first elements in row-major order, with `None` for an undefined one.
    pub first: Vec<Option<Scalar>>,
}

const MAX_ELEMENTS: usize = 64;

impl Recording {
    /// How many times the statement was started.
    pub fn runs(&self, statement: OwnerId) -> u64 {
        self.statements.get(&statement).map_or(0, |&index| self.runs[index])
    }

    /// `binder` is the place of the variable's name where it is bound.
    pub fn observation(&self, binder: Place) -> Option<&Observation> {
        let &index = self.binders.get(&(binder.owner, binder.part.0))?;
        Some(&self.observations[index]).filter(|observation| observation.count > 0)
    }

    /// Copies of a statement, such as differentiation makes, count together.
    pub(crate) fn add_statement(&mut self, statement: OwnerId) -> usize {
        *self.statements.entry(statement).or_insert_with(|| {
            self.runs.push(0);
            self.runs.len() - 1
        })
    }

    pub(crate) fn add_binder(&mut self, binder: Place, element: PrimType) -> usize {
        *self.binders.entry((binder.owner, binder.part.0)).or_insert_with(|| {
            self.observations.push(Observation::new(element));
            self.observations.len() - 1
        })
    }
}

impl Observation {
    pub(crate) fn new(element: PrimType) -> Observation {
        Observation { count: 0, element, shape: Vec::new(), first: Vec::new() }
    }

    pub(crate) fn see_scalar(&mut self, word: Word) {
        self.count += 1;
        self.first.clear();
        self.push(word);
    }

    pub(crate) fn see_array(&mut self, array: &Array) {
        self.count += 1;
        self.first.clear();
        self.shape.clear();
        self.shape.extend(array.layout.dims.iter().map(|dim| dim.count as usize));
        let _is_cut_short = array.for_each(|word| {
            self.push(word);
            if self.first.len() < MAX_ELEMENTS { Ok(()) } else { Err(()) }
        });
    }

    fn push(&mut self, word: Word) {
        self.first.push((word.fault == 0).then(|| Scalar::from_bits(self.element, word.bits)));
    }
}
