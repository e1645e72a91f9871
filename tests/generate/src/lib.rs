//! Seeded, well-typed SOACS programs with inputs, to test whatever must keep a program's meaning.
//!
//! Each program has one meaning. It ends, and fails only in an `assert`: every division and index is
//! guarded or certified. Operators are associative, writes of a scatter never collide, streams do not
//! see their chunks, and nothing looks at the bits of a NaN.

mod accumulate;
mod arrays;
mod control;
mod focus;
mod functions;
mod generator;
mod scalars;
mod soacs;

use eval::Value;
use ir::Program;

use crate::generator::Generator;

pub const ENTRY: &str = "main";

/// The message of an assert that certifies a result, so that no optimiser may drop it.
pub const NEEDED: &str = "needed";

/// The base name of the variables that may hold any value of their type. The others, such as sizes and
/// guards, keep the promises above.
pub const ARBITRARY: &str = "v";

const RUNS: usize = 3;

pub struct Sample {
    pub program: Program,
    /// The arguments of [`ENTRY`], for each of a few runs.
    pub inputs: Vec<Vec<Value>>,
}

/// Even seeds give the dialect of Futhark 0.27.1, and odd ones that of 0.25.32.
pub fn sample(seed: u64) -> Sample {
    let mut generator = Generator::new(seed);
    let (program, params) = generator.program();
    Sample { program, inputs: (0..RUNS).map(|_| generator.inputs(&params)).collect() }
}
