//! A run that can be taken to any time.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::checkpoint::{Checkpoint, Checkpoints};
use super::shadow::Shadow;
use crate::entry::Entry;
use crate::failure::{Flow, Halt};
use crate::machine::{Attempt, Machine};
use crate::quick::Instruction;
use crate::tape::Tape;
use crate::value::Packed;
use crate::{MachineDependent, Monitor, Paused};

/// A step back replays up to two of these.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(15);
/// The run goes on for so many times as long as a checkpoint took, before the next one.
const PATIENCE: u32 = 2;

pub(super) struct Timeline<'a> {
    pub(super) machine: Machine<'a>,
    pub(super) shadow: Option<Shadow>,
    pub(super) entry: &'a Entry<'a>,
    pub(super) inputs: &'a [Packed<'a>],
    checkpoints: Checkpoints,
    /// How long the machine may still run before a checkpoint.
    time_to_checkpoint: Duration,
    interval: Duration,
    /// After a failure or the end, only a checkpoint leads on.
    is_over: bool,
}

pub(super) enum Reached {
    Stop,
    End(Vec<Packed<'static>>),
}

impl<'a> Timeline<'a> {
    pub(super) fn new(
        entry: &'a Entry<'a>,
        tape: &'a Tape<'a>,
        inputs: &'a [Packed<'a>],
        monitor: &'a mut dyn Monitor,
    ) -> Timeline<'a> {
        Timeline::starting(entry, inputs, Machine::new(&entry.code, tape, monitor, Attempt::First, 0), None)
    }

    /// The tape must go step by step. The monitor is only polled.
    pub(super) fn with_shadow(
        entry: &'a Entry<'a>,
        tape: &'a Tape<'a>,
        inputs: &'a [Packed<'a>],
        monitor: &'a mut dyn Monitor,
    ) -> Timeline<'a> {
        let mut machine = Machine::new(&entry.code, tape, monitor, Attempt::First, 0);
        machine.clock.unheard_from = u64::MAX;
        let shadow = Shadow::of(&mut machine);
        Timeline::starting(entry, inputs, machine, Some(shadow))
    }

    fn starting(
        entry: &'a Entry<'a>,
        inputs: &'a [Packed<'a>],
        machine: Machine<'a>,
        shadow: Option<Shadow>,
    ) -> Timeline<'a> {
        let (mut checkpoints, interval) = (Checkpoints::default(), SHORTEST_INTERVAL);
        checkpoints.take(&machine, shadow.as_ref());
        Timeline {
            machine,
            shadow,
            entry,
            inputs,
            checkpoints,
            time_to_checkpoint: interval,
            interval,
            is_over: false,
        }
    }

    pub(super) fn now(&self) -> u64 {
        self.machine.clock.now
    }

    /// The stop at which it stands, if it stands at one.
    pub(super) fn stop(&self) -> Option<usize> {
        match self.machine.tape.instructions[self.machine.position] {
            Instruction::Tick { stop, .. } if !self.is_over => Some(stop as usize),
            _ => None,
        }
    }

    pub(super) fn arm(&mut self, stops: &[usize]) {
        if self.machine.clock.arm(stops) {
            self.machine.strips.forgive();
        }
    }

    /// Goes past the stop at which it stands.
    pub(super) fn pass(&mut self) {
        if let Some(stop) = self.stop() {
            self.machine.pass(stop);
        }
    }

    /// Runs to the first stop that is armed or has the time `limit`. That may be the one at which it stands.
    pub(super) fn run(&mut self, limit: u64) -> Flow<Reached> {
        self.machine.clock.limit = limit;
        let mut since = Instant::now();
        let reached = self.run_from(&mut since).map_err(|halt| self.machine.located(halt));
        self.time_to_checkpoint = self.time_to_checkpoint.saturating_sub(since.elapsed());
        self.is_over = match &reached {
            Ok(reached) => matches!(reached, Reached::End(_)),
            Err(halt) => !halt.is_cancellation(),
        };
        reached
    }

    fn run_from(&mut self, since: &mut Instant) -> Flow<Reached> {
        let mut work = self.machine.work;
        loop {
            // The work changes only at polls, which are rare enough for a look at the real time.
            if std::mem::replace(&mut work, self.machine.work) != work
                && since.elapsed() >= self.time_to_checkpoint
            {
                self.take_checkpoint();
                *since = Instant::now();
            }
            if !self.machine.hurry()? {
                continue;
            }
            if self.stop().is_some() {
                return Ok(Reached::Stop);
            }
            let goes_on = match &mut self.shadow {
                Some(shadow) => shadow.advance(&mut self.machine)?,
                None => self.machine.advance()?,
            };
            if goes_on {
                continue;
            }
            let loads_inputs = self.entry.has_only_run_constants(&self.machine);
            if let Some(results) = self.entry.start_next_part(&mut self.machine, self.inputs)? {
                return Ok(Reached::End(results));
            }
            if let Some(shadow) = self.shadow.as_mut().filter(|_| loads_inputs) {
                shadow.stamp_inputs(&self.machine);
            }
        }
    }

    fn take_checkpoint(&mut self) {
        let start = Instant::now();
        self.checkpoints.take(&self.machine, self.shadow.as_ref());
        self.interval = SHORTEST_INTERVAL.max(PATIENCE * start.elapsed());
        self.time_to_checkpoint = self.interval;
    }

    /// Goes to a time that the run is known to reach.
    pub(super) fn seek(&mut self, time: u64) -> Flow {
        if self.is_over || self.now() > time || self.checkpoint_before(time + 1) > self.now() {
            self.rewind(|checkpoint| checkpoint.time <= time)?;
        }
        self.arm(&[]);
        self.run(time).map(drop)
    }

    /// The time of the latest checkpoint before this one, or else 0.
    pub(super) fn checkpoint_before(&self, time: u64) -> u64 {
        self.checkpoints.latest(|checkpoint| checkpoint.time < time).time
    }

    /// Goes back to the fault with this number, and fails there.
    pub(super) fn fail_at(&mut self, fault: u64) -> Option<Halt> {
        self.machine.attempt = Attempt::ToFault(fault);
        self.arm(&[]);
        let outcome = self.rewind(|checkpoint| checkpoint.faults < fault).and_then(|()| self.run(u64::MAX));
        self.machine.attempt = Attempt::First;
        outcome.err()
    }

    fn rewind(&mut self, is_early_enough: impl FnMut(&Checkpoint) -> bool) -> Flow {
        let clock = &mut self.machine.clock;
        clock.unheard_from = clock.unheard_from.max(clock.now + 1);
        let restored = self.checkpoints.latest(is_early_enough).restore(&mut self.machine, &mut self.shadow);
        (self.is_over, self.time_to_checkpoint) = (restored.is_err(), self.interval);
        restored.map_err(|refusal| refusal.of("an earlier state of the run"))
    }
}

/// Lets two machines have one monitor.
pub(super) struct Relay<'r, 'm>(pub(super) &'r RefCell<&'m mut dyn Monitor>);

impl Monitor for Relay<'_, '_> {
    fn trace(&mut self, line: &str) {
        self.0.borrow_mut().trace(line);
    }

    fn poll(&mut self, steps: u64) -> ControlFlow<()> {
        self.0.borrow_mut().poll(steps)
    }

    fn machine_dependent(&mut self, operation: &MachineDependent) {
        self.0.borrow_mut().machine_dependent(operation);
    }

    fn progress(&mut self, run: &Paused<'_>) {
        self.0.borrow_mut().progress(run);
    }
}
