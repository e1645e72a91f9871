//! Hands out identifiers. Each ends in `_` and a number, which no keyword or name of the runtime does.

use ir::Name;
use rustc_hash::FxHashMap;

use super::{Ident, stem};

#[derive(Default)]
pub(crate) struct Names {
    /// Each with the number of those before it.
    of_file: FxHashMap<Ident, usize>,
    of_function: FxHashMap<Ident, usize>,
    last_number: u64,
    last_number_of_file: u64,
}

impl Names {
    /// As close to the variable's own name as C and the earlier identifiers allow.
    pub(crate) fn variable(&mut self, name: Name) -> Ident {
        let ident: Ident = format!("{}_{}", stem(name.base.as_str()), name.tag.0).into();
        if self.take(&ident) { ident } else { self.temporary(&ident) }
    }

    pub(crate) fn temporary(&mut self, stem: &str) -> Ident {
        loop {
            self.last_number += 1;
            let ident: Ident = format!("{stem}_{}", self.last_number).into();
            if self.take(&ident) {
                return ident;
            }
        }
    }

    /// Keeps the identifiers of this function taken for the rest of the file.
    pub(crate) fn keep(&mut self) {
        self.of_file.extend(std::mem::take(&mut self.of_function));
        self.last_number_of_file = self.last_number;
    }

    /// Lets the next function have the identifiers of this one.
    pub(crate) fn forget(&mut self) {
        self.of_function = FxHashMap::default();
        self.last_number = self.last_number_of_file;
    }

    pub(crate) fn is_older(&self, ident: &Ident, than: &Ident) -> bool {
        self.age(ident) < self.age(than)
    }

    fn age(&self, ident: &Ident) -> Option<&usize> {
        self.of_function.get(ident).or_else(|| self.of_file.get(ident))
    }

    fn take(&mut self, ident: &Ident) -> bool {
        let count = self.of_file.len() + self.of_function.len();
        !self.of_file.contains_key(ident) && *self.of_function.entry(ident.clone()).or_insert(count) == count
    }
}
