//! Constants are computed in order, so none may call a function that reads it or a later one.
//!
//! The compiler lets every function see every constant, and never looks at this.

use ir::{Exp, Place, Program, Symbol, Tag, for_each_statement};
use rustc_hash::FxHashMap;

use crate::{Code, Diagnostic, Globals, Lookups, Severity};

/// `lookups` are those of the program's functions, in their order.
pub fn check_constant_order<'a>(
    program: &Program,
    globals: &Globals,
    lookups: impl DoubleEndedIterator<Item = &'a Lookups> + ExactSizeIterator,
) -> Vec<Diagnostic> {
    // The first call of a function is the one that may come too early, so each is visited once.
    let mut unvisited: FxHashMap<Symbol, &Lookups> =
        program.functions.iter().map(|function| function.name()).zip(lookups).rev().collect();
    let mut diagnostics = Vec::new();
    for (position, constant) in program.consts.iter().enumerate() {
        for_each_statement(std::slice::from_ref(constant), |stm| {
            let Exp::Apply(apply) = &stm.exp else { return };
            let (mut pending, mut culprit) = (vec![apply.function], None);
            while let Some(function) = pending.pop() {
                let Some(lookups) = unvisited.remove(&function) else { continue };
                let later = lookups.constants.iter().find(|&&tag| globals.position(tag) >= Some(position));
                culprit = culprit.or(later.map(|&tag| (function, tag)));
                pending.extend(&lookups.callees);
            }
            let call = stm.id.at(apply.function_part);
            diagnostics.extend(culprit.and_then(|(reader, tag)| too_early(globals, call, reader, tag)));
        });
    }
    diagnostics
}

fn too_early(globals: &Globals, call: Place, reader: Symbol, tag: Tag) -> Option<Diagnostic> {
    let (binding, owner) = globals.constant(tag)?;
    let name = binding.name;
    let message = format!("the constant `{name}` has no value yet at this call, but `{reader}` reads it");
    let diagnostic = Diagnostic::new(Code::UnknownVariable, Severity::Warning, call, message);
    Some(diagnostic.with_related(owner.at(name.part), format!("`{name}` is bound here")))
}
