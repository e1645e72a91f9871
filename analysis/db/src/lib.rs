//! The salsa queries that take a file from its text to its checked and optimised functions.
//!
//! The editor and the command line ask the same ones. This crate knows nothing of cursors or Markdown.
//!
//! ```text
//! text ─▶ tree ─▶ lowered ─▶ functions ─┬─▶ signature, constant ─▶ check of a function ─▶ faults
//!                                       └─▶ outline ─▶ plan ─▶ optimised function ─▶ fates
//! ```

#![allow(unexpected_cfgs, reason = "salsa's macros name a target that older compilers do not know")]

pub mod line_index;
pub mod provenance;
pub mod resolve;

mod aliases;
mod background;
mod checks;
mod database;
mod diagnosis;
mod diagnostic;
mod file;
mod items;
mod misnamed;
mod optimiser;
mod releases;
#[cfg(test)]
mod tests;

pub use crate::aliases::alias_graph;
pub use crate::background::in_background;
pub use crate::database::{Database, Db, unwind_at_statement, unwind_if_cancelled};
pub use crate::diagnosis::{Faults, faults};
pub use crate::diagnostic::{Diagnostic, DiagnosticKind};
pub use crate::file::{File, Parsed, dialect, line_number, lowered, rep};
pub use crate::items::{FunctionItem, function_item, functions};
pub use crate::optimiser::{NotOptimised, fates, optimiser, parts};
pub use crate::releases::lacks_name_source;
