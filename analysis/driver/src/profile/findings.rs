//! Picks out what matters in a profile, and puts it into words.
//!
//! Findings of different kinds are ranked by a *weight*: a rough cost, in units of work. It is never shown.

use std::cmp::Reverse;

use itertools::Itertools;

use super::units::{bytes, count, share, times};
use super::{Access, Kernel, Profile, Site, Statement};

const MOST_FINDINGS: usize = 5;
const MOST_OF_A_KIND: usize = 2;
/// A finding must weigh this many percent of the run's work.
const LEAST_PERCENT: u64 = 2;

const HOST_READ_WEIGHT: u64 = 2000;
const LAUNCH_WEIGHT: u64 = 500;
const ALLOCATION_WEIGHT: u64 = 20;
/// An access weighs its stride, up to this. By then each thread has a memory transaction to itself.
const WORST_STRIDE: u64 = 16;
/// A launch with fewer threads does not fill one warp.
const FEW_THREADS: u64 = 32;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub kind: FindingKind,
    pub site: Site,
    /// What was counted. Backticks stand around code.
    pub message: String,
    /// What may be done about it.
    pub advice: &'static str,
    weight: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    Hottest,
    Uncoalesced,
    HostRead,
    SmallLaunches,
    Copy,
    Allocations,
}

impl FindingKind {
    pub fn name(self) -> &'static str {
        match self {
            FindingKind::Hottest => "hottest",
            FindingKind::Uncoalesced => "uncoalesced",
            FindingKind::HostRead => "host_read",
            FindingKind::SmallLaunches => "small_launches",
            FindingKind::Copy => "copy",
            FindingKind::Allocations => "allocations",
        }
    }
}

pub(super) fn marks(profile: &Profile) -> Vec<Finding> {
    let accesses = profile.accesses.iter().filter_map(|access| uncoalesced(profile, access));
    accesses.chain(profile.statements.iter().filter_map(repeated_host_read)).collect()
}

pub(super) fn weightiest(profile: &Profile) -> Vec<Finding> {
    let candidates = (marks(profile).into_iter().chain(hottest(profile)))
        .chain(profile.kernels.iter().filter(|_| profile.rep.is_gpu()).filter_map(small_launches))
        .chain(profile.statements.iter().filter_map(|statement| copy(profile, statement)))
        .chain(profile.statements.iter().filter(|_| profile.rep.has_memory()).filter_map(allocations))
        .filter(|it| it.weight.saturating_mul(100) >= profile.total.work.saturating_mul(LEAST_PERCENT));
    let mut chosen: Vec<Finding> = Vec::new();
    for finding in candidates.sorted_by_key(|it| Reverse(it.weight)).unique_by(|it| it.message.clone()) {
        let of_its_kind = chosen.iter().filter(|it| it.kind == finding.kind).count();
        if chosen.len() < MOST_FINDINGS && of_its_kind < MOST_OF_A_KIND {
            chosen.push(finding);
        }
    }
    chosen
}

/// The innermost kernel with more than half of the work, or else the one with the most.
fn hottest(profile: &Profile) -> Option<Finding> {
    let innermost = profile.kernels.iter().rfind(|kernel| kernel.work > profile.total.work / 2);
    let Kernel { statement, launches, threads, work, .. } = innermost.or(profile.kernels.first())?;
    let (runs, thread) = if profile.rep.is_gpu() { ("is launched", "thread") } else { ("runs", "iteration") };
    let has_few_threads = profile.rep.is_gpu() && threads / launches < FEW_THREADS;
    Some(Finding {
        kind: FindingKind::Hottest,
        site: statement.site.clone(),
        message: format!(
            "{} does {} of the work. It {runs} {}, with {} {thread}{} in all.",
            subject(statement),
            share(*work, profile.total.work),
            times(*launches),
            count(*threads),
            if *threads == 1 { "" } else { "s" },
        ),
        advice: if has_few_threads {
            "So few threads leave a GPU idle. A larger input, or another version of the kernel, may have more."
        } else {
            "Work that is saved here counts most."
        },
        weight: *work,
    })
}

fn uncoalesced(profile: &Profile, access: &Access) -> Option<Finding> {
    let Access { site, array, is_write, count: visits, stride, .. } =
        access.is_uncoalesced.then_some(access)?;
    let is_gpu = profile.rep.is_gpu();
    let neighbours = if is_gpu { "Neighbouring threads" } else { "Consecutive iterations" };
    let verb = if *is_write { "write" } else { "read" };
    let distance = match stride {
        Some(stride) if access.varies => format!("typically {} apart", count(stride.unsigned_abs())),
        Some(stride) => format!("{} apart", count(stride.unsigned_abs())),
        None => "irregularly spaced".to_owned(),
    };
    let waste = stride.map_or(WORST_STRIDE / 2, |stride| stride.unsigned_abs().min(WORST_STRIDE));
    Some(Finding {
        kind: FindingKind::Uncoalesced,
        site: site.clone(),
        message: format!(
            "{neighbours} {verb} elements of `{array}` that are {distance}, {}.",
            times(*visits)
        ),
        advice: match (stride, is_gpu) {
            (Some(_), true) => {
                "That is not coalesced. Try transposing the array, or swapping the maps around the access."
            }
            (None, true) => "That is not coalesced. Indices that are sorted or close together cost less.",
            (Some(_), false) => {
                "A transposed array, or another order of the loops, may suit the cache better."
            }
            (None, false) => "Indices that are sorted or close together suit the cache better.",
        },
        // A cache hides much of it.
        weight: visits.saturating_mul(if is_gpu { waste } else { waste / 4 }),
    })
}

fn repeated_host_read(statement: &Statement) -> Option<Finding> {
    let (array, reads) = (statement.indexed?, statement.cost.host_reads);
    (reads > 1).then(|| Finding {
        kind: FindingKind::HostRead,
        site: statement.site.clone(),
        message: format!("The host reads from `{array}`, and so waits for the GPU, {}.", times(reads)),
        advice: "The wait goes away if no size, branch or loop on the host depends on the value.",
        weight: reads.saturating_mul(HOST_READ_WEIGHT),
    })
}

fn small_launches(&Kernel { ref statement, launches, threads, .. }: &Kernel) -> Option<Finding> {
    (launches > 1 && threads / launches < FEW_THREADS).then(|| Finding {
        kind: FindingKind::SmallLaunches,
        site: statement.site.clone(),
        message: format!(
            "{} is launched {}, with only {} threads in all.",
            subject(statement),
            times(launches),
            count(threads)
        ),
        advice: "Each launch has a fixed cost. A loop inside the kernel, or a map in place of the loop, pays it once.",
        weight: launches.saturating_mul(LAUNCH_WEIGHT),
    })
}

fn copy(profile: &Profile, statement: &Statement) -> Option<Finding> {
    let copied = statement.cost.bytes_copied;
    (copied > 0).then(|| Finding {
        kind: FindingKind::Copy,
        site: statement.site.clone(),
        message: format!(
            "{} runs {} and copies {}, which is {} of all that is copied.",
            subject(statement),
            times(statement.runs),
            bytes(copied),
            share(copied, profile.total.bytes_copied)
        ),
        advice: match statement.operation {
            "manifest" => "It changes the layout. An array that is made in that layout needs no such copy.",
            _ => "An array that is made where it is needed, or updated in place, needs no copy.",
        },
        // Each element is read and written.
        weight: statement.cost.work.saturating_mul(2),
    })
}

fn allocations(statement: &Statement) -> Option<Finding> {
    let Statement { runs, cost, .. } = *statement;
    (runs > 1 && cost.bytes_allocated > 0).then(|| Finding {
        kind: FindingKind::Allocations,
        site: statement.site.clone(),
        message: format!("{} runs {}, for {} in all.", subject(statement), times(runs), bytes(cost.bytes_allocated)),
        advice: "The compiler can often allocate once, before a loop, if the size is the same in each iteration.",
        weight: runs.saturating_mul(ALLOCATION_WEIGHT),
    })
}

fn subject(Statement { operation, name, .. }: &Statement) -> String {
    name.map_or_else(|| format!("The `{operation}`"), |name| format!("The `{operation}` of `{name}`"))
}
