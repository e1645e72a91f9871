//! The reference interpreter, and Futhark's value formats.
//!
//! A program is first turned into *steps* over numbered slots, one for each variable. There are few kinds of step: SOACs
//! and kernels are composed of the same reads, writes and repetitions as loops. The `machine` defines what each does.
//! Two short cuts make it fast, and leave anything unusual to it: `quick` does the usual case of the usual steps, and
//! `strip` does many iterations of a parallel loop at once.
//!
//! Valid dumps read padding and compute values that they never use. So an index out of bounds, a division
//! by zero, a reshape that does not fit or a read of uninitialised memory yields an *undefined* value, which
//! spreads, and stops the run only where it matters. Such a value carries just the number of its fault. Runs
//! are deterministic, so a second one that stops at that fault finds out everything about it.

mod array;
mod buffer;
mod compile;
pub mod debug;
mod entry;
mod failure;
mod heap;
mod inspect;
mod layout;
mod machine;
mod memory;
pub mod profile;
mod quick;
mod record;
mod scalar;
mod step;
mod strip;
mod tape;
pub mod value;

use std::ops::ControlFlow;

use ir::{Interface, OwnerId, Place, Program, Rep, Symbol, Text};
use rustc_hash::FxHashMap;

use crate::compile::Mode;
pub use crate::failure::{Failure, FailureKind};
pub use crate::inspect::{Frame, FrameKind, Paused};
pub use crate::record::{Observation, Recording};
use crate::value::Packed;
pub use crate::value::Value;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Tuning parameters. A name that the program lacks is a failure.
    pub params: Vec<(String, i64)>,
    /// Follow each array into its memory block, and look for races.
    pub check_memory: bool,
    pub record: bool,
    /// Let loops work on copies of what they consume, for a program that uses it afterwards, as the
    /// checker of 0.27.1 allows.
    pub loops_copy: bool,
}

/// All that can be asked of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    pub options: Options,
    pub shuffle: Option<Shuffle>,
    /// Count the runs of each statement in a [`Recording`], even if values are not recorded.
    pub count: bool,
    /// Call [`Monitor::stop`] before each statement.
    pub stops: bool,
}

/// Another order for parallel iterations, and other groups for operators. Each variant has a seed. With 0, iterations run
/// backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shuffle {
    Run(u64),
    /// Only this statement.
    Only(u64, OwnerId),
    /// Run as written, but try each operation in the other order too, and call [`Monitor::order_dependent`] if it matters.
    Compare(u64),
}

impl From<Options> for Settings {
    fn from(options: Options) -> Settings {
        Settings { options, ..Settings::default() }
    }
}

impl Settings {
    fn has_recording(&self) -> bool {
        self.options.record || self.count
    }

    fn seed(&self) -> u64 {
        self.shuffle.map_or(0, Shuffle::seed)
    }
}

impl Shuffle {
    pub fn seed(self) -> u64 {
        let (Shuffle::Run(seed) | Shuffle::Only(seed, _) | Shuffle::Compare(seed)) = self;
        seed
    }
}

pub trait Monitor {
    fn trace(&mut self, line: &str);

    /// Called every few milliseconds, with a rough count of the work so far. `Break` cancels the run.
    fn poll(&mut self, steps: u64) -> ControlFlow<()>;

    /// Something is doubtful about the input, but the run goes on.
    fn warn(&mut self, _message: &str) {}

    /// Called at most once for each statement in a run, which goes on.
    fn machine_dependent(&mut self, _operation: &MachineDependent) {}

    /// Likewise.
    fn order_dependent(&mut self, _operation: &OrderDependent) {}

    /// Called when a run first makes an undefined value, which may never matter.
    fn first_fault(&mut self, _run: &Paused<'_>) {}

    /// Called before each [`poll`](Monitor::poll).
    fn progress(&mut self, _run: &Paused<'_>) {}

    /// Called before each statement of a run that [stops](Settings::stops). `Break` cancels the run.
    fn stop(&mut self, _run: &Paused<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// An operation whose result changes by more than rounding when it is shuffled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OrderDependent {
    pub place: Place,
    /// Has the first element that changes, and what can be the cause.
    pub message: String,
}

/// An operation that got operands for which Futhark leaves it undefined, such as a shift by too many bits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MachineDependent {
    pub place: Place,
    /// Has the operands, and the value that the run goes on with.
    pub message: String,
}

pub struct Outcome<V = Value> {
    pub result: Result<Vec<V>, Failure>,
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
        let inputs: Vec<Packed<'_>> = inputs.iter().map(Packed::from).collect();
        let Outcome { result, recording } = self.run_with(entry, &inputs, &options.clone().into(), monitor);
        Outcome { result: result.map(|values| values.iter().map(Packed::unpack).collect()), recording }
    }

    /// As [`run`](Interpreter::run), with more settings and in less room.
    pub fn run_with(
        &self,
        entry: &str,
        inputs: &[Packed<'_>],
        settings: &Settings,
        monitor: &mut dyn Monitor,
    ) -> Outcome<Packed<'static>> {
        let mut run = |settings: &Settings| match entry::Entry::new(self, entry, settings, Mode::Run) {
            Ok(entry) => entry.run(inputs, monitor),
            Err(failure) => Outcome { result: Err(failure), recording: None },
        };
        if settings.options.check_memory && settings.shuffle.is_some() {
            // Checking comes first, so that what it reports does not depend on the order.
            let checked = run(&Settings { shuffle: None, ..settings.clone() });
            let options = Options { check_memory: false, ..settings.options.clone() };
            return if checked.result.is_err() {
                checked
            } else {
                run(&Settings { options, ..settings.clone() })
            };
        }
        run(settings)
    }

    /// Lets `work` debug a run, which has not started yet. It records no values.
    pub fn debug<T>(
        &self,
        entry: &str,
        inputs: &[Packed<'_>],
        options: &Options,
        monitor: &mut dyn Monitor,
        work: impl FnOnce(&mut debug::Debugger<'_>) -> T,
    ) -> Result<T, Failure> {
        let settings = Options { record: false, ..options.clone() }.into();
        let entry = entry::Entry::new(self, entry, &settings, Mode::Debug)?;
        Ok(debug::Debugger::with(&entry, inputs, monitor, work))
    }

    /// Runs a program of this representation as [`run`](Interpreter::run) does, and counts. It neither checks memory nor
    /// records values.
    pub fn profile(
        &self,
        entry: &str,
        inputs: &[Packed<'_>],
        options: &Options,
        rep: Rep,
        monitor: &mut dyn Monitor,
    ) -> Result<profile::Counts, Failure> {
        let settings = Options { check_memory: false, record: false, ..options.clone() }.into();
        entry::Entry::new(self, entry, &settings, Mode::Profile(rep))?.profile(inputs, monitor)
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
