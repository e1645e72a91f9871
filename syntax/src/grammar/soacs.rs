//! Second-order array combinators.

use super::expressions::call;
use super::statements::lambda;
use super::types::shape;
use super::*;

/// `redomap(n_1, {xs_2}, \ …, {\ …, {0i32}}, nilFn)`. In 0.25 there is no final lambda.
pub(super) fn screma(p: &mut Parser, operators: &[Rule]) {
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
pub(super) fn scans(p: &mut Parser) {
    list(p, BRACES, |p| group(p, &[lambda, operands]));
}

/// `{commutative \ …, {0i32}}`
pub(super) fn reductions(p: &mut Parser) {
    list(p, BRACES, |p| group(p, &[operator, operands]));
}

pub(super) fn operator(p: &mut Parser) {
    eat_keyword(p, "commutative");
    lambda(p);
}

/// `[bins_1], 1i64, {dest_2}, {0i32}, \ …`
pub(super) fn histogram(p: &mut Parser) {
    group(p, &[shape, operand, variables, operands, lambda]);
}

/// `([n_1], 1, dest_2), \ …`
pub(super) fn destinations_and_lambda(p: &mut Parser) {
    while p.at(LParen) {
        p.node(Group, |p| arguments(p, &[shape, int, variable]));
        comma(p);
    }
    lambda(p);
}

/// `vjp([k_3], {x_1}, {seed_2}, \ …)`. In 0.25 there is no shape.
pub(super) fn derivative(p: &mut Parser) {
    if p.nth(2) == LBrace {
        call(p, &[operands, operands, lambda]);
    } else {
        call(p, &[shape, operands, operands, lambda]);
    }
}
