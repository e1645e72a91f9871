//! A rough count of the scalar operations in a loop, to tell whether threads would pay.

use std::iter::Sum;

use ir::prim::{BinKind, ConvKind};
use ir::traverse::for_each_body;
use ir::{Body, Builtin, Exp, LoopForm, Op, Operand, PrimType, Scalar, SoacKind, Stm};

use crate::code::{Atom, Index};
use crate::writer::Writer;

/// What stands in for a size or a number of iterations that the loop itself computes.
const UNKNOWN_COUNT: i64 = 64;
const BUILTIN_WORK: f64 = 10.0;
const CALL_WORK: f64 = 1000.0;

/// A sum to compute at run time as `f64`, which cannot overflow.
#[derive(Default)]
pub(super) struct Work {
    constant: f64,
    /// Each is repeated so many times.
    terms: Vec<(Index, Work)>,
}

/// The value of a size, if it is there before the loop.
pub(super) type Sizes<'a> = &'a dyn Fn(Operand) -> Option<Index>;

impl Work {
    pub(super) fn of(body: &Body, sizes: Sizes<'_>) -> Work {
        body.stms.iter().map(|stm| Work::of_statement(stm, sizes)).chain([Work::from(1.0)]).sum()
    }

    pub(super) fn times(self, counts: impl IntoIterator<Item = Option<Index>>) -> Work {
        counts.into_iter().fold(self, |work, count| {
            let count = count.unwrap_or(UNKNOWN_COUNT.into());
            match count.as_const() {
                Some(count) if work.terms.is_empty() => Work::from(work.constant * count as f64),
                _ => Work { constant: 0.0, terms: vec![(count, work)] },
            }
        })
    }

    pub(super) fn is_surely_below(&self, limit: f64) -> bool {
        self.terms.is_empty() && self.constant < limit
    }

    pub(super) fn compute(&self, out: &mut Writer<'_>) -> Atom {
        self.terms.iter().fold(Scalar::float(PrimType::F64, self.constant).into(), |sum, (count, work)| {
            let count = out.index("count", count);
            let (count, each) = (out.convert(ConvKind::SiToFp, count, PrimType::F64), work.compute(out));
            let product = out.binary(BinKind::FMul, count, each);
            out.binary(BinKind::FAdd, sum, product)
        })
    }

    fn of_statement(stm: &Stm, sizes: Sizes<'_>) -> Work {
        let times = |work: Work, counts: &[Operand]| work.times(counts.iter().map(|&count| sizes(count)));
        let nested = || {
            let mut bodies = Vec::new();
            for_each_body(&stm.exp, |_, body| bodies.push(Work::of(body, sizes)));
            bodies.into_iter().sum::<Work>()
        };
        match &stm.exp {
            Exp::Apply(apply) if Builtin::from_name(apply.function.as_str()).is_some() => BUILTIN_WORK.into(),
            Exp::Apply(_) => CALL_WORK.into(),
            Exp::Replicate(..) | Exp::Manifest(..) | Exp::Concat { .. } => {
                times(1.0.into(), stm.pattern[0].ty.shape())
            }
            Exp::Loop(loop_) => match loop_.form {
                LoopForm::For { bound, .. } => times(nested(), &[bound]),
                LoopForm::While(_) => nested().times([None]),
            },
            Exp::Match(_) | Exp::WithAcc(_) => nested(),
            Exp::Op(op) => match &**op {
                Op::Soac(soac) if !matches!(soac.kind, SoacKind::Stream { .. }) => {
                    times(nested(), &[soac.width])
                }
                Op::Kernel(kernel) => times(nested(), &kernel.sizes),
                Op::Par { sequential, .. } => times(Work::of(&sequential.body, sizes), &sequential.sizes),
                _ => nested(),
            },
            _ => 1.0.into(),
        }
    }
}

impl From<f64> for Work {
    fn from(constant: f64) -> Work {
        Work { constant: constant.clamp(0.0, f32::MAX.into()), terms: Vec::new() }
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Work>>(parts: I) -> Work {
        parts.fold(Work::default(), |mut sum, part| {
            sum.constant += part.constant;
            sum.terms.extend(part.terms);
            sum
        })
    }
}
