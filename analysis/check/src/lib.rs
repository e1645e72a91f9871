//! Judges IR as the Futhark compiler does, but reports every fault and says where it is.
//!
//! It verifies:
//!
//! - that each variable is in scope and each tag is bound once (`scope`);
//! - that types are well formed and fit their place and the representation (`types`, `memory`);
//! - the operands of every operation, and the pattern against what it yields (`basic`, `calls`,
//!   `branches`, `loops`, `accumulators`, `soacs`, `kernels`, `statements`);
//! - that nothing is used after it, or an alias of it, was consumed, and that only what a body owns
//!   is consumed (`aliases`, `consumption`, `results`, `branch_aliases`, `unowned`);
//! - that a constant has its value whenever a function reads it (`constants`);
//! - functions against their signatures, opaque types, and the headers of entry points (`items`).
//!
//! An *error* is what the file's compiler would reject. What it lets through, though it is surely a
//! mistake, is a *warning*. A variable whose annotation was found wrong has no type from then on, so
//! one fault gives one diagnostic.

mod accumulators;
mod aliases;
mod basic;
mod branch_aliases;
mod branches;
mod calls;
mod checker;
mod constants;
mod consumption;
mod deprecated;
mod diagnostic;
mod environment;
mod function;
mod globals;
mod graph;
mod items;
mod kernels;
mod loops;
mod memory;
mod results;
mod scope;
mod soacs;
mod statements;
mod summary;
mod types;
mod unowned;

#[allow(deprecated)]
pub use crate::deprecated::{Changes, check_again};
pub use crate::diagnostic::{Code, Diagnostic, Severity};
pub use crate::environment::{Callee, Constant, Environment, Rules};
pub use crate::function::{Lookups, check_function, check_function_in};
pub use crate::globals::Globals;
pub use crate::graph::{AliasGraph, Sharing};
pub use crate::items::{FunctionReport, check_name_source, check_top_level, check_top_level_in};

/// Every diagnostic of a program, for callers that cache nothing.
pub fn check_program(program: &ir::Program, rep: ir::Rep) -> Vec<Diagnostic> {
    check_program_as(program, rep, program.dialect.release())
}

/// The same by the rules of this release. Whether that reads the program's forms is another matter.
pub fn check_program_as(program: &ir::Program, rep: ir::Rep, release: ir::Release) -> Vec<Diagnostic> {
    let globals = Globals::new(program, rep).of_release(release);
    let (reports, lookups): (Vec<FunctionReport>, Vec<Lookups>) =
        program.functions.iter().map(|function| check_function(function, &globals, &|| {})).unzip();
    let highest_tag = reports.iter().filter_map(|report| report.highest_tag).max();
    let mut diagnostics = check_top_level(program, &globals, &Vec::from_iter(&lookups));
    diagnostics.extend(reports.into_iter().flat_map(|report| report.diagnostics));
    diagnostics.extend(check_name_source(program, highest_tag));
    diagnostics
}

/// `None` if the program has no error. The list is empty if all its errors are outside the functions.
pub fn ill_typed_functions(
    program: &ir::Program,
    rep: ir::Rep,
    cancel: &dyn Fn(),
) -> Option<Vec<ir::Symbol>> {
    let has_error = |diagnostics: &[Diagnostic]| diagnostics.iter().any(|it| it.severity == Severity::Error);
    let (globals, mut ill_typed, mut all_lookups) = (Globals::new(program, rep), Vec::new(), Vec::new());
    for function in &program.functions {
        let (report, lookups) = check_function(function, &globals, cancel);
        ill_typed.extend(has_error(&report.diagnostics).then(|| function.name()));
        all_lookups.push(lookups);
    }
    let is_ill_typed = !ill_typed.is_empty()
        || has_error(&check_top_level(program, &globals, &Vec::from_iter(&all_lookups)));
    is_ill_typed.then_some(ill_typed)
}
