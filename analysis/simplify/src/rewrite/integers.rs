//! Rules for integers. They wrap, so the laws of a ring hold, but those of order hold only by ranges.

use ir::prim::BinKind::{self, *};
use ir::prim::UnKind;
use ir::*;

use super::scalars::{IDENTITY, not};
use super::{Rewrite, Rewriter, rewrite, value};

const RANGES: &str = "the ranges of its operands";
const CANCELLING: &str = "terms that cancel";
const COLLECTING: &str = "collecting constants";

impl Rewriter<'_, '_> {
    /// A constant operand of a commutative operation is `x`.
    pub(super) fn integer_rule(&mut self, op: BinOp, x: Operand, y: Operand) -> Option<Rewrite> {
        let ty = op.ty;
        let zero = Scalar::zero(ty);
        let negated = |x: Operand| rewrite(IDENTITY, Exp::Un(UnKind::Neg.at(ty), x));
        match (op.kind, x.as_int(), y.as_int()) {
            (Add | AddNw | Or | Xor, Some(0), _) | (Mul | MulNw, Some(1), _) | (And, Some(-1), _) => {
                value(IDENTITY, y)
            }
            (Mul | MulNw | And | Shl | LShr | AShr, Some(0), _) | (Or, Some(-1), _) | (Pow, Some(1), _) => {
                value(IDENTITY, x)
            }
            (Sub | SubNw | Shl | LShr | AShr, _, Some(0)) => value(IDENTITY, x),
            (
                SDiv | SDivSafe | SDivUp | SDivUpSafe | SQuot | SQuotSafe | UDiv | UDivSafe | UDivUp
                | UDivUpSafe | Pow,
                _,
                Some(1),
            ) => value(IDENTITY, x),
            (SMod | SModSafe | SRem | SRemSafe | UMod | UModSafe, _, Some(1)) => value(IDENTITY, zero),
            (Pow, _, Some(0)) => value(IDENTITY, Scalar::int(ty, 1)),
            (Pow, _, Some(2)) => rewrite(IDENTITY, Exp::Bin(Mul.at(ty), x, x)),
            (Mul | MulNw, Some(-1), _) | (Sub | SubNw, Some(0), _) => negated(y),
            (SDiv | SQuot, _, Some(-1)) => negated(x),
            (Sub | SubNw | Xor, ..) if x == y => value(CANCELLING, zero),
            (And | Or | UMin | UMax, ..) if x == y => value(IDENTITY, x),
            (Add | AddNw, ..) => self.sum(ty, x, y),
            (Sub | SubNw, ..) => self.difference(ty, x, y),
            // a * (b * z) = (a * b) * z
            (Mul | MulNw, Some(a), _) => {
                let (b, z) = self.operands_of(y, Mul)?;
                rewrite(
                    COLLECTING,
                    Exp::Bin(Mul.at(ty), Scalar::int(ty, a.wrapping_mul(b.as_int()?)).into(), z),
                )
            }
            (SMin | SMax, ..) => {
                let x_is_less = self
                    .ranges
                    .is_below(x, y, 0, ty)
                    .or_else(|| Some(!self.ranges.is_below(y, x, 0, ty)?))?;
                value(RANGES, if x_is_less == (op.kind == SMin) { x } else { y })
            }
            (SMod | SRem | UMod, ..)
                if self.ranges.of(x, ty).low >= 0 && self.ranges.is_below(x, y, 1, ty) == Some(true) =>
            {
                value(RANGES, x)
            }
            (SLt | SLe | ULt | ULe | Eq, ..) => self.comparison(op, x, y),
            _ => None,
        }
    }

    /// The operands, if this is the result of such an operation or of its `_nw` form.
    fn operands_of(&mut self, result: Operand, kind: BinKind) -> Option<(Operand, Operand)> {
        let Exp::Bin(op, x, y) = self.definition(result)?.exp else { return None };
        (op.kind == kind || matches!((op.kind, kind), (AddNw, Add) | (SubNw, Sub) | (MulNw, Mul)))
            .then_some((x, y))
    }

    fn negation_of(&mut self, result: Operand) -> Option<Operand> {
        if let Exp::Un(UnOp { kind: UnKind::Neg, .. }, x) = self.definition(result)?.exp {
            Some(x)
        } else {
            None
        }
    }

    /// Splits the value into a variable and a constant that is added to it.
    fn affine(&mut self, x: Operand) -> (Operand, i64) {
        let sum = self.operands_of(x, Add).and_then(|(constant, base)| Some((base, constant.as_int()?)));
        sum.or_else(|| {
            self.operands_of(x, Sub)
                .and_then(|(base, constant)| Some((base, constant.as_int()?.wrapping_neg())))
        })
        .unwrap_or((x, 0))
    }

    /// `x + constant`, if `x` has a constant term of its own.
    fn shifted(&mut self, ty: PrimType, x: Operand, constant: i64) -> Option<Rewrite> {
        let (base, offset) = self.affine(x);
        (base != x).then(|| Rewrite {
            exp: Exp::Bin(Add.at(ty), Scalar::int(ty, offset.wrapping_add(constant)).into(), base),
            rule: COLLECTING,
        })
    }

    fn sum(&mut self, ty: PrimType, x: Operand, y: Operand) -> Option<Rewrite> {
        if let Some(found) = x.as_int().and_then(|constant| self.shifted(ty, y, constant)) {
            return Some(found);
        }
        [(x, y), (y, x)].into_iter().find_map(|(a, b)| {
            match (self.negation_of(b), self.operands_of(b, Sub)) {
                // a + -c = a - c
                (Some(c), _) => rewrite(IDENTITY, Exp::Bin(Sub.at(ty), a, c)),
                // a + (c - a) = c
                (_, Some((c, d))) if d == a => value(CANCELLING, c),
                _ => None,
            }
        })
    }

    fn difference(&mut self, ty: PrimType, x: Operand, y: Operand) -> Option<Rewrite> {
        let other = |(a, b): (Operand, Operand), known: Operand| {
            if a == known { Some(b) } else { (b == known).then_some(a) }
        };
        // (y + c) - y = c
        if let Some(c) = self.operands_of(x, Add).and_then(|terms| other(terms, y)) {
            return value(CANCELLING, c);
        }
        // x - (x + c) = -c, and (y - c) - y = -c
        let lost = self.operands_of(y, Add).and_then(|terms| other(terms, x));
        if let Some(c) = lost.or_else(|| self.operands_of(x, Sub).filter(|&(a, _)| a == y).map(|(_, c)| c)) {
            return rewrite(CANCELLING, Exp::Un(UnKind::Neg.at(ty), c));
        }
        // x - (x - c) = c
        if let Some((_, c)) = self.operands_of(y, Sub).filter(|&(a, _)| a == x) {
            return value(CANCELLING, c);
        }
        if let Some(constant) = y.as_int() {
            return self.shifted(ty, x, constant.wrapping_neg());
        }
        let ((a, i), (b, j)) = (self.affine(x), self.affine(y));
        (a == b).then(|| value(CANCELLING, Scalar::int(ty, i.wrapping_sub(j))))?
    }

    fn comparison(&mut self, op: BinOp, x: Operand, y: Operand) -> Option<Rewrite> {
        let (ty, ranges) = (op.ty, &self.ranges);
        let is_signed =
            matches!(op.kind, SLt | SLe) || (ranges.of(x, ty).low >= 0 && ranges.of(y, ty).low >= 0);
        let known = match op.kind {
            _ if x == y => Some(matches!(op.kind, Eq | SLe | ULe)),
            Eq => [(x, y), (y, x)]
                .into_iter()
                .any(|(a, b)| ranges.is_below(a, b, 1, ty) == Some(true))
                .then_some(false),
            _ if is_signed => ranges.is_below(x, y, matches!(op.kind, SLt | ULt).into(), ty),
            _ => None,
        };
        if let Some(known) = known {
            return value(RANGES, Scalar::bool(known));
        }
        if op.kind == Eq {
            let ((a, i), (b, j)) = (self.affine(x), self.affine(y));
            if a == b {
                return value(CANCELLING, Scalar::bool(Scalar::int(ty, i) == Scalar::int(ty, j)));
            }
        }
        self.comparison_of_choice(op, x, y)
    }

    /// Compares a constant with one of two constants that a condition chooses between.
    fn comparison_of_choice(&mut self, op: BinOp, x: Operand, y: Operand) -> Option<Rewrite> {
        let (constant, choice) = x.as_const().map(|x| (x, y)).or(y.as_const().map(|y| (y, x)))?;
        let (condition, options) = match &self.definition(choice)?.exp {
            &Exp::Conv(ConvOp { kind: prim::ConvKind::BToI, .. }, condition) => {
                (condition, [1, 0].map(|value| Scalar::int(op.ty, value)))
            }
            Exp::Match(match_) => {
                let option = |body: &Body| {
                    body.results[0].value.as_const().filter(|_| body.results[0].certs.is_empty())
                };
                (match_.condition()?, [option(&match_.cases[0].body)?, option(&match_.default)?])
            }
            _ => return None,
        };
        let compare =
            |option: Scalar| if choice == y { op.fold(constant, option) } else { op.fold(option, constant) };
        const RULE: &str = "a comparison that a condition decides";
        match [compare(options[0])?, compare(options[1])?] {
            [a, b] if a == b => value(RULE, a),
            [a, _] if a == Scalar::bool(true) => value(RULE, condition),
            _ => rewrite(RULE, not(condition)),
        }
    }
}
