//! Types, with their memory annotations and index functions.

use super::*;

/// Where a type stands, which decides whether it may hold `?0`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    Plain,
    Result,
}

/// `i32`
pub(super) fn prim_type(p: &mut Parser) {
    if p.at(Word) && p.text().starts_with(char::is_alphabetic) {
        p.bump_as(PrimType)
    } else {
        missing(p, "a type")
    }
}

/// `[n_1][3i64]`, or nothing.
pub(super) fn shape(p: &mut Parser) {
    shape_at(p, Position::Plain);
}

fn shape_at(p: &mut Parser, position: Position) {
    p.node(Shape, |p| {
        while p.at(LBracket) {
            delimited(p, SQUARE, |p| size(p, position));
        }
    });
}

fn size(p: &mut Parser, position: Position) {
    if p.at(Question) { existential(p, position) } else { operand(p) }
}

/// `?0`
fn existential(p: &mut Parser, position: Position) {
    if position != Position::Result {
        p.error("an existential such as `?0` can only stand in a result type".to_owned());
    }
    p.node(Ext, |p| {
        p.bump();
        int(p);
    });
}

pub(super) fn ty(p: &mut Parser) {
    type_at(p, Position::Plain);
}

/// `{i32, [n_1]f32}`
pub(super) fn types(p: &mut Parser) {
    types_at(p, Position::Plain);
}

pub(super) fn types_at(p: &mut Parser, position: Position) {
    match position {
        Position::Plain => list(p, BRACES, ty),
        Position::Result => list(p, BRACES, |p| type_at(p, Position::Result)),
    }
}

/// `{i64, [?0]f32#([1], [0])}`, where the lists are the parameters and results that it may alias.
pub(super) fn return_types(p: &mut Parser) {
    list(p, BRACES, |p| {
        type_at(p, Position::Result);
        if eat(p, Hash) {
            p.node(Group, |p| arguments(p, &[|p| list(p, SQUARE, int), |p| list(p, SQUARE, int)]));
        }
    });
}

/// `*[n_1]i32`, `[n_1]i32 @ mem_2 -> {…}`, `mem@device`, `acc(cert_1, [n_2], {i32})`
fn type_at(p: &mut Parser, position: Position) {
    p.nested(Type, |p| {
        opt_star(p);
        if p.at(LBracket) {
            shape_at(p, position);
        }
        if eat_keyword(p, "acc") {
            arguments(p, &[variable, shape, types]);
        } else if eat_keyword(p, "mem") {
            opt_space(p);
        } else {
            prim_type(p);
            if p.at(At) {
                memory(p, position);
            }
        }
    });
}

/// `@device`, or `@[2i64]f32` for registers.
pub(super) fn opt_space(p: &mut Parser) {
    if p.at(At) {
        p.node(Space, |p| {
            p.bump();
            if p.at(LBracket) {
                shape(p);
                prim_type(p);
            } else {
                label(p);
            }
        });
    }
}

/// `@ mem_1 -> {…}`, `@ ?0@device -> {…}`
fn memory(p: &mut Parser, position: Position) {
    p.node(Memory, |p| {
        p.bump();
        if p.at(Question) {
            existential(p, position);
            opt_space(p);
        } else {
            variable(p);
        }
        symbol(p, "->");
        index_function(p, position);
    });
}

/// `{offset: 0i64; strides: [m_2, 1i64]; shape: [n_1, m_2]}`
fn index_function(p: &mut Parser, position: Position) {
    let expression: Rule = match position {
        Position::Plain => |p| index_expression(p, Position::Plain),
        Position::Result => |p| index_expression(p, Position::Result),
    };
    p.node(IndexFunction, |p| {
        delimited(p, BRACES, |p| {
            keyword(p, "offset");
            expect(p, Colon);
            expression(p);
            for label in ["strides", "shape"] {
                expect(p, Semicolon);
                keyword(p, label);
                expect(p, Colon);
                list(p, SQUARE, expression);
            }
        });
    });
}

/// `add_nw64 (i_1) (mul_nw64 (n_2) (2i64))`
fn index_expression(p: &mut Parser, position: Position) {
    if p.at(Word) {
        p.nested(IndexExp, |p| {
            p.bump_as(OpName);
            index_expression(p, position);
            if matches!(p.kind(), LParen | Var | Literal | Question) {
                index_expression(p, position);
            }
        });
    } else if p.at(LParen) && !at_operand(p) {
        p.nested(IndexExp, |p| delimited(p, PARENS, |p| index_expression(p, position)));
    } else {
        size(p, position);
    }
}
