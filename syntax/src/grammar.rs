//! The grammar, one function for each rule. This module has the pieces that all rules share.
//!
//! A rule never fails. It reports what is missing and goes on as if it had been there, and it skips a
//! token only when no enclosing rule could want it. A word that is one letter off a keyword is reported, and
//! then read as that keyword.

mod expressions;
mod items;
mod kernels;
mod soacs;
mod statements;
mod types;

pub(crate) use items::{excerpt, file};

use crate::SyntaxKind::{self, *};
use crate::lexer::RESERVED;
use crate::parser::Parser;

type Brackets = (SyntaxKind, SyntaxKind);
type Rule = fn(&mut Parser);

const BRACES: Brackets = (LBrace, RBrace);
const PARENS: Brackets = (LParen, RParen);
const SQUARE: Brackets = (LBracket, RBracket);

fn spelling(kind: SyntaxKind) -> &'static str {
    match kind {
        LBrace => "`{`",
        RBrace => "`}`",
        LParen => "`(`",
        RParen => "`)`",
        LBracket => "`[`",
        RBracket => "`]`",
        Comma => "`,`",
        Semicolon => "`;`",
        Colon => "`:`",
        ColonColon => "`::`",
        Hash => "`#`",
        At => "`@`",
        Tilde => "`~`",
        Str => "a string",
        Int => "a number without a type",
        Var => "a variable with a tag, such as `x_1`",
        _ => "something else",
    }
}

fn eat(p: &mut Parser, kind: SyntaxKind) -> bool {
    let found = p.at(kind);
    if found {
        p.bump();
    }
    found
}

fn expect(p: &mut Parser, kind: SyntaxKind) -> bool {
    eat(p, kind) || {
        p.expected(spelling(kind));
        false
    }
}

fn eat_reserved(p: &mut Parser, kind: SyntaxKind) -> bool {
    let found = RESERVED.iter().find(|(_, reserved)| *reserved == kind && p.at(kind));
    found.inspect(|(word, _)| bump_word(p, word, kind)).is_some()
}

fn eat_keyword(p: &mut Parser, word: &str) -> bool {
    let found = p.at_keyword(word);
    if found {
        bump_word(p, word, Keyword);
    }
    found
}

fn eat_one_of(p: &mut Parser, words: &[&'static str]) -> Option<&'static str> {
    words.iter().copied().find(|word| eat_keyword(p, word))
}

/// Takes the current token for `word`.
fn bump_word(p: &mut Parser, word: &str, kind: SyntaxKind) {
    p.expect_spelling(p.text().len(), word);
    p.bump_as(kind);
}

fn keyword(p: &mut Parser, word: &str) {
    if !eat_keyword(p, word) {
        missing(p, &format!("`{word}`"));
    }
}

/// Symbols are made of name characters, so one may be the start of a longer word, as in `*acc`.
fn eat_symbol_as(p: &mut Parser, symbol: &str, kind: SyntaxKind) -> bool {
    let found = p.text().starts_with(symbol);
    if found {
        p.bump_prefix(kind, symbol.len());
    }
    found
}

fn eat_symbol(p: &mut Parser, symbol: &str) -> bool {
    eat_symbol_as(p, symbol, Symbol)
}

fn symbol(p: &mut Parser, symbol: &str) {
    if !eat_symbol(p, symbol) {
        p.expected(&format!("`{symbol}`"));
    }
}

/// `*`, which marks a unique type or a consumed argument.
fn opt_star(p: &mut Parser) {
    eat_symbol_as(p, "*", Keyword);
}

/// Reports that `what` is missing, and skips the current token if it looks like an attempt at it.
fn missing(p: &mut Parser, what: &str) {
    p.expected(what);
    let structural =
        matches!(p.text(), "=" | "->" | "then" | "else" | "do" | "for" | "while" | "to" | "default");
    if matches!(p.kind(), Word | Int | Literal | Str | Unknown) && !structural {
        p.node(Error, Parser::bump);
    }
}

fn token(p: &mut Parser, kind: SyntaxKind) {
    if !eat(p, kind) {
        missing(p, spelling(kind));
    }
}

fn variable(p: &mut Parser) {
    token(p, Var);
}

fn int(p: &mut Parser) {
    token(p, Int);
}

fn string(p: &mut Parser) {
    token(p, Str);
}

fn comma(p: &mut Parser) {
    if at_statement_boundary(p) || matches!(p.kind(), RBrace | RParen | RBracket) {
        expect(p, Comma);
    } else if !eat(p, Comma) {
        p.expected_insertion("`,`", ",");
    }
}

/// A name that needs no tag, such as that of a function.
fn name(p: &mut Parser, kind: SyntaxKind) {
    let reserved = matches!(p.kind(), LetKw | InKw | ReturnKw | FunKw | EntryKw | Literal);
    let is_name = if reserved {
        p.text().starts_with(char::is_alphabetic)
            && p.nth(1) != LBrace
            && (p.indent().is_none() || p.nth(1) == Colon)
    } else {
        matches!(p.kind(), Word | Var) && !p.text().starts_with(char::is_numeric)
    };
    if is_name { p.bump_as(kind) } else { missing(p, "a name") }
}

fn label(p: &mut Parser) {
    name(p, Label);
}

fn at_operand(p: &Parser) -> bool {
    matches!(p.kind(), Var | Literal) || (p.at(LParen) && p.nth(1) == RParen)
}

/// `x_1`, `2i32`, `()`
fn operand(p: &mut Parser) {
    if !at_operand(p) {
        missing(p, "a variable with a tag or a constant with a type");
    } else if p.at(LParen) {
        p.node(Unit, |p| delimited(p, PARENS, |_| {}));
    } else {
        p.bump();
    }
}

/// `{x_1, 2i32}`
fn operands(p: &mut Parser) {
    list(p, BRACES, operand);
}

/// `{xs_1, ys_2}`
fn variables(p: &mut Parser) {
    list(p, BRACES, variable);
}

fn delimited(p: &mut Parser, (open, close): Brackets, rule: impl FnOnce(&mut Parser)) {
    expect(p, open);
    rule(p);
    expect(p, close);
}

/// Fields with commas between them.
fn fields(p: &mut Parser, rules: &[Rule]) {
    for (index, rule) in rules.iter().enumerate() {
        if index > 0 {
            comma(p);
        }
        rule(p);
    }
}

/// `(a, b, c)`, where each field has a rule of its own.
fn arguments(p: &mut Parser, rules: &[Rule]) {
    delimited(p, PARENS, |p| fields(p, rules));
}

/// A list item of several fields.
fn group(p: &mut Parser, rules: &[Rule]) {
    p.node(Group, |p| fields(p, rules));
}

/// Any number of items between brackets, with commas between them.
fn list(p: &mut Parser, brackets: Brackets, item: Rule) {
    p.node(List, |p| delimited(p, brackets, |p| items_until(p, brackets.1, item)));
}

fn items_until(p: &mut Parser, end: SyntaxKind, item: Rule) {
    if p.at(end) {
        return;
    }
    loop {
        let before = p.position();
        if at_statement_boundary(p) && p.nth(1) != Colon {
            p.expected(spelling(end));
            return;
        }
        item(p);
        if eat(p, Comma) {
            continue;
        }
        if p.at(end) {
            return;
        }
        let expected = format!("`,` or {}", spelling(end));
        let at_item =
            matches!(p.kind(), Var | Literal | Int | Str | Unknown) || (p.at(Word) && p.nth(1) == Colon);
        if p.position() == before || !at_item {
            return p.expected(&expected);
        }
        p.expected_insertion(&expected, ",");
    }
}

/// Whether the current token ends any statement that is open.
fn at_statement_boundary(p: &Parser) -> bool {
    is_statement_boundary(p.kind())
}

fn is_statement_boundary(kind: SyntaxKind) -> bool {
    matches!(kind, LetKw | Provenance | InKw | ReturnKw | FunKw | EntryKw | Eof)
}
