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
mod gathers;
mod memory;
mod records;
mod scalars;
mod staging;
mod strip;
mod widen;
mod words;

use ir::OwnerId;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::cost::{Costs, Cycles, LARGEST, REGISTER_BYTES};
use self::strip::Strip;
use crate::code::{Block, For, Function, Hint, Instr, Kind, Program, Var};
use crate::walk::{Role, any_instr, count, for_each_var, is_larger, replace_loops};
use crate::writer::{Supply, Writer};

/// The body is there twice afterwards.
const MOST_INSTRUCTIONS: usize = 2000;
/// Each loop in a nest looks at all those inside it.
const MOST_LEVELS: usize = 6;
/// The estimate is rough, and the code takes time to compile.
const LEAST_GAIN: f64 = 1.4;
/// The loop after the strips mostly has few iterations. Its inner loops get strips only if those gain this much.
const LEAST_GAIN_IN_REST: f64 = 3.0;
/// A loop gets no strips if they save less than this part of its function's time.
const LEAST_SHARE: f64 = 0.0005;
/// The instructions that strips may add beyond a quarter of the program's own, since cc takes long over each.
const FREE_GROWTH: usize = 5000;

/// `is_eager` ignores the estimate.
pub(super) fn run(program: &mut Program, is_eager: bool) -> usize {
    let mut planner = Planner {
        functions: &program.functions,
        supply: &program.supply,
        is_eager,
        costs: Costs::default(),
        plans: FxHashMap::default(),
    };
    program.all_functions().for_each(|function| planner.function(function));
    let mut plans = planner.plans;
    if !is_eager {
        keep_best(
            &mut plans,
            FREE_GROWTH + program.all_functions().map(|it| count(&it.body)).sum::<usize>() / 4,
        );
    }
    let changes = plans.len();
    program.for_each_body(|body, supply| {
        replace_loops(body, &mut |loop_, origin| {
            let Plan { strip, least_bytes, .. } = plans.remove(&loop_.counter)?;
            Some(strip.before(loop_, least_bytes, Writer::new(supply, origin)))
        })
    });
    changes
}

/// Those that save the most for their size, as far as there is room for their instructions.
fn keep_best(plans: &mut FxHashMap<Var, Plan>, mut room: usize) {
    let worth = |plan: &Plan| plan.saving / (1 + count(&plan.strip.body)) as f64;
    let ranked = plans
        .drain()
        .sorted_by(|one, other| worth(&other.1).total_cmp(&worth(&one.1)).then(one.0.cmp(&other.0)));
    plans.extend(
        ranked
            .filter(|(_, plan)| room.checked_sub(count(&plan.strip.body)).map(|left| room = left).is_some()),
    );
}

struct Planner<'a> {
    functions: &'a [Function],
    supply: &'a Supply,
    is_eager: bool,
    costs: Costs,
    /// By the counters of the loops.
    plans: FxHashMap<Var, Plan>,
}

struct Plan {
    strip: Strip,
    /// The size of the smallest registers with which it pays.
    least_bytes: i64,
    /// The cycles that it saves on the largest: in one run of its loop, and once its function is planned, in a call of that.
    saving: f64,
}

/// What a block has inside.
#[derive(Clone, Copy, Default)]
struct Contents {
    levels: usize,
    /// Whether a strip has arrays of its own. Those of a loop around it would be far larger.
    has_private_arrays: bool,
}

impl Planner<'_> {
    fn function(&mut self, function: &Function) {
        self.block(&function.body);
        if !self.is_eager {
            self.drop_cold(&function.body, 1.0, LEAST_SHARE * self.costs.of_block(&function.body));
        }
    }

    /// The block runs so many times.
    fn drop_cold(&mut self, block: &Block, times: f64, least_saving: f64) {
        for Instr { kind, .. } in block {
            if let Kind::For(loop_) = kind
                && let Some(plan) = self.plans.get_mut(&loop_.counter)
            {
                plan.saving *= times;
                if plan.saving < least_saving {
                    self.plans.remove(&loop_.counter);
                }
            }
            kind.blocks()
                .into_iter()
                .for_each(|nested| self.drop_cold(nested, times * cost::repetitions(kind), least_saving));
        }
    }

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
        if !self.is_eager && Costs::default().of_loop(&flat)[LARGEST] < LEAST_GAIN_IN_REST * plain[LARGEST] {
            for_each_var(&loop_.body, &mut |var, role| {
                _ = (role == Role::Binds).then(|| self.plans.remove(&var))
            });
        }
        let plan = Plan { strip, least_bytes: REGISTER_BYTES[least], saving: plain[LARGEST] - fast[LARGEST] };
        Some(&self.plans.entry(loop_.counter).or_insert(plan).strip)
    }
}
