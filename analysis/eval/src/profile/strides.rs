//! Measures how far apart the elements are that neighbouring threads touch.
//!
//! Two visits of an access are neighbours if the index of the threads differs by one, and the indices of all other
//! repetitions around it agree. So the order in which threads run does not matter. Visits are sampled in bursts, which
//! get rarer as the run goes on. A sample weighs as much as the visits that it stands for.

use std::hash::{Hash, Hasher};

use ir::{IndexFunction, TagMap};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHasher};

use crate::array::Array;
use crate::scalar::index_value;

const SAMPLES_IN_A_BURST: usize = 256;
/// A thread with a long loop must leave samples for its neighbours.
const SAMPLES_OF_A_THREAD: u32 = 4;
/// The pause after a burst is this part of all visits so far, and at most so many times those of the burst.
const PAUSE_DIVISOR: u64 = 4;
const LONGEST_PAUSE: u64 = 2048;
/// Beyond these, only distances that repeat are noted.
const MOST_DISTANCES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stride {
    /// Most neighbours are equally far apart, at least within a run of their repetition. `elements` is the median
    /// distance, and `share` the part of the samples that had it.
    Regular { elements: i64, share: f64 },
    Irregular {
        /// Most neighbours touch the same element or adjacent ones, as they do with the index `i / 2`.
        is_dense: bool,
    },
    /// No two neighbours were seen in the same array.
    Unmeasured,
}

/// A step that comes before an access. Each `usize` is a word, but for the first two.
pub(crate) struct Probe {
    pub(crate) number: usize,
    /// The counter of its visits. The next counter says at how many the next sample is due.
    pub(crate) visits: usize,
    pub(crate) thread: usize,
    pub(crate) other_indices: Vec<usize>,
    /// Of the first element that is touched. Dimensions that are left out start at 0.
    pub(crate) starts: Vec<usize>,
    pub(crate) address: Address,
}

pub(crate) enum Address {
    /// With the words of the variables that it mentions.
    InBlock(IndexFunction, TagMap<usize>),
    /// A dump without memory is taken to lay arrays out as the interpreter does.
    InBufferOf(usize),
}

#[derive(Clone, Default)]
pub(crate) struct Sampler {
    /// The addresses of this burst, by what neighbours share and by the thread.
    seen: FxHashMap<(u64, i64), i64>,
    /// The latest thread, and how often it was sampled.
    latest: (i64, u32),
    samples_in_burst: usize,
    burst_start: u64,
    /// For each sample of this burst, how many were left out in the pause before it.
    skipped: u64,
    distances: FxHashMap<i64, u64>,
    pairs: u64,
    dense_pairs: u64,
    /// Three threads in a row, and those of them whose two distances are equal.
    triples: u64,
    even_triples: u64,
}

impl Sampler {
    /// Tells whether a visit by this thread is worth a sample.
    pub(crate) fn wants(&mut self, thread: i64) -> bool {
        self.latest = (thread, if self.latest.0 == thread { self.latest.1.saturating_add(1) } else { 1 });
        self.latest.1 <= SAMPLES_OF_A_THREAD
    }

    /// `word` gives the value of a word, and `array` the array in a slot with what is added to its offset.
    pub(crate) fn sample<'a>(
        &mut self,
        probe: &Probe,
        word: impl Fn(usize) -> u64,
        array: impl FnOnce(usize) -> (&'a Array, i64),
    ) {
        self.samples_in_burst += 1;
        let mut shared = FxHasher::default();
        probe.other_indices.iter().for_each(|&index| word(index).hash(&mut shared));
        let starts = probe.starts.iter().map(|&start| word(start) as i64);
        let advance = |at: i64, (start, stride): (i64, i64)| at.wrapping_add(start.wrapping_mul(stride));
        let address = match &probe.address {
            Address::InBlock(IndexFunction { offset, strides, .. }, words) => {
                let value = |exp| index_value(exp, &|name| Some(word(words[&name.tag]))).unwrap_or(0) as i64;
                starts.zip(strides.iter().map(value)).fold(value(offset), advance)
            }
            Address::InBufferOf(slot) => {
                let (Array { buffer, layout, .. }, shift) = array(*slot);
                let strides = layout.dims.iter().map(|dim| dim.stride);
                let position = starts.zip(strides).fold(layout.offset.wrapping_add(shift), advance);
                let interleaved = buffer.interleaved.get();
                (buffer.serial, position % interleaved).hash(&mut shared);
                position / interleaved
            }
        };
        self.pair_up(shared.finish(), word(probe.thread) as i64, address);
    }

    fn pair_up(&mut self, shared: u64, thread: i64, address: i64) {
        self.seen.insert((shared, thread), address);
        let Some(&before) = self.seen.get(&(shared, thread.wrapping_sub(1))) else { return };
        let distance = address.wrapping_sub(before);
        let weight = 1 + self.skipped;
        self.pairs += weight;
        self.dense_pairs += weight * u64::from(distance.unsigned_abs() <= 1);
        let first = self.seen.get(&(shared, thread.wrapping_sub(2)));
        let repeats = first.is_some_and(|&first| before.wrapping_sub(first) == distance);
        self.triples += weight * u64::from(first.is_some());
        self.even_triples += weight * u64::from(repeats);
        if repeats || self.distances.len() < MOST_DISTANCES || self.distances.contains_key(&distance) {
            *self.distances.entry(distance).or_default() += weight;
        }
    }

    /// The number of visits at which the next sample is due, after so many.
    pub(crate) fn next_due(&mut self, visits: u64) -> u64 {
        if self.samples_in_burst < SAMPLES_IN_A_BURST {
            return 0;
        }
        self.seen.clear();
        let length = visits.saturating_sub(self.burst_start).max(SAMPLES_IN_A_BURST as u64);
        (self.samples_in_burst, self.skipped) =
            (0, (visits / PAUSE_DIVISOR / length).clamp(1, LONGEST_PAUSE));
        self.burst_start = visits.saturating_add(length.saturating_mul(self.skipped));
        self.burst_start
    }

    pub(super) fn stride(&self) -> Stride {
        let is_most = |part: u64, whole: u64| 3 * part > 2 * whole;
        match self.median() {
            None => Stride::Unmeasured,
            Some((elements, count))
                if is_most(count, self.pairs) || is_most(self.even_triples, self.triples) =>
            {
                Stride::Regular { elements, share: count as f64 / self.pairs as f64 }
            }
            Some(_) => Stride::Irregular { is_dense: is_most(self.dense_pairs, self.pairs) },
        }
    }

    /// The distance of median magnitude, and how often it was seen.
    fn median(&self) -> Option<(i64, u64)> {
        let (all, mut passed) = (self.distances.values().sum::<u64>(), 0);
        let distances = self.distances.iter().map(|(&distance, &count)| (distance, count));
        distances.sorted_by_key(|&(distance, _)| (distance.unsigned_abs(), distance)).find(|(_, count)| {
            passed += count;
            2 * passed > all
        })
    }
}
