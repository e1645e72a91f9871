//! Holds what hints, hovers and links say of unoptimised dumps against the optimised view.
//!
//! | Variable | Sets | Without it |
//! |---|---|---|
//! | `FUTHARK_IR_CORPUS` | the folder of the corpus, whose raw dumps are read | the project's examples |
//! | `FUTHARK_IR_EVERY` | that one dump in so many is read | 1 |

mod claims;
mod feeding;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futhark_ir_ide::STACK_SIZE;
use itertools::Itertools;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::claims::Findings;

/// Of the scalar operations in the optimised programs, at least this share must lead back to the same operation.
const TRACED_SHARE: f64 = 0.9;

#[test]
fn what_is_said_of_a_dump_is_true_of_its_optimised_view() {
    let every = std::env::var("FUTHARK_IR_EVERY").map_or(1, |it| it.parse().unwrap());
    let corpus = std::env::var_os("FUTHARK_IR_CORPUS").map(PathBuf::from);
    let groups: BTreeMap<&str, Vec<PathBuf>> = match &corpus {
        Some(corpus) => ["futhark-0.25.27", "futhark-0.25.32", "futhark-0.27.1"]
            .map(|version| (version, dumps(&corpus.join(version), "raw.fut_soacs")))
            .into(),
        None => {
            [("examples", dumps(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples"), ".fut_soacs"))]
                .into()
        }
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().unwrap();
    println!("{:16} dumps   dead  with fusion  scalar operations  traced  hovers  false claims", "");
    let mut failures = Vec::new();
    for (group, paths) in groups {
        let paths = paths.into_iter().step_by(every).collect_vec();
        let all: Vec<Findings> =
            pool.install(|| paths.par_iter().filter_map(|it| claims::examine(it)).collect());
        let sum = |count: fn(&Findings) -> usize| all.iter().map(count).sum::<usize>();
        let (dead, fusions, hovers) =
            (sum(|it| it.dead), sum(|it| it.has_fusion.into()), sum(|it| it.hovers));
        let (operations, wrong) = (sum(|it| it.operations), sum(|it| it.false_claims.len()));
        let traced = sum(|it| it.traced_operations) as f64 / operations as f64;
        let (dumps, percent) = (all.len(), traced * 100.0);
        println!(
            "{group:16} {dumps:5} {dead:6} {fusions:12} {operations:18} {percent:6.1}% {hovers:7} {wrong:13}"
        );
        assert!(dead > 0 && fusions > 0 && hovers > 0, "{group} was hardly tested");
        failures.extend((traced < TRACED_SHARE).then(|| format!("{group}: too few operations lead back")));
        failures.extend(all.into_iter().flat_map(|it| it.false_claims));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn dumps(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let paths = WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.to_string_lossy().ends_with(suffix)).collect()
}
