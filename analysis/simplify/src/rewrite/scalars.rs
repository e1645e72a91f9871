//! Rules for booleans, floats and conversions. Those for floats are exact, so `0 * x` and `x + 0` stay.

use ir::prim::BinKind::*;
use ir::prim::{BuiltinKind, ConvKind, UnKind};
use ir::*;

use super::{Rewrite, Rewriter, rewrite, value};

const FOLDING: &str = "constant folding";
const LOGIC: &str = "boolean algebra";
const CONVERSIONS: &str = "conversions that cancel";
pub(super) const IDENTITY: &str = "an algebraic identity";

pub(super) fn not(x: Operand) -> Exp {
    Exp::Un(UnKind::Neg.at(PrimType::Bool), x)
}

impl Rewriter<'_, '_> {
    pub(super) fn scalar_rule(&mut self, stm: &Stm) -> Option<Rewrite> {
        match stm.exp {
            Exp::Un(op, Operand::Const(x, _)) => value(FOLDING, op.fold(x)),
            Exp::Conv(op, Operand::Const(x, _)) => value(FOLDING, op.fold(x)),
            Exp::Bin(op, Operand::Const(x, _), Operand::Const(y, _)) => value(FOLDING, op.fold(x, y)?),
            Exp::Un(op, x) => self.unary(op, x),
            Exp::Conv(op, x) => self.conversion(op, x),
            Exp::Bin(op, x, y) => {
                let (x, y) = if op.kind.is_commutative() && y.as_const().is_some() { (y, x) } else { (x, y) };
                match op.ty {
                    ty if ty.is_int() => self.integer_rule(op, x, y),
                    ty if ty.is_float() => float(op, x, y),
                    _ => self.boolean(op, x, y),
                }
            }
            Exp::Apply(ref apply) => builtin(apply),
            Exp::Assert(ref assert) if assert.condition == Scalar::bool(true).into() => {
                value("an assert that cannot fail", Scalar::UNIT)
            }
            _ => None,
        }
    }

    fn unary(&mut self, op: UnOp, x: Operand) -> Option<Rewrite> {
        if op.kind == UnKind::Abs && self.ranges.of(x, op.ty).low >= 0 {
            return value("the range of its operand", x);
        }
        match (op.kind, &self.definition(x)?.exp) {
            // --x = x
            (UnKind::Neg | UnKind::Complement, &Exp::Un(inner, y)) if inner == op => value(IDENTITY, y),
            (UnKind::Abs | UnKind::FAbs, &Exp::Un(inner, _)) if inner == op => value(IDENTITY, x),
            // !(a < b) = b <= a
            (UnKind::Neg, &Exp::Bin(inner, a, b)) => {
                let opposites = [(SLt, SLe), (SLe, SLt), (ULt, ULe), (ULe, ULt)];
                let (_, opposite) = opposites.into_iter().find(|&(kind, _)| kind == inner.kind)?;
                rewrite(LOGIC, Exp::Bin(opposite.at(inner.ty), b, a))
            }
            _ => None,
        }
    }

    fn conversion(&mut self, op: ConvOp, x: Operand) -> Option<Rewrite> {
        use ConvKind::*;
        if op.from == op.to {
            return value(CONVERSIONS, x);
        }
        let Exp::Conv(inner, y) = self.definition(x)?.exp else { return None };
        let (widens, narrows) = (
            inner.to.bit_width() >= inner.from.bit_width(),
            op.to.bit_width() <= inner.from.bit_width().min(inner.to.bit_width()),
        );
        let kind = match (inner.kind, op.kind) {
            (FpToBits, BitsToFp) | (BitsToFp, FpToBits) | (BToI, IToB) => return value(CONVERSIONS, y),
            (BToI, SExt | ZExt) => BToI,
            (SExt | ZExt, SExt | ZExt) if narrows => SExt,
            (SExt, SExt | SiToFp | IToB) | (ZExt, ZExt | UiToFp | IToB) | (FpConv, FpConv) if widens => {
                op.kind
            }
            (ZExt, SExt) if widens => ZExt,
            _ => return None,
        };
        rewrite(CONVERSIONS, Exp::Conv(kind.between(inner.from, op.to)?, y))
    }

    fn boolean(&mut self, op: BinOp, x: Operand, y: Operand) -> Option<Rewrite> {
        let constant = x.as_const().map(|x| x.bits() != 0);
        match (op.kind, constant) {
            (Eq, _) if x == y || op.ty == PrimType::Unit => value(LOGIC, Scalar::bool(true)),
            (LogAnd | Eq, Some(true)) | (LogOr, Some(false)) => value(LOGIC, y),
            (LogAnd | LogOr, Some(_)) => value(LOGIC, x),
            (Eq, Some(false)) => rewrite(LOGIC, not(y)),
            (LogAnd | LogOr, _) if x == y => value(LOGIC, x),
            (LogAnd | LogOr, _) => self.absorption(op, x, y).or_else(|| self.absorption(op, y, x)),
            _ => None,
        }
    }

    fn absorption(&mut self, op: BinOp, x: Operand, y: Operand) -> Option<Rewrite> {
        match self.definition(y)?.exp {
            // x && !x = false
            Exp::Un(_, negated) if negated == x => value(LOGIC, Scalar::bool(op.kind == LogOr)),
            // x && (x && b) = x && b, and x && (x || b) = x
            Exp::Bin(inner, a, b) if matches!(inner.kind, LogAnd | LogOr) && (a == x || b == x) => {
                value(LOGIC, if inner == op { y } else { x })
            }
            _ => None,
        }
    }
}

fn float(op: BinOp, x: Operand, y: Operand) -> Option<Rewrite> {
    let is = |operand: Operand, constant: f64| operand.as_const() == Some(Scalar::float(op.ty, constant));
    match op.kind {
        FMul if is(x, 1.0) => value(IDENTITY, y),
        FAdd if is(x, -0.0) => value(IDENTITY, y),
        FDiv if is(y, 1.0) => value(IDENTITY, x),
        FSub if is(y, 0.0) => value(IDENTITY, x),
        FMin | FMax if x == y => value(IDENTITY, x),
        FLt if x == y => value(IDENTITY, Scalar::bool(false)),
        _ => None,
    }
}

fn builtin(apply: &Apply) -> Option<Rewrite> {
    let first = apply.args.first()?.value.as_const()?;
    let builtin = Builtin::from_name(apply.function.as_str())?;
    if builtin.kind == BuiltinKind::Cond {
        return value("known branch", apply.args[if first.bits() != 0 { 1 } else { 2 }].value);
    }
    let args: Vec<Scalar> = apply.args.iter().map(|arg| arg.value.as_const()).collect::<Option<_>>()?;
    value(FOLDING, builtin.fold(&args))
}
