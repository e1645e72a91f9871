//! Operations on one scalar that keep its type.

use super::{PrimType, Scalar, operations};

operations! {
    /// `neg_i32 x_1`
    UnOp, UnKind {
        /// On a boolean this is "not".
        Neg "neg_" Any,
        Complement "complement" Int, Abs "abs" Int, SSignum "ssignum" Int, USignum "usignum" Int,
        FAbs "fabs" Float, FSignum "fsignum" Float,
    }
}

impl UnOp {
    pub fn fold(self, x: Scalar) -> Scalar {
        Scalar::from_bits(self.ty, self.apply(x.bits))
    }

    #[inline(always)]
    pub fn apply(self, x: u64) -> u64 {
        let ty = self.ty;
        let sign_bit = 1 << (ty.bit_width() - 1);
        match self.kind {
            UnKind::Neg if ty.is_float() => x ^ sign_bit,
            UnKind::Neg if ty == PrimType::Bool => x ^ 1,
            UnKind::Neg => ty.wrap(x.wrapping_neg()),
            UnKind::Complement => !x,
            UnKind::Abs => ty.wrap((x as i64).unsigned_abs()),
            UnKind::SSignum => (x as i64).signum() as u64,
            UnKind::USignum => (x != 0).into(),
            UnKind::FAbs => x & !sign_bit,
            UnKind::FSignum if ty.widen(x) == 0.0 => 0,
            UnKind::FSignum => ty.round(ty.widen(x).signum()),
        }
    }
}
