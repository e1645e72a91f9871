//! Holds the strides that hover gives without a run against those that a run measures.
//!
//! | Variable | Sets | Without it |
//! |---|---|---|
//! | `FUTHARK_IR_CORPUS` | the folder of the corpus, whose `gpu_mem` dumps are run on their first case | one small program |
//! | `FUTHARK_IR_EVERY` | that one dump in so many is run | 1 |

use std::ops::ControlFlow;

use eval::Monitor;
use eval::profile::Stride;
use futhark_ir_ide::{Host, Rep, STACK_SIZE};
use generate::{CorpusCase, corpus_cases};
use ir::Exp;
use itertools::Itertools;
use rayon::prelude::*;

const TRANSPOSE: &str = r#"entry("main", {a: [][]i32}, [][]i32)
  main (mem_1 : mem@device,
        a_2 : [3i64][3i64]i32 @ mem_1 -> {offset: 0i64; strides: [3i64, 1i64]; shape: [3i64, 3i64]})
  : {mem@device, [3i64][3i64]i32 @ ?0@device -> {offset: 0i64; strides: [3i64, 1i64]; shape: [3i64, 3i64]}} = {
  let {mem_3 : mem@device} = alloc(36i64, @device)
  let {b_4 : [3i64][3i64]i32 @ mem_3 -> {offset: 0i64; strides: [3i64, 1i64]; shape: [3i64, 3i64]}} =
    segmap(thread; ; ) (i_5 < 3i64, j_6 < 3i64) (~flat_7) : {i32} {
      let {x_8 : i32} = a_2[j_6, i_5]
      let {y_9 : i32} = a_2[i_5, j_6]
      let {z_10 : i32} = add32(x_8, y_9)
      return {returns z_10}
    }
  in {mem_3, b_4}
}"#;

/// What hover says of one access, and what the run found.
struct Comparison {
    place: String,
    said: String,
    measured: Stride,
}

/// Leaves out long runs.
struct Budget;

impl Monitor for Budget {
    fn trace(&mut self, _: &str) {}

    fn poll(&mut self, steps: u64) -> ControlFlow<()> {
        if steps < 5_000_000 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

#[test]
fn a_stride_that_hover_gives_is_the_one_that_a_run_measures() {
    let cases = corpus_cases(|dump| dump.ends_with("opt.fut_gpu_mem")).unwrap_or_else(|| {
        let [name, text, entry, input] =
            ["transpose", TRANSPOSE, "main", "[[1, 2, 3], [4, 5, 6], [7, 8, 9]]"].map(str::to_owned);
        vec![CorpusCase { name, text, entry, input }]
    });
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().unwrap();
    let all: Vec<Comparison> = pool.install(|| cases.par_iter().filter_map(compare).flatten().collect());
    let verdicts = all.iter().filter_map(|it| Some((it, is_true(it)?))).collect_vec();
    println!(
        "{} dumps, {} measured accesses, {} with a number in the hover",
        cases.len(),
        all.len(),
        verdicts.len()
    );
    assert!(!verdicts.is_empty(), "it was hardly tested");
    let wrong = verdicts.iter().filter(|(_, is_true)| !is_true);
    let wrong =
        wrong.map(|(it, _)| format!("{}: {} But it is {:?}.", it.place, it.said, it.measured)).join("\n");
    assert!(wrong.is_empty(), "\n{wrong}");
}

/// `None` if the run fails.
fn compare(case: &CorpusCase) -> Option<Vec<Comparison>> {
    let mut host = Host::default();
    let file = host.open(case.text.clone(), Some(Rep::GpuMem));
    let snapshot = host.snapshot();
    let runnable = snapshot.runnable(file).ok()?;
    let counts = runnable.counts(&case.entry, case.input.as_bytes(), &[], &mut Budget).ok()?;
    let statements = runnable.lowered().root().by_id();
    let measured = counts.accesses.iter().filter(|access| access.stride != Stride::Unmeasured);
    let comparisons = measured.filter_map(|access| {
        let statement = statements[&access.place.owner];
        let (Exp::Index(array, slice) | Exp::Update { array, slice, .. }) = &statement.stm()?.exp else {
            return None;
        };
        slice.indices().filter(|_| *array == access.array)?;
        let hover = snapshot.hover(file, statement.part(slice.part).end())?.markdown;
        let place = format!("{}: {array}{slice}", case.name);
        Some(Comparison { place, said: hover, measured: access.stride })
    });
    Some(comparisons.collect())
}

/// `None` unless hover gives a number.
fn is_true(Comparison { said, measured, .. }: &Comparison) -> Option<bool> {
    let always = |wanted: &[i64]| matches!(measured, Stride::Regular { elements, share } if wanted.contains(elements) && *share == 1.0);
    match said.split("**").nth(1)? {
        "Uniform" => Some(always(&[0])),
        "Coalesced" => Some(always(&[1, -1])),
        _ => Some(always(&[said.split('`').nth(1)?.parse().ok()?])),
    }
}
