//! Finds the functions and constants that the optimised program keeps, and optimises no more than it must to tell.

use std::cell::OnceCell;
use std::sync::Arc;

use ir::*;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::job::optimise_prerequisites;
use crate::{Optimised, Outline, Parts};

pub(crate) struct Kept<'a> {
    parts: &'a dyn Parts,
    pub(crate) constants: &'a Arc<Optimised>,
    /// What is known to be kept.
    known: Reach<'a>,
    /// What might be kept, going by the source of the functions that are not optimised yet.
    possible: OnceCell<Reach<'a>>,
    /// The functions whose prerequisites are optimised.
    prepared: FxHashSet<Symbol>,
}

/// The functions and constants that some code needs, directly or not.
#[derive(Clone)]
struct Reach<'a> {
    parts: &'a dyn Parts,
    functions: FxHashSet<Symbol>,
    /// The functions whose own needs are not added yet. The last is next.
    pending: Vec<Symbol>,
    /// One for each statement of the optimised constants.
    has_constant: Vec<bool>,
}

impl<'a> Kept<'a> {
    pub(crate) fn new(parts: &'a dyn Parts) -> Kept<'a> {
        let constants = parts.optimised(None);
        let has_constant = vec![!parts.top_level().removes_unused; constants.body.stms.len()];
        let mut known = Reach { parts, functions: FxHashSet::default(), pending: Vec::new(), has_constant };
        known.add_functions(parts.plan().functions().rev().filter(|it| it.is_root).map(|it| it.name));
        if let Some(mut ending) = parts.top_level().pasted_results.clone() {
            ending.substitute(&constants.as_constants().values);
            known.add(constants, &Outline::of(&ending, &constants.as_constants().tags, &|| {}));
        }
        Kept { parts, constants, known, possible: OnceCell::new(), prepared: FxHashSet::default() }
    }

    /// Works out the needs of all kept functions that pass the test. If their callers pass it too, it is then known
    /// which of them are kept.
    pub(crate) fn explore(&mut self, is_wanted: impl Fn(Symbol) -> bool) {
        let plan = self.parts.plan();
        let is_sound = |function: Symbol| plan.role(function).is_some_and(|role| role.is_sound);
        let pending = self.known.pending.iter().rev().copied();
        let wanted = pending.filter(|&it| is_wanted(it) && is_sound(it)).collect_vec();
        if wanted.len() > 1 {
            let mut seen = self.prepared.clone();
            let in_order =
                |&function: &Symbol| plan.prerequisites(function, &mut seen).into_iter().chain([function]);
            self.parts.expect(&wanted.iter().flat_map(in_order).collect_vec());
        }

        let mut postponed = Vec::new();
        while let Some(function) = self.known.pending.pop() {
            if is_wanted(function) { self.visit(function) } else { postponed.push(function) }
        }
        self.known.pending.extend(postponed.into_iter().rev());
    }

    /// As far as is known.
    pub(crate) fn keeps_function(&self, name: Symbol) -> bool {
        self.known.functions.contains(&name)
    }

    /// For each statement of the optimised constants, whether it is known to be kept.
    pub(crate) fn known_constants(&self) -> &[bool] {
        &self.known.has_constant
    }

    /// Stops at the first function that needs the statement at this position among the optimised constants.
    pub(crate) fn keeps_constant(&mut self, position: usize) -> bool {
        let is_open = |known: &Reach<'_>| !known.has_constant[position] && !known.pending.is_empty();
        if is_open(&self.known) && self.possible().has_constant[position] {
            let pattern = &self.constants.body.stms[position].pattern;
            let is_likely =
                |&function: &Symbol| pattern.iter().any(|it| self.parts.source(function).1.mentions(it.name));
            self.known.pending.sort_by_cached_key(is_likely);
            while !self.known.has_constant[position]
                && let Some(function) = self.known.pending.pop()
            {
                self.visit(function);
            }
        }
        self.known.has_constant[position]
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
            Some(optimised) => self.known.add(self.constants, optimised.outline(&|| self.parts.cancel())),
            None => self.known.add_source(self.constants, function),
        }
    }

    /// A pass can look through a constant to those that it is made from, but can find no others.
    fn possible(&self) -> &Reach<'a> {
        self.possible.get_or_init(|| {
            let functions = self.known.pending.iter().copied().collect();
            let mut possible = Reach { functions, ..self.known.clone() };
            while let Some(function) = possible.pending.pop() {
                possible.add_source(self.constants, function);
            }
            possible
        })
    }
}

impl Reach<'_> {
    fn add(&mut self, constants: &Optimised, outline: &Outline) {
        self.add_functions(outline.calls.iter().copied());
        self.add_constants(constants, outline.constants.clone());
    }

    /// The source mentions constants that others may have replaced.
    fn add_source(&mut self, constants: &Optimised, function: Symbol) {
        let (outline, values) = (self.parts.source(function).1, &constants.as_constants().values);
        let replaced = outline.constants.iter().filter_map(|tag| Some(values.get(tag)?.as_var()?.tag));
        self.add_constants(constants, replaced.collect());
        self.add(constants, outline);
    }

    fn add_constants(&mut self, constants: &Optimised, mut tags: Vec<Tag>) {
        let table = constants.as_constants();
        while let Some(tag) = tags.pop() {
            let Some(position) = table.position(tag) else { continue };
            if !std::mem::replace(&mut self.has_constant[position], true) {
                let outline =
                    Outline::of(&constants.body.stms[position], &table.tags, &|| self.parts.cancel());
                self.add_functions(outline.calls.into_iter());
                tags.extend(outline.constants);
            }
        }
    }

    fn add_functions(&mut self, names: impl Iterator<Item = Symbol>) {
        let defined = names.filter(|&name| self.parts.plan().function(name).is_some());
        self.pending.extend(defined.filter(|&name| self.functions.insert(name)));
    }
}
