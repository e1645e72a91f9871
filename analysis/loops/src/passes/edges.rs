//! Runs the *interior* of an innermost loop apart from its edges.
//!
//! A stencil asks whether it is at an edge, or wraps or clamps the index of a neighbour, and a bounds check compares an index
//! with a size. Each such test of the counter against a fixed value has one answer below that value, and one above. The
//! interior is where all have the answer that they are expected to have, and its bounds are computed before the loop. So a
//! wrong expectation costs only time. The iterations keep their order, and with it their first failure.

use ir::prim::{BinKind, ConvKind};
use ir::{PrimType, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use super::simplify::{LARGEST_OFFSET, as_sum};
use super::tidy;
use crate::code::{Atom, Block, Expr, For, Hint, Index, Instr, Kind, Op, Order, Var};
use crate::walk::{Substitution, for_each_block, for_each_instr, is_larger, replace_loops};
use crate::writer::{Supply, Writer, Writes};

/// The body is there twice afterwards.
const MOST_INSTRUCTIONS: usize = 600;
/// A branch that is decided may show further offsets of the counter.
const ROUNDS: usize = 3;
/// A test against a greater constant is not about the first iterations.
const WIDEST_MARGIN: i64 = 16;
/// Below this, the counter and its offsets fit an `i32`.
const NARROW_END: i64 = i32::MAX as i64 - LARGEST_OFFSET;

pub(super) fn run(body: &mut Block, supply: &Supply) -> usize {
    let (mut definitions, mut count) = (FxHashMap::default(), 0);
    for_each_instr(body, &mut |instr| {
        if let Kind::Let(var, expr) = &instr.kind {
            definitions.insert(*var, expr.clone());
        }
    });
    replace_loops(body, &mut |loop_, origin| {
        let split = split(loop_, &Roots(&definitions), Writer::new(supply, origin))?;
        count += 1;
        Some(split)
    });
    count
}

fn split(loop_: &For, roots: &Roots<'_>, mut out: Writer<'_>) -> Option<Block> {
    let is_wide_enough = matches!(loop_.counter.ty, PrimType::I32 | PrimType::I64);
    (is_wide_enough && !is_larger(&loop_.body, MOST_INSTRUCTIONS) && loop_.is_innermost()).then_some(())?;
    let counter = out.supply.twin(loop_.counter);
    let mut copy = Substitution::of(loop_.counter, counter);
    let mut inner = For { counter, body: copy.copy(&loop_.body, out.supply), ..loop_.clone() };
    let mut interior = Interior::new(roots, roots.of_end(&loop_.end)?);
    for _ in 0..ROUNDS {
        if !interior.decide_all(&mut inner) {
            break;
        }
        tidy(&mut inner.body, out.supply);
    }
    let Interior { above, below, has_decided, has_saved_a_division, .. } = interior;
    let (order, end) = (inner.order.clone(), out.index("end", &loop_.end));
    if has_decided && above.is_empty() && below.is_empty() {
        return Some(vec![Instr { kind: Kind::For(Box::new(inner)), origin: out.origin }]);
    }
    // Without a division, there is only a gain if what is left can be vectorised.
    (has_saved_a_division || (has_decided && inner.carried().is_some_and(|it| it.iter().all(is_integer))))
        .then_some(())?;

    let start = out.index("start", &loop_.start);
    let first = above.into_iter().fold(start, |first, least| out.binary(BinKind::SMax, first, least));
    let first = out.binary(BinKind::SMin, first, end);
    let mut last = end;
    for (limit, offset) in below {
        // No counter comes near these, and between them the sum does not overflow.
        let limit = out.convert(ConvKind::SExt, limit, PrimType::I64);
        let limit = out.binary(BinKind::SMin, limit, i64::MAX / 2);
        let limit = out.binary(BinKind::SMax, limit, i64::MIN / 2);
        let limit = out.binary(BinKind::Add, limit, offset);
        last = out.binary(BinKind::SMin, last, limit);
    }
    let last = out.binary(BinKind::SMax, last, first);
    // The two edges share their code.
    let side = out.supply.var("side", PrimType::I64);
    let sides = out.nested(|out| {
        let is_first = out.binary(BinKind::Eq, side, 0);
        let edge = [[start, last], [first, end]]
            .map(|[x, y]| out.op(Op::Select, PrimType::I64, &[is_first, x, y]).into());
        out.push_loop(loop_.counter, edge, Order::Sequential, Hint::Rare, loop_.body.clone());
        out.when(is_first, |out| {
            out.push_loop(counter, [first.into(), last.into()], order, Hint::None, inner.body)
        });
    });
    out.push_loop(side, [0.into(), 2.into()], Order::Sequential, Hint::Rare, sides);
    Some(out.block)
}

fn is_integer(var: &Var) -> bool {
    var.home().is_none() && !var.ty.is_float()
}

/// The definitions of a function's variables, to guess which of them are the same size.
struct Roots<'a>(&'a FxHashMap<Var, Expr>);

impl Roots<'_> {
    /// For a chunk, that of the whole loop.
    fn of_end(&self, end: &Index) -> Option<Atom> {
        let end = end.as_atom()?;
        Some(match end.as_var().and_then(|var| self.0.get(&var)) {
            Some(Expr::Op(Op::ChunkStart, args)) => args[2],
            _ => end,
        })
    }

    /// What the value is made of by conversions and small offsets.
    fn of(&self, atom: Atom) -> Option<Var> {
        let source = |var: &Var| match self.0.get(var)? {
            Expr::Op(Op::Convert(op), args) if op.kind == ConvKind::SExt => args[0].as_var(),
            expr => Some(as_sum(expr)?.0),
        };
        std::iter::successors(atom.as_var(), source).take(WIDEST_MARGIN as usize).last()
    }
}

/// Where the interior lies, seen from the value that the counter is tested against.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Above,
    Below,
}

struct Interior<'a> {
    roots: &'a Roots<'a>,
    /// The counter never reaches this.
    extent: Atom,
    /// The counter is at least each of these.
    above: Vec<i64>,
    /// The counter is less than each of these sums.
    below: Vec<(Atom, i64)>,
    /// The variables that are the counter plus a constant.
    offsets: FxHashMap<Var, i64>,
    /// Whether one of those has 32 bits.
    is_narrow: bool,
    has_decided: bool,
    has_saved_a_division: bool,
}

impl<'a> Interior<'a> {
    fn new(roots: &'a Roots<'a>, extent: Atom) -> Interior<'a> {
        let (above, below, offsets, is_narrow, has_decided, has_saved_a_division) = Default::default();
        Interior { roots, extent, above, below, offsets, is_narrow, has_decided, has_saved_a_division }
    }

    /// Tells whether it found a test.
    fn decide_all(&mut self, loop_: &mut For) -> bool {
        let (changing, checked) = (loop_.changing(), checked(&loop_.body));
        let mut answers = FxHashMap::default();
        let mut has_found = false;
        self.offsets.insert(loop_.counter, 0);
        for_each_instr(&loop_.body, &mut |instr| {
            let Kind::Let(var, expr) = &instr.kind else { return };
            let answer = self.decide(expr, &changing, checked.contains(var));
            has_found |= answer.is_some();
            let expr = answer.map(Expr::Atom).unwrap_or_else(|| expr.clone());
            let offset = self.offset(&expr).filter(|_| matches!(var.ty, PrimType::I32 | PrimType::I64));
            self.offsets.extend(offset.map(|offset| (*var, offset)));
            self.is_narrow |= offset.is_some() && var.ty == PrimType::I32;
            match offset.filter(|_| var.ty == PrimType::I64) {
                Some(offset) => {
                    _ = answers.insert(*var, Expr::Index(Index::from(loop_.counter) + offset.into()))
                }
                None => answers.extend(answer.map(|_| (*var, expr))),
            }
        });
        if has_found {
            self.has_decided = true;
            if self.is_narrow {
                self.require_below(NARROW_END.into(), 0);
            }
            for_each_block(&mut loop_.body, &mut |block| {
                for instr in block {
                    if let Kind::Let(var, expr) = &mut instr.kind
                        && let Some(answer) = answers.remove(var)
                    {
                        *expr = answer;
                    }
                }
            });
        }
        has_found
    }

    fn offset(&self, expr: &Expr) -> Option<i64> {
        let (base, constant) = match expr {
            Expr::Atom(atom) => (atom.as_var()?, 0),
            Expr::Op(Op::Convert(op), args) if op.kind == ConvKind::SExt => (args[0].as_var()?, 0),
            _ => as_sum(expr)?,
        };
        Some(self.offsets.get(&base)? + constant).filter(|sum| sum.abs() < LARGEST_OFFSET)
    }

    /// The value in the interior, which is narrowed to make it so.
    fn decide(&mut self, expr: &Expr, changing: &FxHashSet<Var>, is_checked: bool) -> Option<Atom> {
        use BinKind::*;
        let Expr::Op(Op::Binary(op), args) = expr else { return None };
        let offset_of = |atom: Atom| self.offsets.get(&atom.as_var()?).copied();
        let is_left = offset_of(args[0]).is_some();
        let [moving, fixed] = if is_left { [args[0], args[1]] } else { [args[1], args[0]] };
        let offset =
            offset_of(moving).filter(|_| fixed.as_var().is_none_or(|var| !changing.contains(&var)))?;
        let side = self.side(fixed, is_checked && is_left)?;
        // Whether the answer is the same where the two are equal.
        let (may_touch, answer): (bool, Atom) = match op.kind {
            Eq => (false, Scalar::bool(false).into()),
            SLt | SLe => {
                let holds = (side == Side::Below) == is_left;
                (holds == (op.kind == SLe), Scalar::bool(holds).into())
            }
            SMin | SMax => (true, if (side == Side::Below) == (op.kind == SMin) { moving } else { fixed }),
            ULt | SMod | SModSafe | SRem | UMod if is_left && side == Side::Below => {
                self.require_above(-offset);
                self.has_saved_a_division |= op.kind != ULt;
                (false, if op.kind == ULt { Scalar::bool(true).into() } else { moving })
            }
            _ => return None,
        };
        match side {
            Side::Above => self.require_above(fixed.as_int()? - offset + i64::from(!may_touch)),
            Side::Below => self.require_below(fixed, i64::from(may_touch) - offset),
        }
        Some(answer)
    }

    fn side(&self, fixed: Atom, is_checked_size: bool) -> Option<Side> {
        let is_near = |x: i64, y: i64| x.abs_diff(y) <= WIDEST_MARGIN as u64;
        match (fixed.as_int(), self.extent.as_int()) {
            _ if is_checked_size => Some(Side::Below),
            (Some(fixed), Some(extent)) if is_near(fixed, extent) && fixed > extent / 2 => Some(Side::Below),
            (Some(fixed), _) => is_near(fixed, 0).then_some(Side::Above),
            (None, _) => (self.roots.of(fixed) == self.roots.of(self.extent)).then_some(Side::Below),
        }
    }

    fn require_above(&mut self, least: i64) {
        self.above.extend((least > 0 && !self.above.contains(&least)).then_some(least));
    }

    fn require_below(&mut self, limit: Atom, offset: i64) {
        let room =
            limit.as_int().zip(self.extent.as_int()).map(|(limit, extent)| limit.saturating_sub(extent));
        let is_implied =
            room.or((limit == self.extent).then_some(0)).is_some_and(|room| room.saturating_add(offset) >= 0);
        self.below.extend((!is_implied && !self.below.contains(&(limit, offset))).then_some((limit, offset)));
    }
}

/// The tests that must hold for a check to pass.
fn checked(body: &Block) -> FxHashSet<Var> {
    let (mut kinds, mut checked) = (Vec::new(), FxHashSet::default());
    for_each_instr(body, &mut |instr| kinds.push(&instr.kind));
    for kind in kinds.into_iter().rev() {
        match kind {
            Kind::Check(condition, _) => checked.extend(condition.as_var()),
            Kind::Let(var, Expr::Op(Op::Binary(op), args))
                if op.kind == BinKind::LogAnd && checked.contains(var) =>
            {
                checked.extend(args.iter().filter_map(|arg| arg.as_var()))
            }
            _ => {}
        }
    }
    checked
}
