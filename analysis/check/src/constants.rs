//! A function must not read a constant before it has been computed, or after it has been consumed.
//!
//! The compiler lets every function see every constant, and looks at neither.

use ir::{Exp, Place, Program, Symbol, Tag, TagMap, for_each_statement};
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::{Code, Diagnostic, Environment, Lookups, Severity};

impl Checker<'_> {
    /// This follows the check of the constants. `lookups` are those of the functions, in their order.
    pub(crate) fn uses_of_constants(&mut self, program: &Program, lookups: &[&Lookups]) {
        let functions = program.functions.iter().map(|function| function.name()).zip(lookups.iter().copied());
        self.diagnostics.extend(early_calls(program, self.environment, functions.clone().rev().collect()));

        let mut deaths: TagMap<_> = self
            .deaths
            .iter()
            .map(|&(var, death)| (self.scope[var].binding.name.tag, (var, death)))
            .collect();
        for (reader, lookups) in functions {
            for (var, death) in lookups.constants.iter().filter_map(|tag| deaths.remove(tag)) {
                let name = self.scope[var].binding.name;
                let message = format!("the constant `{name}` is consumed here, but `{reader}` reads it");
                self.diagnostics.push(Diagnostic::new(
                    Code::UseAfterConsume,
                    Severity::Warning,
                    death.place,
                    message,
                ));
            }
        }
    }
}

/// The first call of a function is the one that may come too early, so each is visited once.
fn early_calls(
    program: &Program,
    environment: &dyn Environment,
    mut unvisited: FxHashMap<Symbol, &Lookups>,
) -> Vec<Diagnostic> {
    let bindings = program
        .consts
        .iter()
        .zip(0..)
        .flat_map(|(stm, at)| stm.pattern.iter().map(move |it| (it.name.tag, at)));
    let (positions, mut diagnostics): (TagMap<usize>, _) = (bindings.collect(), Vec::new());
    for (position, constant) in program.consts.iter().enumerate() {
        for_each_statement(std::slice::from_ref(constant), |stm| {
            let Exp::Apply(apply) = &stm.exp else { return };
            let (mut pending, mut culprit) = (vec![apply.function], None);
            while let Some(function) = pending.pop() {
                let Some(lookups) = unvisited.remove(&function) else { continue };
                let later = lookups.constants.iter().find(|&&tag| positions.get(&tag) >= Some(&position));
                culprit = culprit.or(later.map(|&tag| (function, tag)));
                pending.extend(&lookups.callees);
            }
            let call = stm.id.at(apply.function_part);
            diagnostics.extend(culprit.and_then(|(reader, tag)| too_early(environment, call, reader, tag)));
        });
    }
    diagnostics
}

fn too_early(environment: &dyn Environment, call: Place, reader: Symbol, tag: Tag) -> Option<Diagnostic> {
    let constant = environment.constant(tag)?;
    let (name, owner) = (constant.binding().name, constant.owner());
    let message = format!("the constant `{name}` has no value yet at this call, but `{reader}` reads it");
    let diagnostic = Diagnostic::new(Code::UnknownVariable, Severity::Warning, call, message);
    Some(diagnostic.with_related(owner.at(name.part), format!("`{name}` is bound here")))
}
