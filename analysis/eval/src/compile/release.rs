//! Lets go of each array after the last statement that mentions it, so that a run holds about what compiled code does.

use super::Compiler;
use crate::step::{Action, Step};

/// What is known of a body while it is being compiled.
pub(super) struct Lifetimes {
    first_object: usize,
    first_step: usize,
    allocations: usize,
    /// The clock and the number of steps at the end of each statement.
    ends: Vec<(usize, usize)>,
}

impl Compiler<'_> {
    pub(super) fn start_lifetimes(&self) -> Lifetimes {
        let (first_object, first_step) = (self.objects.len(), self.steps.len());
        Lifetimes { first_object, first_step, allocations: self.allocations, ends: Vec::new() }
    }

    pub(super) fn end_statement(&mut self, lifetimes: &mut Lifetimes) {
        lifetimes.ends.push((self.clock, self.steps.len()));
        self.clock += 1;
    }

    /// What one iteration of a parallel loop makes is small, and is left for the end of that loop.
    pub(super) fn release_after_last_uses(&mut self, lifetimes: Lifetimes) {
        let Lifetimes { first_object, first_step, allocations, ends } = lifetimes;
        if self.parallel_depth > 0
            || self.allocations == allocations
            || self.settings.stops
            || self.is_debugged()
        {
            return;
        }
        let mut dead: Vec<Vec<usize>> = vec![Vec::new(); ends.len()];
        for (object, last_use) in self.objects.iter().enumerate().skip(first_object) {
            let statement = last_use.get().map(|time| ends.partition_point(|&(end, _)| end < time));
            if let Some(dead) = statement.and_then(|statement| dead.get_mut(statement)) {
                dead.push(object);
                last_use.set(None);
            }
        }
        let (mut steps, mut taken) = (self.steps.split_off(first_step).into_iter(), first_step);
        for ((_, end), dead) in ends.into_iter().zip(dead).filter(|(_, dead)| !dead.is_empty()) {
            self.steps.extend(steps.by_ref().take(end - std::mem::replace(&mut taken, end)));
            self.steps.push(Step { action: Action::Release(dead), place: self.place, stop: None });
        }
        self.steps.extend(steps);
    }
}
