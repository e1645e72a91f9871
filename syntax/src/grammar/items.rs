//! The top level: the header, opaque types and functions.

use super::statements::{self, attributes, binding, block};
use super::types::{prim_type, return_types};
use super::*;

/// The parts of a file, in the order in which they must come.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Section {
    Start,
    NameSource,
    Types,
    Constants,
    Functions,
}

pub(crate) fn file(p: &mut Parser) {
    let mut section = Section::Start;
    while !p.at(Eof) {
        if p.at_keyword("name_source") && section < Section::NameSource {
            section = Section::NameSource;
            name_source(p);
        } else if p.at_keyword("types") && section < Section::Types {
            section = Section::Types;
            opaque_types(p);
        } else if at_function(p) {
            section = Section::Functions;
            function(p);
        } else if section == Section::Functions {
            stray_text(p);
        } else if matches!(p.kind(), InKw | ReturnKw) {
            // The end of a body that was pasted on its own.
            p.owner(Body, statements::any_results);
        } else {
            if matches!(p.kind(), LetKw | Provenance) {
                section = Section::Constants;
            }
            statements::statement(p);
        }
    }
}

/// The statements and functions in a piece of a file, which may start and end anywhere.
pub(crate) fn excerpt(p: &mut Parser) {
    loop {
        match p.kind() {
            Eof => return,
            LetKw | Provenance => statements::statement(p),
            _ if at_function(p) => function(p),
            _ => p.bump(),
        }
    }
}

pub(super) fn at_function(p: &Parser) -> bool {
    matches!(p.kind(), FunKw | EntryKw) || (p.at(Hash) && p.nth(1) == LBracket) || at_header_without_entry(p)
}

fn at_header_without_entry(p: &Parser) -> bool {
    p.at(LParen) && p.indent() == Some(0) && p.ahead() == [Str, Comma, LBrace]
}

fn stray_text(p: &mut Parser) {
    p.owner(Error, |p| {
        let hint =
            if matches!(p.kind(), LetKw | Provenance) { ": constants come before all functions" } else { "" };
        p.error(format!("expected `fun` or `entry`{hint}"));
        while !matches!(p.kind(), FunKw | EntryKw | Eof) {
            p.bump();
        }
    });
}

/// `name_source {7733}`
fn name_source(p: &mut Parser) {
    p.owner(NameSource, |p| {
        keyword(p, "name_source");
        delimited(p, BRACES, int);
    });
}

/// `types { type "pair" = record { 0: i32 1: f32 } }`
fn opaque_types(p: &mut Parser) {
    p.owner(Types, |p| {
        keyword(p, "types");
        delimited(p, BRACES, |p| {
            while p.at_keyword("type") {
                p.owner(TypeDef, type_definition);
            }
        });
    });
}

fn type_definition(p: &mut Parser) {
    keyword(p, "type");
    string(p);
    symbol(p, "=");
    let form = eat_one_of(p, &["record", "sum", "opaque", "array", "record_array"]).unwrap_or_else(|| {
        p.expected("`record`, `sum`, `array` or `record_array`");
        p.text()
    });
    if form.ends_with("array") {
        rank(p);
        string(p);
    }
    let member: Rule = match form {
        "sum" => variant,
        "opaque" | "array" => entry_type,
        _ => field,
    };
    p.node(List, |p| {
        delimited(p, BRACES, |p| {
            if form == "sum" {
                list(p, SQUARE, entry_type);
            }
            while !(p.at(RBrace) || p.at(Eof) || (p.at_word("type") && p.nth(1) == Str)) {
                let before = p.position();
                if at_statement_boundary(p) && p.nth(1) != Colon {
                    break;
                }
                member(p);
                if p.position() == before {
                    p.node(Error, Parser::bump);
                }
            }
        });
    });
}

/// `2d`
fn rank(p: &mut Parser) {
    let digits = p.text().bytes().take_while(u8::is_ascii_digit).count();
    if digits == 0 {
        return missing(p, "a rank, such as `1d`");
    }
    p.bump_prefix(Int, digits);
    symbol(p, "d");
}

/// `xs: []i32`
fn field(p: &mut Parser) {
    p.node(Field, |p| {
        if p.at(Int) {
            p.bump_as(Label)
        } else {
            label(p)
        }
        expect(p, Colon);
        entry_type(p);
    });
}

/// `#some (i32, [1])`
fn variant(p: &mut Parser) {
    p.node(Variant, |p| {
        expect(p, Hash);
        label(p);
        while p.at(LParen) {
            p.node(Group, |p| arguments(p, &[entry_type, |p| list(p, SQUARE, int)]));
        }
    });
}

/// `*[][]u8`, `opaque "pair"`
fn entry_type(p: &mut Parser) {
    p.node(EntryType, |p| {
        opt_star(p);
        if eat_keyword(p, "opaque") {
            return string(p);
        }
        while eat(p, LBracket) {
            expect(p, RBracket);
        }
        prim_type(p);
    });
}

/// `#[noinline] fun f (x_1 : i32) : {i32} = { {x_1} }`
fn function(p: &mut Parser) {
    if p.try_reuse(Function, |_| true) {
        return;
    }
    p.owner(Function, |p| {
        attributes(p);
        if p.at(EntryKw) || at_header_without_entry(p) {
            entry_header(p);
        } else if !eat_reserved(p, FunKw) {
            missing(p, "`fun` or `entry`");
        }
        if p.is_broken() {
            skip_until(p, |p| matches!(p.kind(), Word | Var) && p.nth(1) == LParen);
        }
        if p.indent().is_some()
            && matches!(p.kind(), FunKw | EntryKw | Literal)
            && p.nth(1) == LParen
            && p.nth(2) != Str
        {
            p.bump_as(FunName);
        } else {
            name(p, FunName);
        }
        list(p, PARENS, binding);
        expect(p, Colon);
        return_types(p);
        if !p.text().starts_with('=') && !p.at(LBrace) {
            p.expected("`=`");
        }
        if p.is_broken() {
            skip_until(p, |p| p.text() == "=");
        }
        symbol(p, "=");
        block(p);
        if p.is_broken() {
            statements::skip_rest_of_function(p);
        }
    });
}

/// After an error in the header of a function, the rest of it is still worth reading.
fn skip_until(p: &mut Parser, found: fn(&Parser) -> bool) {
    p.node(Error, |p| {
        while !found(p) && !at_statement_boundary(p) {
            p.bump();
        }
    });
}

/// `entry("main", {xs: []i32}, i32, "What it does.")`, with `{i32}` as the result in 0.25.
fn entry_header(p: &mut Parser) {
    p.node(EntryHeader, |p| {
        if !eat_reserved(p, EntryKw) {
            p.expected_insertion("`entry`", "entry ");
        }
        delimited(p, PARENS, |p| {
            fields(p, &[string, |p| list(p, BRACES, field), entry_results]);
            if eat(p, Comma) {
                string(p);
            }
        });
    });
}

fn entry_results(p: &mut Parser) {
    if p.at(LBrace) { list(p, BRACES, entry_type) } else { entry_type(p) }
}
