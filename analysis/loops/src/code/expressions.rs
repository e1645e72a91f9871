//! What computes a value.

use ir::prim::{BinKind, BuiltinKind};
use ir::{BinOp, Builtin, ConvOp, PrimType, UnOp};

use super::{Atom, Index, Place, Width};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Atom(Atom),
    Index(Index),
    /// Lanes come from neighbouring places, as in [`super::Kind::Store`].
    Load(Place),
    /// On scalars, or lane by lane. A constant stands for itself in each lane.
    Op(Op, Vec<Atom>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Unary(UnOp),
    /// A divisor with lanes must be positive, or the result in that lane is arbitrary.
    Binary(BinOp),
    Convert(ConvOp),
    Builtin(Builtin),
    /// A function of the maths library whose last bits do not matter.
    Approximate(Maths),
    /// Of a condition and two values.
    Select,
    /// By its position in [`super::Program::params`].
    Param(usize),
    IsSet(usize),
    /// Of the width, the block size and the most.
    BlockCount,
    /// Of the width, the work, the least work to share, the elements that each chunk copies, and whether inner loops could
    /// be shared instead.
    Chunks,
    /// Of the chunk, their count and the width.
    ChunkStart,
    /// It depends on the target, and is at most [`MOST_LANES`].
    LaneCount(Width),
    Splat,
    /// Of the first lane, and of what each further one adds.
    Ramp,
    /// Of the lanes and a position.
    Lane,
    Any,
    All,
}

pub const MOST_LANES: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Maths {
    Pow(PrimType),
    Function(Builtin),
}

impl Expr {
    /// A division fails on a divisor of 0.
    pub(crate) fn may_fail(&self) -> bool {
        matches!(self, Expr::Op(Op::Binary(op), args)
            if op.kind.needs_nonzero_divisor() && args[1].as_int().is_none_or(|divisor| divisor == 0))
    }
}

impl Op {
    /// If vector maths libraries have it.
    pub(crate) fn as_maths(self) -> Option<Maths> {
        use BuiltinKind::*;
        match self {
            Op::Binary(BinOp { kind: BinKind::FPow, ty }) if ty != PrimType::F16 => Some(Maths::Pow(ty)),
            Op::Builtin(function) if function.ty != PrimType::F16 => {
                let is_angular = matches!(function.kind, Sin | Cos | Tan | Asin | Acos | Atan | Atan2);
                let is_hyperbolic = matches!(function.kind, Sinh | Cosh | Tanh | Asinh | Acosh | Atanh);
                let is_other =
                    matches!(function.kind, Exp | Log | Log2 | Log10 | Log1p | Cbrt | Hypot | Erf | Erfc);
                (is_angular || is_hyperbolic || is_other).then_some(Maths::Function(function))
            }
            _ => None,
        }
    }

    pub(crate) fn divides_integers(self) -> bool {
        use BinKind::*;
        matches!(self, Op::Binary(op) if op.kind.needs_nonzero_divisor() || matches!(
            op.kind,
            UDivSafe | UDivUpSafe | UModSafe | SDivSafe | SDivUpSafe | SModSafe | SQuotSafe | SRemSafe
        ))
    }
}

impl Maths {
    pub fn exactly(self) -> Op {
        match self {
            Maths::Pow(ty) => Op::Binary(BinKind::FPow.at(ty)),
            Maths::Function(function) => Op::Builtin(function),
        }
    }
}
