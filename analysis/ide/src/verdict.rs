//! Runs the checker, one query for each function, and turns its places into ranges.

use check::{Code, Severity};
use ir::{OwnerId, Place, Symbol, Tag};
use itertools::{Either, Itertools};
use lower::Located;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize};

use crate::db::{self, File, FunctionItem};
use crate::diagnostics::Diagnostic;
use crate::refactor::fresh;

/// All that is wrong with a file.
pub(crate) struct Verdict {
    /// In no order.
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) unsound_functions: FxHashSet<Symbol>,
    /// Whether there is a fault on which every function may depend.
    pub(crate) is_top_level_unsound: bool,
}

struct FunctionReport {
    /// Their ranges are relative to the function, so they stay true when it moves.
    diagnostics: Vec<PartlyLocated>,
    highest_tag: Option<Tag>,
}

struct PartlyLocated {
    diagnostic: Diagnostic,
    /// The related places that lie outside the function.
    elsewhere: Vec<(Place, String)>,
}

#[salsa::tracked(no_eq)]
pub(crate) fn verdict(db: &dyn salsa::Database, file: File) -> Verdict {
    let lowered = db::lowered(db, file);
    let root = lowered.root();
    let functions: Vec<(Located<'_>, &FunctionReport)> = root
        .children()
        .filter(|item| item.function().is_some())
        .zip(db::functions(db, file).iter().map(|&function| function_report(db, function)))
        .collect();

    let highest_tag = functions.iter().filter_map(|(_, report)| report.highest_tag).max();
    let mut top_level = check::check_top_level(&lowered.program, db::globals(db, file));
    top_level.extend(check::check_name_source(&lowered.program, highest_tag));
    let mut diagnostics: Vec<Diagnostic> = locate(root, top_level).map(|it| it.diagnostic).collect();
    let mut is_top_level_unsound = diagnostics.iter().any(Diagnostic::prevents_optimising);

    diagnostics.extend(fresh::missing_name_source(&lowered.program, root.syntax()));

    let in_functions = functions.iter().flat_map(|(function, report)| {
        report.diagnostics.iter().map(|located| (function.range().start(), located))
    });
    let elsewhere = in_functions.clone().flat_map(|(_, located)| &located.elsewhere);
    let owners = find_owners(root, elsewhere.map(|(place, _)| place.owner));
    diagnostics.extend(in_functions.map(|(start, located)| located.complete(start, &owners)));

    let syntax_errors = file.parse(db).errors().iter().map(|error| (error.range, error.message.as_str()));
    diagnostics.extend(
        syntax_errors.chain(root.problems()).map(|(range, message)| {
            Diagnostic::new(Code::Syntax, Severity::Error, range, message.to_owned())
        }),
    );

    let mut unsound_functions = FxHashSet::default();
    for fault in diagnostics.iter().filter(|diagnostic| diagnostic.prevents_optimising()) {
        match root.children_in(TextRange::empty(fault.range.start())).last().and_then(Located::function) {
            Some(function) => drop(unsound_functions.insert(function.name())),
            None => is_top_level_unsound = true,
        }
    }
    // The error of a function that is cut short may stand on the first token of the next one.
    unsound_functions.extend(lowered.program.functions.iter().filter(|it| it.broken).map(|it| it.name()));
    Verdict { diagnostics, unsound_functions, is_top_level_unsound }
}

#[salsa::tracked(no_eq)]
fn function_report<'db>(db: &'db dyn salsa::Database, item: FunctionItem<'db>) -> FunctionReport {
    let located = item.source(db).0.at(TextSize::new(0));
    let function = located.function().expect("items are made from functions");
    let report = check::check_function(function, db::globals(db, item.file(db)));
    FunctionReport {
        diagnostics: locate(located, report.diagnostics).collect(),
        highest_tag: report.highest_tag,
    }
}

impl PartlyLocated {
    fn complete(&self, function_start: TextSize, owners: &Owners<'_>) -> Diagnostic {
        let mut diagnostic = self.diagnostic.clone();
        diagnostic.range += function_start;
        diagnostic.related.iter_mut().for_each(|(range, _)| *range += function_start);
        let elsewhere =
            self.elsewhere.iter().filter_map(|(place, note)| Some((range_of(*place, owners)?, note.clone())));
        diagnostic.related.extend(elsewhere);
        diagnostic
    }
}

type Owners<'a> = FxHashMap<OwnerId, Located<'a>>;

fn locate(within: Located<'_>, found: Vec<check::Diagnostic>) -> impl Iterator<Item = PartlyLocated> {
    let places = found.iter().flat_map(|it| it.related.iter().map(|(place, _)| *place).chain([it.place]));
    let owners = find_owners(within, places.map(|place| place.owner));
    found.into_iter().map(move |found| {
        let range = range_of(found.place, &owners).unwrap_or(within.part(ir::Part::WHOLE));
        let (related, elsewhere) =
            found.related.into_iter().partition_map(|(place, note)| match range_of(place, &owners) {
                Some(range) => Either::Left((range, note)),
                None => Either::Right((place, note)),
            });
        let mut diagnostic = Diagnostic::new(found.code, found.severity, range, found.message);
        diagnostic.related = related;
        PartlyLocated { diagnostic, elsewhere }
    })
}

fn range_of(place: Place, owners: &Owners<'_>) -> Option<TextRange> {
    Some(owners.get(&place.owner)?.part(place.part))
}

/// Looks at the direct children first and then in the order of the text, so that finding a header or a
/// constant costs no walk through the functions.
fn find_owners(within: Located<'_>, ids: impl Iterator<Item = OwnerId>) -> Owners<'_> {
    let wanted: FxHashSet<OwnerId> = ids.collect();
    let nested = within.children().flat_map(|child| child.descendants_in(child.range()).skip(1));
    let all = std::iter::once(within).chain(within.children()).chain(nested);
    all.filter(|it| wanted.contains(&it.id())).take(wanted.len()).map(|it| (it.id(), it)).collect()
}
