//! Steps and continues, in both directions.

use super::stack::Level;
use super::timeline::Reached;
use super::{Debugger, Refusal};
use crate::failure::{Flow, Halt};
use crate::value::Packed;
use crate::{Failure, FailureKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    Continue,
    /// To the next stop, wherever it is.
    StepInto,
    /// Into a branch, but over a call, a loop, a SOAC or a kernel.
    StepOver,
    StepOut,
    /// Undoes a step over.
    StepBack,
    ReverseContinue,
    /// Goes on with the latest forward motion, which was paused.
    Resume,
}

#[derive(Debug)]
#[non_exhaustive]
pub enum Arrival {
    Step,
    /// With the numbers of those that were hit.
    Breakpoints(Vec<usize>),
    /// The monitor has asked for it.
    Paused,
    /// There is no earlier stop.
    Start,
    /// The run stands at the last stop before the failure, or before the fault that causes it. It cannot go further.
    Failed(Failure),
    /// The run stands at no stop, until it is sent back to an earlier time.
    Ended(Result<Vec<Packed<'static>>, Failure>),
}

/// Where a forward motion ends.
pub(super) struct Goal {
    motion: Motion,
    /// At which it began.
    level: Level,
    stops: Vec<usize>,
}

/// Gets the run and the number of a breakpoint that does not [stop](super::Breakpoint::stops) it.
pub(super) type Witness<'w> = &'w mut dyn FnMut(&Debugger<'_>, usize);

impl Debugger<'_> {
    pub fn go(&mut self, motion: Motion, witness: &mut dyn FnMut(&Debugger<'_>, usize)) -> Arrival {
        let start = self.time();
        let arrival = match motion {
            Motion::StepBack | Motion::ReverseContinue if start == 0 => self.arrive_at(0, Arrival::Start),
            Motion::StepBack => self.step_back(),
            Motion::ReverseContinue => self.reverse_continue(),
            _ => {
                let paused = self.goal.take().filter(|_| motion == Motion::Resume);
                let goal = paused.unwrap_or_else(|| self.goal_of(motion));
                let arrival = self.forward(&goal, witness);
                self.goal = Some(goal);
                arrival
            }
        };
        arrival.or_else(|halt| self.halted(halt)).unwrap_or_else(|halt| Arrival::Ended(Err(halt.finish().0)))
    }

    /// Goes to a time at which the run has stood, or to an earlier one.
    pub fn go_to(&mut self, time: u64) -> Result<(), Refusal> {
        self.steadily(|this| this.timeline.seek(time)).map_err(Refusal::from)
    }

    fn goal_of(&self, motion: Motion) -> Goal {
        let is_bounded = matches!(motion, Motion::StepOver | Motion::StepOut);
        Goal {
            motion,
            level: self.level(),
            stops: if is_bounded { self.stops_up_to_this_level() } else { Vec::new() },
        }
    }

    fn forward(&mut self, goal: &Goal, witness: Witness<'_>) -> Flow<Arrival> {
        let (motion, level, start) = (goal.motion, goal.level, self.time());
        let end = self.failure.as_ref().map_or(u64::MAX, |(time, _)| *time);
        if let Some((_, failure)) = self.failure.clone().filter(|_| self.time() == end) {
            return Ok(if motion == Motion::Continue {
                Arrival::Ended(Err(failure))
            } else {
                Arrival::Failed(failure)
            });
        }
        let armed = [self.breakpoints.stops(), goal.stops.clone()].concat();
        if std::mem::replace(&mut self.has_started, true) {
            match self.count_hits_so_far() {
                Err(halt) if halt.is_cancellation() => return self.arrive_at(start, Arrival::Paused),
                counted => counted?,
            }
            self.timeline.pass();
        }
        let limit = if motion == Motion::StepInto { self.time() } else { end };
        self.timeline.arm(&armed);
        loop {
            let mut reached = self.timeline.run(limit);
            let is_paused = reached.as_ref().is_err_and(Halt::is_cancellation);
            if is_paused {
                reached = self.steadily(|this| this.timeline.run(this.time()));
            }
            if let Reached::End(results) = reached? {
                return Ok(Arrival::Ended(Ok(results)));
            }
            let (stopping, passing) = self.hits();
            passing.into_iter().for_each(|breakpoint| witness(self, breakpoint));
            let is_there = match motion {
                Motion::StepOver => self.level() <= level,
                Motion::StepOut => self.level() < level,
                _ => motion == Motion::StepInto,
            };
            match &self.failure {
                Some((time, failure)) if *time == self.time() => return Ok(Arrival::Failed(failure.clone())),
                _ if !stopping.is_empty() => return Ok(Arrival::Breakpoints(stopping)),
                _ if is_there => return Ok(Arrival::Step),
                _ if is_paused => return Ok(Arrival::Paused),
                _ => self.timeline.pass(),
            }
        }
    }

    /// Those at which a step over or out may end. Arming no others lets strips run all that is stepped over.
    fn stops_up_to_this_level(&self) -> Vec<usize> {
        let all = &self.stops.all;
        let mut bounds: Vec<_> =
            self.innermost_stops().take(2).map(|it| (all[it].function, all[it].depth)).collect();
        if bounds.last().is_none_or(|(function, _)| function.is_none()) {
            bounds.push((Some(self.timeline.machine.code.routines[crate::step::ENTRY_ROUTINE].name), 0));
        }
        let is_near = |stop: &usize| {
            bounds
                .iter()
                .any(|&(function, depth)| all[*stop].function == function && all[*stop].depth <= depth)
        };
        (0..all.len()).filter(is_near).collect()
    }

    /// The stop before this one may be deep inside the statement before. That is still under way there, and knows its start.
    fn step_back(&mut self) -> Flow<Arrival> {
        let level = self.timeline.stop().map_or(Level::TOP, |_| self.level());
        self.arrive_at(self.time() - 1, Arrival::Step)?;
        let start = self.sites().skip(1).find(|site| site.level <= level).map(|site| site.started());
        match start.filter(|_| self.level() > level) {
            Some(start) => self.arrive_at(start, Arrival::Step),
            None => Ok(Arrival::Step),
        }
    }

    /// Looks through the time between two checkpoints after the other, from the latest on.
    fn reverse_continue(&mut self) -> Flow<Arrival> {
        let mut end = if self.breakpoints.stops().is_empty() { 0 } else { self.time() };
        while end > 0 {
            let start = if self.breakpoints.count_hits() { 0 } else { self.timeline.checkpoint_before(end) };
            match self.last_hit(start..end) {
                Ok(Some((time, hit))) => return self.arrive_at(time, Arrival::Breakpoints(hit)),
                Ok(None) => end = start,
                Err(halt) if halt.is_cancellation() => {
                    return self.arrive_at(end - 1, Arrival::Paused);
                }
                Err(halt) => return Err(halt),
            }
        }
        self.arrive_at(0, Arrival::Start)
    }

    /// The latest of these times at which breakpoints stop the run. The run ends at the last of them.
    pub(super) fn last_hit(&mut self, times: std::ops::Range<u64>) -> Flow<Option<(u64, Vec<usize>)>> {
        self.timeline.seek(times.start)?;
        self.breakpoints.forget_hits();
        self.timeline.arm(&self.breakpoints.stops());
        let mut last = None;
        loop {
            self.timeline.run(times.end - 1)?;
            let (stopping, _) = self.hits();
            if !stopping.is_empty() {
                last = Some((self.time(), stopping));
            }
            if self.time() + 1 >= times.end {
                return Ok(last);
            }
            self.timeline.pass();
        }
    }

    fn arrive_at(&mut self, time: u64, arrival: Arrival) -> Flow<Arrival> {
        self.steadily(|this| this.timeline.seek(time)).map(|()| arrival)
    }

    /// For work that the monitor must not cancel, as the run would be left at no stop.
    pub(super) fn steadily<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.timeline.machine.clock.may_be_cancelled = false;
        let value = work(self);
        self.timeline.machine.clock.may_be_cancelled = true;
        value
    }

    fn halted(&mut self, halt: Halt) -> Flow<Arrival> {
        let (mut failure, fault) = halt.finish();
        if let Some(cause) = fault.and_then(|fault| self.steadily(|this| this.timeline.fail_at(fault))) {
            failure = cause.finish().0.leading_to(failure);
        }
        let Some(time) = self.time().checked_sub(1).filter(|_| failure.kind != FailureKind::Usage) else {
            return Ok(Arrival::Ended(Err(failure)));
        };
        self.failure = Some((time, failure.clone()));
        self.arrive_at(time, Arrival::Failed(failure))
    }
}
