//! The passes from loops to loops. None changes the order of floating-point operations, or which failure comes first.

mod copies;
mod dead;
mod edges;
mod flatten;
mod grain;
mod hints;
mod jam;
mod lanes;
mod maths;
mod outline;
mod simplify;
mod tiles;

use crate::code::{Block, Program};
use crate::writer::Supply;

/// In the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Folds constants, and drops what is computed twice or never used.
    Simplify,
    /// Reads an array in place of a copy of it.
    Copies,
    /// Lets lanes use a vector maths library where its last bits cannot matter.
    Maths,
    /// Runs the iterations in which a test on the counter has a known answer apart from the others.
    Edges,
    /// Runs several rows of a nest at once, if they read the same elements.
    Jam,
    /// Runs neighbouring iterations in the lanes of vectors, where that should be faster.
    Lanes,
    /// As [`Pass::Lanes`], but wherever it is possible. This is for tests.
    AllLanes,
    /// Transposes in tiles.
    Tiles,
}

impl Pass {
    pub const ALL: &[Pass] = {
        use Pass::*;
        &[Simplify, Copies, Maths, Edges, Jam, Lanes, AllLanes, Tiles]
    };

    /// Those of a build for speed.
    pub fn usual() -> Vec<Pass> {
        Pass::ALL.iter().copied().filter(|&pass| pass != Pass::AllLanes).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Pass::Simplify => "simplify",
            Pass::Copies => "copies",
            Pass::Maths => "maths",
            Pass::Edges => "edges",
            Pass::Jam => "jam",
            Pass::Lanes => "lanes",
            Pass::AllLanes => "all-lanes",
            Pass::Tiles => "tiles",
        }
    }
}

/// Runs the passes, and then makes the program ready to print. Gives how often each pass found something to do.
pub fn optimise(program: &mut Program, passes: &[Pass]) -> Vec<(Pass, usize)> {
    let chosen = Pass::ALL.iter().filter(|pass| passes.contains(pass));
    let counts = chosen.map(|&pass| (pass, run(pass, program))).collect();
    program.for_each_body(|body, supply| {
        grain::run(body, supply);
        hints::run(body);
    });
    outline::run(program);
    counts
}

fn run(pass: Pass, program: &mut Program) -> usize {
    let mut in_each_body = |pass: &dyn Fn(&mut Block, &Supply) -> usize| {
        let mut count = 0;
        program.for_each_body(|body, supply| count += pass(body, supply));
        count
    };
    match pass {
        Pass::Simplify => in_each_body(&tidy),
        Pass::Copies => in_each_body(&|body, _| copies::run(body)),
        Pass::Edges => in_each_body(&edges::run),
        Pass::Jam => in_each_body(&jam::run),
        Pass::Tiles => in_each_body(&tiles::run),
        Pass::Maths => maths::run(program),
        Pass::Lanes | Pass::AllLanes => lanes::run(program, pass == Pass::AllLanes),
    }
}

/// Gives the number of instructions that were dead. The block may use variables from outside.
fn tidy(block: &mut Block, supply: &Supply) -> usize {
    simplify::run(block, supply);
    dead::run(block)
}
