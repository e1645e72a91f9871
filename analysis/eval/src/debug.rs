//! A debugger that goes backwards as well as forwards.
//!
//! A run passes a *stop* before each statement and before the results of each body. Its *time* is the number of stops that
//! it has passed. Runs are deterministic, so a time names a state: to go back, the debugger restores a checkpoint and runs
//! on to that time.

mod breakpoints;
mod checkpoint;
mod clock;
mod expression;
mod motion;
mod origin;
mod shadow;
mod stack;
mod stops;
mod timeline;

use std::cell::RefCell;

pub use self::breakpoints::Breakpoint;
use self::breakpoints::Breakpoints;
pub(crate) use self::clock::{Clock, Ticks};
pub use self::expression::{Datum, Placement};
pub use self::motion::{Arrival, Motion};
pub use self::origin::Origin;
pub(crate) use self::shadow::Stamp;
pub use self::stack::{StackFrame, Variable};
pub use self::stops::Stop;
pub(crate) use self::stops::{Before, Binder, Link, Stops};
use self::timeline::{Relay, Timeline};
use crate::entry::Entry;
use crate::failure::Halt;
use crate::tape::Tape;
use crate::value::Packed;
use crate::{Failure, Monitor};

/// A run that stands at a stop, or has not started yet.
pub struct Debugger<'a> {
    stops: &'a Stops,
    timeline: Timeline<'a>,
    /// A second, slower run, which knows where each value came from. It goes only as far as questions take it.
    shadowed: Timeline<'a>,
    breakpoints: Breakpoints,
    has_started: bool,
    /// Of the latest forward motion.
    goal: Option<motion::Goal>,
    /// How the run fails and at what time, once that is known.
    failure: Option<(u64, Failure)>,
}

/// A question that has no answer, such as an expression with a variable that is out of scope.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl From<Halt> for Refusal {
    fn from(halt: Halt) -> Refusal {
        Refusal(halt.finish().0.message)
    }
}

impl<'a> Debugger<'a> {
    pub(crate) fn with<T>(
        entry: &Entry<'_>,
        inputs: &[Packed<'_>],
        monitor: &mut dyn Monitor,
        work: impl FnOnce(&mut Debugger<'_>) -> T,
    ) -> T {
        let (tape, slow_tape) = (Tape::new(&entry.code), Tape::step_by_step(&entry.code));
        let monitor = RefCell::new(monitor);
        let (mut relay, mut second_relay) = (Relay(&monitor), Relay(&monitor));
        work(&mut Debugger {
            stops: &entry.code.stops,
            timeline: Timeline::new(entry, &tape, inputs, &mut relay),
            shadowed: Timeline::with_shadow(entry, &slow_tape, inputs, &mut second_relay),
            breakpoints: Breakpoints::default(),
            has_started: false,
            goal: None,
            failure: None,
        })
    }

    /// All that the entry point can reach. Those of one body are in order.
    pub fn stops(&self) -> &'a [Stop] {
        &self.stops.all
    }

    pub fn time(&self) -> u64 {
        self.timeline.now()
    }
}
