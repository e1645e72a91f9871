//! Scalar operations on columns.

use ir::prim::{BinKind, BuiltinKind, ConvKind, UnKind};
use ir::{BinOp, ConvOp, PrimType};

use super::lanes::{Column, Lanes};
use super::{Attempt, Exit, Strip, require};
use crate::step::{Combiner, ScalarOp};

/// Evaluates `$body` with `$known` as the operation. For those listed it is a constant, so that a loop in the body is
/// compiled for that operation alone.
macro_rules! specialise {
    ($op:expr, |$known:ident| $body:expr, $($kinds:ident: $list:tt at $types:tt),* $(,)?) => {
        'found: {
            $(specialise!(@kinds 'found, $op, $known, $body, $kinds, $list, $types);)*
            let $known = || $op;
            $body
        }
    };
    (@kinds $found:lifetime, $op:expr, $known:ident, $body:expr, $kinds:ident, [$($kind:ident)*], $types:tt) => {
        match $op.kind {
            $($kinds::$kind => specialise!(@types $found, $op, $known, $body, $kinds::$kind, $types),)*
            #[allow(unreachable_patterns)]
            _ => {}
        }
    };
    (@types $found:lifetime, $op:expr, $known:ident, $body:expr, $kind:expr, [$($ty:ident)*]) => {
        match $op.ty {
            $(PrimType::$ty => {
                let $known = || $kind.at(PrimType::$ty);
                break $found $body;
            })*
            _ => {}
        }
    };
}

/// The same for conversions.
macro_rules! specialise_conversion {
    ($op:expr, |$known:ident| $body:expr, $($kind:ident $from:ident $to:ident),* $(,)?) => {
        match ($op.kind, $op.from, $op.to) {
            $((ConvKind::$kind, PrimType::$from, PrimType::$to) => {
                let $known = || ConvOp { kind: ConvKind::$kind, from: PrimType::$from, to: PrimType::$to };
                $body
            })*
            _ => {
                let $known = || $op;
                $body
            }
        }
    };
}

impl Strip<'_, '_> {
    pub(super) fn scalar(&mut self, op: ScalarOp, to: usize, [x, y, z]: [usize; 3]) -> Attempt {
        if let (Some(x), Some(y), Some(z)) = (self.same(x)?, self.same(y)?, self.same(z)?) {
            self.set_same(to, op.plainly([x, y, z]).ok_or(Exit::GiveUp)?);
            return Ok(());
        }
        let operands = [self.column(x)?, self.column(y)?, self.column(z)?];
        // No lane that is left out has a use for what the slot holds, but one may have an operand that is wrong.
        let lanes = if is_cheap(op) && to != x && to != y { self.lanes.padded() } else { self.lanes };
        let to = self.vary(to);
        require(
            apply(op, lanes, to, operands) || (lanes != self.lanes && apply(op, self.lanes, to, operands)),
        )
    }

    /// Folds each lane's value into the `running` word in turn, and leaves each lane what the word then is.
    pub(super) fn fold(&mut self, op: BinOp, running: usize, [x, y]: [usize; 2]) -> Attempt {
        let start = self.same(running)?.ok_or(Exit::GiveUp)?;
        let (values, new_comes_first) = (self.column(if x == running { y } else { x })?, x != running);
        let to = &self.vary(running)[..self.width];
        specialise!(
            op, |op| scan(op, start, to, values, new_comes_first),
            BinKind: [Add Mul SMin SMax And Or] at [I32 I64],
            BinKind: [FAdd FMul FMin FMax] at [F32 F64],
        );
        Ok(())
    }

    /// Leaves the results in `old`.
    pub(super) fn combine(&self, combiner: Combiner, old: &Column, new: &Column) -> Attempt {
        let [x, y] = combiner.operands(old, new);
        require(apply(ScalarOp::Binary(combiner.op), self.lanes, old, [x, y, x]))
    }

    /// The lanes in which a boolean holds.
    pub(super) fn where_true(&self, condition: usize) -> Attempt<Lanes> {
        if let Some(bits) = self.same(condition)? {
            return Ok(if bits == 0 { Lanes::NONE } else { self.lanes });
        }
        let column = self.column(condition)?;
        let (mut all, mut any) = (1, 0);
        self.lanes.for_each(|lane| (all, any) = (all & column[lane].get(), any | column[lane].get()));
        Ok(match (all, any) {
            (1, _) => self.lanes,
            (_, 0) => Lanes::NONE,
            _ => self.lanes.filter(|lane| column[lane].get() & 1 != 0),
        })
    }
}

fn is_cheap(op: ScalarOp) -> bool {
    use BinKind::*;
    match op {
        ScalarOp::Binary(op) => !op.kind.needs_nonzero_divisor() && !matches!(op.kind, Pow | FPow | FMod),
        ScalarOp::Unary(_) | ScalarOp::Convert(_) => true,
        ScalarOp::Builtin(_) => false,
    }
}

/// Whether no lane fails or depends on the machine.
fn apply(op: ScalarOp, lanes: Lanes, to: &Column, operands: [&Column; 3]) -> bool {
    match op {
        ScalarOp::Binary(op) => specialise!(
            op, |op| map(move || ScalarOp::Binary(op()), lanes, to, operands),
            BinKind: [Add Sub Mul And Or Xor Shl LShr AShr Eq SLt SLe ULt ULe] at [I8 I16 I32 I64],
            BinKind: [AddNw SubNw MulNw SDiv SMod SQuot SRem UDiv UMod SMin SMax UMin UMax] at [I32 I64],
            BinKind: [FAdd FSub FMul FDiv FMin FMax FLt FLe] at [F32 F64],
            BinKind: [Eq LogAnd LogOr] at [F32 F64 Bool],
        ),
        ScalarOp::Unary(op) => specialise!(
            op, |op| map(move || ScalarOp::Unary(op()), lanes, to, operands),
            UnKind: [Neg] at [Bool I32 I64 F32 F64],
            UnKind: [FAbs] at [F32 F64],
        ),
        ScalarOp::Builtin(op) => specialise!(
            op, |op| map(move || ScalarOp::Builtin(op()), lanes, to, operands),
            BuiltinKind: [Sqrt IsNan] at [F32 F64],
        ),
        ScalarOp::Convert(op) => specialise_conversion!(
            op, |op| map(move || ScalarOp::Convert(op()), lanes, to, operands),
            SExt I32 I64, SExt I64 I32, SExt I8 I32, SExt I32 I8, SExt I8 I64,
            ZExt I32 I64, ZExt I64 I32, ZExt I8 I16, ZExt I8 I32, ZExt I8 I64, ZExt I16 I8, ZExt I16 I32, ZExt I16 I64,
            ZExt I32 I8, ZExt I32 I16, ZExt I64 I16,
            BToI Bool I8, BToI Bool I32, BToI Bool I64, FpConv F32 F64, FpConv F64 F32,
            SiToFp I32 F32, SiToFp I64 F32, SiToFp I32 F64, SiToFp I64 F64, FpToSi F32 I32, FpToSi F32 I64,
        ),
    }
}

#[inline(never)]
fn map(op: impl Fn() -> ScalarOp, lanes: Lanes, to: &Column, [x, y, z]: [&Column; 3]) -> bool {
    lanes.all(
        #[inline(always)]
        |lane| {
            let result = op().plainly([x[lane].get(), y[lane].get(), z[lane].get()]);
            to[lane].set(result.unwrap_or(0));
            result.is_some()
        },
    )
}

#[inline(never)]
fn scan(
    op: impl Fn() -> BinOp,
    mut running: u64,
    to: &[std::cell::Cell<u64>],
    values: &Column,
    new_comes_first: bool,
) {
    for (to, value) in to.iter().zip(values) {
        let result =
            if new_comes_first { op().apply(value.get(), running) } else { op().apply(running, value.get()) };
        running = result.expect("a combiner does not divide");
        to.set(running);
    }
}
