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

use ir::{Interface, Place, Program, Symbol, Text};
use rustc_hash::FxHashMap;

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

    /// Something is doubtful about the input, but the run goes on.
    fn warn(&mut self, _message: &str) {}

    /// Called at most once for each statement in a run, which goes on.
    fn machine_dependent(&mut self, _operation: &MachineDependent) {}
}

/// An operation that got operands for which Futhark leaves it undefined, such as a shift by too many bits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MachineDependent {
    pub place: Place,
    /// Has the operands, and the value that the run goes on with.
    pub message: String,
}

pub struct Outcome {
    pub result: Result<Vec<Value>, Failure>,
    /// If it was asked for. After a failure it shows how far the run got.
    pub recording: Option<Recording>,
}

/// A well-typed program, indexed so that a run costs nothing for the functions that it cannot reach.
pub struct Interpreter {
    program: Program,
    /// Positions in the program, by name.
    functions: FxHashMap<Symbol, usize>,
    entries: FxHashMap<Text, usize>,
}

impl Interpreter {
    pub fn new(program: Program) -> Interpreter {
        let all = || program.functions.iter().enumerate();
        let functions = all().map(|(position, function)| (function.name(), position)).collect();
        // Of two entry points with one name, the first counts.
        let entries =
            all().rev().filter_map(|(position, it)| Some((it.entry.as_ref()?.name.clone(), position)));
        Interpreter { functions, entries: entries.collect(), program }
    }

    /// What the entry point reads and writes.
    pub fn interface(&self, entry: &str) -> Result<Interface, Failure> {
        entry::find(self, entry).map(|(_, interface)| interface)
    }

    /// The thread must have [`ir::STACK_SIZE`]. `inputs` must have the types of the
    /// [`interface`](Interpreter::interface); their sizes are checked here.
    pub fn run(
        &self,
        entry: &str,
        inputs: &[Value],
        options: &Options,
        monitor: &mut dyn Monitor,
    ) -> Outcome {
        match entry::Entry::new(self, entry, options) {
            Ok(entry) => entry.run(inputs, monitor),
            Err(failure) => Outcome { result: Err(failure), recording: None },
        }
    }
}

/// [`Interpreter::interface`], for a single use.
pub fn interface(program: &Program, entry: &str) -> Result<Interface, Failure> {
    Interpreter::new(program.clone()).interface(entry)
}

/// [`Interpreter::run`], for a single use.
pub fn run(
    program: &Program,
    entry: &str,
    inputs: &[Value],
    options: &Options,
    monitor: &mut dyn Monitor,
) -> Outcome {
    Interpreter::new(program.clone()).run(entry, inputs, options, monitor)
}
