//! Which row of the table of operations an expression belongs to.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::*;

impl Exp {
    /// As it is printed. `None` if the expression is missing.
    pub fn operation(&self) -> Option<Operation> {
        Some(match self {
            Exp::Missing => return None,
            Exp::Operand(_) => Operation::Value,
            Exp::Un(..) => Operation::Unary,
            Exp::Bin(..) => Operation::Binary,
            Exp::Conv(..) => Operation::Conversion,
            Exp::Opaque(_) => Operation::Opaque,
            Exp::Trace(..) => Operation::Trace,
            Exp::Assert(_) => Operation::Assert,
            Exp::UserParam(..) => Operation::UserParam,
            Exp::Array { .. } => Operation::ArrayLiteral,
            Exp::Iota { ty: PrimType::I8, .. } => Operation::Iota8,
            Exp::Iota { ty: PrimType::I16, .. } => Operation::Iota16,
            Exp::Iota { ty: PrimType::I32, .. } => Operation::Iota32,
            Exp::Iota { .. } => Operation::Iota64,
            Exp::Replicate(shape, _) if shape.is_empty() => Operation::Copy,
            Exp::Replicate(..) => Operation::Replicate,
            Exp::Scratch(..) => Operation::Scratch,
            Exp::Index(..) => Operation::Index,
            Exp::Update { .. } => Operation::Update,
            Exp::FlatIndex(..) => Operation::FlatIndex,
            Exp::FlatUpdate { .. } => Operation::FlatUpdate,
            Exp::Reshape(_, Reshape { kind: ReshapeKind::Coerce, .. }) => Operation::Coerce,
            Exp::Reshape(..) => Operation::Reshape,
            Exp::Rearrange(..) => Operation::Rearrange,
            Exp::Manifest(..) => Operation::Manifest,
            Exp::Concat { .. } => Operation::Concat,
            Exp::UpdateAcc { safe: true, .. } => Operation::UpdateAcc,
            Exp::UpdateAcc { safe: false, .. } => Operation::UpdateAccUnsafe,
            Exp::Apply(_) => Operation::Apply,
            Exp::Match(match_) if match_.condition().is_some() => Operation::If,
            Exp::Match(_) => Operation::Match,
            Exp::Loop(_) => Operation::Loop,
            Exp::WithAcc(_) => Operation::WithAcc,
            Exp::Op(op) => op.operation(),
        })
    }
}

impl Op {
    pub fn operation(&self) -> Operation {
        match self {
            Op::Soac(soac) => soac.operation(),
            Op::Derivative(Derivative { reverse: true, .. }) => Operation::Vjp,
            Op::Derivative(Derivative { reverse: false, .. }) => Operation::Jvp,
            Op::WithVjp { .. } => Operation::WithVjp,
            Op::Kernel(kernel) => kernel.operation(),
            Op::Par { .. } => Operation::Par,
            Op::Gpu { .. } => Operation::Gpu,
            Op::Size(SizeOp::Get(..)) => Operation::GetSize,
            Op::Size(SizeOp::GetMax(_)) => Operation::GetSizeMax,
            Op::Size(SizeOp::Compare(..)) => Operation::CmpSize,
            Op::Size(SizeOp::NumBlocks { .. }) => Operation::CalcNumBlocks,
            Op::Alloc { .. } => Operation::Alloc,
            Op::EnsureDirect(_) => Operation::EnsureDirect,
        }
    }
}

impl Soac {
    pub(crate) fn operation(&self) -> Operation {
        match &self.kind {
            SoacKind::Screma { post: Some(post), .. } if !post.is_identity() => Operation::Screma,
            SoacKind::Screma { scans, reductions, .. } => match (scans.is_empty(), reductions.is_empty()) {
                (true, true) => Operation::Map,
                (true, false) => Operation::Redomap,
                (false, true) => Operation::Scanomap,
                (false, false) => Operation::Screma,
            },
            SoacKind::Hist(_) => Operation::Hist,
            SoacKind::Scatter(_) => Operation::Scatter,
            SoacKind::Stream { .. } => Operation::Stream,
            SoacKind::FlatMap => Operation::FlatMap,
        }
    }
}

impl Kernel {
    pub(crate) fn operation(&self) -> Operation {
        match self.kind {
            KernelKind::Map => Operation::SegMap,
            KernelKind::Reduce(_) => Operation::SegRed,
            KernelKind::Scan(..) => Operation::SegScan,
            KernelKind::Hist(_) => Operation::SegHist,
        }
    }
}

impl Builtin {
    /// `None` if all releases have the function.
    pub fn construct(self) -> Option<Construct> {
        use prim::BuiltinKind::*;
        let later = [Rsqrt, SinPi, CosPi, TanPi, AsinPi, AcosPi, AtanPi, Atan2Pi];
        let bit_cast = matches!(self.kind, ToBits | FromBits).then_some(Construct::BitCastCalls);
        bit_cast.or(later.contains(&self.kind).then_some(Construct::LaterBuiltins))
    }
}

impl ConvOp {
    /// `None` if all releases have the conversion.
    pub fn construct(self) -> Option<Construct> {
        matches!(self.kind, prim::ConvKind::FpToBits | prim::ConvKind::BitsToFp)
            .then_some(Construct::BitCastConversions)
    }
}
