//! Finds the pass of the Futhark compiler that breaks a program, and shrinks programs while they keep some property.
//!
//! The compiler is a [trait](Compiler), so this crate knows nothing of processes or files.

mod blame;
mod compiler;
mod complaint;
mod dump;
mod examples;
mod executable;
mod finding;
mod fusion;
mod hunt;
mod made_up;
mod parallel;
mod passes;
mod pinpoint;
mod reduce;
mod report;
mod reproducer;
mod schedule;
mod trial;

pub use crate::compiler::{Call, Compiler, Ending, Invocation, Stop, Subject, Watcher};
pub use crate::examples::Inputs;
pub use crate::finding::{Finding, Pinpoint, Snapshot, Verdict, WrongResult};
pub use crate::fusion::Fusion;
pub use crate::hunt::{Hunt, Pipeline, Target};
pub use crate::passes::{PassList, PassRun};
pub use crate::reduce::{Specimen, reduce};
pub use crate::reproducer::Reproducer;
