//! What is known of the values of integers, to decide comparisons and so drop checks that cannot fail.
//!
//! Each fact holds wherever its variable is in scope. That some array has a size says nothing of that
//! size here, unless the array is a parameter: the array may turn out to be dead, and its checks with it.

use ir::prim::{BinKind, ConvKind};
use ir::*;

use super::Rewriter;

#[derive(Default)]
pub(super) struct Ranges {
    intervals: TagMap<Interval>,
    /// An operand that the variable is less than.
    below: TagMap<Operand>,
}

/// Both ends are included. They are wide, so that arithmetic on them shows an overflow.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub(super) low: i128,
    pub(super) high: i128,
}

impl Interval {
    fn of_type(ty: PrimType) -> Interval {
        let half = 1 << (ty.bit_width() - 1);
        Interval { low: -half, high: half - 1 }
    }

    fn from_zero_to(high: i128) -> Interval {
        Interval { low: 0, high: high.max(0) }
    }

    fn spanning(ends: [i128; 4]) -> Interval {
        Interval {
            low: ends.into_iter().fold(ends[0], i128::min),
            high: ends.into_iter().fold(ends[0], i128::max),
        }
    }
}

impl Ranges {
    pub(super) fn new(params: &[Binding]) -> Ranges {
        let mut ranges = Ranges::default();
        params
            .iter()
            .flat_map(|param| param.ty.shape())
            .filter_map(Operand::as_var)
            .for_each(|size| ranges.learn_size(size));
        ranges
    }

    pub(super) fn of(&self, operand: Operand, ty: PrimType) -> Interval {
        match (operand.as_int(), operand.as_var().and_then(|name| self.intervals.get(&name.tag))) {
            (Some(value), _) => Interval { low: value.into(), high: value.into() },
            (_, known) => known.copied().unwrap_or(Interval::of_type(ty)),
        }
    }

    /// Whether `x + gap <= y`, where `gap` is 0 or 1, if that is known.
    pub(super) fn is_below(&self, x: Operand, y: Operand, gap: i128, ty: PrimType) -> Option<bool> {
        let (a, b) = (self.of(x, ty), self.of(y, ty));
        let is_less =
            |x: Operand, y: Operand| x.as_var().is_some_and(|name| self.below.get(&name.tag) == Some(&y));
        if x == y {
            Some(gap == 0)
        } else if a.high + gap <= b.low || is_less(x, y) {
            Some(true)
        } else {
            (a.low + gap > b.high || is_less(y, x)).then_some(false)
        }
    }

    pub(super) fn learn(&mut self, stm: &Stm) {
        let [Binding { name, ty, .. }] = &stm.pattern[..] else { return };
        let Some(ty) = ty.as_prim().filter(|ty| ty.is_int()) else { return };
        let whole = Interval::of_type(ty);
        if let Some(interval) =
            self.result(&stm.exp, ty).filter(|found| whole.low <= found.low && found.high <= whole.high)
        {
            self.intervals.insert(name.tag, interval);
            if let Some(bound) = self.strict_bound(&stm.exp, ty) {
                self.below.insert(name.tag, bound);
            }
        }
    }

    fn learn_size(&mut self, size: Name) {
        self.intervals.insert(size.tag, Interval::from_zero_to(i64::MAX.into()));
    }

    /// `0 <= index < bound`
    fn learn_index(&mut self, index: &Binding, bound: Operand) {
        let Some(ty) = index.ty.as_prim() else { return };
        self.intervals.insert(index.name.tag, Interval::from_zero_to(self.of(bound, ty).high - 1));
        self.below.insert(index.name.tag, bound);
    }

    /// The interval of the result if nothing overflows.
    fn result(&self, exp: &Exp, ty: PrimType) -> Option<Interval> {
        use BinKind::*;
        let (op, x, y) = match *exp {
            Exp::Bin(op, x, y) => (op, self.of(x, ty), self.of(y, ty)),
            Exp::Conv(op, x) => {
                return match op.kind {
                    ConvKind::BToI => Some(Interval::from_zero_to(1)),
                    ConvKind::ZExt if self.of(x, op.from).low < 0 => {
                        Some(Interval::from_zero_to((1 << op.from.bit_width()) - 1))
                    }
                    ConvKind::SExt | ConvKind::ZExt => Some(self.of(x, op.from)),
                    _ => None,
                };
            }
            _ => return None,
        };
        Some(match op.kind {
            Add | AddNw => Interval { low: x.low + y.low, high: x.high + y.high },
            Sub | SubNw => Interval { low: x.low - y.high, high: x.high - y.low },
            Mul | MulNw => {
                Interval::spanning([x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high])
            }
            SMin => Interval { low: x.low.min(y.low), high: x.high.min(y.high) },
            SMax => Interval { low: x.low.max(y.low), high: x.high.max(y.high) },
            SMod | UMod if y.low > 0 => Interval::from_zero_to(y.high - 1),
            SRem if y.low > 0 && x.low >= 0 => Interval::from_zero_to(y.high - 1),
            SDiv | SQuot | UDiv if y.low > 0 && x.low >= 0 => {
                Interval { low: x.low / y.high, high: x.high / y.low }
            }
            And if x.low >= 0 || y.low >= 0 => Interval::from_zero_to(
                [x, y].iter().filter(|side| side.low >= 0).map(|side| side.high).min()?,
            ),
            AShr | LShr if x.low >= 0 => Interval::from_zero_to(x.high),
            _ => return None,
        })
    }

    /// An operand that the result is less than, given that it does not overflow.
    fn strict_bound(&self, exp: &Exp, ty: PrimType) -> Option<Operand> {
        let Exp::Bin(op, x, y) = *exp else { return None };
        match op.kind {
            BinKind::Sub | BinKind::SubNw if self.of(y, ty).low > 0 => Some(x),
            BinKind::Sub | BinKind::SubNw if self.of(y, ty).low == 0 => {
                self.below.get(&x.as_var()?.tag).copied()
            }
            BinKind::Add | BinKind::AddNw if self.of(x, ty).high < 0 => Some(y),
            BinKind::SMod => Some(y),
            _ => None,
        }
    }
}

impl Rewriter<'_, '_> {
    /// Learns the ranges of the indices that an expression binds for its bodies.
    pub(super) fn learn_indices(&mut self, exp: &Exp) {
        match (exp, exp.as_op()) {
            (Exp::Loop(loop_), _) => {
                if let LoopForm::For { index, bound } = &loop_.form
                    && self.type_of(*bound).agrees_with(&index.ty)
                {
                    self.ranges.learn_index(index, *bound);
                }
            }
            (_, Some(Op::Kernel(kernel))) => kernel
                .indices
                .iter()
                .zip(&kernel.sizes)
                .for_each(|(index, &size)| self.ranges.learn_index(index, size)),
            (_, Some(Op::Soac(soac))) if !matches!(soac.kind, SoacKind::Stream { .. }) => {
                for (param, &array) in soac.lambda.params.iter().zip(&soac.arrays) {
                    if self.counts_from_zero(array) {
                        self.ranges.learn_index(param, soac.width);
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether element `i` of the array is `i`.
    pub(super) fn counts_from_zero(&self, array: Name) -> bool {
        let exp = self.scope.definition(array).map(|(stm, _)| &stm.exp);
        matches!(exp, Some(Exp::Iota { start, step, .. }) if (*start, *step) == (Operand::i64(0), Operand::i64(1)))
    }
}
