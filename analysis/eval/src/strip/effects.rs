//! What a strip puts off until it is sure to finish, and then does in the order of its lanes.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::columns::Arrays;
use super::indexing::gather;
use super::lanes::{LANES, Lanes};
use super::{Attempt, Strip, require};
use crate::buffer::{Buffer, Word};
use crate::profile::{Meters, PendingMeters};
use crate::step::{Combiner, Slot};
use crate::{Observation, Recording};

const MOST_CONTRIBUTIONS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Effects {
    targets: Vec<(Rc<Buffer>, Option<Combiner>)>,
    /// Those of each lane.
    contributions: Vec<Vec<Contribution>>,
    contribution_count: usize,
    runs: FxHashMap<usize, u64>,
    /// Each with the highest lane that has added to it.
    observations: FxHashMap<usize, (usize, Observation)>,
    pub(super) meters: PendingMeters,
}

struct Contribution {
    target: u32,
    position: u32,
    bits: u64,
}

impl Effects {
    pub(super) fn count(&mut self, statement: usize, lanes: Lanes) {
        *self.runs.entry(statement).or_default() += u64::from(lanes.count());
    }

    pub(super) fn has_contributions(&self) -> bool {
        self.contribution_count > 0
    }

    pub(super) fn apply(&mut self, recording: &mut Recording, meters: &mut Meters) {
        self.meters.settle(Some(meters));
        let contributions = self.contributions.iter().flatten().take(self.contribution_count);
        for &Contribution { target, position, bits } in contributions {
            let ((buffer, combiner), position) = (&self.targets[target as usize], position.into());
            let combined =
                combiner.map(|it| it.apply(Word::new(buffer.bits(position)), Word::new(bits)).bits);
            buffer.set_bits(position, combined.unwrap_or(bits));
        }
        self.runs.iter().for_each(|(&statement, runs)| recording.runs[statement] += runs);
        for (index, (_, last)) in self.observations.drain() {
            let count = recording.observations[index].count + last.count;
            recording.observations[index] = Observation { count, ..last };
        }
        self.clear();
    }

    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.contribution_count) > 0 {
            self.contributions.iter_mut().for_each(Vec::clear);
        }
        self.meters.settle(None);
        self.targets.clear();
        self.runs.clear();
        self.observations.clear();
    }

    fn target(&mut self, buffer: &Rc<Buffer>, combiner: Option<Combiner>) -> u32 {
        let known = self.targets.iter().position(|it| Rc::ptr_eq(&it.0, buffer) && it.1 == combiner);
        known.unwrap_or_else(|| {
            self.targets.push((buffer.clone(), combiner));
            self.targets.len() - 1
        }) as u32
    }
}

impl Strip<'_, '_> {
    /// Notes a write to an array that other lanes may write to as well.
    pub(super) fn put_off(&mut self, to: &Arrays<'_>, value: Slot, combiner: Option<Combiner>) -> Attempt {
        require(combiner.is_none() || !to.array.buffer.has_gaps())?;
        let (lanes, target, layout) =
            (self.lanes, self.effects.target(&to.array.buffer, combiner), &to.array.layout);
        let source = matches!(value, Slot::Object(_)).then(|| self.array(value.index()));
        let values = if source.is_some() { &self.registers.in_transit } else { self.column(value.index())? };
        self.effects.contributions.resize_with(LANES, Vec::new);
        layout.zip(source.as_ref().map_or(layout, |it| &it.array.layout), &mut |at_target, at_source| {
            if let Some(Arrays { array, offsets, .. }) = &source {
                gather(&array.buffer, at_source, offsets.unwrap_or(&self.registers.zeros), lanes, values)?;
            }
            self.effects.contribution_count += lanes.count() as usize;
            lanes.for_each(|lane| {
                // No buffer has more bytes than this type can count.
                let position = at_target.wrapping_add(to.offset(lane)) as u32;
                self.effects.contributions[lane].push(Contribution {
                    target,
                    position,
                    bits: values[lane].get(),
                });
            });
            require(self.effects.contribution_count <= MOST_CONTRIBUTIONS)
        })
    }

    /// The last value is the latest one of the highest lane.
    pub(super) fn observe(&mut self, index: usize, value: Slot) -> Attempt {
        let (lane, element) = (self.lanes.span().end - 1, self.machine.recording.observations[index].element);
        let (word, array) = match value {
            Slot::Word(word) => (self.same(word).map(|_| self.in_lane(word, lane))?, None),
            _ => (0, Some(self.array(value.index()).in_lane(lane))),
        };
        let (highest, seen) =
            self.effects.observations.entry(index).or_insert_with(|| (0, Observation::new(element)));
        let count = seen.count + u64::from(self.lanes.count());
        if lane >= *highest {
            *highest = lane;
            match array {
                Some(array) => seen.see_array(&array),
                None => seen.see_scalar(Word::new(word)),
            }
        }
        seen.count = count;
        Ok(())
    }
}
