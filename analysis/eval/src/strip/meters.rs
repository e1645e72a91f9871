//! Counts and samples in a strip.

use super::{Attempt, Strip};
use crate::profile::{Meter, MeterKind, Probe};

impl Strip<'_, '_> {
    pub(super) fn meter(&mut self, meter: Meter) -> Attempt {
        let mut total: u64 = 0;
        if let Some(bits) = self.same(meter.amount as usize)? {
            total = Meter::amount_of(bits).wrapping_mul(self.lanes.count().into());
        } else {
            let amounts = self.column(meter.amount as usize)?;
            self.lanes.for_each(|lane| total = total.wrapping_add(Meter::amount_of(amounts[lane].get())));
        }
        self.effects.meters.apply(meter, total);
        Ok(())
    }

    /// The samples stay even if the strip gives up, as the machine would only take the same ones.
    pub(super) fn probe(&mut self, probe: &Probe) -> Attempt {
        let visit = Meter { kind: MeterKind::Add, counter: probe.visits as u32, amount: 0 };
        let pending = self.effects.meters.apply(visit, self.lanes.count().into());
        let visits = self.machine.meters.counters[probe.visits] + pending;
        if visits < self.machine.meters.counters[probe.visits + 1] {
            return Ok(());
        }
        let lanes = match self.same(probe.thread)? {
            None => self.lanes,
            // The neighbours are iterations of a loop inside the strip, so one lane has them all.
            Some(thread) if self.machine.meters.samplers[probe.number].wants(thread as i64) => {
                self.lanes.filter(|lane| lane == self.lanes.span().start)
            }
            Some(_) => return Ok(()),
        };
        let mut sampler = std::mem::take(&mut self.machine.meters.samplers[probe.number]);
        lanes.for_each(|lane| {
            let shift = |slot: usize| self.offsets(slot).map_or(0, |offsets| offsets[lane].get() as i64);
            sampler.sample(
                probe,
                |word| self.in_lane(word, lane),
                |slot| (self.machine.array(slot), shift(slot)),
            );
        });
        self.machine.meters.counters[probe.visits + 1] = sampler.next_due(visits);
        self.machine.meters.samplers[probe.number] = sampler;
        Ok(())
    }
}
