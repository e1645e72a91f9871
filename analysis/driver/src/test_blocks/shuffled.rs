//! Finds out whether the results of a case depend on the order in which parallel code runs.

use std::ops::ControlFlow;

use eval::value::Packed;
use eval::{FailureKind, Monitor, OrderDependent, Paused, Settings, Shuffle};

use super::{Case, TestFailure, Verdict};
use crate::run::{RunFailure, Runnable};

/// One seed may cut the few values of a small test into groups that hide a fault.
const SEEDS: u64 = 4;

/// The run as written has already told the monitor all else.
struct Listener<'a> {
    monitor: &'a mut dyn Monitor,
    changes: Vec<OrderDependent>,
}

/// A change that the results do not show is only passed on to the monitor, as a program may let writes collide on purpose.
pub(super) fn judge(
    runnable: &Runnable,
    case: &Case,
    input: &[u8],
    results: &[Packed<'_>],
    settings: &Settings,
    monitor: &mut dyn Monitor,
) -> Result<(), Verdict> {
    let Some(first_seed) = settings.shuffle.map(Shuffle::seed) else { return Ok(()) };
    let mut settings = settings.clone();
    settings.options.check_memory = false;
    let mut run = |shuffle: Shuffle| {
        settings.shuffle = Some(shuffle);
        let mut listener = Listener { monitor: &mut *monitor, changes: Vec::new() };
        (runnable.run_with(&case.entry, input, &settings, &mut listener).result, listener.changes)
    };
    let failed = |message: String, cause| Verdict::Failed(TestFailure { message, range: case.range, cause });
    let halted = |failure: RunFailure| match failure.kind {
        FailureKind::Cancelled => case.failed(failure.message),
        _ => failed(format!("in another order it fails: {}", runnable.with_origin(&failure)), failure.range),
    };
    let mut harmless = Vec::new();
    for seed in (0..SEEDS).map(|offset| first_seed.wrapping_add(offset)) {
        let (outcome, changes) = run(Shuffle::Compare(seed));
        outcome.map_err(halted)?;
        let are_same =
            |shuffled: &[Packed<'_>]| results.iter().zip(shuffled).all(|(a, b)| a.difference(b).is_none());
        for change in changes {
            match run(Shuffle::Only(seed, change.place.owner)).0 {
                Ok(shuffled) if are_same(&shuffled) => harmless.push(change),
                Err(failure) if failure.kind == FailureKind::Cancelled => return Err(halted(failure)),
                _ => {
                    return Err(failed(
                        format!("with seed {seed}, {}", change.message),
                        runnable.range_of(change.place),
                    ));
                }
            }
        }
    }
    harmless.iter().for_each(|change| monitor.order_dependent(change));
    Ok(())
}

impl Monitor for Listener<'_> {
    fn trace(&mut self, _line: &str) {}

    fn poll(&mut self, steps: u64) -> ControlFlow<()> {
        self.monitor.poll(steps)
    }

    fn order_dependent(&mut self, operation: &OrderDependent) {
        self.changes.push(operation.clone());
    }

    fn progress(&mut self, run: &Paused<'_>) {
        self.monitor.progress(run);
    }
}
