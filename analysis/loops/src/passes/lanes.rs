//! Runs neighbouring iterations of a parallel loop, a *strip*, in the lanes of vectors.
//!
//! Each lane does what its iteration did, in the same order, whatever branches, loops, calls and arrays that has. What
//! depends on earlier iterations, such as a running sum, and all that follows it in the body, is done for one lane after the
//! other. If anything would fail in any lane, the strip is abandoned. The loop as it was comes afterwards and starts where
//! the strips have stopped, so it meets the first failure itself.
//!
//! The C compiler is left the loops that it can vectorise. Of the others in a nest, an estimate of the cycles picks the best.

mod control;
mod cost;
mod memory;
mod scalars;
mod strip;
mod widen;

use ir::OwnerId;
use rustc_hash::FxHashMap;

use self::cost::{Costs, Cycles, REGISTER_BYTES};
use self::strip::Strip;
use crate::code::{Block, For, Function, Hint, Kind, Program, Var};
use crate::walk::{any_instr, is_larger, replace_loops};
use crate::writer::{Supply, Writer};

/// The body is there twice afterwards.
const MOST_INSTRUCTIONS: usize = 2000;
/// Each loop in a nest looks at all those inside it.
const MOST_LEVELS: usize = 6;
/// The estimate is rough, and the code takes time to compile.
const LEAST_GAIN: f64 = 1.4;

/// `is_eager` ignores the estimate.
pub(super) fn run(program: &mut Program, is_eager: bool) -> usize {
    let mut planner = Planner {
        functions: &program.functions,
        supply: &program.supply,
        is_eager,
        costs: Costs::default(),
        plans: FxHashMap::default(),
    };
    program.all_functions().for_each(|function| _ = planner.block(&function.body));
    let mut plans = planner.plans;
    let count = plans.len();
    program.for_each_body(|body, supply| {
        replace_loops(body, &mut |loop_, origin| {
            let (strip, least_bytes) = plans.remove(&loop_.counter)?;
            Some(strip.before(loop_, least_bytes, Writer::new(supply, origin)))
        })
    });
    count
}

struct Planner<'a> {
    functions: &'a [Function],
    supply: &'a Supply,
    is_eager: bool,
    costs: Costs,
    /// By the counter of a loop, its strip and the size of the smallest registers with which that pays.
    plans: FxHashMap<Var, (Strip, i64)>,
}

/// What a block has inside.
#[derive(Clone, Copy, Default)]
struct Contents {
    levels: usize,
    /// Whether a strip has arrays of its own. Those of a loop around it would be far larger.
    has_private_arrays: bool,
}

impl Planner<'_> {
    fn block(&mut self, block: &Block) -> Contents {
        let mut all = Contents::default();
        for instr in block {
            for nested in instr.kind.blocks() {
                let mut inside = self.block(nested);
                if let Kind::For(loop_) = &instr.kind {
                    inside.levels += 1;
                    if inside.levels <= MOST_LEVELS && !inside.has_private_arrays {
                        inside.has_private_arrays =
                            self.consider(loop_, instr.origin).is_some_and(Strip::has_private_arrays);
                    }
                }
                all.levels = all.levels.max(inside.levels);
                all.has_private_arrays |= inside.has_private_arrays;
            }
        }
        all
    }

    fn consider(&mut self, loop_: &For, origin: Option<OwnerId>) -> Option<&Strip> {
        let is_candidate = loop_.hint != Hint::Rare && !is_larger(&loop_.body, MOST_INSTRUCTIONS);
        (is_candidate && loop_.carried().is_some() && (self.is_eager || !cost::suits_cc(loop_)))
            .then_some(())?;
        let flat = super::flatten::loop_(loop_, self.functions, self.supply);
        (!is_larger(&flat.body, MOST_INSTRUCTIONS)).then_some(())?;
        let strip = Strip::of(flat.clone(), self.supply, origin)?;
        // Only the copy shows what the calls cost, and only the original what its inner loops have gained.
        let has_calls = any_instr(&loop_.body, &mut |kind| matches!(kind, Kind::Call { .. }));
        let plain = self.costs.of_loop(if has_calls { &flat } else { loop_ });
        let fast = self.costs.of_strips(loop_, &strip);
        let pays = |target: usize| self.is_eager || LEAST_GAIN * fast[target] < plain[target];
        let least = (0..REGISTER_BYTES.len()).rev().take_while(|&target| pays(target)).last()?;
        let best: Cycles =
            std::array::from_fn(|target| if target >= least { fast[target] } else { plain[target] });
        self.costs.settle(loop_, best);
        Some(&self.plans.entry(loop_.counter).or_insert((strip, REGISTER_BYTES[least])).0)
    }
}
