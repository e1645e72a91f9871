//! Functions and operations that are applied in the wrong way, and expressions that lack their result types.

use ir::prim::ConvKind;
use ir::{BinOp, ConvOp, Operation, UnOp};
use itertools::Itertools;
use syntax::{SyntaxKind as K, TextRange, Token};

use super::{Attempt, Lesson, is_operand};
use crate::TextEdit;
use crate::completion::cursor::code_before;
use crate::completion::forms::{Callee, ScalarOp};

impl Attempt<'_> {
    /// A name and its operands, with or without parentheses and `apply`.
    pub(super) fn call(&self) -> Option<Lesson> {
        let has_apply = self.tokens[0].text() == "apply";
        let (&name, rest) = self.tokens[usize::from(has_apply)..].split_first()?;
        let has_parentheses = match rest {
            [open, .., close] if (open.kind(), close.kind()) == (K::LParen, K::RParen) => true,
            [_, ..] if rest.iter().all(is_operand) => false,
            _ => return None,
        };
        let is_separator = |it: &Token<'_>| matches!(it.text(), "(" | ")" | "," | "*");
        let operands = rest.iter().copied().filter(|it| !is_separator(it)).collect_vec();
        if !operands.iter().all(is_operand) {
            return None;
        }
        let texts = operands.iter().map(|it| it.text()).collect_vec();
        if let Some(callee) = Callee::find(&db::lowered(self.db, self.file).program, name.text()) {
            let rule = if has_apply {
                "a call states the types of its results".to_owned()
            } else {
                format!(
                    "`{}` is a function, and a call starts with `apply` and states its result types",
                    name.text()
                )
            };
            let right = (callee.arity() == texts.len()).then(|| callee.snippet(&texts).plain);
            return Some(self.rewrite(name, rule, right.map(|call| format!("apply {call}"))));
        }
        let (op, rule) = match (&operands[..], UnOp::from_name(name.text()), BinOp::from_name(name.text())) {
            ([_], Some(op), _) if has_parentheses => {
                (ScalarOp::Unary(op), "an operation on one value has no parentheses")
            }
            ([_, _], _, Some(op)) if !has_parentheses => {
                (ScalarOp::Binary(op), "an operation on two values has them in parentheses")
            }
            (&[operand], ..) => return self.conversion(name, operand),
            (&[x, y], ..) => return self.untyped_operation(name, [x, y]),
            _ => return None,
        };
        Some(self.rewrite(name, rule.to_owned(), Some(op.snippet(&texts).plain)))
    }

    /// `sitofp64(n_1)`
    fn conversion(&self, name: Token<'_>, operand: Token<'_>) -> Option<Lesson> {
        let kind = ConvKind::from_name(name.text().split(|c: char| !c.is_ascii_alphabetic()).next()?)?;
        let types = self.type_of(operand).zip(self.declared_scalar());
        let of_kind = || ConvOp::all().filter(move |op| op.kind == kind);
        let rule = "a conversion names the types before and after";
        Some(match of_kind().find(|op| types == Some((op.from, op.to))) {
            Some(op) => self.rewrite(
                name,
                rule.to_owned(),
                Some(ScalarOp::Conversion(op).snippet(&[operand.text()]).plain),
            ),
            None => {
                let example = ScalarOp::Conversion(of_kind().next()?).snippet(&["x_1"]).plain;
                self.rewrite(name, format!("{rule}, as in `{example}`"), None)
            }
        })
    }

    /// An `if` or `match` that ends after its last branch.
    pub(super) fn untyped_branches(&self) -> Option<Lesson> {
        let expression =
            self.statement.expression().filter(|it| matches!(it.kind(), K::IfExp | K::MatchExp))?;
        let own = expression.children().filter_map(|it| it.token()).map(Token::text).counts();
        let last = code_before(expression, expression.range().end())?;
        let is_whole = (own.contains_key("else") || own.contains_key("default"))
            && own.get("{") == own.get("}")
            && last.kind() == K::RBrace;
        if !is_whole || own.contains_key(":") || self.fault.range.end() < last.range().end() {
            return None;
        }
        let types = self.declared_types().map(|types| format!(": {{{}}}", types.iter().join(", ")));
        let message = format!(
            "`{}` ends with the types of its results, as in `{}`",
            self.tokens[0].text(),
            types.as_deref().unwrap_or(": {i32}")
        );
        let range = TextRange::empty(last.range().end());
        let edit = types.map(|types| TextEdit { range, new_text: format!(" {types}") });
        Some(Lesson { range: last.range(), message, edit })
    }

    /// Any word passes for a scalar operation, so the parser stumbles only over what follows an unknown one.
    pub(super) fn unknown_operation(&self) -> Option<Lesson> {
        let name =
            Some(self.tokens[0]).filter(|it| it.kind() == K::OpName && it.range() != self.fault.range)?;
        let word = name.text();
        let is_known = Operation::from_keyword(word).is_some()
            || BinOp::from_name(word).is_some()
            || UnOp::from_name(word).is_some()
            || ConvKind::from_name(word).is_some();
        (!is_known).then(|| self.rewrite(name, format!("`{word}` is not an operation"), None))
    }
}
