//! Passes the debugger's stops in a strip.

use super::lanes::LANES;
use super::{Attempt, Exit, Strip, require};

impl Strip<'_, '_> {
    /// Every lane that takes part passes these stops.
    pub(super) fn pass(&mut self, stops: std::ops::Range<usize>) -> Attempt {
        let (clock, count) = (&self.machine.clock, stops.len() as u64);
        require(!stops.into_iter().any(|stop| clock.is_armed(stop)))?;
        self.ticks.total += count * u64::from(self.lanes.count());
        if !clock.allows(self.ticks.total) {
            return Err(Exit::Overshoot);
        }
        if self.unshared_ticks.0 != self.lanes {
            self.share_ticks();
        }
        self.unshared_ticks.1 += count;
        Ok(())
    }

    /// Gives the lanes the stops that they have passed together.
    pub(super) fn share_ticks(&mut self) {
        let (lanes, count) = std::mem::replace(&mut self.unshared_ticks, (self.lanes, 0));
        if self.commits_serially && count > 0 {
            self.ticks.by_lane.resize(LANES, 0);
            lanes.for_each(|lane| self.ticks.by_lane[lane] += count);
        }
    }
}
