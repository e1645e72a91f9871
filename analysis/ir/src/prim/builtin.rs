//! The functions that every program can `apply`.

use std::f64::consts::PI;

use super::{PrimType, Scalar, operations};

operations! {
    /// `apply sqrt32(x_1) : {f32}`
    Builtin, BuiltinKind {
        Sqrt "sqrt" Float, Rsqrt "rsqrt" Float, Cbrt "cbrt" Float, Exp "exp" Float,
        Log "log" Float, Log2 "log2_" Float, Log10 "log10_" Float, Log1p "log1p_" Float,
        Sin "sin" Float, Cos "cos" Float, Tan "tan" Float,
        SinPi "sinpi" Float, CosPi "cospi" Float, TanPi "tanpi" Float,
        Sinh "sinh" Float, Cosh "cosh" Float, Tanh "tanh" Float,
        Asin "asin" Float, Acos "acos" Float, Atan "atan" Float,
        AsinPi "asinpi" Float, AcosPi "acospi" Float, AtanPi "atanpi" Float,
        Asinh "asinh" Float, Acosh "acosh" Float, Atanh "atanh" Float,
        /// Ties go to the even neighbour.
        Round "round" Float, Ceil "ceil" Float, Floor "floor" Float,
        Gamma "gamma" Float, Lgamma "lgamma" Float, Erf "erf" Float, Erfc "erfc" Float,
        IsNan "isnan" Float, IsInf "isinf" Float,
        Atan2 "atan2_" Float, Atan2Pi "atan2pi_" Float, Hypot "hypot" Float,
        NextAfter "nextafter" Float, CopySign "copysign" Float, Ldexp "ldexp" Float,
        /// `lerp` and `mad` round after each step, and `fma` once.
        Lerp "lerp" Float, Mad "mad" Float, Fma "fma" Float,
        /// Later versions have the conversions `fptobits` and `bitstofp` instead.
        ToBits "to_bits" Float, FromBits "from_bits" Float,
        Clz "clz" Int, Ctz "ctz" Int, Popc "popc" Int,
        UMulHi "umul_hi" Int, SMulHi "smul_hi" Int, UMadHi "umad_hi" Int, SMadHi "smad_hi" Int,
        /// Picks its second or third argument by its first.
        Cond "cond_" Any,
    }
}

use BuiltinKind::*;

impl Builtin {
    pub fn param_types(self) -> Vec<PrimType> {
        let ty = self.ty;
        match self.kind {
            Atan2 | Atan2Pi | Hypot | NextAfter | CopySign | UMulHi | SMulHi => vec![ty; 2],
            Lerp | Mad | Fma | UMadHi | SMadHi => vec![ty; 3],
            Ldexp => vec![ty, PrimType::I32],
            Cond => vec![PrimType::Bool, ty, ty],
            FromBits => vec![self.int_of_same_size()],
            _ => vec![ty],
        }
    }

    pub fn result_type(self) -> PrimType {
        match self.kind {
            IsNan | IsInf => PrimType::Bool,
            Clz | Ctz | Popc => PrimType::I32,
            ToBits => self.int_of_same_size(),
            _ => self.ty,
        }
    }

    pub fn fold(self, args: &[Scalar]) -> Scalar {
        let bits = |index: usize| args.get(index).map_or(0, |arg| arg.bits);
        Scalar::from_bits(self.result_type(), self.apply(bits(0), bits(1), bits(2)))
    }

    /// Arguments that the function does not have are ignored.
    pub fn apply(self, x: u64, y: u64, z: u64) -> u64 {
        let ty = self.ty;
        let width = ty.bit_width();
        let unsigned_high = || ((u128::from(ty.unsigned(x)) * u128::from(ty.unsigned(y))) >> width) as u64;
        let signed_high = || ((i128::from(x as i64) * i128::from(y as i64)) >> width) as u64;
        match self.kind {
            Clz => (ty.unsigned(x).leading_zeros() - (64 - width)).into(),
            Ctz => x.trailing_zeros().min(width).into(),
            Popc => ty.unsigned(x).count_ones().into(),
            UMulHi => ty.wrap(unsigned_high()),
            SMulHi => ty.wrap(signed_high()),
            UMadHi => ty.wrap(unsigned_high().wrapping_add(z)),
            SMadHi => ty.wrap(signed_high().wrapping_add(z)),
            Cond if x != 0 => y,
            Cond => z,
            ToBits => ty.wrap(x),
            FromBits => ty.unsigned(x),
            IsNan => ty.widen(x).is_nan().into(),
            IsInf => ty.widen(x).is_infinite().into(),
            Ldexp => ty.round(libm::ldexp(ty.widen(x), y as i32)),
            NextAfter => next_after(ty, x, y),
            _ => ty.round(self.on_floats(ty.widen(x), ty.widen(y), ty.widen(z))),
        }
    }

    fn on_floats(self, x: f64, y: f64, z: f64) -> f64 {
        let step = |value: f64| self.ty.widen(self.ty.round(value));
        match self.kind {
            Sqrt => x.sqrt(),
            Rsqrt => 1.0 / step(x.sqrt()),
            Cbrt => x.cbrt(),
            Exp => x.exp(),
            Log => x.ln(),
            Log2 => x.log2(),
            Log10 => x.log10(),
            Log1p => x.ln_1p(),
            Sin => x.sin(),
            Cos => x.cos(),
            Tan => x.tan(),
            SinPi => (x * PI).sin(),
            CosPi => (x * PI).cos(),
            TanPi => (x * PI).tan(),
            Sinh => x.sinh(),
            Cosh => x.cosh(),
            Tanh => x.tanh(),
            Asin => x.asin(),
            Acos => x.acos(),
            Atan => x.atan(),
            AsinPi => x.asin() / PI,
            AcosPi => x.acos() / PI,
            AtanPi => x.atan() / PI,
            Asinh => libm::asinh(x),
            // `libm` loses the sign of some negative arguments.
            Acosh if x < 1.0 => f64::NAN,
            Acosh => libm::acosh(x),
            Atanh => libm::atanh(x),
            Round => x.round_ties_even(),
            Ceil => x.ceil(),
            Floor => x.floor(),
            Gamma => libm::tgamma(x),
            Lgamma => libm::lgamma(x),
            Erf => libm::erf(x),
            Erfc => libm::erfc(x),
            Atan2 => x.atan2(y),
            Atan2Pi => x.atan2(y) / PI,
            Hypot => x.hypot(y),
            CopySign => x.copysign(y),
            Lerp => x + step(step(y - x) * z),
            Mad => step(x * y) + z,
            Fma if self.ty == PrimType::F64 => x.mul_add(y, z),
            Fma => (x as f32).mul_add(y as f32, z as f32).into(),
            IsNan | IsInf | NextAfter | Ldexp | ToBits | FromBits | Clz | Ctz | Popc | UMulHi | SMulHi
            | UMadHi | SMadHi | Cond => unreachable!("`apply` computes these on bits"),
        }
    }

    fn int_of_same_size(self) -> PrimType {
        match self.ty {
            PrimType::F16 => PrimType::I16,
            PrimType::F32 => PrimType::I32,
            _ => PrimType::I64,
        }
    }
}

/// Floats of one sign are ordered as their bits are.
fn next_after(ty: PrimType, x: u64, y: u64) -> u64 {
    let (from, towards) = (ty.widen(x), ty.widen(y));
    if from.is_nan() || towards.is_nan() {
        ty.round(f64::NAN)
    } else if from == towards {
        y
    } else if from == 0.0 {
        ty.round(0f64.copysign(towards)) | 1
    } else if (from < towards) == (from > 0.0) {
        x + 1
    } else {
        x - 1
    }
}
