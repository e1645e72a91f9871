//! Statements, bodies and lambdas, and recovery from a broken statement.

use super::expressions::expression;
use super::items::at_function;
use super::kernels::kernel_result;
use super::types::{Position, ty, types_at};
use super::*;

/// `"a.fut:1:2-3" let {y_2 : i32} = #[attr] #{cert_3} xs_1[0i64]`
pub(super) fn statement(p: &mut Parser) {
    if p.try_reuse(Stm, is_statement_boundary) {
        return;
    }
    p.owner(Stm, |p| {
        eat(p, Provenance);
        if !eat_reserved(p, LetKw) && !skip_to_pattern(p) {
            return;
        }
        list(p, BRACES, binding);
        symbol(p, "=");
        attributes(p);
        certificates(p);
        expression(p);
        if !at_end_of_statement(p) {
            p.expected("`let` or `in`");
            skip_rest_of_statement(p);
        }
    });
}

fn at_pattern(p: &Parser) -> bool {
    p.at(LBrace) && p.nth(1) == Var && p.nth(2) == Colon
}

/// Skips what stands in place of `let`. Returns whether a pattern follows.
fn skip_to_pattern(p: &mut Parser) -> bool {
    let start = p.position();
    if p.at(Str) && (p.nth(1) == Provenance || p.nth(1) == InKw || p.nth(1) == ReturnKw) {
        p.error("expected `let` after this string".to_owned());
    } else {
        if p.at(Str) {
            p.node(Error, Parser::bump);
        }
        if at_pattern(p) { p.expected_insertion("`let`", "let ") } else { p.expected("`let`") }
    }
    p.node(Error, |p| {
        while !at_pattern(p) && (p.position() == start || !at_end_of_statement(p)) {
            p.bump();
        }
    });
    at_pattern(p)
}

/// Whether what comes next is for the enclosing body to judge.
fn at_end_of_statement(p: &Parser) -> bool {
    let starts_line =
        |indent: usize| indent < p.owner_indent() || (indent == p.owner_indent() && p.at(LBrace));
    at_statement_boundary(p)
        || p.indent().is_some_and(starts_line)
        || (p.at(Str) && p.indent() == Some(p.owner_indent()))
        || (p.at_top_level() && (at_function(p) || p.at_word("types")))
}

/// Skips to the next statement. Bodies that are indented under this one are parsed on the way, so
/// that their statements are not taken for its siblings.
fn skip_rest_of_statement(p: &mut Parser) {
    p.node(Error, |p| {
        loop {
            let inside = p.indent().is_some_and(|indent| indent > p.owner_indent());
            let beside = p.indent() == Some(p.owner_indent()) && p.at(Word) && p.nth(1) == LBrace;
            if inside && matches!(p.kind(), LetKw | Provenance | InKw | ReturnKw) {
                body_with(p, any_results);
            } else if beside || at_end_of_statement(p) {
                break;
            } else {
                p.bump();
            }
        }
    });
}

/// Skips to the next function, parsing the statements on the way.
pub(super) fn skip_rest_of_function(p: &mut Parser) {
    p.node(Error, |p| {
        loop {
            match p.kind() {
                FunKw | EntryKw | Eof => break,
                LetKw | Provenance => p.nested(Body, statement),
                _ => p.bump(),
            }
        }
    });
}

/// `#[true_dep] xs_1 : *[n_2]i32`
pub(super) fn binding(p: &mut Parser) {
    p.node(Binding, |p| {
        attributes(p);
        variable(p);
        expect(p, Colon);
        // The form with aliases: `ys_2 : ({xs_1}, [n_3]i32)`.
        if p.at(LParen) && p.nth(1) == LBrace {
            arguments(p, &[variables, ty]);
        } else {
            ty(p);
        }
    });
}

/// `#[inline] #[flattening(only_inner)]`
pub(super) fn attributes(p: &mut Parser) {
    while p.at(Hash) && p.nth(1) == LBracket {
        p.bump();
        delimited(p, SQUARE, attribute);
    }
}

fn attribute(p: &mut Parser) {
    p.nested(Attr, |p| {
        if !eat(p, Int) {
            label(p);
            if p.at(LParen) {
                list(p, PARENS, attribute);
            }
        }
    });
}

/// `#{cert_1, cert_2}`
pub(super) fn certificates(p: &mut Parser) {
    if p.at(Hash) {
        p.node(Certs, |p| {
            p.bump();
            delimited(p, BRACES, |p| items_until(p, RBrace, variable));
        });
    }
}

/// `let … in {x_1}`, or `{x_1}` alone.
pub(super) fn body(p: &mut Parser) {
    if p.at(LBrace) && !at_pattern(p) {
        p.nested(Body, results);
    } else {
        body_with(p, |p| results_after(p, InKw, "`let` or `in`", results));
    }
}

/// `let … return {returns x_1}`
pub(super) fn kernel_body(p: &mut Parser) {
    body_with(p, |p| results_after(p, ReturnKw, "`let` or `return`", kernel_results));
}

/// `{ let … in {x_1} }`
pub(super) fn block(p: &mut Parser) {
    delimited(p, BRACES, body);
}

/// A block, or `{x_1}` alone.
pub(super) fn branch(p: &mut Parser) {
    let only_results =
        p.at(LBrace) && matches!(p.nth(1), Var | Literal | LParen | Hash | RBrace | Int | Comma);
    let attempted_results = p.at(LBrace) && p.nth(1) == Word && matches!(p.nth(2), Comma | RBrace);
    if matches!(p.kind(), Var | Literal | Int) && !matches!(p.nth(1), Comma | RBrace) {
        p.expected("`{`");
        return p.nested(Body, |p| p.node(List, |p| p.node(BodyResult, operand)));
    }
    if only_results || attempted_results || at_operand(p) { p.nested(Body, results) } else { block(p) }
}

fn body_with(p: &mut Parser, ending: Rule) {
    p.nested(Body, |p| {
        let mut indent = None;
        while at_statement(p, indent) {
            indent = indent.or(p.indent());
            statement(p);
        }
        ending(p);
    });
}

/// Whether a statement, or an attempt at one, starts here, in a body with the given indentation.
fn at_statement(p: &mut Parser, body_indent: Option<usize>) -> bool {
    match p.kind() {
        LetKw | Provenance => !p.at_fence(),
        InKw | ReturnKw | FunKw | EntryKw | Eof => false,
        LBrace => at_pattern(p),
        Var | Literal if matches!(p.nth(1), Comma | RBrace) => false,
        _ if p.indent().is_some_and(|indent| indent <= p.owner_indent() && p.owner_indent() > 0) => false,
        Word | Var | Str | Unknown | Int | Literal => {
            !matches!(p.text(), "else" | "case" | "default" | "nilFn")
        }
        _ => {
            p.indent().is_some()
                && p.indent() >= body_indent
                && is_statement_boundary(p.nth(1))
                && p.nth(1) != Eof
        }
    }
}

fn results_after(p: &mut Parser, keyword: SyntaxKind, expected: &str, rule: Rule) {
    let at_keyword = matches!(p.kind(), InKw | ReturnKw) && !p.at_fence();
    let word = if keyword == InKw { "in" } else { "return" };
    if at_keyword {
        p.expect_spelling(p.text().len(), word);
    } else if p.at(LBrace) {
        p.expected_insertion(expected, &format!("{word} "));
    } else {
        p.expected(expected);
    }
    if at_keyword {
        any_results(p);
    } else if p.at(LBrace) || (matches!(p.kind(), Var | Literal) && keyword == InKw) {
        rule(p);
    }
}

/// `in {x_1}` or `return {returns x_1}`
pub(super) fn any_results(p: &mut Parser) {
    if eat_reserved(p, InKw) {
        results(p);
    } else if eat_reserved(p, ReturnKw) {
        kernel_results(p);
    }
}

/// `{x_1, #{cert_2} y_3}`
fn results(p: &mut Parser) {
    list(p, BRACES, |p| {
        p.node(BodyResult, |p| {
            certificates(p);
            operand(p);
        });
    });
}

fn kernel_results(p: &mut Parser) {
    list(p, BRACES, kernel_result);
}

/// `\ {x_1 : i32} : {i32} -> {x_1}`, or `nilFn`.
pub(super) fn lambda(p: &mut Parser) {
    lambda_returning(p, Position::Plain);
}

pub(super) fn lambda_returning(p: &mut Parser, position: Position) {
    if p.at_keyword("nilFn") {
        return p.node(Lambda, |p| keyword(p, "nilFn"));
    }
    if !at_lambda(p) {
        missing(p, "a lambda");
        if !at_pattern(p) {
            return;
        }
    }
    p.node(Lambda, |p| {
        eat(p, Backslash);
        list(p, BRACES, binding);
        expect(p, Colon);
        types_at(p, position);
        symbol(p, "->");
        body(p);
    });
}

pub(super) fn at_lambda(p: &Parser) -> bool {
    p.at(Backslash) || p.at_keyword("nilFn")
}
