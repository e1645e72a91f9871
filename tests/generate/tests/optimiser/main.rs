//! Generated programs stay well typed and keep their results through every stage of the optimiser.
//!
//! `FUTHARK_IR_SEEDS=FIRST..END` chooses the programs.

mod compare;
mod shrink;

use std::ops::Range;

use futhark_ir_generate::{sample, seeds};
use simplify::Pass;

use crate::compare::{Culprit, Problem, compare};
use crate::shrink::shrink;

const QUICK_SEEDS: Range<u64> = 0..200;
const MAX_REPORTS: usize = 5;

#[test]
fn optimising_keeps_the_meaning() {
    let thread = std::thread::Builder::new().stack_size(ir::STACK_SIZE);
    thread.spawn(try_seeds).unwrap().join().unwrap();
}

fn try_seeds() {
    let (mut runs, mut successes, mut failed_seeds) = (0, 0, Vec::new());
    for seed in seeds(QUICK_SEEDS) {
        let mut sample = sample(seed);
        let passes = passes_for(seed);
        runs += sample.inputs.len();
        match compare(&sample, &passes) {
            Ok(count) => successes += count,
            Err(mut problem) => {
                shrink(&mut sample, &passes, &mut problem);
                let Problem { culprit, message } = problem;
                let source = ir::print::program(&sample.program).text;
                let culprit = match culprit {
                    Culprit::Generator => "the generator",
                    Culprit::Stage(name) => name,
                };
                println!("seed {seed}, in {culprit}, of {passes:?}: {message}\nThe source:\n{source}");
                failed_seeds.push(seed);
            }
        }
        if failed_seeds.len() == MAX_REPORTS {
            break;
        }
    }
    assert_eq!(failed_seeds, [0; 0]);
    println!("{successes} of {runs} runs gave results, and the others failed an assert");
    assert!(runs < 100 || 2 * successes > runs, "too few runs have results to compare");
}

/// Mostly all passes, and now and then one alone or all but one.
fn passes_for(seed: u64) -> Vec<Pass> {
    let chosen = Pass::ALL[(seed / 10) as usize % Pass::ALL.len()];
    match seed % 10 {
        0 | 1 => vec![chosen],
        2 | 3 => Pass::ALL.iter().copied().filter(|&pass| pass != chosen).collect(),
        _ => Pass::ALL.to_vec(),
    }
}
