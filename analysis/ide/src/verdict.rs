//! Gathers what the parser, the lowering and the checker have found in a file.

use check::{Code, Severity};
use ir::{OwnerId, Place, Symbol};
use lower::Located;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize};

use crate::db::{self, File};
use crate::diagnostics::Diagnostic;
use crate::fresh;
use crate::reports::{self, PartlyLocated};

/// All that is wrong with a file.
pub(crate) struct Verdict {
    /// In no order.
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) unsound_functions: FxHashSet<Symbol>,
    /// Whether there is a fault on which every function may depend.
    pub(crate) is_top_level_unsound: bool,
}

#[salsa::tracked(no_eq)]
pub(crate) fn verdict(db: &dyn salsa::Database, file: File) -> Verdict {
    let lowered = db::lowered(db, file);
    let root = lowered.root();
    let functions = reports::of_functions(db, file);

    let highest_tag = functions.iter().filter_map(|(_, report)| report.highest_tag).max();
    let lookups: Vec<_> = functions.iter().map(|(_, report)| &report.lookups).collect();
    let mut top_level = check::check_top_level(&lowered.program, db::globals(db, file), &lookups);
    top_level.extend(check::check_name_source(&lowered.program, highest_tag));
    let mut diagnostics: Vec<Diagnostic> =
        reports::locate(root, top_level).into_iter().map(|it| it.diagnostic).collect();
    let mut is_top_level_unsound = diagnostics.iter().any(Diagnostic::prevents_optimising);

    diagnostics.extend(fresh::missing_name_source(&lowered.program, root.syntax()));

    let in_functions = functions.iter().flat_map(|(function, report)| {
        report.diagnostics.iter().map(|located| (function.range().start(), located))
    });
    let elsewhere = in_functions.clone().flat_map(|(_, located)| &located.elsewhere);
    let owners = root.find_all(elsewhere.map(|(place, _)| place.owner));
    diagnostics.extend(in_functions.map(|(start, located)| complete(located, start, &owners)));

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

fn complete(
    located: &PartlyLocated,
    function_start: TextSize,
    owners: &FxHashMap<OwnerId, Located<'_>>,
) -> Diagnostic {
    let mut diagnostic = located.diagnostic.clone();
    diagnostic.range += function_start;
    diagnostic.related.iter_mut().for_each(|(range, _)| *range += function_start);
    let locate =
        |(place, note): &(Place, String)| Some((owners.get(&place.owner)?.part(place.part), note.clone()));
    diagnostic.related.extend(located.elsewhere.iter().filter_map(locate));
    diagnostic
}
