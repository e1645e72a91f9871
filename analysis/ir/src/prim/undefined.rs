//! The operands for which Futhark leaves an operation undefined, so that its executables differ from machine to machine.
//!
//! The operations here give one fixed value for those too.

use std::ops::Range;

use super::{BinKind, BinOp, Builtin, BuiltinKind, ConvKind, ConvOp, PrimType};

const SUM_OVERFLOWS: &str = "the sum of the operands overflows";

impl BinOp {
    /// Why Futhark gives the operation no meaning for these bits. A divisor of 0 is a failure, and not counted here.
    #[inline(always)]
    pub fn why_undefined(self, x: u64, y: u64) -> Option<&'static str> {
        use BinKind::*;
        let (ty, sx, sy) = (self.ty, x as i64, y as i64);
        let overflow = |exact: Option<i64>| {
            exact.is_none_or(|it| ty.wrap(it as u64) != it as u64).then_some("it overflows")
        };
        // C divides narrower integers as `int`, where the quotient fits.
        let quotient = |dividend: u64| {
            let is_least = dividend as i64 == i64::MIN >> (64 - ty.bit_width());
            (sy == -1 && is_least && ty.bit_width() >= 32).then_some("the quotient overflows")
        };
        match self.kind {
            AddNw => overflow(sx.checked_add(sy)),
            SubNw => overflow(sx.checked_sub(sy)),
            MulNw => overflow(sx.checked_mul(sy)),
            SDiv | SMod | SQuot | SRem | SDivSafe | SModSafe | SQuotSafe | SRemSafe => quotient(x),
            // Rounding up divides `x + y - 1`. The compiler's folding and its C do not agree on where that wraps.
            SDivUp | SDivUpSafe if y != 0 => {
                let sum = i64::try_from(i128::from(sx) + i128::from(sy) - 1).ok();
                overflow(sum).map(|_| SUM_OVERFLOWS).or_else(|| quotient(sum? as u64))
            }
            UDivUp | UDivUpSafe if y != 0 => {
                let sum = ty.unsigned(x).checked_add(ty.unsigned(y) - 1);
                sum.is_none_or(|sum| ty.unsigned(sum) != sum).then_some(SUM_OVERFLOWS)
            }
            Shl | LShr | AShr => (y >= ty.bit_width().into())
                .then_some("the amount is negative, or not below the width of the type"),
            _ => None,
        }
    }
}

impl ConvOp {
    /// Why Futhark gives the conversion no meaning for these bits.
    #[inline(always)]
    pub fn why_undefined(self, x: u64) -> Option<&'static str> {
        if !matches!(self.kind, ConvKind::FpToSi | ConvKind::FpToUi) {
            return None;
        }
        let value = self.from.widen(x);
        // Futhark turns NaN and infinity into 0, but not those of `f16`.
        let is_zeroed = !value.is_finite() && self.from != PrimType::F16;
        (!is_zeroed && !self.convertible().contains(&value.trunc())).then_some("the float is out of range")
    }

    /// The whole floats that every machine converts alike.
    fn convertible(self) -> Range<f64> {
        let half = (1u64 << (self.to.bit_width() - 1)) as f64;
        match self.kind {
            ConvKind::FpToUi if self.from == PrimType::F16 => 0.0..2.0 * half,
            // Futhark goes by way of the signed type, and a machine converts to no fewer than 32 bits.
            ConvKind::FpToUi if self.to.bit_width() < 32 => -half..2.0 * half,
            _ => -half..half,
        }
    }
}

impl Builtin {
    /// Why Futhark gives the function no meaning for these bits, which are as for [`Builtin::apply`].
    #[inline]
    pub fn why_undefined(self, _x: u64, _y: u64, z: u64) -> Option<&'static str> {
        let is_outside = |weight: f64| !weight.is_nan() && !(0.0..=1.0).contains(&weight);
        (self.kind == BuiltinKind::Lerp && is_outside(self.ty.widen(z)))
            .then_some("the weight is not between 0 and 1")
    }
}
