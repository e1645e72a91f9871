//! Expressions that lack their braces or their result types, or that hold other expressions.

use itertools::Itertools;
use syntax::{SyntaxKind as K, TextRange, Token};

use super::{Attempt, Lesson, is_operand};
use crate::TextEdit;
use crate::completion::cursor::code_before;
use crate::completion::snippet::typed;

impl Attempt<'_> {
    /// `if c_1 then x_2 else y_3`
    pub(super) fn bare_branches(&self) -> Option<Lesson> {
        let [keyword, condition, _, then, _, otherwise] = self.tokens[..] else { return None };
        if keyword.text() != "if" || ![condition, then, otherwise].iter().all(is_operand) {
            return None;
        }
        let right = self.declared_types().and_then(|types| types.into_iter().exactly_one().ok()).map(|ty| {
            let [then, otherwise] = [then, otherwise].map(|it| typed(it.text(), ty.as_prim()));
            format!("if {} then {{{then}}} else {{{otherwise}}} : {{{ty}}}", condition.text())
        });
        Some(self.rewrite(
            then,
            "the results of a branch stand in braces, and their types follow".to_owned(),
            right,
        ))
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
        let rule = format!("`{}` ends with the types of its results", self.tokens[0].text());
        Some(missing_ending(last, &rule, types, ": {i32}"))
    }

    /// `[x_1, y_2]`
    pub(super) fn untyped_array(&self) -> Option<Lesson> {
        let [open, ref elements @ .., close] = self.tokens[..] else { return None };
        let is_plain = elements.iter().all(|it| it.kind() == K::Comma || is_operand(it));
        if (open.kind(), close.kind()) != (K::LBracket, K::RBracket)
            || !is_plain
            || self.fault.range.end() < close.range().end()
        {
            return None;
        }
        let row = self
            .declared_types()
            .and_then(|types| Some(types.first()?.with_shape(types[0].shape().get(1..)?.to_vec())));
        let ending = row.map(|row| format!(": []{row}"));
        Some(missing_ending(close, "an array ends with the type of its elements", ending, ": []i32"))
    }

    /// `add32(x_1, mul32(y_2, z_3))` and `x_1 + y_2 * z_3`
    pub(super) fn nested(&self) -> Option<Lesson> {
        let is_operation = |it: &Token<'_>| ir::BinOp::from_name(it.text()).is_some();
        let blamed = if is_operation(&self.tokens[0]) {
            self.tokens[1..].iter().find(|it| is_operation(it) && it.range() == self.fault.range)?
        } else {
            let is_infix = |pair: &[Token<'_>]| {
                is_operand(&pair[0]) && pair.get(1).is_none_or(|it| super::operators::is_infix(it.text()))
            };
            self.tokens.get(1).filter(|_| self.tokens.len() > 3 && self.tokens.chunks(2).all(is_infix))?
        };
        let rule = "a statement does one operation, on variables and constants: give each inner result a `let` of its own";
        Some(self.rewrite(*blamed, rule.to_owned(), None))
    }
}

/// A lesson whose fix adds `ending` after `last`. If that is not known, it shows `example` and has no fix.
fn missing_ending(last: Token<'_>, rule: &str, ending: Option<String>, example: &str) -> Lesson {
    let message = format!("{rule}, as in `{}`", ending.as_deref().unwrap_or(example));
    let range = TextRange::empty(last.range().end());
    let edit = ending.map(|ending| TextEdit { range, new_text: format!(" {ending}") });
    Lesson { range: last.range(), message, edit }
}
