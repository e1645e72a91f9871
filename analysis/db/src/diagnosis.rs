//! Gathers what the parser, the lowering and the checker have found in a file.

use check::{Code, Lookups, Severity};
use ir::{Exp, OwnerId, Place, Program, Symbol};
use lower::Located;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize};

use crate::checks::{self, PartlyLocated, Surroundings};
use crate::{Db, Diagnostic, DiagnosticKind, File, lowered, misnamed, releases};

/// All that is wrong with a file.
#[derive(PartialEq, Eq)]
#[non_exhaustive]
pub struct Faults {
    /// In no order.
    pub diagnostics: Vec<Diagnostic>,
    /// The functions with a fault that [prevents optimising](Diagnostic::prevents_optimising), or with a call that could
    /// not be checked.
    pub unsound_functions: FxHashSet<Symbol>,
    /// Whether there is such a fault outside the functions, on which every function may depend.
    pub is_top_level_unsound: bool,
    /// For each function that is unsound only through a call, the callee. `None` stands for the top level.
    pub(crate) broken_callees: FxHashMap<Option<Symbol>, Symbol>,
    /// The parts with an [unsafe write](Code::is_unsafe_write). `None` stands for the constants.
    pub unsafe_writers: FxHashSet<Option<Symbol>>,
}

impl Faults {
    /// The functions that the optimiser leaves as they are.
    pub fn left_alone(&self) -> FxHashSet<Symbol> {
        self.unsound_functions.iter().chain(self.unsafe_writers.iter().flatten()).copied().collect()
    }

    /// Every function depends on the constants, so nothing is optimised if they must be left alone.
    pub(crate) fn safe_passes<'a>(&self, passes: &'a [simplify::Pass]) -> &'a [simplify::Pass] {
        if self.unsafe_writers.contains(&None) { &[] } else { passes }
    }
}

#[salsa::tracked]
pub fn faults(db: &dyn Db, file: File) -> Faults {
    let lowered = lowered(db, file);
    let (root, checked) = (lowered.root(), checks::of_all_functions(db, file));

    let highest_tag = checked.iter().filter_map(|it| it.highest_tag).max();
    let lookups: Vec<_> = checked.iter().map(|it| &*it.lookups).collect();
    let mut top_level =
        check::check_top_level_in(&lowered.program, &Surroundings::of_file(db, file), &lookups);
    top_level.extend(check::check_name_source(&lowered.program, highest_tag));
    let mut diagnostics: Vec<Diagnostic> =
        checks::locate(root, top_level).into_iter().map(|it| it.diagnostic).collect();
    let mut is_top_level_unsound = diagnostics.iter().any(Diagnostic::prevents_optimising);

    let lowest_tag = lookups.iter().filter_map(|it| it.lowest_tag()).min();
    diagnostics.extend(releases::diagnostics(lowered, file.declared_release(db), lowest_tag));

    let functions = root.children().filter(|item| item.function().is_some());
    let in_functions = functions.zip(&checked).flat_map(|(function, checked)| {
        checked.diagnostics.iter().map(move |located| (function.range().start(), located))
    });
    let elsewhere = in_functions.clone().flat_map(|(_, located)| &located.elsewhere);
    let owners = root.find_all(elsewhere.map(|(place, _)| place.owner));
    diagnostics.extend(in_functions.map(|(start, located)| complete(located, start, &owners)));

    let syntax_errors = file.parse(db).errors().iter().map(|error| (error.range, error.message.as_str()));
    diagnostics.extend(syntax_errors.chain(root.problems()).map(|(range, message)| {
        Diagnostic::of_check(Code::Syntax, Severity::Error, range, message.to_owned())
    }));

    diagnostics.extend(file.parse(db).wrapping().into_iter().filter(|range| !range.is_empty()).map(
        |range| {
            let message = "this is the compiler's log or other text around the dump, and is skipped";
            Diagnostic::new(DiagnosticKind::Wrapping, Severity::Hint, range, message.to_owned())
        },
    ));

    let function_at = |fault: &Diagnostic| {
        Some(root.children_in(TextRange::empty(fault.range.start())).last()?.function()?.name())
    };
    let unsafe_writes = diagnostics.iter().filter(|it| it.checked_code().is_some_and(Code::is_unsafe_write));
    let unsafe_writers = unsafe_writes.map(function_at).collect();
    let mut unsound_functions = FxHashSet::default();
    for fault in diagnostics.iter().filter(|diagnostic| diagnostic.prevents_optimising()) {
        match function_at(fault) {
            Some(function) => drop(unsound_functions.insert(function)),
            None => is_top_level_unsound = true,
        }
    }
    // The error of a function that is cut short may stand on the first token of the next one.
    let broken = lowered.program.functions.iter().filter(|it| it.broken).map(|it| it.name()).collect();
    unsound_functions.extend(&broken);

    let mut broken_callees = calls_of(&broken, &lowered.program, &lookups);
    broken_callees.retain(|caller, _| match *caller {
        Some(function) => unsound_functions.insert(function),
        None => !std::mem::replace(&mut is_top_level_unsound, true),
    });
    if let Some(summary) =
        misnamed::summary(&diagnostics, crate::rep(db, file), lowered.program.dialect.rep())
    {
        diagnostics.retain(|it| it.checked_code().is_none_or(|code| code == Code::Syntax));
        diagnostics.push(summary);
    }
    Faults { diagnostics, unsound_functions, is_top_level_unsound, broken_callees, unsafe_writers }
}

/// The checker takes a call of a function with a syntax error on trust, so its arguments and results may be anything.
/// This gives one such callee for each caller.
fn calls_of(
    broken: &FxHashSet<Symbol>,
    program: &Program,
    lookups: &[&Lookups],
) -> FxHashMap<Option<Symbol>, Symbol> {
    let mut found = FxHashMap::default();
    if broken.is_empty() {
        return found;
    }
    for (function, lookups) in program.functions.iter().zip(lookups) {
        let callee = lookups.callees().iter().find(|callee| broken.contains(callee));
        found.extend(callee.map(|&callee| (Some(function.name()), callee)));
    }
    ir::for_each_statement(&program.consts[..], |stm| match &stm.exp {
        Exp::Apply(apply) if broken.contains(&apply.function) => _ = found.insert(None, apply.function),
        _ => {}
    });
    found
}

/// Moves the ranges to where the function stands, and adds the related places outside it.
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
