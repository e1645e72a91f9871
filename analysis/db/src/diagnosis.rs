//! Gathers what the parser, the lowering and the checker have found in a file.

use check::{Code, Lookups, Severity};
use ir::{Exp, Form, OwnerId, Place, Program, Symbol};
use lower::Located;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Node, TextRange, TextSize};

use crate::checks::{self, PartlyLocated, Surroundings};
use crate::{Db, Diagnostic, File, lowered};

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

    diagnostics.extend(missing_name_source(&lowered.program, root.syntax()));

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

    let mut unsound_functions = FxHashSet::default();
    for fault in diagnostics.iter().filter(|diagnostic| diagnostic.prevents_optimising()) {
        match root.children_in(TextRange::empty(fault.range.start())).last().and_then(Located::function) {
            Some(function) => drop(unsound_functions.insert(function.name())),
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
    Faults { diagnostics, unsound_functions, is_top_level_unsound, broken_callees }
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

/// Only a whole dump, in the forms of a compiler that reads `name_source`, is said to lack it. The form with aliases
/// never has it, and no compiler reads that.
pub fn lacks_name_source(program: &Program) -> bool {
    let is_read = program.dialect.shows(Form::SingleEntryResult) && !program.dialect.shows(Form::Aliases);
    is_read && program.types.is_some() && !program.dialect.shows(Form::NameSource)
}

fn missing_name_source(program: &Program, root: Node<'_>) -> Option<Diagnostic> {
    let first =
        lacks_name_source(program).then(|| root.tokens().find(|token| !token.kind().is_trivia()))??;
    let message = "without `name_source`, the compiler's fresh names will capture those in the file";
    Some(Diagnostic::of_check(Code::NameSource, Severity::Hint, first.range(), message.to_owned()))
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
