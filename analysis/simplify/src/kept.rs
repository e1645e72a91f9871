//! Finds the functions and constants that the optimised program keeps, and optimises no more than it must to tell.

use std::sync::Arc;

use ir::*;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::constants::Constants;
use crate::job::optimise_prerequisites;
use crate::{Optimised, Outline, Parts};

pub(crate) struct Kept<'a> {
    parts: &'a dyn Parts,
    pub(crate) constants: &'a Arc<Optimised>,
    /// Those that are known to be kept, whether or not their own needs are.
    functions: FxHashSet<Symbol>,
    /// Those whose own needs are not known yet. The last is next.
    pending: Vec<Symbol>,
    /// The functions whose prerequisites are optimised.
    prepared: FxHashSet<Symbol>,
    /// For each statement of the optimised constants, whether it is known to be kept.
    pub(crate) is_constant_kept: Vec<bool>,
}

impl<'a> Kept<'a> {
    pub(crate) fn new(parts: &'a dyn Parts) -> Kept<'a> {
        let constants = parts.optimised(None);
        let is_constant_kept = vec![!parts.top_level().removes_unused; constants.body.stms.len()];
        let (functions, pending, prepared) = Default::default();
        let mut kept = Kept { parts, constants, functions, pending, prepared, is_constant_kept };
        kept.add_functions(parts.plan().functions().rev().filter(|it| it.is_root).map(|it| it.name));
        if let Some(mut ending) = parts.top_level().pasted_results.clone() {
            ending.substitute(&kept.table().values);
            kept.add(&Outline::of(&ending, &kept.table().tags, &|| {}));
        }
        kept
    }

    /// Works out the needs of all kept functions that pass the test. If their callers pass it too, it is then known
    /// which of them are kept.
    pub(crate) fn explore(&mut self, is_wanted: impl Fn(Symbol) -> bool) {
        let is_sound = |function: Symbol| self.parts.plan().role(function).is_some_and(|role| role.is_sound);
        let wanted =
            self.pending.iter().rev().copied().filter(|&it| is_wanted(it) && is_sound(it)).collect_vec();
        let in_order = |&function: &Symbol| {
            self.parts.plan().prerequisites(function, &mut self.prepared).into_iter().chain([function])
        };
        let expected = wanted.iter().flat_map(in_order).collect_vec();
        if wanted.len() > 1 {
            self.parts.expect(&expected);
        }
        expected.into_iter().for_each(|function| _ = self.parts.optimised(Some(function)));

        let mut postponed = Vec::new();
        while let Some(function) = self.pending.pop() {
            if is_wanted(function) { self.visit(function) } else { postponed.push(function) }
        }
        self.pending.extend(postponed.into_iter().rev());
    }

    /// As far as is known.
    pub(crate) fn keeps_function(&self, name: Symbol) -> bool {
        self.functions.contains(&name)
    }

    /// Stops at the first function that needs the statement at this position among the optimised constants.
    pub(crate) fn keeps_constant(&mut self, position: usize) -> bool {
        if !self.is_constant_kept[position] {
            let pattern = &self.constants.body.stms[position].pattern;
            let is_likely =
                |&function: &Symbol| pattern.iter().any(|it| self.parts.source(function).1.mentions(it.name));
            self.pending.sort_by_cached_key(is_likely);
        }
        while !self.is_constant_kept[position]
            && let Some(function) = self.pending.pop()
        {
            self.visit(function);
        }
        self.is_constant_kept[position]
    }

    /// `None` for a function with errors, which stays as it is.
    pub(crate) fn optimised(&self, function: Symbol) -> Option<&'a Arc<Optimised>> {
        let parts = self.parts;
        parts.role(function)?.is_sound.then(|| parts.optimised(Some(function)))
    }

    fn visit(&mut self, function: Symbol) {
        self.parts.cancel();
        optimise_prerequisites(self.parts, function, &mut self.prepared);
        match self.optimised(function) {
            Some(optimised) => self.add(optimised.outline(&|| self.parts.cancel())),
            None => self.add(self.parts.source(function).1),
        }
    }

    fn add(&mut self, outline: &Outline) {
        self.add_functions(outline.calls.iter().copied());
        let mut tags = outline.constants.clone();
        while let Some(tag) = tags.pop() {
            let Some(position) = self.table().position(tag) else { continue };
            if !std::mem::replace(&mut self.is_constant_kept[position], true) {
                let stm = &self.constants.body.stms[position];
                let Outline { calls, constants, .. } =
                    Outline::of(stm, &self.table().tags, &|| self.parts.cancel());
                self.add_functions(calls.into_iter());
                tags.extend(constants);
            }
        }
    }

    fn add_functions(&mut self, names: impl Iterator<Item = Symbol>) {
        let defined = names.filter(|&name| self.parts.plan().function(name).is_some());
        self.pending.extend(defined.filter(|&name| self.functions.insert(name)));
    }

    fn table(&self) -> &'a Constants {
        self.constants.as_constants()
    }
}
