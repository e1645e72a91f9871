//! The counters of a run that is being profiled.

use std::rc::Rc;

use ir::{OwnerId, TuningParam};

use super::{Ledger, Sampler, Threshold};

pub(crate) const TOTAL_WORK: usize = 0;

/// A step that changes one counter.
#[derive(Clone, Copy)]
pub(crate) struct Meter {
    pub(crate) kind: MeterKind,
    pub(crate) counter: u32,
    /// A word. A negative amount counts as none, since sizes may be nonsense where they are not used.
    pub(crate) amount: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum MeterKind {
    Add,
    /// Adds to the total work too.
    Work,
    /// These two add all the work that is done between them, and ignore the amount.
    Open,
    Close,
}

#[derive(Default)]
pub(crate) struct Meters {
    pub(crate) counters: Vec<u64>,
    /// One for each access.
    pub(crate) samplers: Vec<Sampler>,
    pub(crate) ledger: Rc<Ledger>,
    pub(super) thresholds: Vec<Threshold>,
}

/// What a strip adds to the counters if it finishes.
#[derive(Default)]
pub(crate) struct PendingMeters {
    counters: Vec<u64>,
    touched: Vec<usize>,
}

impl Meter {
    #[inline(always)]
    pub(crate) fn apply(self, counters: &mut [u64], amount: u64) {
        let change = match self.kind {
            MeterKind::Add => amount,
            MeterKind::Work => {
                counters[TOTAL_WORK] = counters[TOTAL_WORK].wrapping_add(amount);
                amount
            }
            MeterKind::Open => counters[TOTAL_WORK].wrapping_neg(),
            MeterKind::Close => counters[TOTAL_WORK],
        };
        counters[self.counter as usize] = counters[self.counter as usize].wrapping_add(change);
    }

    #[inline(always)]
    pub(crate) fn amount_of(bits: u64) -> u64 {
        (bits as i64).max(0) as u64
    }
}

impl Meters {
    pub(super) fn new(counters: usize, accesses: usize) -> Meters {
        Meters {
            counters: vec![0; counters],
            samplers: vec![Sampler::default(); accesses],
            ..Meters::default()
        }
    }

    pub(crate) fn compare(&mut self, statement: OwnerId, param: TuningParam, setting: i64, value: i64) {
        let known = self.thresholds.iter().position(|it| it.statement == statement).unwrap_or_else(|| {
            let compared = [value; 2];
            self.thresholds.push(Threshold { statement, param, setting, compared, taken: 0, not_taken: 0 });
            self.thresholds.len() - 1
        });
        let Threshold { compared: [least, greatest], taken, not_taken, .. } = &mut self.thresholds[known];
        (*least, *greatest) = (value.min(*least), value.max(*greatest));
        *(if setting <= value { taken } else { not_taken }) += 1;
    }
}

impl PendingMeters {
    pub(super) fn new(count: usize) -> PendingMeters {
        PendingMeters { counters: vec![0; count], touched: Vec::new() }
    }

    /// Yields what is now pending for its counter.
    pub(crate) fn apply(&mut self, meter: Meter, amount: u64) -> u64 {
        let counter = meter.counter as usize;
        if self.counters[counter] == 0 {
            self.touched.push(counter);
        }
        meter.apply(&mut self.counters, amount);
        self.counters[counter]
    }

    /// Empties it, into the meters if there are any.
    pub(crate) fn settle(&mut self, mut meters: Option<&mut Meters>) {
        if self.touched.is_empty() {
            return;
        }
        for counter in self.touched.drain(..).chain([TOTAL_WORK]) {
            let change = std::mem::take(&mut self.counters[counter]);
            if let Some(Meters { counters, .. }) = &mut meters {
                counters[counter] = counters[counter].wrapping_add(change);
            }
        }
    }
}
