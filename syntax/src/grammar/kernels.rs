//! Kernels and size operations, from the GPU and multicore representations.

use language::{Family, Operation};

use super::expressions::{call, operation_at, slice};
use super::soacs::operator;
use super::statements::{at_lambda, block, certificates, kernel_body, lambda};
use super::types::{shape, types};
use super::*;
use crate::slips::resembles;

/// `segred(thread; ; ) (i_1 < n_2) (~flat_3) : {i32} { … } ({0i32}, , \ …)`
///
/// In 0.25.27 the operators come before the colon. In 0.27 a `segscan` ends in a lambda.
pub(super) fn kernel(p: &mut Parser) {
    let kind = operation_at(p);
    let operator: Rule = if kind == Some(Operation::SegHist) { histogram } else { scan_or_reduction };
    p.bump_as(OpName);
    level(p);
    list(p, PARENS, |p| {
        index(p);
        symbol(p, "<");
        operand(p);
    });
    delimited(p, PARENS, |p| {
        expect(p, Tilde);
        index(p);
    });
    let operators_first = kind != Some(Operation::SegMap) && p.at(LParen);
    if operators_first {
        list(p, PARENS, operator);
    }
    expect(p, Colon);
    types(p);
    delimited(p, BRACES, kernel_body);
    if kind != Some(Operation::SegMap) && !operators_first {
        list(p, PARENS, operator);
    }
    if kind == Some(Operation::SegScan) && at_lambda(p) {
        lambda(p);
    }
}

fn index(p: &mut Parser) {
    p.node(Binding, variable);
}

/// `(block; full [0]; grid=n_1; blocksize=m_2)`, `(inblock; )`, or `()` for multicore.
fn level(p: &mut Parser) {
    p.node(Group, |p| {
        delimited(p, PARENS, |p| {
            if p.at(RParen) {
                return;
            }
            let level = eat_one_of(p, &["thread", "block", "inblock"]);
            if level.is_none() {
                missing(p, "`thread`, `block` or `inblock`");
            }
            expect(p, Semicolon);
            if eat_keyword(p, "full") {
                list(p, SQUARE, int);
            } else {
                eat_keyword(p, "virtualise");
            }
            if level != Some("inblock") {
                expect(p, Semicolon);
                opt_grid(p);
            }
        });
    });
}

fn opt_grid(p: &mut Parser) {
    if eat_setting(p, "grid=") {
        operand(p);
        expect(p, Semicolon);
        if !eat_setting(p, "blocksize=") {
            missing(p, "`blocksize=`");
        }
        operand(p);
    }
}

/// A name that ends in `=`, which is one token with the operand after it.
fn eat_setting(p: &mut Parser, name: &str) -> bool {
    let written = p.text().split_inclusive('=').next().filter(|written| resembles(written, name));
    if let Some(written) = written {
        p.expect_spelling(written.len(), name);
        p.bump_prefix(Keyword, written.len());
    }
    written.is_some()
}

/// `{0i32}, [k_1], commutative \ …`
fn scan_or_reduction(p: &mut Parser) {
    group(p, &[operands, shape, operator]);
}

/// `[bins_1], 1i64, {dest_2}, {0i32}, [k_3], \ …`
fn histogram(p: &mut Parser) {
    group(p, &[shape, operand, variables, operands, shape, lambda]);
}

/// `returns x_1`, `tile(n_1 / t_2) xs_3`, `blkreg_tile(n_1 / (t_2 * r_3)) xs_4`, `xs_1 with ([i_2] = x_3)`
pub(super) fn kernel_result(p: &mut Parser) {
    p.node(BodyResult, |p| {
        certificates(p);
        if eat_keyword(p, "returns") {
            if p.at(LParen) && p.nth(1) == Word {
                delimited(p, PARENS, |p| {
                    if eat_one_of(p, &["manifest", "private"]).is_none() {
                        missing(p, "`manifest` or `private`");
                    }
                });
            }
            operand(p);
        } else if eat_keyword(p, "tile") {
            list(p, PARENS, |p| binary(p, "/", operand));
            variable(p);
        } else if eat_keyword(p, "blkreg_tile") {
            list(p, PARENS, |p| binary(p, "/", |p| delimited(p, PARENS, |p| binary(p, "*", operand))));
            variable(p);
        } else if p.at(Var) && p.nth(1) == Word {
            p.bump();
            keyword(p, "with");
            list(p, PARENS, |p| {
                slice(p);
                symbol(p, "=");
                operand(p);
            });
        } else {
            missing(p, "`returns`");
            eat(p, Var);
        }
    });
}

fn binary(p: &mut Parser, between: &str, right: Rule) {
    operand(p);
    symbol(p, between);
    right(p);
}

/// `par { segmap… } seq { segmap… }`
pub(super) fn par_seq(p: &mut Parser) {
    for word in ["par", "seq"] {
        keyword(p, word);
        delimited(p, BRACES, |p| {
            match operation_at(p).filter(|it| it.family() == Family::Kernel).and_then(Operation::keyword) {
                Some(keyword) => {
                    p.expect_spelling(p.text().len(), keyword);
                    p.node(SegExp, kernel);
                }
                None => missing(p, "a kernel, such as `segmap`"),
            }
        });
    }
}

/// `gpu : {i32} { … }`
pub(super) fn gpu_body(p: &mut Parser) {
    p.bump_as(OpName);
    expect(p, Colon);
    types(p);
    block(p);
}

/// `cmp_size(suff_outer_par_0, threshold(def, )) <= n_1`
pub(super) fn compare_size(p: &mut Parser) {
    call(p, &[label, size_class]);
    symbol(p, "<=");
    operand(p);
}

/// `tile_size`, `threshold(32, !suff_outer_par_0 suff_intra_par_1)`, `bespoke(name, 4)`
pub(super) fn size_class(p: &mut Parser) {
    const PLAIN: [&str; 7] = [
        "thread_block_size",
        "grid_size",
        "tile_size",
        "reg_tile_size",
        "shared_memory",
        "registers",
        "cache",
    ];
    p.node(Group, |p| {
        if eat_keyword(p, "bespoke") {
            arguments(p, &[label, int]);
        } else if eat_keyword(p, "threshold") {
            arguments(p, &[default_threshold, branch_path]);
        } else if eat_one_of(p, &PLAIN).is_none() {
            missing(p, "a size class, such as `thread_block_size`");
        }
    });
}

fn branch_path(p: &mut Parser) {
    while matches!(p.kind(), Word | Var) {
        p.bump_as(Label);
    }
}

fn default_threshold(p: &mut Parser) {
    if !eat_keyword(p, "def") {
        int(p);
    }
}
