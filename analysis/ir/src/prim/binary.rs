//! Arithmetic and comparisons on two scalars of one type.

use super::{PrimType, Scalar, operations};

operations! {
    /// `add32(x_1, y_2)`
    BinOp, BinKind {
        Add "add" Int, Sub "sub" Int, Mul "mul" Int,
        /// The `_nw` forms promise not to overflow. They wrap all the same.
        AddNw "add_nw" Int, SubNw "sub_nw" Int, MulNw "mul_nw" Int,
        UDiv "udiv" Int, UDivUp "udiv_up" Int, UMod "umod" Int,
        SDiv "sdiv" Int, SDivUp "sdiv_up" Int, SMod "smod" Int, SQuot "squot" Int, SRem "srem" Int,
        /// The `_safe` forms give 0 for a divisor of 0.
        UDivSafe "udiv_safe" Int, UDivUpSafe "udiv_up_safe" Int, UModSafe "umod_safe" Int,
        SDivSafe "sdiv_safe" Int, SDivUpSafe "sdiv_up_safe" Int, SModSafe "smod_safe" Int,
        SQuotSafe "squot_safe" Int, SRemSafe "srem_safe" Int,
        SMin "smin" Int, SMax "smax" Int, UMin "umin" Int, UMax "umax" Int,
        /// A shift uses the low 6 bits of its amount at 64 bits, and the low 5 otherwise.
        Shl "shl" Int, LShr "lshr" Int, AShr "ashr" Int,
        And "and" Int, Or "or" Int, Xor "xor" Int,
        /// The exponent is unsigned.
        Pow "pow" Int,
        FAdd "fadd" Float, FSub "fsub" Float, FMul "fmul" Float, FDiv "fdiv" Float, FMod "fmod" Float,
        /// `fmin` and `fmax` give the operand that is not NaN, and the first of two equal ones.
        FMin "fmin" Float, FMax "fmax" Float, FPow "fpow" Float,
        LogAnd "logand" Bool, LogOr "logor" Bool,
        Eq "eq_" Any, ULt "ult" Int, ULe "ule" Int, SLt "slt" Int, SLe "sle" Int,
        FLt "lt" Float, FLe "le" Float, LLt "llt" Bool, LLe "lle" Bool,
    }
}

use BinKind::*;

impl BinKind {
    pub fn is_comparison(self) -> bool {
        self as u8 >= Eq as u8
    }

    /// Whether this is a division or remainder that fails for a divisor of 0.
    pub fn needs_nonzero_divisor(self) -> bool {
        matches!(self, UDiv | UDivUp | UMod | SDiv | SDivUp | SMod | SQuot | SRem)
    }

    pub fn is_commutative(self) -> bool {
        matches!(self, Add | AddNw | Mul | MulNw | SMin | SMax | UMin | UMax | And | Or | Xor)
            || matches!(self, FAdd | FMul | LogAnd | LogOr | Eq)
    }
}

impl BinOp {
    pub fn result_type(self) -> PrimType {
        if self.kind.is_comparison() { PrimType::Bool } else { self.ty }
    }

    pub fn fold(self, x: Scalar, y: Scalar) -> Option<Scalar> {
        self.apply(x.bits, y.bits).map(|bits| Scalar::from_bits(self.result_type(), bits))
    }

    /// `None` is a division by zero.
    #[inline(always)]
    pub fn apply(self, x: u64, y: u64) -> Option<u64> {
        let ty = self.ty;
        let (sx, sy) = (x as i64, y as i64);
        let shift = y & if ty == PrimType::I64 { 63 } else { 31 };
        // One rounding of the exact `f64` result is the same as the operation in the narrower type.
        let float = |op: fn(f64, f64) -> f64| ty.round(op(ty.widen(x), ty.widen(y)));
        let rounded_up = || ty.wrap(x.wrapping_add(y).wrapping_sub(1));
        Some(match self.kind {
            Add | AddNw => ty.wrap(x.wrapping_add(y)),
            Sub | SubNw => ty.wrap(x.wrapping_sub(y)),
            Mul | MulNw => ty.wrap(x.wrapping_mul(y)),
            UDiv | UDivUp | UMod | SDiv | SDivUp | SMod | SQuot | SRem if y == 0 => return None,
            UDivSafe | UDivUpSafe | UModSafe | SDivSafe | SDivUpSafe | SModSafe | SQuotSafe | SRemSafe
                if y == 0 =>
            {
                0
            }
            UDiv | UDivSafe => ty.wrap(ty.unsigned(x) / ty.unsigned(y)),
            UDivUp | UDivUpSafe => ty.wrap(ty.unsigned(rounded_up()) / ty.unsigned(y)),
            UMod | UModSafe => ty.wrap(ty.unsigned(x) % ty.unsigned(y)),
            SDiv | SDivSafe => ty.wrap(floor_div(sx, sy) as u64),
            SDivUp | SDivUpSafe => ty.wrap(floor_div(rounded_up() as i64, sy) as u64),
            SMod | SModSafe => sx.wrapping_sub(floor_div(sx, sy).wrapping_mul(sy)) as u64,
            SQuot | SQuotSafe => ty.wrap(sx.wrapping_div(sy) as u64),
            SRem | SRemSafe => sx.wrapping_rem(sy) as u64,
            SMin => sx.min(sy) as u64,
            SMax => sx.max(sy) as u64,
            // Sign extension keeps the unsigned order.
            UMin => x.min(y),
            UMax => x.max(y),
            Shl => ty.wrap(x << shift),
            LShr => ty.wrap(ty.unsigned(x) >> shift),
            AShr => (sx >> shift) as u64,
            And | LogAnd => x & y,
            Or | LogOr => x | y,
            Xor => x ^ y,
            Pow => ty.wrap(power(x, ty.unsigned(y))),
            FAdd => float(|x, y| x + y),
            FSub => float(|x, y| x - y),
            FMul => float(|x, y| x * y),
            FDiv => float(|x, y| x / y),
            FMod => float(|x, y| x % y),
            FMin => float(|x, y| if y < x || x.is_nan() { y } else { x }),
            FMax => float(|x, y| if y > x || x.is_nan() { y } else { x }),
            FPow => float(f64::powf),
            Eq if ty.is_float() => (ty.widen(x) == ty.widen(y)).into(),
            Eq => (x == y).into(),
            ULt | LLt => (x < y).into(),
            ULe | LLe => (x <= y).into(),
            SLt => (sx < sy).into(),
            SLe => (sx <= sy).into(),
            FLt => (ty.widen(x) < ty.widen(y)).into(),
            FLe => (ty.widen(x) <= ty.widen(y)).into(),
        })
    }
}

#[inline]
fn floor_div(x: i64, y: i64) -> i64 {
    let inexact_and_negative = x.wrapping_rem(y) != 0 && (x < 0) != (y < 0);
    x.wrapping_div(y) - i64::from(inexact_and_negative)
}

fn power(base: u64, exponent: u64) -> u64 {
    let high = base.wrapping_pow(1 << 16).wrapping_pow(1 << 16).wrapping_pow((exponent >> 32) as u32);
    high.wrapping_mul(base.wrapping_pow(exponent as u32))
}
