//! Second-order array combinators.

use super::expressions::call;
use super::statements::{lambda, lambda_returning};
use super::types::{Position, shape};
use super::*;

pub(super) fn operation(word: &str) -> Option<(SyntaxKind, Rule)> {
    Some(match word {
        "map" => (ScremaExp, |p| screma(p, &[])),
        "redomap" => (ScremaExp, |p| screma(p, &[reductions])),
        "scanomap" => (ScremaExp, |p| screma(p, &[scans])),
        "screma" => (ScremaExp, |p| screma(p, &[scans, reductions])),
        "hist" => (HistExp, |p| call(p, &[operand, variables, |p| list(p, BRACES, histogram), lambda])),
        "scatter" => (ScatterExp, |p| call(p, &[operand, variables, destinations_and_lambda])),
        "streamSeq" => (StreamExp, |p| call(p, &[operand, variables, operands, lambda])),
        "flatmap" => {
            (FlatMapExp, |p| call(p, &[operand, variables, |p| lambda_returning(p, Position::Result)]))
        }
        "vjp" | "jvp" => (DerivativeExp, derivative),
        "with_vjp" => (WithVjpExp, |p| call(p, &[operands, lambda, lambda])),
        _ => return None,
    })
}

/// `redomap(n_1, {xs_2}, \ …, {\ …, {0i32}}, nilFn)`. In 0.25 there is no final lambda.
fn screma(p: &mut Parser, operators: &[Rule]) {
    p.bump_as(OpName);
    delimited(p, PARENS, |p| {
        fields(p, &[operand, variables, lambda]);
        for rule in operators {
            comma(p);
            rule(p);
        }
        if eat(p, Comma) || statements::at_lambda(p) && !expect(p, Comma) {
            lambda(p);
        }
    });
}

/// `{\ …, {0i32}}`
fn scans(p: &mut Parser) {
    list(p, BRACES, |p| group(p, &[lambda, operands]));
}

/// `{commutative \ …, {0i32}}`
fn reductions(p: &mut Parser) {
    list(p, BRACES, |p| group(p, &[operator, operands]));
}

pub(super) fn operator(p: &mut Parser) {
    eat_keyword(p, "commutative");
    lambda(p);
}

/// `[bins_1], 1i64, {dest_2}, {0i32}, \ …`
fn histogram(p: &mut Parser) {
    group(p, &[shape, operand, variables, operands, lambda]);
}

/// `([n_1], 1, dest_2), \ …`
fn destinations_and_lambda(p: &mut Parser) {
    while p.at(LParen) {
        p.node(Group, |p| arguments(p, &[shape, int, variable]));
        comma(p);
    }
    lambda(p);
}

/// `vjp([k_3], {x_1}, {seed_2}, \ …)`. In 0.25 there is no shape.
fn derivative(p: &mut Parser) {
    if p.nth(2) == LBrace {
        call(p, &[operands, operands, lambda]);
    } else {
        call(p, &[shape, operands, operands, lambda]);
    }
}
