//! Judges IR as the Futhark compiler does, but reports every fault and says where it is.
//!
//! It verifies:
//!
//! - that each variable is in scope and each tag is bound once (`scope`);
//! - that types are well formed and fit their place and the representation (`types`, `memory`);
//! - the operands of every operation, and the pattern against what it yields (`basic`, `calls`,
//!   `branches`, `loops`, `accumulators`, `soacs`, `kernels`, `statements`);
//! - that nothing is used after it, or an alias of it, was consumed, and that only what a body owns
//!   is consumed (`aliases`, `consumption`);
//! - that no constant needs a later one through a call (`constant_order`);
//! - functions against their signatures, opaque types, and the headers of entry points (`items`).
//!
//! An *error* is what the file's compiler would reject. What it lets through, though it is surely a
//! mistake, is a *warning*. A variable whose annotation was found wrong has no type from then on, so
//! one fault gives one diagnostic.

mod accumulators;
mod aliases;
mod basic;
mod branches;
mod calls;
mod checked;
mod checker;
mod constant_order;
mod consumption;
mod diagnostic;
mod globals;
mod graph;
mod items;
mod kernels;
mod loops;
mod memory;
mod scope;
mod soacs;
mod statements;
mod summary;
mod types;

pub use crate::checked::{Lookups, check_again, check_function, check_with_lookups};
pub use crate::constant_order::check_constant_order;
pub use crate::diagnostic::{Code, Diagnostic, Severity};
pub use crate::globals::{Changes, Globals};
pub use crate::graph::{AliasGraph, Sharing};
pub use crate::items::{FunctionReport, check_name_source, check_top_level};

/// Every diagnostic of a program, for callers that cache nothing.
pub fn check_program(program: &ir::Program, rep: ir::Rep) -> Vec<Diagnostic> {
    let globals = Globals::new(program, rep);
    let mut diagnostics = check_top_level(program, &globals);
    let (mut highest_tag, mut all_lookups) = (None, Vec::new());
    for function in &program.functions {
        let (report, lookups) = check_with_lookups(function, &globals, &|| {});
        diagnostics.extend(report.diagnostics);
        highest_tag = highest_tag.max(report.highest_tag);
        all_lookups.push(lookups);
    }
    diagnostics.extend(check_constant_order(program, &globals, all_lookups.iter()));
    diagnostics.extend(check_name_source(program, highest_tag));
    diagnostics
}
