//! All the ways to make a specimen smaller, with the boldest first.

use std::convert::Infallible;
use std::hash::BuildHasher;
use std::sync::Arc;

use ir::traverse::{Mapper, Rebuild, Scope};
use ir::*;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use simplify::{Optimiser, Pass};

use super::statements::{self, Change, Site};
use super::{Specimen, entry, input, operators};
use crate::Watcher;

const OPTIMISERS: [&[Pass]; 4] =
    [&[Pass::Inline, Pass::Dead], &[Pass::Simplify, Pass::Dead], &[Pass::Cse], &[Pass::Fuse]];

/// Fewer statements are better taken one at a time.
const SMALLEST_BLANK: usize = 32;

#[derive(Hash)]
pub(super) enum Edit {
    KeepEntry(Symbol),
    DropFunction(Symbol),
    /// Provenance, and attributes too if it says so.
    DropNotes(bool),
    DropTypes,
    /// Moves the constants into the only function.
    SinkConstants,
    Optimise(usize),
    /// The entry point returns just this variable.
    Return(Tag),
    DropResult(usize, usize),
    DropUnusedParams,
    /// The variables of the statement become parameters of the entry point.
    Promote(Site),
    At(Site, Change),
    /// Constants take the place of this share of all statements: one of so many equal parts.
    Blank(usize, usize),
    /// Replaces an integer wherever it stands.
    Lower(i64, i64),
    Input(input::Change),
}

/// Passes may be given only what is well typed.
pub(super) fn all(specimen: &Specimen, is_checked: bool) -> Vec<Edit> {
    let (program, main) = (&specimen.program, entry::only(specimen));
    let entries = program.entry_points().map(|(_, function)| function.name()).collect_vec();
    let mut edits =
        entries.iter().filter(|_| entries.len() > 1).map(|&name| Edit::KeepEntry(name)).collect_vec();
    edits.extend([Edit::DropNotes(true), Edit::DropNotes(false), Edit::SinkConstants]);
    edits.extend((0..OPTIMISERS.len()).take(if is_checked { 1 } else { 0 }).map(Edit::Optimise));
    let top_level = main.iter().flat_map(|function| &function.body.stms);
    let results = main.map_or(0, |function| function.body.results.len());
    let returned = main.iter().flat_map(|function| function.body.values()).filter_map(|value| value.as_var());
    let bound = top_level.clone().flat_map(|stm| &stm.pattern).map(|binding| binding.name);
    edits.extend(returned.chain(bound).map(|name| Edit::Return(name.tag)));
    edits.extend((0..results).rev().map(|result| Edit::DropResult(result, results)));
    edits.extend(program.functions.iter().rev().map(|function| Edit::DropFunction(function.name())));
    let (parts, all) = (std::iter::successors(Some(2), |parts| Some(parts * 2)), specimen.statements());
    let parts = parts.take_while(|parts| all / parts >= SMALLEST_BLANK);
    edits.extend(parts.flat_map(|parts| (0..parts).rev().map(move |part| Edit::Blank(part, parts))));
    let changes = statements::changes(program);
    let is_top_level = |site: &Site| top_level.clone().any(|stm| Arc::ptr_eq(stm, &site.stm));
    for (site, changes) in changes
        .into_iter()
        .rev()
        .sorted_by_cached_key(|(site, _)| std::cmp::Reverse(count_statements(&site.stm)))
    {
        edits.extend(is_top_level(&site).then(|| Edit::Promote(site.clone())));
        edits.extend(changes.into_iter().map(|change| Edit::At(site.clone(), change)));
    }
    edits.extend([Edit::DropUnusedParams, Edit::DropTypes]);
    edits.extend((1..OPTIMISERS.len()).filter(|_| is_checked).map(Edit::Optimise));
    edits.extend(
        large_integers(program).into_iter().flat_map(|it| [1, 2, it / 10].map(|to| Edit::Lower(it, to))),
    );
    edits.extend(specimen.input.iter().flat_map(|input| input.changes(program)).map(Edit::Input));
    edits
}

impl Edit {
    /// The same for the same edit of a program that has changed elsewhere.
    pub(super) fn key(&self) -> u64 {
        FxBuildHasher.hash_one(self)
    }

    pub(super) fn apply(&self, specimen: &Specimen, watcher: &dyn Watcher) -> Option<Specimen> {
        let mut new = specimen.clone();
        let program = &mut new.program;
        match *self {
            Edit::KeepEntry(name) => program.functions.retain(|it| it.entry.is_none() || it.name() == name),
            Edit::DropFunction(name) => program.functions.retain(|it| it.name() != name),
            Edit::DropNotes(attributes) => {
                let Ok(()) = program.rebuild(&mut DropNotes { attributes });
                program
                    .functions
                    .iter_mut()
                    .filter(|_| attributes)
                    .for_each(|it| Arc::make_mut(it).attrs.clear());
            }
            Edit::DropTypes => program.types.as_mut()?.clear(),
            Edit::SinkConstants => {
                let [function] = &mut program.functions[..] else { return None };
                Arc::make_mut(function).body.stms.splice(..0, program.consts.drain(..));
            }
            Edit::Optimise(index) => {
                *program = Optimiser::new(program.clone(), new.rep, OPTIMISERS[index], Default::default())
                    .program(&|| {})
            }
            Edit::Return(tag) => return entry::returning(specimen, &[tag]),
            Edit::DropResult(index, _) => return entry::without_result(specimen, index),
            Edit::DropUnusedParams => return entry::without_unused_params(specimen),
            Edit::Promote(ref site) => return entry::promoting(specimen, &site.stm, watcher),
            Edit::At(ref site, ref change) => statements::apply(program, site, change)?,
            Edit::Blank(part, parts) => {
                let all = specimen.statements();
                statements::blank(program, all * part / parts..all * (part + 1) / parts);
            }
            Edit::Lower(from, to) => {
                let Ok(()) = program.rebuild(&mut Lower { from, to });
                new.input.iter_mut().for_each(|input| input.fit(program));
            }
            Edit::Input(change) => new.input.as_mut()?.apply(change, program),
        }
        let keeps_promises =
            || matches!(self, Edit::Optimise(_)) || operators::are_kept(&specimen.program, &new.program);
        // Only a program that is run needs its input and its promises.
        (specimen.input.is_none() || (new.arguments().is_some() && keeps_promises())).then_some(new)
    }
}

fn large_integers(program: &Program) -> Vec<i64> {
    struct Integers(Vec<i64>);
    impl traverse::Walker for Integers {
        type Error = Infallible;

        fn operand(&mut self, operand: &Operand) -> Result<(), Infallible> {
            self.0.extend(
                operand
                    .as_const()
                    .filter(|it| it.ty().is_int())
                    .map(Scalar::to_i64)
                    .filter(|it| !(-9..10).contains(it)),
            );
            Ok(())
        }

        fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
            traverse::Walk::walk(body, self)
        }
    }
    let mut integers = Integers(Vec::new());
    let Ok(()) = traverse::Walk::walk(program, &mut integers);
    integers.0.into_iter().unique().collect()
}

struct Lower {
    from: i64,
    to: i64,
}

impl Mapper for Lower {
    type Error = Infallible;

    fn operand(&mut self, operand: &mut Operand) -> Result<(), Infallible> {
        if let Some(old) = operand.as_const().filter(|it| it.ty().is_int() && it.to_i64() == self.from) {
            *operand = Scalar::int(old.ty(), self.to).into();
        }
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}

struct DropNotes {
    attributes: bool,
}

impl Mapper for DropNotes {
    type Error = Infallible;

    fn stm(&mut self, stm: &mut Arc<Stm>) -> Result<(), Infallible> {
        let stm = Arc::make_mut(stm);
        stm.provenance = None;
        stm.attrs.retain(|_| !self.attributes);
        stm.rebuild(self)
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}
