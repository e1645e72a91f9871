//! Work on whole programs: optimising and explaining them, running, profiling and testing them, and translating them to C.
//!
//! This crate knows nothing of cursors, files or processes.

#![allow(unexpected_cfgs, reason = "salsa's macros name a target that older compilers do not know")]

mod compile;
mod convert;
mod deprecated;
mod derivatives;
mod explain;
#[cfg(test)]
mod fixture;
mod footprint;
pub mod graph;
mod listing;
mod native;
pub mod profile;
mod run;
mod stages;
mod test_blocks;
pub mod wording;

pub use codegen::Library;

pub use crate::compile::{BuildOptions, CompileError, Safety, c_source, optimised_program, translation};
pub use crate::convert::{ConversionError, converted};
#[allow(deprecated)]
pub use crate::deprecated::{Expected, TestBlock, TestCase};
pub use crate::derivatives::{WithWarnings, differentiated_program};
pub use crate::explain::{Fact, FactKind, explain};
pub use crate::footprint::{Footprint, footprint};
pub use crate::listing::{LinkedText, SourceLink, listing};
pub use crate::native::{LoopLine, LoopPass, Native};
pub use crate::run::{RunFailure, RunOptions, RunOutcome, Runnable};
pub use crate::stages::{StageSummary, stages};
pub use crate::test_blocks::{Case, CaseBlock, TestBench, TestFailure, Verdict, case_blocks};
