//! Counts what a run does. Nothing here is a time.
//!
//! The *work* of a run is the statements that it starts, plus the iterations of its SOACs and kernels, plus the elements
//! that it fills or copies. Its *depth* is the longest chain of that work, if all that may run in parallel does.

mod lives;
mod meters;
mod strides;

use ir::{Name, OwnerId, Place, Symbol, TuningParam};
use rustc_hash::FxHashMap;

pub use self::lives::Life;
pub(crate) use self::lives::{Allocation, Ledger};
pub(crate) use self::meters::{Meter, MeterKind, Meters, PendingMeters, TOTAL_WORK};
pub use self::strides::Stride;
pub(crate) use self::strides::{Address, Probe, Sampler};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counts {
    pub work: u64,
    pub depth: u64,
    /// Only those that ran.
    pub statements: FxHashMap<OwnerId, StatementCounts>,
    /// Only those that ran.
    pub accesses: Vec<Access>,
    /// In the order in which the run first met them.
    pub thresholds: Vec<Threshold>,
    /// The most that the arguments and what is allocated outside parallel code held at once.
    pub peak_bytes: u64,
    /// The first of those blocks or arrays, in the order of their allocation.
    pub lives: Vec<Life>,
    pub lives_left_out: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StatementCounts {
    pub runs: u64,
    /// Without that of the statements that it holds or calls.
    pub own_work: u64,
    pub bytes_allocated: u64,
    pub bytes_copied: u64,
    /// Of device memory, in a GPU dump.
    pub host_reads: u64,
    /// In a GPU dump, for a kernel that the host launches. In any other, for each kernel, SOAC and loop.
    pub kernel: Option<KernelCounts>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelCounts {
    /// Its runs, but for those that a GPU skips because they are empty.
    pub launches: u64,
    /// Or iterations, in all its runs.
    pub threads: u64,
    /// With that of the statements that it holds or calls.
    pub work: u64,
}

/// A read or a write of an array, by the threads of a GPU kernel or the iterations of any other repetition.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access {
    pub place: Place,
    pub array: Name,
    pub is_write: bool,
    /// Such as `device` or `shared`.
    pub space: Option<Symbol>,
    pub count: u64,
    pub stride: Stride,
}

/// The runs of one `cmp_size`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Threshold {
    pub statement: OwnerId,
    pub param: TuningParam,
    pub setting: i64,
    /// The least and the greatest value that was compared with the setting.
    pub compared: [i64; 2],
    /// How often the value reached the setting, and how often it did not.
    pub taken: u64,
    pub not_taken: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Quantity {
    Elements,
    BytesAllocated,
    BytesCopied,
    HostReads,
    Launches,
    Threads,
    KernelWork,
}

/// What each counter of a run means.
#[derive(Default)]
pub(crate) struct Plan {
    last_counter: usize,
    /// The statements of each body. Its counter goes up by their number each time that it starts.
    bodies: Vec<(usize, Vec<OwnerId>)>,
    quantities: FxHashMap<(OwnerId, Quantity), usize>,
    /// Each with the counter of its visits.
    accesses: Vec<(usize, Access)>,
    /// The words that hold the depth of the constants and of the entry point, once those have run.
    pub(crate) depths: Vec<usize>,
}

impl Plan {
    pub(crate) fn add_body(&mut self, statements: Vec<OwnerId>) -> usize {
        let counter = self.new_counter();
        self.bodies.push((counter, statements));
        counter
    }

    pub(crate) fn counter_of(&mut self, statement: OwnerId, quantity: Quantity) -> usize {
        *self.quantities.entry((statement, quantity)).or_insert_with(|| {
            self.last_counter += 1;
            self.last_counter
        })
    }

    /// Yields its number, and the first of the two counters that a [`Probe`] needs.
    pub(crate) fn add_access(&mut self, access: Access) -> (usize, usize) {
        let (visits, _next_sample) = (self.new_counter(), self.new_counter());
        self.accesses.push((visits, access));
        (self.accesses.len() - 1, visits)
    }

    fn new_counter(&mut self) -> usize {
        self.last_counter += 1;
        self.last_counter
    }

    pub(crate) fn meters(&self) -> Meters {
        Meters::new(self.last_counter + 1, self.accesses.len())
    }

    pub(crate) fn pending_meters(&self) -> PendingMeters {
        PendingMeters::new(self.last_counter + 1)
    }

    pub(crate) fn read(&self, meters: &Meters, depth: u64) -> Counts {
        let accesses = self.accesses.iter().zip(&meters.samplers).map(|((visits, access), sampler)| Access {
            count: meters.counters[*visits],
            stride: sampler.stride(),
            ..access.clone()
        });
        let (lives, lives_left_out) = meters.ledger.lives();
        Counts {
            work: meters.counters[TOTAL_WORK],
            depth,
            statements: self.statements(&meters.counters),
            accesses: accesses.filter(|access| access.count > 0).collect(),
            thresholds: meters.thresholds.clone(),
            peak_bytes: meters.ledger.peak(),
            lives,
            lives_left_out,
        }
    }

    fn statements(&self, counters: &[u64]) -> FxHashMap<OwnerId, StatementCounts> {
        let mut all: FxHashMap<OwnerId, StatementCounts> = FxHashMap::default();
        for (counter, statements) in self.bodies.iter().filter(|(counter, _)| counters[*counter] > 0) {
            let runs = counters[*counter] / statements.len() as u64;
            for &statement in statements {
                let counts = all.entry(statement).or_default();
                (counts.runs, counts.own_work) = (counts.runs + runs, counts.own_work + runs);
            }
        }
        for (&(statement, quantity), &counter) in &self.quantities {
            let Some(counts) = all.get_mut(&statement) else { continue };
            let total = match quantity {
                Quantity::Elements => &mut counts.own_work,
                Quantity::BytesAllocated => &mut counts.bytes_allocated,
                Quantity::BytesCopied => &mut counts.bytes_copied,
                Quantity::HostReads => &mut counts.host_reads,
                Quantity::Launches => &mut counts.kernel.get_or_insert_default().launches,
                Quantity::Threads => &mut counts.kernel.get_or_insert_default().threads,
                Quantity::KernelWork => &mut counts.kernel.get_or_insert_default().work,
            };
            *total = total.saturating_add(counters[counter]);
        }
        all
    }
}
