//! Counts the stops that a run passes, and says where it must stand still.

pub(crate) struct Clock {
    pub(crate) now: u64,
    /// The run stands still at the stop that has this time.
    pub(crate) limit: u64,
    /// For each stop: whether the run stands still there at any time.
    armed: Box<[bool]>,
    armed_stops: Vec<usize>,
    /// Changes with the armed stops. What a strip has done ahead of the machine holds only for one epoch.
    pub(crate) epoch: u64,
    /// The monitor has heard what happens before this time.
    pub(crate) unheard_from: u64,
    pub(crate) may_be_cancelled: bool,
}

/// The stops that a strip has passed.
#[derive(Default)]
pub(crate) struct Ticks {
    pub(crate) total: u64,
    /// Empty unless the lanes commit one by one, and so each brings its own share.
    pub(crate) by_lane: Vec<u64>,
}

impl Clock {
    pub(crate) fn new(stops: usize) -> Clock {
        let (now, armed_stops, epoch, unheard_from) = Default::default();
        let armed = vec![false; stops].into();
        Clock { now, limit: u64::MAX, armed, armed_stops, epoch, unheard_from, may_be_cancelled: true }
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.armed.is_empty()
    }

    #[inline(always)]
    pub(crate) fn is_armed(&self, stop: usize) -> bool {
        self.armed[stop]
    }

    /// Whether so many more stops can be passed.
    #[inline(always)]
    pub(crate) fn allows(&self, ticks: u64) -> bool {
        self.now + ticks <= self.limit
    }

    /// Tells whether that is a change.
    pub(super) fn arm(&mut self, stops: &[usize]) -> bool {
        if self.armed_stops == stops {
            return false;
        }
        self.armed_stops.iter().for_each(|&stop| self.armed[stop] = false);
        stops.iter().for_each(|&stop| self.armed[stop] = true);
        (self.armed_stops, self.epoch) = (stops.to_vec(), self.epoch + 1);
        true
    }
}
