//! Renames and refactors dumps at seeded random places. Each result must check, and must give the answers
//! that the dump gave.
//!
//! | Variable | Sets | Without it |
//! |---|---|---|
//! | `FUTHARK_IR_CORPUS` | the folder of the corpus | the project's own programs |
//! | `FUTHARK_IR_REFACTORINGS` | how many are applied in all | 180 |
//! | `FUTHARK_IR_SEED` | the seed | 0 |
//! | `FUTHARK_IR_SEEDS` | the seeds of `substituted`, as `FIRST..END` | a few |
//! | `FUTHARK_IR_COMPILER` | a Futhark 0.25.32, which must accept the results from its dumps | none is asked |
//! | `FUTHARK_IR_COMPILE_EVERY` | that it is asked about one result in so many | 1 |

#![allow(deprecated, reason = "only the released form of a test case can be built from its parts")]

mod dump;
mod edit;
mod judge;
mod substituted;

use std::collections::BTreeMap;
use std::path::PathBuf;

use futhark_ir_ide::STACK_SIZE;
use itertools::Itertools;
use rayon::prelude::*;

use crate::dump::{Dump, Source};
use crate::edit::{Attempt, Kind};

/// How many dumps are tried between two looks at the counts.
const BATCH: u64 = 32;
/// A kind that applies to fewer than one dump in so many is broken.
const PATIENCE: usize = 20;

struct Settings {
    seed: u64,
    compiler: Option<PathBuf>,
    compile_every: usize,
}

#[derive(Default)]
struct Tally {
    applied: usize,
    refused: usize,
    cases_run: usize,
    compiled: usize,
    failures: Vec<String>,
}

#[test]
fn refactored_dumps_check_and_give_the_same_answers() {
    let sources = Source::all();
    let settings = Settings {
        seed: number("FUTHARK_IR_SEED", 0) as u64,
        compiler: std::env::var_os("FUTHARK_IR_COMPILER").map(PathBuf::from),
        compile_every: number("FUTHARK_IR_COMPILE_EVERY", 1),
    };
    let quota = number("FUTHARK_IR_REFACTORINGS", 180).div_ceil(Kind::all().count());
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().unwrap();

    let mut tallies: BTreeMap<&str, Tally> =
        Kind::all().map(|kind| (kind.name(), Tally::default())).collect();
    for first in (0..(quota * PATIENCE) as u64).step_by(BATCH as usize) {
        let wanted = Kind::all().filter(|kind| tallies[kind.name()].applied < quota).collect_vec();
        if wanted.is_empty() {
            break;
        }
        let trial = |index| trial(&sources, &wanted, &settings, index);
        let batch: Vec<_> = pool.install(|| (first..first + BATCH).into_par_iter().flat_map(trial).collect());
        batch.into_iter().for_each(|(kind, tally)| tallies.get_mut(kind.name()).unwrap().add(tally));
    }

    println!("{:18} applied  refused  cases run  compiled  failed", "");
    for (name, Tally { applied, refused, cases_run, compiled, failures }) in &tallies {
        println!("{name:18} {applied:7} {refused:8} {cases_run:10} {compiled:9} {:7}", failures.len());
    }
    let failures = tallies.values().flat_map(|tally| &tally.failures).join("\n");
    assert!(failures.is_empty(), "\n{failures}");
    for (name, tally) in &tallies {
        assert!(tally.applied >= quota && tally.cases_run > 0, "{name} was hardly tested");
    }
}

/// Tries each kind once on a random dump.
fn trial(sources: &[Source], kinds: &[Kind], settings: &Settings, index: u64) -> Vec<(Kind, Tally)> {
    let mut rng = fastrand::Rng::with_seed(settings.seed << 32 | index);
    let Some(dump) = Dump::load(&sources[rng.usize(..sources.len())], &mut rng) else { return Vec::new() };
    let tally = |&kind: &Kind| {
        let mut tally = Tally::default();
        match edit::attempt(&dump, kind, &mut rng) {
            Attempt::NotOffered => {}
            Attempt::Refused => tally.refused = 1,
            Attempt::Applied { place, text } => {
                let is_asked = dump.is_for_compiler && rng.usize(..settings.compile_every) == 0;
                let compiler = settings.compiler.as_deref().filter(|_| is_asked);
                (tally.applied, tally.cases_run) = (1, dump.cases.len());
                tally.compiled = compiler.iter().count();
                if let Err(fault) = judge::judge(&dump, kind, text, compiler) {
                    tally.failures.push(format!(
                        "{}: {} at {place:?}: {fault}",
                        dump.path.display(),
                        kind.name()
                    ));
                }
            }
        }
        (kind, tally)
    };
    kinds.iter().map(tally).collect()
}

fn number(variable: &str, default: usize) -> usize {
    std::env::var(variable)
        .map_or(default, |it| it.parse().unwrap_or_else(|_| panic!("{variable} is not a number")))
}

impl Tally {
    fn add(&mut self, other: Tally) {
        self.applied += other.applied;
        self.refused += other.refused;
        self.cases_run += other.cases_run;
        self.compiled += other.compiled;
        self.failures.extend(other.failures);
    }
}
