//! The reference interpreter, and Futhark's value formats.
//!
//! A program is first turned into *steps*, closures over numbered slots, one for each variable. There are
//! few kinds of step: SOACs and kernels are composed of the same reads, writes and repetitions as loops.
//!
//! Valid dumps read padding and compute values that they never use. So an index out of bounds, a division
//! by zero, a reshape that does not fit or a read of uninitialised memory yields an *undefined* value, which
//! spreads, and stops the run only where it matters. Such a value carries just the number of its fault. Runs
//! are deterministic, so a second one that stops at that fault finds out everything about it.

mod array;
mod compile;
mod entry;
mod failure;
mod layout;
mod machine;
mod memory;
mod record;
pub mod value;

use std::ops::ControlFlow;

use ir::{Interface, Program};

pub use crate::failure::{Failure, FailureKind};
pub use crate::record::{Observation, Recording};
pub use crate::value::Value;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Tuning parameters. A name that the program lacks is a failure.
    pub params: Vec<(String, i64)>,
    /// Follow each array into its memory block. This is for sequential and multicore dumps.
    pub check_memory: bool,
    pub record: bool,
    /// Let loops work on copies of what they consume, for a program that uses it afterwards, as the
    /// checker of 0.27.1 allows.
    pub loops_copy: bool,
}

pub trait Monitor {
    fn trace(&mut self, line: &str);

    /// Called every few milliseconds, with a rough count of the work so far. `Break` cancels the run.
    fn poll(&mut self, steps: u64) -> ControlFlow<()>;
}

pub struct Outcome {
    pub result: Result<Vec<Value>, Failure>,
    /// If it was asked for. After a failure it shows how far the run got.
    pub recording: Option<Recording>,
}

/// What the entry point reads and writes.
pub fn interface(program: &Program, entry: &str) -> Result<Interface, Failure> {
    entry::find(program, entry).map(|(_, interface)| interface)
}

/// `program` must be well typed, and the thread must have [`ir::STACK_SIZE`]. `inputs` must have the
/// types of the [`interface`]; their sizes are checked here.
pub fn run(
    program: &Program,
    entry: &str,
    inputs: &[Value],
    options: &Options,
    monitor: &mut dyn Monitor,
) -> Outcome {
    match entry::Entry::new(program, entry, options) {
        Ok(entry) => entry.run(inputs, monitor),
        Err(failure) => Outcome { result: Err(failure), recording: None },
    }
}
