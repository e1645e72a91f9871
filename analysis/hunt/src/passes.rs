//! The program after each pass of a pipeline.

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;

use crate::fusion::{self, Fusion};
use crate::{Hunt, Snapshot, Stop, parallel};

#[non_exhaustive]
pub struct PassList {
    /// The program before any pass.
    pub source: Snapshot,
    /// Up to the first that fails.
    pub runs: Vec<PassRun>,
    /// SOACs that are still apart after the last pass that has any, and that our optimiser fuses.
    pub missed: Vec<Fusion>,
    /// The index in `runs` of that pass.
    pub last_with_soacs: Option<usize>,
}

#[non_exhaustive]
pub struct PassRun {
    /// Passes that have no flag share one run.
    pub names: Vec<String>,
    /// Of the first of them in the pipeline, counted from 1.
    pub number: usize,
    /// The program afterwards, or what the compiler said.
    pub output: Result<Snapshot, String>,
    /// The places are in the program before the pass.
    pub fusions: Vec<Fusion>,
}

impl Hunt<'_> {
    pub fn passes(&self) -> Result<PassList, Stop> {
        let schedule = &self.schedule;
        let adds_something = |&stage: &usize| {
            schedule.is_one_pass(stage) || schedule.stages[stage].adds.len() < schedule.passes.len()
        };
        let (stages, done) =
            ((1..=schedule.last()).filter(adds_something).collect_vec(), AtomicUsize::new(0));
        let outputs = parallel::map(&stages, |&stage| {
            Stop::if_cancelled(self.watcher)?;
            self.watcher.report(&format!(
                "pass {} of {}",
                done.fetch_add(1, Ordering::Relaxed) + 1,
                stages.len()
            ));
            self.output(stage)
        })?;
        let (mut runs, mut before) = (Vec::new(), self.source.clone());
        let soacs_end = schedule.last_with_soacs(schedule.last());
        let mut last_with_soacs = None;
        for (stage, output) in stages.into_iter().zip(outputs) {
            let adds = &schedule.stages[stage].adds;
            let names = adds.iter().map(|&pass| schedule.passes[pass].clone()).collect_vec();
            let (number, fuses) = (adds[0] + 1, names.iter().any(|name| name.starts_with("Fuse")));
            let Ok(after) = &output else {
                let output = Err(output.err().map(|complaint| complaint.message).unwrap_or_default());
                runs.push(PassRun { names, number, output, fusions: Vec::new() });
                break;
            };
            let fusions = if fuses { fusion::by_the_compiler(&before, after) } else { Vec::new() };
            if self.source.rep == ir::Rep::Soacs && stage <= soacs_end {
                last_with_soacs = Some((runs.len(), after.clone()));
            }
            runs.push(PassRun { names, number, output: Ok(after.snapshot()), fusions });
            before = (**after).clone();
        }
        let missed = last_with_soacs.as_ref().map(|(_, dump)| fusion::by_us(dump)).unwrap_or_default();
        Ok(PassList {
            source: self.source.snapshot(),
            runs,
            missed,
            last_with_soacs: last_with_soacs.map(|it| it.0),
        })
    }
}
