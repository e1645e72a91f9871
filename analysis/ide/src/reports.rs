//! The checker's report on each function, kept for as long as it is true.
//!
//! A salsa query would depend on all the constants and signatures, so typing among those would check the
//! whole file on every key. A report here depends only on the ones that its function looked up.

use std::sync::{Arc, PoisonError};

use check::{Globals, Lookups};
use ir::{OwnerId, Place, Symbol, Tag};
use itertools::{Either, Itertools};
use lower::Located;
use rustc_hash::FxHashMap;
use syntax::{TextRange, parallel};

use crate::db::{self, Db, File};
use crate::diagnostics::Diagnostic;

#[derive(Default)]
pub struct Reports {
    /// What they are all true of.
    globals: Option<Globals>,
    by_function: FxHashMap<OwnerId, Arc<FunctionReport>>,
    /// Those on functions that have been edited since, which save work in the next check.
    outdated: FxHashMap<Symbol, Arc<FunctionReport>>,
    /// The number of statements in each check so far.
    #[cfg(test)]
    pub(crate) checks: Vec<usize>,
}

pub(crate) struct FunctionReport {
    name: Symbol,
    /// Their ranges are relative to the function, so they stay true when it moves.
    pub(crate) diagnostics: Vec<PartlyLocated>,
    pub(crate) highest_tag: Option<Tag>,
    pub(crate) lookups: Lookups,
}

pub(crate) struct PartlyLocated {
    pub(crate) diagnostic: Diagnostic,
    /// The related places that lie outside the function.
    pub(crate) elsewhere: Vec<(Place, String)>,
}

/// In the order of the text. If any but the first call is cancelled, the reports so far are kept.
pub(crate) fn of_functions(db: &Db, file: File) -> Vec<(Located<'_>, Arc<FunctionReport>)> {
    let (root, globals) = (db::lowered(db, file).root(), db::globals(db, file));
    let mut reports = file.reports(db).lock().unwrap_or_else(PoisonError::into_inner);
    let functions: Vec<Located<'_>> = root.children().filter(|item| item.function().is_some()).collect();
    match reports.globals.replace(globals.clone()) {
        Some(old) => reports.keep_those_true_of(root, globals, &old),
        None => reports.check_all(root, &functions, globals),
    }
    functions.into_iter().map(|function| (function, reports.get_or_check(function, globals))).collect()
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
        let mut diagnostic = Diagnostic::new(found.code, found.severity, range, found.message);
        diagnostic.related = related;
        PartlyLocated { diagnostic, elsewhere }
    };
    found.into_iter().map(locate_one).collect()
}

impl FunctionReport {
    fn new(item: Located<'_>, globals: &Globals, earlier: Option<&FunctionReport>) -> FunctionReport {
        let function = item.function().expect("the item is a function");
        let (report, lookups) = match earlier {
            Some(earlier) => {
                check::check_again(function, globals, &earlier.lookups, &db::unwind_if_cancelled)
            }
            None => check::check_function(function, globals, &db::unwind_if_cancelled),
        };
        let diagnostics = locate(item.owner().at(0.into()), report.diagnostics);
        FunctionReport { name: function.name(), diagnostics, highest_tag: report.highest_tag, lookups }
    }
}

impl Reports {
    /// Uses all cores for a large file. The other threads cannot be cancelled, so edits do not come this way.
    fn check_all(&mut self, root: Located<'_>, functions: &[Located<'_>], globals: &Globals) {
        let check = |share: &[Located<'_>]| -> Vec<FunctionReport> {
            share.iter().map(|&function| FunctionReport::new(function, globals, None)).collect()
        };
        let shares =
            parallel::map_by_position(root.range().len().into(), functions, |it| it.range().start(), check);
        for (function, report) in functions.iter().zip(shares.into_iter().flatten()) {
            self.keep(function.id(), report);
        }
    }

    fn keep_those_true_of(&mut self, root: Located<'_>, globals: &Globals, old: &Globals) {
        let changes = globals.changes_since(old);
        let is_true = |report: &FunctionReport| !report.lookups.are_affected_by(&changes);
        self.by_function.retain(|_, report| is_true(report));
        let present = root.children().filter_map(|item| self.by_function.remove_entry(&item.id())).collect();
        let edited = std::mem::replace(&mut self.by_function, present).into_values();
        self.outdated.extend(edited.map(|report| (report.name, report)));
        self.outdated.retain(|&name, report| globals.defines(name) && is_true(report));
    }

    fn get_or_check(&mut self, item: Located<'_>, globals: &Globals) -> Arc<FunctionReport> {
        if let Some(report) = self.by_function.get(&item.id()) {
            return report.clone();
        }
        let earlier = item.function().and_then(|function| self.outdated.get(&function.name()));
        let report = FunctionReport::new(item, globals, earlier.map(Arc::as_ref));
        self.keep(item.id(), report)
    }

    fn keep(&mut self, function: OwnerId, report: FunctionReport) -> Arc<FunctionReport> {
        #[cfg(test)]
        self.checks.push(report.lookups.statements_checked());
        self.outdated.remove(&report.name);
        self.by_function.entry(function).or_insert(Arc::new(report)).clone()
    }
}
