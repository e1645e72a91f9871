//! How the result of each scalar operation changes with each of its operands.
//!
//! Integers and booleans have derivatives too, as in the compiler: integers by the formulas for reals in their own
//! arithmetic, and booleans with `or` as the sum and `and` as the product.

#![deny(clippy::wildcard_enum_match_arm)]

use std::cell::RefCell;
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use ir::prim::{BinKind, BuiltinKind, ConvKind, UnKind};
use ir::*;

use self::Slope::{Called, Converted, One, Times, When, Zero};
use crate::code::Code;
use crate::term::Term;

/// A scalar operation, and the operands that it is applied to.
pub(crate) struct Slopes {
    operands: Vec<Operand>,
    /// Those at the end may be left out if they are zero.
    slopes: Vec<Slope>,
}

#[derive(Clone, Copy)]
pub(crate) enum Slope {
    Zero,
    One,
    Times(Formula),
    /// One where the condition holds, and otherwise zero, even for a change that is not finite.
    When(Formula),
    /// The change is converted as the operand is.
    Converted(ConvOp),
    /// The same for a conversion that is a function, with its inverse.
    Called(Builtin, BuiltinKind),
}

/// Whether a change goes from an operand to the result, or an adjoint from the result to an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Forward,
    Reverse,
}

type Formula = for<'a> fn(Point<'a>) -> Term<'a>;

/// The operands and the result of an operation.
#[derive(Clone, Copy)]
pub(crate) struct Point<'a> {
    x: Term<'a>,
    y: Term<'a>,
    z: Term<'a>,
    result: Term<'a>,
}

impl Slopes {
    /// `None` for all but scalar operations and built-in functions.
    pub(crate) fn of(exp: &Exp) -> Option<Slopes> {
        let (operands, slopes) = if let Exp::Un(op, x) = exp {
            (vec![*x], vec![unary(*op)])
        } else if let Exp::Bin(op, x, y) = exp {
            (vec![*x, *y], binary(op.kind).to_vec())
        } else if let Exp::Conv(op, x) = exp {
            (vec![*x], vec![Converted(*op)])
        } else if let Exp::Apply(apply) = exp {
            let slopes = builtin(Builtin::from_name(apply.function.as_str())?);
            (apply.args.iter().map(|arg| arg.value).collect(), slopes)
        } else {
            return None;
        };
        Some(Slopes { operands, slopes })
    }

    /// The operands that the result changes with.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Operand, Slope)> {
        let pairs = self.operands.iter().copied().zip(self.slopes.iter().copied());
        pairs.filter(|(_, slope)| !matches!(slope, Zero))
    }

    /// The tangent or adjoint `change` times one of the slopes, where the operation gave `result`.
    pub(crate) fn scale(
        &self,
        code: &mut Code,
        slope: Slope,
        result: Name,
        change: Operand,
        mode: Mode,
    ) -> Operand {
        match (slope, mode) {
            (Zero, _) => code.zero(&code.type_of(change)),
            (One, _) => change,
            (Times(formula), _) => {
                let factor = self.evaluate(code, formula, result);
                code.product(change, factor)
            }
            (When(formula), _) => {
                let (condition, zero) =
                    (self.evaluate(code, formula, result), code.zero(&code.type_of(change)));
                code.select(condition, change, zero)
            }
            (Converted(op), Mode::Forward) => code.bind("converted", Exp::Conv(op, change)),
            (Converted(op), Mode::Reverse) => code.bind("converted", Exp::Conv(inverse(op), change)),
            (Called(function, _), Mode::Forward) => code.call(function, &[change]),
            (Called(function, inverse), Mode::Reverse) => code.call(inverse.at(function.ty), &[change]),
        }
    }

    fn evaluate(&self, code: &mut Code, formula: Formula, result: Name) -> Operand {
        let code = RefCell::new(code);
        let operand = |index: usize| self.operands.get(index).copied().unwrap_or(Operand::Missing);
        let [x, y, z, result] =
            [operand(0), operand(1), operand(2), result.into()].map(|value| Term::new(&code, value));
        formula(Point { x, y, z, result }).value
    }
}

const MINUS_ONE: Slope = Times(|p| p.x.number(-1.0));

fn unary(op: UnOp) -> Slope {
    match op.kind {
        UnKind::Neg if op.ty == PrimType::Bool => One,
        UnKind::Neg | UnKind::Complement => MINUS_ONE,
        UnKind::Abs => Times(|p| p.x.unary(UnKind::SSignum)),
        UnKind::FAbs => Times(|p| p.x.unary(UnKind::FSignum)),
        UnKind::SSignum | UnKind::USignum | UnKind::FSignum => Zero,
    }
}

fn binary(kind: BinKind) -> [Slope; 2] {
    use BinKind::*;
    match kind {
        Add | AddNw | FAdd => [One, One],
        Sub | SubNw | FSub => [One, MINUS_ONE],
        Mul | MulNw | FMul | LogAnd => [Times(|p| p.y), Times(|p| p.x)],
        LogOr => [Times(|p| p.y.not()), Times(|p| p.x.not())],
        FDiv | UDiv | UDivUp | SDiv | SDivUp | SQuot | UDivSafe | UDivUpSafe | SDivSafe | SDivUpSafe
        | SQuotSafe => [Times(|p| 1.0 / p.y), Times(|p| -(p.x / p.y / p.y))],
        FMod => [One, Times(|p| ((p.result - p.x) / p.y).apply(BuiltinKind::Round))],
        UMod | SMod | SRem | UModSafe | SModSafe | SRemSafe => [One, Zero],
        // Of two equal operands, the first counts.
        SMin | SMax | UMin | UMax | FMin | FMax => {
            [When(|p| p.result.equals(p.x)), When(|p| p.result.equals(p.x).not())]
        }
        Shl => [Times(|p| p.x.number(1.0).binary(Shl, p.y)), Zero],
        LShr | AShr => [When(|p| p.y.equals(0.0)), Zero],
        Pow => [Times(|p| p.y * p.x.binary(Pow, p.y.equals(0.0).select(p.y, p.y - 1.0))), Zero],
        FPow => [
            // The power 0 is constant at 0 too, where the usual formula multiplies 0 by infinity.
            Times(|p| {
                let both_are_zero = p.x.equals(0.0).binary(LogAnd, p.y.equals(0.0));
                p.y * p.x.binary(FPow, both_are_zero.select(p.y, p.y - 1.0))
            }),
            Times(|p| p.result * p.x.number(0.0).binary(FLt, p.x).select(p.x, 1.0).apply(BuiltinKind::Log)),
        ],
        And | Or | Xor | Eq | ULt | ULe | SLt | SLe | FLt | FLe | LLt | LLe => [Zero, Zero],
    }
}

fn builtin(builtin: Builtin) -> Vec<Slope> {
    use BuiltinKind::*;
    let only = |formula: Formula| vec![Times(formula)];
    match builtin.kind {
        Sqrt => only(|p| 0.5 / p.result),
        Rsqrt => only(|p| -0.5 * p.result / p.x),
        Cbrt => only(|p| 1.0 / (3.0 * p.result.squared())),
        Exp => only(|p| p.result),
        Log => only(|p| 1.0 / p.x),
        Log2 => only(|p| 1.0 / (p.x * LN_2)),
        Log10 => only(|p| 1.0 / (p.x * LN_10)),
        Log1p => only(|p| 1.0 / (1.0 + p.x)),
        Sin => only(|p| p.x.apply(Cos)),
        Cos => only(|p| -p.x.apply(Sin)),
        Tan => only(|p| 1.0 + p.result.squared()),
        SinPi => only(|p| PI * p.x.apply(CosPi)),
        CosPi => only(|p| -PI * p.x.apply(SinPi)),
        TanPi => only(|p| PI * (1.0 + p.result.squared())),
        Sinh => only(|p| p.x.apply(Cosh)),
        Cosh => only(|p| p.x.apply(Sinh)),
        Tanh => only(|p| 1.0 - p.result.squared()),
        Asin => only(|p| 1.0 / (1.0 - p.x.squared()).apply(Sqrt)),
        Acos => only(|p| -1.0 / (1.0 - p.x.squared()).apply(Sqrt)),
        Atan => only(|p| 1.0 / (1.0 + p.x.squared())),
        AsinPi => only(|p| (1.0 / PI) / (1.0 - p.x.squared()).apply(Sqrt)),
        AcosPi => only(|p| (-1.0 / PI) / (1.0 - p.x.squared()).apply(Sqrt)),
        AtanPi => only(|p| (1.0 / PI) / (1.0 + p.x.squared())),
        Asinh => only(|p| 1.0 / (p.x.squared() + 1.0).apply(Sqrt)),
        Acosh => only(|p| 1.0 / (p.x.squared() - 1.0).apply(Sqrt)),
        Atanh => only(|p| 1.0 / (1.0 - p.x.squared())),
        Gamma => only(|p| p.result * digamma(p.x)),
        Lgamma => only(|p| digamma(p.x)),
        Erf => only(|p| FRAC_2_SQRT_PI * (-p.x.squared()).apply(Exp)),
        Erfc => only(|p| -FRAC_2_SQRT_PI * (-p.x.squared()).apply(Exp)),
        Atan2 => vec![Times(|p| p.y / p.squared_norm()), Times(|p| -p.x / p.squared_norm())],
        Atan2Pi => vec![Times(|p| p.y / p.squared_norm() / PI), Times(|p| -p.x / p.squared_norm() / PI)],
        Hypot => vec![Times(|p| p.x / p.result), Times(|p| p.y / p.result)],
        NextAfter => vec![One],
        CopySign => only(|p| p.x.unary(UnKind::FSignum) * p.x.number(1.0).apply_with(CopySign, p.y)),
        Ldexp => only(|p| p.x.number(1.0).apply_with(Ldexp, p.y)),
        Lerp => vec![Times(|p| 1.0 - p.z), Times(|p| p.z), Times(|p| p.y - p.x)],
        Mad | Fma => vec![Times(|p| p.y), Times(|p| p.x), One],
        UMadHi | SMadHi => vec![Zero, Zero, One],
        Cond => vec![Zero, When(|p| p.x), When(|p| p.x.not())],
        ToBits => vec![Called(builtin, FromBits)],
        FromBits => vec![Called(builtin, ToBits)],
        Round | Ceil | Floor | IsNan | IsInf | Clz | Ctz | Popc | UMulHi | SMulHi => Vec::new(),
    }
}

impl<'a> Point<'a> {
    fn squared_norm(self) -> Term<'a> {
        self.x.squared() + self.y.squared()
    }
}

/// The derivative of `lgamma`, to about twelve digits. Reflection and the recurrence move the argument to where the
/// asymptotic series is that good.
fn digamma(x: Term<'_>) -> Term<'_> {
    const STEPS: u8 = 8;
    /// The Bernoulli numbers B(2k) / 2k, from k = 5 down.
    const SERIES: [f64; 5] = [1.0 / 132.0, -1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0];
    let is_reflected = x.binary(BinKind::FLt, 0.5);
    let near = is_reflected.select(1.0 - x, x);
    let far = near + f64::from(STEPS);
    let inverse_square = 1.0 / far.squared();
    let series = SERIES.into_iter().fold(x.number(0.0), |sum, factor| (sum + factor) * inverse_square);
    let at_far = far.apply(BuiltinKind::Log) - 0.5 / far - series;
    let at_near = (0..STEPS).fold(at_far, |sum, step| sum - 1.0 / (near + f64::from(step)));
    let reflection = PI / (PI * is_reflected.select(x, 0.25)).apply(BuiltinKind::Tan);
    at_near - is_reflected.select(reflection, 0.0)
}

fn inverse(ConvOp { kind, from, to }: ConvOp) -> ConvOp {
    use ConvKind::*;
    let kind = match kind {
        SExt | ZExt | FpConv => kind,
        FpToSi => SiToFp,
        SiToFp => FpToSi,
        FpToUi => UiToFp,
        UiToFp => FpToUi,
        FpToBits => BitsToFp,
        BitsToFp => FpToBits,
        IToB => BToI,
        BToI => IToB,
        FToB => BToF,
        BToF => FToB,
    };
    ConvOp { kind, from: to, to: from }
}
