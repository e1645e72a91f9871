//! What each scalar operation, conversion and built-in function computes.

use ir::prim::{BinKind, BuiltinKind, ConvKind, UnKind};
use ir::{BinOp, Builtin, ConvOp, PrimType, UnOp};

pub(super) fn describe(word: &str) -> Option<String> {
    let conversion_kind = || ConvKind::from_name(word).or_else(|| Some(ConvOp::from_name(word)?.kind));
    (BinOp::from_name(word).map(binary))
        .or_else(|| UnOp::from_name(word).map(|op| format!("{} {}", typed(1, op.ty, op.ty), unary(op))))
        .or_else(|| conversion_kind().map(|kind| conversion(kind).to_owned()))
        .or_else(|| Builtin::from_name(word).map(|it| builtin(it.kind).to_owned()))
        .or_else(|| (word == "to").then(|| "The type that the conversion gives.".to_owned()))
}

fn typed(arity: usize, operand: PrimType, result: PrimType) -> String {
    format!("`({}) -> {result}`.", vec![operand.name(); arity].join(", "))
}

fn binary(op: BinOp) -> String {
    use BinKind::*;
    let meaning = match op.kind {
        Add | AddNw => "Adds.",
        Sub | SubNw => "Subtracts.",
        Mul | MulNw => "Multiplies.",
        UDiv | UDivSafe => "Divides as unsigned, and rounds down.",
        UDivUp | UDivUpSafe => {
            "Divides as unsigned, and rounds up: `(x + y - 1) / y`, where the sum may wrap."
        }
        UMod | UModSafe => "The remainder of unsigned division.",
        SDiv | SDivSafe => "Divides and rounds down, so -7 by 2 is -4. `squot` rounds towards zero.",
        SDivUp | SDivUpSafe => {
            "Divides by a positive `y` and rounds up: `(x + y - 1) / y`, where the sum may wrap."
        }
        SMod | SModSafe => "The remainder of `sdiv`, which has the sign of the divisor.",
        SQuot | SQuotSafe => "Divides and rounds towards zero, so -7 by 2 is -3. `sdiv` rounds down.",
        SRem | SRemSafe => "The remainder of `squot`, which has the sign of the dividend.",
        SMin => "The lesser, as signed.",
        SMax => "The greater, as signed.",
        UMin => "The lesser, as unsigned.",
        UMax => "The greater, as unsigned.",
        Shl => "Shifts left.",
        LShr => "Shifts right, and fills with zeros.",
        AShr => "Shifts right, and fills with the sign bit.",
        And => "The bits that are set in both.",
        Or => "The bits that are set in either.",
        Xor => "The bits that are set in just one.",
        Pow => "Raises the first to the power of the second.",
        FAdd => "Adds. Each sum is rounded, so their order matters.",
        FSub => "Subtracts. `x - x` is NaN, and not 0, if `x` is infinite or NaN.",
        FMul => "Multiplies. `0 * x` is NaN, and not 0, if `x` is infinite or NaN.",
        FDiv => "Divides. A divisor of 0 gives an infinity or NaN.",
        FMod => "The remainder of division towards zero, which has the sign of the dividend.",
        FMin => "The lesser. If one operand is NaN, it gives the other.",
        FMax => "The greater. If one operand is NaN, it gives the other.",
        FPow => "Raises the first to the power of the second.",
        LogAnd => "Whether both are true.",
        LogOr => "Whether either is true.",
        Eq if op.ty.is_float() => "Whether they are equal. NaN equals nothing, and 0 equals -0.",
        Eq => "Whether they are equal.",
        ULt => "Whether the first is less than the second, as unsigned.",
        ULe => "Whether the first is at most the second, as unsigned.",
        SLt => "Whether the first is less than the second, as signed.",
        SLe => "Whether the first is at most the second, as signed.",
        FLt => "Whether the first is less than the second. It is false if either is NaN.",
        FLe => "Whether the first is at most the second. It is false if either is NaN.",
        LLt => "Whether the first is false and the second is true.",
        LLe => "Whether the first is false or the second is true.",
    };
    let trap = match op.kind {
        Add | Sub | Mul | Pow => " It wraps on overflow.",
        AddNw | SubNw | MulNw => " The compiler may assume that it does not overflow.",
        Shl | LShr | AShr => " Futhark does not define a shift by the width of the type or more.",
        UDivSafe | UDivUpSafe | UModSafe | SDivSafe | SDivUpSafe | SModSafe | SQuotSafe | SRemSafe => {
            " A divisor of 0 gives 0."
        }
        kind if kind.needs_nonzero_divisor() => " The divisor must not be 0.",
        _ => "",
    };
    format!("{} {meaning}{trap}", typed(2, op.ty, op.result_type()))
}

fn unary(op: UnOp) -> &'static str {
    match op.kind {
        UnKind::Neg if op.ty == PrimType::Bool => "Logical not.",
        UnKind::Neg if op.ty.is_float() => "Flips the sign, also that of 0.",
        UnKind::Neg => "Negates. The least integer wraps to itself.",
        UnKind::Complement => "Flips every bit.",
        UnKind::Abs => "The absolute value. The least integer wraps to itself.",
        UnKind::SSignum => "-1, 0 or 1, by the sign.",
        UnKind::USignum => "0 for 0, and otherwise 1.",
        UnKind::FAbs => "The absolute value.",
        UnKind::FSignum => "-1, 0 or 1, by the sign. NaN stays NaN.",
    }
}

fn conversion(kind: ConvKind) -> &'static str {
    match kind {
        ConvKind::SExt => "Widens an integer with copies of its sign bit, or narrows it to its low bits.",
        ConvKind::ZExt => "Widens an integer with zeros, or narrows it to its low bits.",
        ConvKind::FpConv => "Converts a float to another precision, and rounds if it must.",
        ConvKind::FpToSi => {
            "Converts a float to a signed integer, towards zero. NaN and the infinities give 0. Futhark does \
             not define the result for other values that do not fit."
        }
        ConvKind::FpToUi => {
            "Converts a float to an unsigned integer, towards zero. NaN and the infinities give 0. Futhark \
             does not define the result for other values that do not fit."
        }
        ConvKind::SiToFp => "Converts a signed integer to the nearest float.",
        ConvKind::UiToFp => "Converts an unsigned integer to the nearest float.",
        ConvKind::FpToBits => "Gives the bits of a float as an integer of the same width.",
        ConvKind::BitsToFp => "Reads the bits of an integer as a float of the same width.",
        ConvKind::IToB => "Whether the integer is not 0.",
        ConvKind::FToB => "Whether the float is not 0. NaN gives true.",
        ConvKind::BToI | ConvKind::BToF => "1 for true, and 0 for false.",
    }
}

fn builtin(kind: BuiltinKind) -> &'static str {
    use BuiltinKind::*;
    match kind {
        Sqrt => "The square root.",
        Rsqrt => "1 divided by the square root.",
        Cbrt => "The cube root.",
        Exp => "e to this power.",
        Log => "The natural logarithm.",
        Log2 => "The logarithm to base 2.",
        Log10 => "The logarithm to base 10.",
        Log1p => "The natural logarithm of `1 + x`, accurate also for a small `x`.",
        Sin | Cos | Tan => "A trigonometric function of an angle in radians.",
        SinPi | CosPi | TanPi => "A trigonometric function of an angle in multiples of π.",
        Asin | Acos | Atan => "An inverse trigonometric function, which gives radians.",
        AsinPi | AcosPi | AtanPi => "An inverse trigonometric function, which gives multiples of π.",
        Sinh | Cosh | Tanh => "A hyperbolic function.",
        Asinh | Acosh | Atanh => "An inverse hyperbolic function.",
        Round => "The nearest whole number. A tie goes to the even one.",
        Ceil => "Rounds up to a whole number.",
        Floor => "Rounds down to a whole number.",
        Gamma => "The gamma function.",
        Lgamma => "The natural logarithm of the absolute value of the gamma function.",
        Erf => "The error function.",
        Erfc => "1 minus the error function.",
        IsNan => "Whether it is NaN.",
        IsInf => "Whether it is an infinity of either sign.",
        Atan2 => "The angle of a point, in radians. `y` comes before `x`.",
        Atan2Pi => "The angle of a point, in multiples of π. `y` comes before `x`.",
        Hypot => "The distance of a point from the origin.",
        NextAfter => "The float next to the first, in the direction of the second.",
        CopySign => "The first with the sign of the second.",
        Ldexp => "The first times 2 to the power of the second.",
        Lerp => "`x + (y - x) * t`, for the arguments `x`, `y` and `t`.",
        Mad => "`x * y + z`, where the product may be rounded too.",
        Fma => "`x * y + z`, rounded once.",
        ToBits => conversion(ConvKind::FpToBits),
        FromBits => conversion(ConvKind::BitsToFp),
        Clz => "The number of zeros above the highest set bit. For 0 it is the width.",
        Ctz => "The number of zeros below the lowest set bit. For 0 it is the width.",
        Popc => "The number of set bits.",
        UMulHi => "The high half of the unsigned product.",
        SMulHi => "The high half of the signed product.",
        UMadHi => "The high half of the unsigned product of the first two, plus the third.",
        SMadHi => "The high half of the signed product of the first two, plus the third.",
        Cond => "The second if the first is true, or else the third.",
    }
}
