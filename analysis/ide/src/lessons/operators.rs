//! Infix operators, and operations of the wrong type.

use ir::prim::BinKind::{self, *};
use ir::{BinOp, PrimType};
use syntax::Token;

use super::{Attempt, Lesson, is_operand};
use crate::TextEdit;
use crate::completion::forms::ScalarOp;

/// What Futhark's own operators and functions become, for each kind of scalar.
const COUNTERPARTS: [(&str, &[BinKind]); 18] = [
    ("+", &[Add, FAdd]),
    ("-", &[Sub, FSub]),
    ("*", &[Mul, FMul]),
    ("/", &[SDiv, FDiv]),
    ("%", &[SMod, FMod]),
    ("//", &[SQuot]),
    ("%%", &[SRem]),
    ("**", &[Pow, FPow]),
    ("==", &[Eq]),
    ("<", &[SLt, FLt, LLt]),
    ("<=", &[SLe, FLe, LLe]),
    ("&", &[And, LogAnd]),
    ("|", &[Or, LogOr]),
    ("^", &[Xor]),
    ("<<", &[Shl]),
    (">>", &[AShr]),
    ("min", &[SMin, FMin]),
    ("max", &[SMax, FMax]),
];

impl Attempt<'_> {
    /// `x_1 * y_2`
    pub(super) fn infix(&self) -> Option<Lesson> {
        let [x, operator, y] = self.tokens[..] else { return None };
        let (name, operands) = match operator.text() {
            ">" => ("<", [y, x]),
            ">=" => ("<=", [y, x]),
            "&&" => ("&", [x, y]),
            "||" => ("|", [x, y]),
            name => (name, [x, y]),
        };
        let rule = "there are no infix operators, and an operation has its type in its name";
        if name == "!=" {
            let rule = format!("{rule}: compare with one such as `eq_i32`, and negate that with `neg_bool`");
            return Some(self.rewrite(operator, rule, None));
        }
        let kinds = counterparts(name).filter(|_| operands.iter().all(is_operand))?;
        Some(self.rewrite(operator, rule.to_owned(), self.binary(kinds, operands)))
    }

    /// `max(x_1, y_2)`
    pub(super) fn untyped_operation(&self, name: Token<'_>, operands: [Token<'_>; 2]) -> Option<Lesson> {
        let right = self.binary(counterparts(name.text())?, operands);
        Some(self.rewrite(name, "an operation has its type in its name".to_owned(), right))
    }

    /// `lt64(n_1, m_2)` on integers
    pub(super) fn operation_of_other_type(&self) -> Option<Lesson> {
        let [name, _, x, _, y, _] = self.tokens[..] else { return None };
        let written = BinOp::from_name(name.text()).filter(|_| name.range() == self.fault.range)?;
        let ty = self.type_of(x).filter(|&ty| self.type_of(y) == Some(ty))?;
        let related = || COUNTERPARTS.iter().find(|(_, kinds)| kinds.contains(&written.kind));
        let right = of_type(&[written.kind], ty).or_else(|| of_type(related()?.1, ty))?;
        let message =
            format!("`{written}` is for `{}`, and these operands are `{ty}`: write `{right}`", written.ty);
        let edit = TextEdit { range: name.range(), new_text: right.to_string() };
        Some(Lesson { range: name.range(), message, edit: Some(edit) })
    }

    fn binary(&self, kinds: &[BinKind], operands: [Token<'_>; 2]) -> Option<String> {
        let ty = operands.iter().find_map(|&it| self.type_of(it)).or_else(|| self.declared_scalar())?;
        Some(ScalarOp::Binary(of_type(kinds, ty)?).snippet(&operands.map(Token::text)).plain)
    }
}

fn counterparts(name: &str) -> Option<&'static [BinKind]> {
    Some(COUNTERPARTS.iter().find(|(known, _)| *known == name)?.1)
}

fn of_type(kinds: &[BinKind], ty: PrimType) -> Option<BinOp> {
    BinOp::all().find(|op| op.ty == ty && kinds.contains(&op.kind))
}
