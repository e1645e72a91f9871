//! Guesses the cycles that code takes, to choose between shapes of a loop. The figures are those of a recent x86 core.

use ir::prim::{BinKind, BuiltinKind};
use ir::{BinOp, Builtin, PrimType};
use rustc_hash::FxHashMap;

use super::scalars::calls_library;
use super::strip::Strip;
use crate::code::{Atom, Block, Class, Expr, For, Hint, Kind, Op, Place, Var, Width};
use crate::walk::{Role, any_instr, for_each_instr, mentions, with_role};

/// Of the vector registers of the targets.
pub(super) const REGISTER_BYTES: [i64; 3] = [16, 32, 64];
pub(super) const LARGEST: usize = REGISTER_BYTES.len() - 1;
/// For each target.
pub(super) type Cycles = [f64; REGISTER_BYTES.len()];

const UNKNOWN_TRIPS: f64 = 64.0;
const WHILE_TRIPS: f64 = 16.0;
/// What an iteration takes at least if a float depends on the one before.
const FLOAT_LATENCY: f64 = 3.0;
/// How many times as long a result takes to arrive as its operation keeps the processor busy.
const LATENCY_FACTOR: f64 = 5.0;
const LOOP_ENTRY: f64 = 6.0;

#[derive(Default)]
pub(super) struct Costs {
    /// Of the loops that get strips, by their counters.
    settled: FxHashMap<Var, Cycles>,
}

/// For one target.
#[derive(Clone, Copy)]
struct Estimate<'a> {
    costs: &'a Costs,
    target: usize,
    /// Inside a strip.
    width: Option<Width>,
}

impl Costs {
    pub(super) fn settle(&mut self, loop_: &For, cycles: Cycles) {
        self.settled.insert(loop_.counter, cycles);
    }

    pub(super) fn of_block(&self, block: &Block) -> f64 {
        Estimate { costs: self, target: LARGEST, width: None }.block(block)
    }

    pub(super) fn of_loop(&self, loop_: &For) -> Cycles {
        std::array::from_fn(|target| Estimate { costs: self, target, width: None }.loop_(loop_))
    }

    pub(super) fn of_strips(&self, loop_: &For, strip: &Strip) -> Cycles {
        let plain = self.of_loop(loop_);
        std::array::from_fn(|target| {
            let estimate = Estimate { costs: self, target, width: Some(strip.width) };
            let (trips, lanes) = (trips(loop_), estimate.lanes());
            let strips = if strip.is_repeatable && trips >= lanes {
                (trips / lanes).ceil()
            } else {
                (trips / lanes).floor()
            };
            let rest = (1.0 - strips * lanes / trips).max(0.0) * plain[target];
            LOOP_ENTRY + strips * (1.0 + estimate.block(&strip.body)) + rest
        })
    }
}

impl Estimate<'_> {
    fn lanes(self) -> f64 {
        (REGISTER_BYTES[self.target] / self.width.unwrap_or(Width::Narrow) as i64) as f64
    }

    fn block(self, block: &Block) -> f64 {
        block.iter().map(|instr| self.instr(&instr.kind)).sum()
    }

    fn instr(self, kind: &Kind) -> f64 {
        match kind {
            Kind::Let(var, Expr::Op(op, args)) => self.op(*var, *op, args),
            Kind::Let(_, Expr::Atom(_)) | Kind::Declare(_) | Kind::Assign(..) | Kind::Literal(..) => 0.0,
            Kind::Let(var, Expr::Load(_)) | Kind::Store(_, Atom::Var(var)) if var.class == Class::Lanes => {
                1.0
            }
            Kind::Alloc(..) | Kind::Release(_) | Kind::Grow(..) => 5.0,
            Kind::Copy { count, .. } => {
                LOOP_ENTRY + count.as_const().map_or(UNKNOWN_TRIPS, |it| it as f64) / 8.0
            }
            Kind::Call { .. } | Kind::Trace { .. } => 50.0,
            // In a strip, most branches without an alternative are taken by some lane.
            Kind::If(_, then, otherwise) if self.width.is_some() && otherwise.is_empty() => {
                0.5 + 0.9 * self.block(then)
            }
            Kind::If(_, then, otherwise) => 1.0 + (self.block(then) + self.block(otherwise)) / 2.0,
            Kind::For(loop_) => self.loop_(loop_),
            // A strip goes on as long as its slowest lane.
            Kind::While(_, body) => {
                WHILE_TRIPS * self.iteration(body) * if self.width.is_some() { 1.3 } else { 1.0 }
            }
            Kind::Share(share) => self.block(&share.body),
            _ => 0.45,
        }
    }

    fn loop_(self, loop_: &For) -> f64 {
        if let Some(cycles) = self.costs.settled.get(&loop_.counter) {
            return cycles[self.target];
        }
        match loop_.hint {
            Hint::EachLane { unrolls } => {
                self.lanes() * (self.block(&loop_.body) + if unrolls { 0.3 } else { 0.7 })
            }
            Hint::Records => 0.1 * self.lanes() * self.block(&loop_.body),
            Hint::Fields => 2.0 * loop_.body.len() as f64,
            _ if self.width.is_none() && suits_cc(loop_) => {
                let is_wide =
                    mentions(&loop_.body, |var, role| role == Role::Binds && var.ty == PrimType::F64);
                let lanes = self.lanes() / if is_wide { 2.0 } else { 1.0 };
                2.0 * LOOP_ENTRY + trips(loop_) * 2.0 * (0.3 + self.block(&loop_.body)) / lanes
            }
            _ => LOOP_ENTRY / 2.0 + trips(loop_) * self.iteration(&loop_.body),
        }
    }

    fn iteration(self, body: &Block) -> f64 {
        let carries_a_float =
            body.iter().any(|instr| matches!(instr.kind, Kind::Assign(var, _) if var.ty.is_float()));
        (0.3 + self.block(body)).max(if carries_a_float { FLOAT_LATENCY } else { 0.0 })
    }

    fn op(self, result: Var, op: Op, args: &[Atom]) -> f64 {
        let is_constant_division = op.divides_integers() && args[1].as_int().is_some();
        let scalar = match op {
            _ if calls_library(op) => 20.0,
            _ if is_constant_division => 1.5,
            _ if op.divides_integers() => 8.0,
            Op::Binary(BinOp { kind: BinKind::FDiv, .. }) => 3.5,
            Op::Builtin(Builtin { kind: BuiltinKind::Sqrt | BuiltinKind::Rsqrt, .. }) => 4.5,
            Op::Any | Op::All => 1.0,
            _ => 0.35,
        };
        if result.class != Class::Lanes {
            return scalar;
        }
        let is_long = result.ty == PrimType::I64 || args.iter().any(|arg| arg.ty() == PrimType::I64);
        // The smallest registers can do little with long integers but add them.
        let for_long = match (is_long, self.width, self.target) {
            (false, ..) => 1.0,
            (true, Some(Width::Narrow), _) | (true, _, 0) => 3.0,
            (true, ..) => 1.2,
        };
        match op {
            _ if is_constant_division && is_long => 2.0 * self.lanes(),
            Op::Splat => 0.3,
            _ => 1.6 * scalar * for_long,
        }
    }
}

/// Whether a strip has a loop whose running values take far longer to arrive than to compute.
pub(super) fn waits_mostly(strip: &Block, width: Width) -> bool {
    let estimate = Estimate { costs: &Costs::default(), target: LARGEST, width: Some(width) };
    any_instr(strip, &mut |kind| {
        let Kind::For(loop_) = kind else { return false };
        let mut arrivals: FxHashMap<Var, f64> =
            with_role(&loop_.body, Role::Assigns).into_iter().map(|var| (var, 0.0)).collect();
        let mut latest: f64 = 0.0;
        for kind in loop_.body.iter().map(|instr| &instr.kind) {
            let mut start = None;
            kind.for_each_var(&mut |var, role| {
                start = arrivals
                    .get(&var)
                    .filter(|_| role == Role::Reads)
                    .map(|time| time.max(start.unwrap_or(0.0)))
                    .or(start)
            });
            match (kind, start) {
                (Kind::Let(var, _), Some(start)) => {
                    _ = arrivals.insert(*var, start + LATENCY_FACTOR * estimate.instr(kind))
                }
                (Kind::Assign(..), Some(start)) => latest = latest.max(start),
                _ => {}
            }
        }
        latest > 2.0 * estimate.block(&loop_.body)
    })
}

/// How often the instruction runs its blocks.
pub(super) fn repetitions(kind: &Kind) -> f64 {
    match kind {
        Kind::For(loop_) => trips(loop_),
        Kind::While(..) => WHILE_TRIPS,
        _ => 1.0,
    }
}

fn trips(loop_: &For) -> f64 {
    let unknown = match loop_.hint {
        Hint::Rare => 1.0,
        Hint::Rest => 4.0,
        _ => UNKNOWN_TRIPS,
    };
    loop_.trip_count().map_or(unknown, |count| count as f64)
}

/// Whether the C compiler can be trusted to vectorise the loop. It then takes more elements at once if they are small.
pub(super) fn suits_cc(loop_: &For) -> bool {
    let is_plain = |kind: &Kind| match kind {
        Kind::Let(_, Expr::Op(op, args)) => {
            !calls_library(*op)
                && (!op.divides_integers() || (args[1].as_int().is_some() && args[1].ty() != PrimType::I64))
        }
        Kind::If(_, then, otherwise) => [then, otherwise]
            .iter()
            .all(|block| !mentions(block, |_, role| matches!(role, Role::Loads | Role::Stores))),
        _ => matches!(kind, Kind::Let(..) | Kind::Declare(_) | Kind::Assign(..) | Kind::Store(..)),
    };
    if any_instr(&loop_.body, &mut |kind| !is_plain(kind)) {
        return false;
    }
    let (Some(carried), bound) = (loop_.carried(), with_role(&loop_.body, Role::Binds)) else { return false };
    let is_regular = |place: &Place| {
        place.index.variables().all(|var| !bound.contains(&var))
            && place.index.stride(loop_.counter).is_some_and(|stride| stride.as_const().is_some())
    };
    let mut suits = carried.iter().all(|var| var.home().is_none() && !var.ty.is_float());
    for_each_instr(&loop_.body, &mut |instr| match &instr.kind {
        Kind::Let(_, Expr::Load(from)) => suits &= is_regular(from),
        // A running value that is stored is that of a scan.
        Kind::Store(to, value) => {
            suits &= is_regular(to) && !value.as_var().is_some_and(|var| carried.contains(&var))
        }
        _ => {}
    });
    suits
}
