//! The rule for each operation, and in full those that every representation has.

use language::Operation;

use super::statements::{binding, block, branch, lambda, lambda_returning};
use super::types::{Position, opt_space, prim_type, return_types, shape, ty, types_at};
use super::*;

pub(super) fn expression(p: &mut Parser) {
    match p.kind() {
        Word => match operation_at(p).and_then(|it| Some((it.keyword()?, rule(it)?))) {
            Some((keyword, (kind, rule))) => {
                p.expect_spelling(p.text().len(), keyword);
                p.node(kind, rule);
            }
            None => scalar_operation(p),
        },
        Var if is_applied(p) => scalar_operation(p),
        Var => starting_with_variable(p),
        LBracket => p.node(ArrayExp, array_literal),
        _ if at_operand(p) => p.node(OperandExp, operand),
        _ => missing(p, "an expression"),
    }
}

/// The operation whose keyword is here, spelt right or not.
pub(super) fn operation_at(p: &Parser) -> Option<Operation> {
    Operation::from_keyword(p.text()).or_else(|| {
        let next = match p.ahead() {
            // Only scalar operations take two operands, so `max(x_1, y_2)` is no slip for `map`.
            [LParen, Var | Literal | Int, Comma, Var | Literal | Int, RParen] => return None,
            // It lacks its width, which is no more likely to be 8 than any other.
            _ if p.text() == "iota" => return None,
            [next, ..] => next,
        };
        let fits = |operation: &Operation| {
            operation.keyword().is_some_and(|keyword| p.at_keyword(keyword))
                && rule(*operation).is_some_and(|(kind, _)| can_follow_keyword(kind, next))
        };
        Operation::ALL.iter().copied().find(fits)
    })
}

fn can_follow_keyword(expression: SyntaxKind, next: SyntaxKind) -> bool {
    match expression {
        IfExp | ApplyExp => matches!(next, Word | Var | Literal),
        MatchExp => matches!(next, Word | LBrace),
        LoopExp | ParExp => next == LBrace,
        GpuExp => next == Colon,
        ConcatExp => next == At,
        _ => next == LParen,
    }
}

/// The name of an operation and its arguments.
pub(super) fn call(p: &mut Parser, rules: &[Rule]) {
    p.bump_as(OpName);
    arguments(p, rules);
}

/// `None` for an operation that no keyword starts.
#[deny(clippy::wildcard_enum_match_arm)]
fn rule(operation: Operation) -> Option<(SyntaxKind, Rule)> {
    use Operation as O;
    Some(match operation {
        O::Value | O::Unary | O::Binary | O::Conversion | O::ArrayLiteral => return None,
        O::Index | O::FlatIndex | O::Update | O::FlatUpdate => return None,
        O::If => (IfExp, if_then_else),
        O::Match => (MatchExp, match_cases),
        O::Apply => (ApplyExp, apply),
        O::Loop => (LoopExp, loop_),
        O::WithAcc => (WithAccExp, |p| call(p, &[|p| list(p, BRACES, accumulator_input), lambda])),
        O::Opaque => (OpaqueExp, |p| call(p, &[operand])),
        O::Trace => (TraceExp, |p| call(p, &[string, operand])),
        O::Copy => (CopyExp, |p| call(p, &[operand])),
        O::Assert => (AssertExp, |p| call(p, &[operand, message])),
        O::Replicate => (ReplicateExp, |p| call(p, &[shape, operand])),
        O::Reshape => (ReshapeExp, reshape),
        O::Coerce => (ReshapeExp, |p| call(p, &[shape, variable])),
        O::Scratch => (ScratchExp, |p| call(p, &[element_type_and_sizes])),
        O::Rearrange | O::Manifest => (PermuteExp, permute),
        O::Concat => (ConcatExp, concat),
        O::Iota8 | O::Iota16 | O::Iota32 | O::Iota64 => (IotaExp, |p| call(p, &[operand, operand, operand])),
        O::UpdateAcc | O::UpdateAccUnsafe => (UpdateAccExp, |p| call(p, &[variable, operands, operands])),
        O::UserParam => (UserParamExp, |p| call(p, &[label, operand])),
        O::Alloc => (AllocExp, |p| call(p, &[size_and_space])),
        O::EnsureDirect => (EnsureDirectExp, |p| call(p, &[variable])),
        O::Map => (ScremaExp, |p| soacs::screma(p, &[])),
        O::Redomap => (ScremaExp, |p| soacs::screma(p, &[soacs::reductions])),
        O::Scanomap => (ScremaExp, |p| soacs::screma(p, &[soacs::scans])),
        O::Screma => (ScremaExp, |p| soacs::screma(p, &[soacs::scans, soacs::reductions])),
        O::Hist => {
            (HistExp, |p| call(p, &[operand, variables, |p| list(p, BRACES, soacs::histogram), lambda]))
        }
        O::Scatter => (ScatterExp, |p| call(p, &[operand, variables, soacs::destinations_and_lambda])),
        O::Stream => (StreamExp, |p| call(p, &[operand, variables, operands, lambda])),
        O::FlatMap => {
            (FlatMapExp, |p| call(p, &[operand, variables, |p| lambda_returning(p, Position::Result)]))
        }
        O::Vjp | O::Jvp => (DerivativeExp, soacs::derivative),
        O::WithVjp => (WithVjpExp, |p| call(p, &[operands, lambda, lambda])),
        O::SegMap | O::SegRed | O::SegScan | O::SegHist => (SegExp, kernels::kernel),
        O::Par => (ParExp, kernels::par_seq),
        O::Gpu => (GpuExp, kernels::gpu_body),
        O::GetSize => (SizeExp, |p| call(p, &[label, kernels::size_class])),
        O::GetSizeMax => (SizeExp, |p| call(p, &[kernels::size_class])),
        O::CmpSize => (SizeExp, kernels::compare_size),
        O::CalcNumBlocks => (SizeExp, |p| call(p, &[operand, label, operand])),
    })
}

/// `add32(x_1, y_2)`, `neg_i32 x_1`, `sext i32 x_1 to i64`
fn scalar_operation(p: &mut Parser) {
    match p.ahead::<4>() {
        [LParen, LBrace | LBracket, ..] | [LParen, _, Comma, LBrace] => {
            missing(p, "the name of an operation");
        }
        [LParen, RParen, ..] | [Var | Literal, ..] => p.node(UnOpExp, |p| {
            p.bump_as(OpName);
            operand(p);
        }),
        [LParen, ..] => p.node(BinOpExp, |p| call(p, &[operand, operand])),
        [Word, ..] => p.node(ConvOpExp, |p| {
            p.bump_as(OpName);
            prim_type(p);
            operand(p);
            keyword(p, "to");
            prim_type(p);
        }),
        _ => missing(p, "an expression"),
    }
}

/// Whether what looks like a variable is meant as a function or an operation, as in `f_1(x_2)` and `neg_32 x_2`.
fn is_applied(p: &Parser) -> bool {
    match p.nth(1) {
        LParen => true,
        Var | Literal => ["_8", "_16", "_32", "_64"].iter().any(|width| p.text().ends_with(width)),
        _ => false,
    }
}

/// `x_1`, `xs_1[i_2]`, `xs_1 with [i_2] = x_3`, `xs_1 with? [i_2] = x_3`
fn starting_with_variable(p: &mut Parser) {
    let marker = p.start();
    p.bump();
    let kind = if p.at(LBracket) {
        slice(p);
        IndexingExp
    } else if eat_keyword(p, "with") {
        eat_symbol_as(p, "?", Keyword);
        slice(p);
        symbol(p, "=");
        operand(p);
        UpdateExp
    } else {
        OperandExp
    };
    p.finish(marker, kind);
}

/// `[i_1, 0i64 :+ n_2 * 1i64]`, or the flat `[offset_1; n_2 : stride_3]`, which is a `Group`.
pub(super) fn slice(p: &mut Parser) {
    if p.nth(2) != Semicolon {
        return list(p, SQUARE, dimension_index);
    }
    p.node(Group, |p| {
        delimited(p, SQUARE, |p| {
            operand(p);
            expect(p, Semicolon);
            items_until(p, RBracket, |p| {
                operand(p);
                expect(p, Colon);
                operand(p);
            });
        });
    });
}

fn dimension_index(p: &mut Parser) {
    let marker = p.start();
    operand(p);
    if eat(p, ColonPlus) {
        operand(p);
        symbol(p, "*");
        operand(p);
        p.finish(marker, Group);
    }
}

/// `[1i32, x_1] : []i32`
fn array_literal(p: &mut Parser) {
    list(p, SQUARE, operand);
    expect(p, Colon);
    delimited(p, SQUARE, |_| {});
    ty(p);
}

/// `{"Index ", i_1 : i64}`, followed in 0.25.27 by `, "a.fut:1:2-3"`.
fn message(p: &mut Parser) {
    list(p, BRACES, |p| {
        if !eat(p, Str) {
            p.node(Group, |p| {
                operand(p);
                expect(p, Colon);
                prim_type(p);
            });
        }
    });
    if eat(p, Comma) {
        string(p);
    }
}

/// `reshape(xs_1, (0::2=>[k_4]; [k_4]))`, or in 0.25.27 `reshape([k_4], xs_1)`.
fn reshape(p: &mut Parser) {
    if matches!(p.nth(2), LBracket | Comma) {
        return call(p, &[shape, variable]);
    }
    call(
        p,
        &[variable, |p| {
            delimited(p, PARENS, |p| {
                p.node(List, |p| items_until(p, Semicolon, splice));
                expect(p, Semicolon);
                shape(p);
            });
        }],
    );
}

/// `0::2=>[k_4]`
fn splice(p: &mut Parser) {
    p.node(Group, |p| {
        int(p);
        expect(p, ColonColon);
        let digits = p.text().bytes().take_while(u8::is_ascii_digit).count();
        if digits > 0 {
            p.bump_prefix(Int, digits)
        } else {
            int(p)
        }
        symbol(p, "=>");
        shape(p);
    });
}

/// `f32, n_1, m_2`
fn element_type_and_sizes(p: &mut Parser) {
    prim_type(p);
    while eat(p, Comma) {
        operand(p);
    }
}

/// `bytes_1, @device`
fn size_and_space(p: &mut Parser) {
    operand(p);
    if eat(p, Comma) {
        if !p.at(At) {
            missing(p, "a memory space, such as `@device`");
        }
        opt_space(p);
    }
}

/// `rearrange(xss_1, (1, 0))`, or in 0.25.27 `rearrange((1, 0), xss_1)`.
fn permute(p: &mut Parser) {
    let permutation: Rule = |p| list(p, PARENS, int);
    if p.nth(2) == LParen { call(p, &[permutation, variable]) } else { call(p, &[variable, permutation]) }
}

/// `concat@0(total_3, xs_1, ys_2)`
fn concat(p: &mut Parser) {
    p.bump_as(OpName);
    expect(p, At);
    int(p);
    arguments(
        p,
        &[operand, |p| {
            variable(p);
            while eat(p, Comma) {
                variable(p);
            }
        }],
    );
}

fn opt_match_sort(p: &mut Parser) {
    eat_one_of(p, &["<equiv>", "<fallback>"]);
}

/// `if c_1 then {x_2} else {y_3} : {i32}`
fn if_then_else(p: &mut Parser) {
    p.bump_as(Keyword);
    opt_match_sort(p);
    operand(p);
    keyword(p, "then");
    branch(p);
    keyword(p, "else");
    branch(p);
    branch_types(p);
}

/// `match {x_1, y_2} case {0i8, _} -> {x_1} default -> {y_2} : {i8}`
fn match_cases(p: &mut Parser) {
    p.bump_as(Keyword);
    opt_match_sort(p);
    operands(p);
    while p.at_keyword("case") {
        p.node(Group, |p| {
            keyword(p, "case");
            list(p, BRACES, case_value);
            symbol(p, "->");
            branch(p);
        });
    }
    keyword(p, "default");
    symbol(p, "->");
    branch(p);
    branch_types(p);
}

fn case_value(p: &mut Parser) {
    if p.at(Var) {
        p.expected("a constant or `_`");
    }
    if p.at_word("_") { p.bump_as(Keyword) } else { operand(p) }
}

fn branch_types(p: &mut Parser) {
    expect(p, Colon);
    types_at(p, Position::Result);
}

/// `apply <unsafe> f(n_1, *xs_2) : {[n_1]i32}`
fn apply(p: &mut Parser) {
    p.bump_as(Keyword);
    if p.nth(1) != LParen {
        eat_keyword(p, "<unsafe>");
    }
    name(p, FunName);
    list(p, PARENS, |p| {
        opt_star(p);
        operand(p);
    });
    expect(p, Colon);
    return_types(p);
}

/// `loop {x_1 : i32} = {0i32} for i_2:i64 < n_3 do { … }`, or with `while go_4`.
fn loop_(p: &mut Parser) {
    p.bump_as(Keyword);
    list(p, BRACES, binding);
    symbol(p, "=");
    operands(p);
    if eat_keyword(p, "while") {
        variable(p);
    } else {
        if !eat_keyword(p, "for") {
            missing(p, "`for` or `while`");
        }
        p.node(Binding, |p| {
            variable(p);
            expect(p, Colon);
            p.node(Type, prim_type);
        });
        symbol(p, "<");
        operand(p);
    }
    keyword(p, "do");
    block(p);
}

/// `([n_1], {xs_2})`, or with an operator `([n_1], {xs_2}, (\ …, {0i32}))`.
fn accumulator_input(p: &mut Parser) {
    p.node(Group, |p| {
        delimited(p, PARENS, |p| {
            fields(p, &[shape, variables]);
            if eat(p, Comma) {
                arguments(p, &[lambda, operands]);
            }
        });
    });
}
