//! Functions and operations that are applied in the wrong way.

use ir::prim::ConvKind;
use ir::{BinOp, ConvOp, Operation, UnOp};
use itertools::Itertools;
use syntax::{SyntaxKind as K, Token};

use super::{Attempt, Lesson, is_operand};
use crate::TextEdit;
use crate::completion::forms::{Callee, ScalarOp};

const NO_APPLY: &str = "only a function is called with `apply`, and this is an operation";

impl Attempt<'_> {
    /// A name and its operands, with or without parentheses and `apply`.
    pub(super) fn call(&self) -> Option<Lesson> {
        let has_apply = self.tokens[0].text() == "apply";
        let (&name, rest) = self.tokens[usize::from(has_apply)..].split_first()?;
        let rest = &rest[..rest.iter().position(|it| matches!(it.text(), ":" | "to")).unwrap_or(rest.len())];
        if name.text() == "iota" {
            return self.iota(name);
        }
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
            if has_apply && self.tokens.iter().any(|it| it.kind() == K::Colon) {
                return None;
            }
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
            ([_], Some(op), _) if has_apply => (ScalarOp::Unary(op), NO_APPLY),
            ([_, _], _, Some(op)) if has_apply => (ScalarOp::Binary(op), NO_APPLY),
            ([_], Some(op), _) if has_parentheses => {
                (ScalarOp::Unary(op), "an operation on one value has no parentheses")
            }
            ([_, _], _, Some(op)) if !has_parentheses => {
                (ScalarOp::Binary(op), "an operation on two values has them in parentheses")
            }
            (&[operand], ..) => {
                return self.conversion(name, operand).or_else(|| self.untyped_operation(name, &texts));
            }
            _ => return self.untyped_operation(name, &texts),
        };
        Some(self.rewrite(name, rule.to_owned(), Some(op.snippet(&texts).plain)))
    }

    fn iota(&self, name: Token<'_>) -> Option<Lesson> {
        let element = self.scope()?.owner.stm()?.pattern.first()?.ty.element().filter(|it| it.is_int())?;
        let new_text = format!("iota{}", element.bit_width());
        let message = format!("`iota` has the width of its elements in its name: write `{new_text}`");
        Some(Lesson { range: name.range(), message, edit: Some(TextEdit { range: name.range(), new_text }) })
    }

    /// `sitofp64(n_1)`
    fn conversion(&self, name: Token<'_>, operand: Token<'_>) -> Option<Lesson> {
        let kind = ConvKind::from_name(name.text().split(|c: char| !c.is_ascii_alphabetic()).next()?)?;
        let types = self.type_of(operand.text()).zip(self.declared_scalar());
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
