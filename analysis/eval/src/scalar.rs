//! What scalar operations make of undefined operands, and how messages show them.

use ir::prim::{BinKind, BuiltinKind};
use ir::{BinOp, IndexExp, Name, Operand, PrimType, Scalar};
use itertools::Itertools;

use crate::buffer::Word;
use crate::step::ScalarOp;

impl ScalarOp {
    /// The result for defined operands, unless it fails or depends on the machine.
    #[inline(always)]
    pub(crate) fn plainly(self, [x, y, z]: [u64; 3]) -> Option<u64> {
        let bits = match self {
            ScalarOp::Unary(op) => op.apply(x),
            ScalarOp::Binary(op) => op.apply(x, y)?,
            ScalarOp::Convert(op) => op.apply(x),
            ScalarOp::Builtin(op) => op.apply(x, y, z),
        };
        self.why_undefined([x, y, z]).is_none().then_some(bits)
    }

    /// `None` is a division by zero.
    pub(crate) fn apply(self, [x, y, z]: [Word; 3]) -> Option<Word> {
        Some(match self {
            ScalarOp::Unary(op) => Word { bits: op.apply(x.bits), ..x },
            ScalarOp::Binary(op) => binary(op, x, y)?,
            ScalarOp::Convert(op) => Word { bits: op.apply(x.bits), ..x },
            ScalarOp::Builtin(op) if op.kind == BuiltinKind::Cond && x.fault == 0 => [z, y][x.bits as usize],
            ScalarOp::Builtin(op) => {
                Word { bits: op.apply(x.bits, y.bits, z.bits), fault: x.fault.max(y.fault).max(z.fault) }
            }
        })
    }

    #[inline(always)]
    pub(crate) fn why_undefined(self, [x, y, z]: [u64; 3]) -> Option<&'static str> {
        match self {
            ScalarOp::Unary(_) => None,
            ScalarOp::Binary(op) => op.why_undefined(x, y),
            ScalarOp::Convert(op) => op.why_undefined(x),
            ScalarOp::Builtin(op) => op.why_undefined(x, y, z),
        }
    }

    pub(crate) fn result_type(self) -> PrimType {
        match self {
            ScalarOp::Unary(op) => op.ty,
            ScalarOp::Binary(op) => op.result_type(),
            ScalarOp::Convert(op) => op.to,
            ScalarOp::Builtin(op) => op.result_type(),
        }
    }

    /// As the IR writes it, with these operands.
    pub(crate) fn show(self, operands: [u64; 3]) -> String {
        let list = |types: &[PrimType]| {
            types.iter().zip(operands).map(|(&ty, bits)| Scalar::from_bits(ty, bits)).join(", ")
        };
        match self {
            ScalarOp::Unary(op) => format!("{op} {}", list(&[op.ty])),
            ScalarOp::Binary(op) => format!("{op}({})", list(&[op.ty; 2])),
            ScalarOp::Convert(op) => {
                format!("{} {} {} to {}", op.kind.name(), op.from, list(&[op.from]), op.to)
            }
            ScalarOp::Builtin(op) => format!("{op}({})", list(&op.param_types())),
        }
    }
}

/// `None` is a division by zero.
#[inline]
pub(crate) fn binary(op: BinOp, x: Word, y: Word) -> Option<Word> {
    let fault = x.fault.max(y.fault);
    if fault == 0 {
        return op.apply(x.bits, y.bits).map(Word::new);
    }
    // A defined operand that decides the result makes the other irrelevant.
    let decisive = Word::new((op.kind == BinKind::LogOr).into());
    if matches!(op.kind, BinKind::LogAnd | BinKind::LogOr) && [x, y].contains(&decisive) {
        return Some(decisive);
    }
    Some(Word { bits: op.apply(x.bits, y.bits).unwrap_or(0), fault })
}

/// `None` if a variable has no value, or for a division by zero.
pub(crate) fn index_value(exp: &IndexExp, variable: &impl Fn(Name) -> Option<u64>) -> Option<u64> {
    match exp {
        IndexExp::Leaf(Operand::Var(name)) => variable(*name),
        IndexExp::Leaf(constant) => constant.as_const().map(Scalar::bits),
        IndexExp::Un(op, x, _) => Some(op.apply(index_value(x, variable)?)),
        IndexExp::Conv(op, x, _) => Some(op.apply(index_value(x, variable)?)),
        IndexExp::Bin(op, both, _) => {
            op.apply(index_value(&both[0], variable)?, index_value(&both[1], variable)?)
        }
    }
}

/// As compiled code shows a value in the message of an assert.
pub(crate) fn in_message(value: Scalar) -> String {
    match value.ty() {
        ty if ty.is_int() => value.to_i64().to_string(),
        ty if ty.is_float() => format!("{:.6}", value.to_f64()),
        _ => value.to_string(),
    }
}
