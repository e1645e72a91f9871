//! Infix operators, and operations of the wrong type.

use ir::prim::BinKind::{self, *};
use ir::{BinOp, Builtin, PrimType, UnOp};
use itertools::Itertools;
use syntax::Token;

use super::{Attempt, Lesson, is_operand};
use crate::TextEdit;
use crate::completion::forms::{Callee, ScalarOp};

const TYPE_IN_NAME: &str = "an operation has its type in its name";

/// What Futhark's own operators become, for each kind of scalar.
const COUNTERPARTS: [(&str, &[BinKind]); 16] = [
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
];

const OPERATOR_CHARACTERS: [char; 12] = ['+', '-', '*', '/', '%', '=', '<', '>', '&', '|', '^', '!'];

impl Attempt<'_> {
    /// `x_1 * y_2`
    pub(super) fn infix(&self) -> Option<Lesson> {
        let [x, operator, y] = self.tokens[..] else { return None };
        [x, y]
            .iter()
            .all(is_operand)
            .then(|| self.binary_operator(operator, operator.text(), [x.text(), y.text()]))?
    }

    /// `x_1*y_2`, `x_1 -1` and `-x_1`, where the operator is part of a token.
    pub(super) fn glued_operator(&self) -> Option<Lesson> {
        let text: String =
            Some(&self.tokens).filter(|it| it.len() <= 2)?.iter().map(|it| it.text()).collect();
        let (x, rest) = text.split_at(text.find(OPERATOR_CHARACTERS)?);
        let (operator, y) = rest.split_at(rest.find(|c| !OPERATOR_CHARACTERS.contains(&c))?);
        let blamed = *self.tokens.iter().find(|it| it.text().contains(OPERATOR_CHARACTERS))?;
        if x.is_empty() && matches!(operator, "-" | "!") {
            let ty = self.type_of(y)?;
            let name = if operator == "!" && ty.is_int() {
                format!("complement{}", ty.bit_width())
            } else {
                format!("neg_{ty}")
            };
            let right = ScalarOp::Unary(UnOp::from_name(&name)?).snippet(&[y]).plain;
            return Some(self.rewrite(
                blamed,
                format!("there are no prefix operators, and {TYPE_IN_NAME}"),
                Some(right),
            ));
        }
        let is_operand = |it: &str| self.type_of(it).is_some() || it.parse::<f64>().is_ok();
        (is_operand(x) && is_operand(y)).then(|| self.binary_operator(blamed, operator, [x, y]))?
    }

    /// `max(x_1, y_2)`, `abs(x_1)` and `sqrt(x_1)`
    pub(super) fn untyped_operation(&self, name: Token<'_>, operands: &[&str]) -> Option<Lesson> {
        let right = self.for_operands(name.text(), operands).filter(|(word, _)| word != name.text())?.1;
        Some(self.rewrite(name, TYPE_IN_NAME.to_owned(), Some(right)))
    }

    /// `lt64(n_1, m_2)` on integers
    pub(super) fn operation_of_other_type(&self) -> Option<Lesson> {
        let (name, rest) = self.tokens.split_first()?;
        // The checker blames the operation if two operands are wrong, and else the one operand.
        if name.range() != self.fault.range && !matches!(rest, [only] if only.range() == self.fault.range) {
            return None;
        }
        let written =
            BinOp::from_name(name.text()).map(|op| op.ty).or(UnOp::from_name(name.text()).map(|op| op.ty))?;
        let operands: Vec<&str> = rest.iter().filter(|it| is_operand(it)).map(|it| it.text()).collect();
        let ty = operands.iter().map(|it| self.type_of(it)).all_equal_value().ok()??;
        let (new_text, _) = self.for_operands(name.text(), &operands).filter(|_| ty != written)?;
        let these = if operands.len() == 1 { "this operand is" } else { "these operands are" };
        let message = format!("`{}` is for `{written}`, and {these} `{ty}`: write `{new_text}`", name.text());
        Some(Lesson { range: name.range(), message, edit: Some(TextEdit { range: name.range(), new_text }) })
    }

    fn binary_operator(&self, blamed: Token<'_>, operator: &str, [x, y]: [&str; 2]) -> Option<Lesson> {
        let (operator, operands) = match operator {
            ">" => ("<", [y, x]),
            ">=" => ("<=", [y, x]),
            "&&" => ("&", [x, y]),
            "||" => ("|", [x, y]),
            _ => (operator, [x, y]),
        };
        let rule = format!("there are no infix operators, and {TYPE_IN_NAME}");
        if operator == "!=" {
            let rule = format!("{rule}: compare with one such as `eq_i32`, and negate that with `neg_bool`");
            return Some(self.rewrite(blamed, rule, None));
        }
        let kinds = counterparts(operator)?;
        let op = self.operand_type(&operands).and_then(|ty| of_type(kinds, ty));
        Some(self.rewrite(blamed, rule, op.map(|op| ScalarOp::Binary(op).snippet(&operands).plain)))
    }

    /// The name of the operation or built-in function that does for these operands what `word` says, and its use on them.
    fn for_operands(&self, word: &str, operands: &[&str]) -> Option<(String, String)> {
        let (ty, written) = (self.operand_type(operands)?, stem(word));
        let bare = written
            .strip_prefix(['s', 'f'])
            .filter(|_| BinOp::from_name(word).is_some() || UnOp::from_name(word).is_some());
        let stems = [written, bare.unwrap_or(written)]
            .into_iter()
            .flat_map(|it| ["", "s", "f"].map(|prefix| format!("{prefix}{it}")));
        let width = ty.bit_width();
        let mut names =
            stems.flat_map(|it| [format!("{it}{width}"), format!("{it}_{ty}"), format!("{it}_{width}")]);
        names.find_map(|name| {
            let operation = match operands {
                [_] => UnOp::from_name(&name).filter(|op| op.ty == ty).map(ScalarOp::Unary),
                [_, _] => BinOp::from_name(&name).filter(|op| op.ty == ty).map(ScalarOp::Binary),
                _ => None,
            };
            let call = || {
                Builtin::from_name(&name)
                    .filter(|it| it.param_types().iter().eq(operands.iter().map(|_| &ty)))?;
                let callee = Callee::find(&db::lowered(self.db, self.file).program, &name)?;
                Some(format!("apply {}", callee.snippet(operands).plain))
            };
            let code = operation.map(|op| op.snippet(operands).plain).or_else(call)?;
            Some((name, code))
        })
    }

    fn operand_type(&self, operands: &[&str]) -> Option<PrimType> {
        operands.iter().find_map(|it| self.type_of(it)).or_else(|| self.declared_scalar())
    }
}

pub(super) fn is_infix(word: &str) -> bool {
    word.chars().all(|c| OPERATOR_CHARACTERS.contains(&c))
}

/// `add` for `add32`, and `eq` for `eq_i64`.
fn stem(word: &str) -> &str {
    match word.rsplit_once('_') {
        Some((stem, ty)) if PrimType::from_name(ty).is_some() => stem,
        _ if BinOp::from_name(word).is_some() || UnOp::from_name(word).is_some() => {
            word.trim_end_matches(|c: char| c.is_ascii_digit())
        }
        _ => word,
    }
}

fn counterparts(name: &str) -> Option<&'static [BinKind]> {
    Some(COUNTERPARTS.iter().find(|(known, _)| *known == name)?.1)
}

fn of_type(kinds: &[BinKind], ty: PrimType) -> Option<BinOp> {
    BinOp::all().find(|op| op.ty == ty && kinds.contains(&op.kind))
}
