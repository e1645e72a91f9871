//! The check of each function, which depends on its text and on the signatures and constants that it mentions.

use std::sync::{Arc, PoisonError};

use check::{Callee, Constant, Environment, Lookups, Rules};
use ir::{Place, Symbol, Tag};
use itertools::{Either, Itertools};
use lower::Located;
use syntax::{TextRange, parallel};

use crate::items::{constant, constant_tags_in_order, signature};
use crate::{Db, Diagnostic, File, FunctionItem, dialect, functions, lowered, rep};

pub(crate) struct Checked {
    /// Their ranges are relative to the function, so they stay true when it moves.
    pub(crate) diagnostics: Vec<PartlyLocated>,
    pub(crate) highest_tag: Option<Tag>,
    pub(crate) lookups: Arc<Lookups>,
}

pub(crate) struct PartlyLocated {
    pub(crate) diagnostic: Diagnostic,
    /// The related places that lie outside the function.
    pub(crate) elsewhere: Vec<(Place, String)>,
}

/// Answers the checker with queries.
pub(crate) struct Surroundings<'db> {
    db: &'db dyn Db,
    file: File,
    /// The tags of constants that the function is known to bind again.
    rebound: &'db [Tag],
}

/// In the order of the text.
pub(crate) fn of_all_functions(db: &dyn Db, file: File) -> Vec<&Checked> {
    let (functions, constants) = (functions(db, file), constant_tags_in_order(db, file));
    if !file.has_been_edited(db) {
        check_on_all_cores(db, file);
    }
    functions.iter().map(|&function| of_function(db, function, constants)).collect()
}

/// Any variable of a function could clash with a constant. A query for each would be slow, and a dependency on all
/// constants would check the whole file on every key that is typed among them. So the first check assumes that there
/// is no clash, and a second is made only if there turns out to be one.
fn of_function<'db>(db: &'db dyn Db, function: FunctionItem<'db>, constants: &[Tag]) -> &'db Checked {
    let checked = check_function(db, function);
    if checked.lookups.rebound(constants).is_empty() { checked } else { check_with_clashes(db, function) }
}

/// Only [`crate::faults`] reads it, which runs after every edit anyway, so comparing would gain nothing.
#[salsa::tracked(no_eq)]
pub(crate) fn check_function<'db>(db: &'db dyn Db, function: FunctionItem<'db>) -> Checked {
    let last = || function.last_check(db).0.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = last().clone();
    let checked = Surroundings::of(db, function).check(function, earlier.as_deref());
    *last() = Some(checked.lookups.clone());
    checked
}

#[salsa::tracked(no_eq)]
fn check_with_clashes<'db>(db: &'db dyn Db, function: FunctionItem<'db>) -> Checked {
    Surroundings { rebound: rebound_constants(db, function), ..Surroundings::of(db, function) }
        .check(function, None)
}

#[salsa::tracked(returns(deref))]
fn rebound_constants<'db>(db: &'db dyn Db, function: FunctionItem<'db>) -> Vec<Tag> {
    check_function(db, function).lookups.rebound(constant_tags_in_order(db, function.file(db)))
}

#[salsa::tracked(returns(copy))]
fn rules(db: &dyn Db, file: File) -> Rules {
    Rules::new(&lowered(db, file).program, rep(db, file)).of_release(dialect(db, file).release())
}

/// After an edit there is too little to do to start threads for it.
fn check_on_all_cores(db: &dyn Db, file: File) {
    let root = lowered(db, file).root();
    let starts = root.children().filter(|item| item.function().is_some()).map(|item| item.range().start());
    let (positions, fork) = (starts.enumerate().collect_vec(), db.fork());
    let check = |share: &[(usize, _)]| {
        fork.run(|db| {
            share.iter().for_each(|&(position, _)| _ = check_function(db, functions(db, file)[position]))
        })
    };
    parallel::map_by_position(root.range().len().into(), &positions, |&(_, start)| start, check);
}

impl<'db> Surroundings<'db> {
    pub(crate) fn of(db: &'db dyn Db, function: FunctionItem<'db>) -> Surroundings<'db> {
        Surroundings::of_file(db, function.file(db))
    }

    pub(crate) fn of_file(db: &'db dyn Db, file: File) -> Surroundings<'db> {
        Surroundings { db, file, rebound: &[] }
    }

    fn check(&self, item: FunctionItem<'db>, earlier: Option<&Lookups>) -> Checked {
        let cancel = || self.db.unwind_if_revision_cancelled();
        let (report, lookups) = check::check_function_in(item.function(self.db), self, earlier, &cancel);
        let diagnostics = locate(item.located(self.db), report.diagnostics);
        Checked { diagnostics, highest_tag: report.highest_tag, lookups: Arc::new(lookups) }
    }
}

impl Environment for Surroundings<'_> {
    fn rules(&self) -> Rules {
        rules(self.db, self.file)
    }

    fn callee(&self, name: Symbol) -> Option<&Callee> {
        signature(self.db, self.file, name)
    }

    fn constant(&self, tag: Tag) -> Option<&Constant> {
        constant(self.db, self.file, tag)
    }

    fn is_constant(&self, tag: Tag) -> bool {
        self.rebound.binary_search(&tag).is_ok()
    }
}

pub(crate) fn locate(within: Located<'_>, found: Vec<check::Diagnostic>) -> Vec<PartlyLocated> {
    let places = found.iter().flat_map(|it| it.related.iter().map(|(place, _)| *place).chain([it.place]));
    let owners = within.find_all(places.map(|place| place.owner));
    let range_of = |place: Place| -> Option<TextRange> { Some(owners.get(&place.owner)?.part(place.part)) };
    let locate_one = |found: check::Diagnostic| {
        let range = range_of(found.place).unwrap_or(within.part(ir::Part::WHOLE));
        let (related, elsewhere) =
            found.related.into_iter().partition_map(|(place, note)| match range_of(place) {
                Some(range) => Either::Left((range, note)),
                None => Either::Right((place, note)),
            });
        let mut diagnostic = Diagnostic::of_check(found.code, found.severity, range, found.message);
        diagnostic.related = related;
        PartlyLocated { diagnostic, elsewhere }
    };
    found.into_iter().map(locate_one).collect()
}
