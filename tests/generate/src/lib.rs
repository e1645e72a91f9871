//! Seeded, well-typed SOACS programs with inputs, to test whatever must keep a program's meaning.
//!
//! Each program has one meaning. It ends, and fails only in an `assert`: every division and index is
//! guarded or certified. Operators are associative, writes of a scatter never collide, streams do not
//! see their chunks, and nothing looks at the bits of a NaN.

mod accumulate;
mod arrays;
mod control;
mod corpus;
mod focus;
mod functions;
mod generator;
mod mutate;
mod nests;
mod outcome;
mod scalars;
mod soacs;

use std::ops::Range;

use eval::Value;
use ir::{Function, Interface, Operand, Program, Tag};

pub use crate::corpus::{CorpusCase, corpus_cases};
use crate::generator::Generator;
pub use crate::mutate::mutate;
pub use crate::nests::nest_sample;
pub use crate::outcome::{Outcome, interpret, interpret_within, same_values, show_values};

/// The message of an assert that certifies a result, so that no optimiser may drop it.
pub const NEEDED: &str = "needed";

/// The base name of the variables that may hold any value of their type. The others, such as sizes and
/// guards, keep the promises above.
const ARBITRARY: &str = "v";

const RUNS: usize = 3;

/// Far more than any program uses.
const TAGS_PER_SEED: u64 = 100_000;

pub struct Sample {
    pub program: Program,
    pub entry: String,
    /// The arguments of the entry point, for each of a few runs.
    pub inputs: Vec<Vec<Value>>,
}

/// Even seeds give the dialect of Futhark 0.27.1, and odd ones that of 0.25.32.
pub fn sample(seed: u64) -> Sample {
    generate(Generator::new(seed, "main".to_owned(), Tag(1)))
}

/// As [`sample`], but its floats are ordinary `f64`s, no integer is converted from one, and they have operators too. So its
/// results have derivatives nearly everywhere, but their last bits depend on the order of reductions.
pub fn smooth_sample(seed: u64) -> Sample {
    generate(Generator::new(seed, "main".to_owned(), Tag(1)).smooth())
}

/// [`sample`], with names that the program of no other seed has.
pub fn distinct_sample(seed: u64) -> Sample {
    generate(Generator::new(seed, format!("seed{seed}"), Tag(seed * TAGS_PER_SEED + 1)))
}

/// One program with all that is in some distinct samples of one dialect, whose seeds ascend.
pub fn joined<'a>(programs: impl IntoIterator<Item = &'a Program>) -> Program {
    let mut joined = Program::default();
    for program in programs {
        (joined.name_source, joined.dialect) = (program.name_source, program.dialect);
        joined.types.get_or_insert_default().extend(program.types.iter().flatten().cloned());
        joined.consts.extend_from_slice(&program.consts);
        joined.functions.extend_from_slice(&program.functions);
    }
    joined
}

/// Small arguments for any entry point. `None` if its types ask for large ones, or for a negative size.
pub fn arguments(function: &Function, interface: &Interface, seed: u64) -> Option<Vec<Value>> {
    let params: Vec<_> =
        interface.inputs.iter().map(|input| function.signature.params[input.index].clone()).collect();
    let is_small = |size: &Operand| size.as_int().is_none_or(|size| (0..=16).contains(&size));
    if !params.iter().all(|param| param.ty.rank() <= 4 && param.ty.shape().iter().all(is_small)) {
        return None;
    }
    let values = Generator::new(seed, String::new(), Tag(0)).inputs(&params).into_iter();
    Some(values.zip(&interface.inputs).map(|(value, input)| Value { ty: input.ty, ..value }).collect())
}

/// The seeds that `FUTHARK_IR_SEEDS=FIRST..END` asks for, or else the `quick` ones.
pub fn seeds(quick: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("FUTHARK_IR_SEEDS") else { return quick };
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.expect("FUTHARK_IR_SEEDS must be a range such as 0..1000")
}

fn generate(mut generator: Generator) -> Sample {
    let (program, params) = generator.program();
    let inputs = (0..RUNS).map(|_| generator.inputs(&params)).collect();
    Sample { program, entry: generator.entry, inputs }
}
