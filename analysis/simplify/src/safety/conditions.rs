//! Emits the arithmetic of guards. No overflow can make a condition true, as long as counts and sizes are
//! not negative.

use ir::prim::BinKind::{self, *};
use ir::prim::UnKind;
use ir::*;

pub(super) struct Conditions<'a>(pub(super) &'a mut Builder);

impl Conditions<'_> {
    pub(super) fn is_nonzero(&mut self, x: Operand, ty: PrimType) -> Operand {
        self.0.binary(ULt.at(ty), Scalar::zero(ty).into(), x)
    }

    pub(super) fn is_size(&mut self, x: Operand) -> Operand {
        self.op(SLe, Operand::i64(0), x)
    }

    pub(super) fn slice_fits(&mut self, slice: &Slice, shape: &[Operand]) -> Operand {
        let mut fits = truth(true);
        for (dim, &size) in slice.dims.iter().zip(shape).filter(|&(dim, &size)| *dim != DimIndex::whole(size))
        {
            let inside = match *dim {
                DimIndex::Fix(index) => self.stays_below(index, &[], size),
                DimIndex::Range { start, count, stride } => self.stays_below(start, &[[count, stride]], size),
            };
            fits = self.and(fits, inside);
        }
        self.or_empty(fits, &slice.shape())
    }

    pub(super) fn flat_slice_fits(&mut self, slice: &FlatSlice, size: Operand) -> Operand {
        let fits = self.stays_below(slice.offset, &slice.dims, size);
        self.or_empty(fits, &slice.shape())
    }

    pub(super) fn reshape_fits(&mut self, old: &[Operand], reshape: &Reshape) -> Operand {
        let mut fits = truth(true);
        if reshape.is_coercion() {
            for (&old, &new) in old.iter().zip(&reshape.shape) {
                fits = self.and_equal(fits, old, new);
            }
        } else {
            let mut count = Operand::i64(1);
            for &size in &reshape.shape {
                let is_exact = self.product_is_exact(count, size);
                (fits, count) = (self.and(fits, is_exact), self.times(count, size));
            }
            let old_count = old.iter().fold(Operand::i64(1), |count, &size| self.times(count, size));
            fits = self.and_equal(fits, old_count, count);
        }
        self.or_empty(fits, &reshape.shape)
    }

    /// The sum of the sizes, and whether that is `expected`.
    pub(super) fn add_up_to(&mut self, sizes: &[Operand], expected: Operand) -> (Operand, Operand) {
        let (mut total, mut is_exact) = (sizes[0], truth(true));
        for &size in &sizes[1..] {
            total = self.op(Add, total, size);
            let is_size = self.is_size(total);
            is_exact = self.and(is_exact, is_size);
        }
        (total, self.and_equal(is_exact, total, expected))
    }

    pub(super) fn and(&mut self, x: Operand, y: Operand) -> Operand {
        self.connect(LogAnd, true, x, y)
    }

    /// Whether all that these counts and strides reach from `start` is in `0..size`, if no count is 0.
    fn stays_below(&mut self, start: Operand, dims: &[[Operand; 2]], size: Operand) -> Operand {
        let mut inside = self.op(ULt, start, size);
        let (mut low, mut high) = (start, start);
        for &[count, stride] in dims {
            let steps = self.op(Sub, count, Operand::i64(1));
            let distance = match stride.as_int() {
                Some(stride) => Operand::i64(stride.wrapping_abs()),
                None => {
                    self.0.scalar("distance", PrimType::I64, Exp::Un(UnKind::Abs.at(PrimType::I64), stride))
                }
            };
            let is_exact = self.product_is_exact(distance, steps);
            inside = self.and(inside, is_exact);
            let last = self.times(stride, steps);
            let ends = if dims.len() == 1 {
                vec![self.op(Add, start, last)]
            } else {
                let [down, up] = [SMin, SMax].map(|kind| self.op(kind, last, Operand::i64(0)));
                (low, high) = (self.op(Add, low, down), self.op(Add, high, up));
                vec![low, high]
            };
            for end in ends {
                let is_below = self.op(ULt, end, size);
                inside = self.and(inside, is_below);
            }
        }
        inside
    }

    /// Whether `x * y` is at most the largest `i64`. `x` is unsigned.
    fn product_is_exact(&mut self, x: Operand, y: Operand) -> Operand {
        if matches!(x.as_int(), Some(0 | 1)) {
            return truth(true);
        }
        let divisor = self.op(UMax, x, Operand::i64(1));
        let limit = self.op(UDivSafe, Operand::i64(i64::MAX), divisor);
        self.op(ULe, y, limit)
    }

    /// An array without elements is never read, so nothing can be wrong with it.
    fn or_empty(&mut self, mut condition: Operand, shape: &[Operand]) -> Operand {
        for &size in shape {
            if condition != truth(true) {
                let is_zero = self.op(Eq, size, Operand::i64(0));
                condition = self.connect(LogOr, false, condition, is_zero);
            }
        }
        condition
    }

    fn and_equal(&mut self, condition: Operand, x: Operand, y: Operand) -> Operand {
        let equal = if x == y { truth(true) } else { self.op(Eq, x, y) };
        self.and(condition, equal)
    }

    fn connect(&mut self, kind: BinKind, neutral: bool, x: Operand, y: Operand) -> Operand {
        match [x, y].map(|operand| operand == truth(neutral)) {
            [true, _] => y,
            [_, true] => x,
            _ => self.0.binary(kind.at(PrimType::Bool), x, y),
        }
    }

    fn times(&mut self, x: Operand, y: Operand) -> Operand {
        if x == Operand::i64(1) { y } else { self.op(Mul, x, y) }
    }

    fn op(&mut self, kind: BinKind, x: Operand, y: Operand) -> Operand {
        self.0.binary(kind.at(PrimType::I64), x, y)
    }
}

pub(super) fn truth(value: bool) -> Operand {
    Scalar::bool(value).into()
}
