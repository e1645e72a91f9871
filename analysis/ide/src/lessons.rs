//! Recognises code that is written as other languages write it, and says how the IR does.
//!
//! The parser can only say which token it wanted. A lesson takes the place of that message, and has the fix.

mod calls;
mod forms;
mod numbers;
mod operators;
#[cfg(test)]
mod tests;

use check::Code;
use db::{Db, Diagnostic, File, Parsed};
use ir::{Operand, PrimType, Scalar, Type};
use itertools::Itertools;
use syntax::ast::Statement;
use syntax::{Element, SyntaxKind as K, TextRange, Token};

use crate::TextEdit;
use crate::completion::cursor::code_before;
use crate::completion::scope::Scope;

/// The expressions that have a lesson are short.
const MAX_TOKENS: usize = 200;

pub(crate) struct Lesson {
    /// What to underline. The lesson for a diagnostic at this range has the same edit.
    pub(crate) range: TextRange,
    pub(crate) message: String,
    pub(crate) edit: Option<TextEdit>,
}

/// The expression of a statement with a fault.
struct Attempt<'a> {
    db: &'a dyn Db,
    file: File,
    fault: &'a Diagnostic,
    statement: Statement<'a>,
    /// Without attributes, certificates and trivia. There is at least one.
    tokens: Vec<Token<'a>>,
}

pub(crate) fn lesson(db: &dyn Db, file: File, fault: &Diagnostic) -> Option<Lesson> {
    match fault.checked_code()? {
        Code::Syntax if file.parse(db).repair(fault.range).is_none() => {
            let of_expression = Attempt::at(db, file, fault).and_then(|attempt| {
                let lessons = [
                    Attempt::infix,
                    Attempt::glued_operator,
                    Attempt::call,
                    Attempt::bare_branches,
                    Attempt::untyped_branches,
                    Attempt::untyped_array,
                    Attempt::nested,
                    Attempt::unknown_operation,
                ];
                lessons.into_iter().find_map(|lesson| lesson(&attempt))
            });
            of_expression.or_else(|| numbers::bare_number(db, file, fault.range))
        }
        // Operators may be part of a name, so the compiler too takes `x_1*y_2` for a strange spelling of `y_2`.
        Code::TagSpelling => Attempt::at(db, file, fault)?.glued_operator(),
        Code::UnknownFunction => Attempt::at(db, file, fault)?.call(),
        Code::TypeMismatch => Attempt::at(db, file, fault)?.operation_of_other_type(),
        _ => None,
    }
}

impl<'a> Attempt<'a> {
    fn at(db: &'a dyn Db, file: File, fault: &'a Diagnostic) -> Option<Attempt<'a>> {
        let statement = statement_with(file.parse(db), fault.range)?;
        let is_equals = |it: &Element<'_>| it.token().is_some_and(|token| token.text() == "=");
        let is_prefix = |kind: K| {
            kind.is_trivia() || matches!(kind, K::Hash | K::LBracket | K::Attr | K::RBracket | K::Certs)
        };
        let mut after_equals = statement.syntax().children().skip_while(|it| !is_equals(it)).skip(1);
        let start = after_equals.find(|it| !is_prefix(it.kind()))?.range().start();
        let all = statement.syntax().tokens_in(TextRange::new(start, statement.syntax().range().end()));
        let tokens = all
            .filter(|it| it.range().start() >= start && !it.kind().is_trivia())
            .take(MAX_TOKENS)
            .collect_vec();
        (start <= fault.range.start() && !tokens.is_empty()).then_some(Attempt {
            db,
            file,
            fault,
            statement,
            tokens,
        })
    }

    fn scope(&self) -> Option<Scope<'a>> {
        Some(Scope::before(self.db, self.file, self.tokens[0].range())?.1)
    }

    /// Of a variable or a constant, if it is a scalar.
    fn type_of(&self, operand: &str) -> Option<PrimType> {
        let of_variable = || self.scope()?.bindings().find(|it| it.name.to_string() == operand)?.ty.as_prim();
        Scalar::from_literal(operand).map(Scalar::ty).or_else(of_variable)
    }

    /// The types in the pattern, as the expression has to state them.
    fn declared_types(&self) -> Option<Vec<Type>> {
        let pattern = &self.scope()?.owner.stm()?.pattern;
        let hide = |size: Operand| match pattern.iter().position(|it| Some(it.name) == size.as_var()) {
            Some(index) => Operand::Ext(index as u32, size.part()),
            None => size,
        };
        let stated =
            |ty: &Type| (!ty.is_missing() && ty.memory().is_none()).then(|| ty.plain().map_sizes(&hide));
        pattern.iter().map(|binding| stated(&binding.ty)).collect()
    }

    fn declared_scalar(&self) -> Option<PrimType> {
        self.declared_types()?.first()?.as_prim()
    }

    /// A lesson on `blamed`, whose fix replaces the whole expression.
    fn rewrite(&self, blamed: Token<'_>, rule: String, right: Option<String>) -> Lesson {
        let range = self.tokens[0].range().cover(self.tokens[self.tokens.len() - 1].range());
        let has_comment = self.statement.syntax().tokens_in(range).any(|it| it.kind() == K::Comment);
        let message = right.as_ref().map_or(rule.clone(), |right| format!("{rule}: write `{right}`"));
        let edit = right.filter(|_| !has_comment).map(|new_text| TextEdit { range, new_text });
        Lesson { range: blamed.range(), message, edit }
    }
}

/// What a statement lacks at its end may be reported on the token after it.
fn statement_with(parse: Parsed<'_>, fault: TextRange) -> Option<Statement<'_>> {
    let around = |range: TextRange| parse.root().path_to(range).filter_map(Statement::cast).last();
    let before = || around(code_before(parse.root(), fault.start())?.range()).filter(|it| it.is_broken());
    let own = around(fault);
    own.filter(|it| it.is_broken()).or_else(before).or(own)
}

/// A number counts even without its type.
fn is_operand(token: &Token<'_>) -> bool {
    matches!(token.kind(), K::Var | K::Literal | K::Int)
}
