use expect_test::expect;

use crate::{Severity, fixture};

fn function(statement: &str) -> String {
    format!(
        "fun f_1 (m_1 : i64, ys_2 : *[m_1]i32) : {{[m_1]i32}} = {{ {{ys_2}} }}
fun g (n_1 : i64, x_2 : f32, xs_3 : *[n_1]i32, c_4 : bool) : {{}} = {{\n  let {statement} in {{}}\n}}"
    )
}

/// The one error, and the statement after its fix, which must leave none.
fn taught(statement: &str) -> String {
    let errors = |text: &str| {
        let (snapshot, file) = fixture::file(text);
        let errors = snapshot.diagnostics(file).iter().filter(|it| it.severity != Severity::Hint);
        errors.map(|it| (it.clone(), snapshot.fixes(file, it.range).into_iter().next())).collect::<Vec<_>>()
    };
    let text = function(statement);
    let [(error, fix)] = &errors(&text)[..] else { panic!("{statement}: {:?}", errors(&text)) };
    let on_two_lines = errors(&text.replace(" in {}", "\r\n  in {}"));
    assert_eq!((&on_two_lines[0].0, &on_two_lines[0].1), (error, fix));
    let fixed = fix.as_ref().map_or("no fix".to_owned(), |fix| {
        let fixed = fixture::replace(&text, fix.edits.iter().map(|it| (it.range, it.new_text.clone())));
        assert_eq!(errors(&fixed), [], "{fixed}");
        fixed.rsplit_once("  let ").unwrap().1.replace(" in {}\n}", "")
    });
    format!("{}: {}\n  {fixed}\n", &text[error.range], error.message)
}

#[test]
fn a_function_is_called_with_apply() {
    let statements = [
        "{y_9 : f32} = sqrt32(x_2)",
        "{y_9 : f32} = #[unsafe] sqrt32 2",
        "{y_9 : f32} = atan2_32(x_2, x_2)",
        "{y_9 : [n_1]i32} = f_1(n_1, xs_3)",
        "{y_9 : [n_1]i32} = apply f_1(n_1, *xs_3)",
        "{y_9 : f32} = sqrt32(x_2, x_2, x_2)",
        "{y_9 : f32} = sqrt32(x_2) : {f32}",
        "{y_9 : f32} = sqrt(x_2)",
        "{y_9 : f32} = apply fadd32(x_2, x_2) : {f32}",
    ];
    expect![[r#"
        sqrt32: `sqrt32` is a function, and a call starts with `apply` and states its result types: write `apply sqrt32(x_2) : {f32}`
          {y_9 : f32} = apply sqrt32(x_2) : {f32}
        sqrt32: `sqrt32` is a function, and a call starts with `apply` and states its result types: write `apply sqrt32(2.0f32) : {f32}`
          {y_9 : f32} = #[unsafe] apply sqrt32(2.0f32) : {f32}
        atan2_32: `atan2_32` is a function, and a call starts with `apply` and states its result types: write `apply atan2_32(x_2, x_2) : {f32}`
          {y_9 : f32} = apply atan2_32(x_2, x_2) : {f32}
        f_1: `f_1` is a function, and a call starts with `apply` and states its result types: write `apply f_1(n_1, *xs_3) : {[n_1]i32}`
          {y_9 : [n_1]i32} = apply f_1(n_1, *xs_3) : {[n_1]i32}
        f_1: a call states the types of its results: write `apply f_1(n_1, *xs_3) : {[n_1]i32}`
          {y_9 : [n_1]i32} = apply f_1(n_1, *xs_3) : {[n_1]i32}
        sqrt32: `sqrt32` is a function, and a call starts with `apply` and states its result types
          no fix
        sqrt32: `sqrt32` is a function, and a call starts with `apply` and states its result types: write `apply sqrt32(x_2) : {f32}`
          {y_9 : f32} = apply sqrt32(x_2) : {f32}
        sqrt: an operation has its type in its name: write `apply sqrt32(x_2) : {f32}`
          {y_9 : f32} = apply sqrt32(x_2) : {f32}
        fadd32: only a function is called with `apply`, and this is an operation: write `fadd32(x_2, x_2)`
          {y_9 : f32} = fadd32(x_2, x_2)
    "#]].assert_eq(&statements.map(taught).concat());
}

#[test]
fn an_operation_has_a_name_and_a_type() {
    let statements = [
        "{y_9 : f32} = x_2 * x_2",
        "{y_9 : i64} = 1 + n_1",
        "{y_9 : bool} = n_1 > 0",
        "{y_9 : bool} = c_4 && c_4",
        "{y_9 : bool} = n_1 != 0i64",
        "{y_9 : f32} = max(x_2, 0)",
        "{y_9 : bool} = lt64(n_1, n_1)",
        "{y_9 : i64} = add32(n_1, 1i64)",
        "{y_9 : f32} = neg_f32(x_2)",
        "{y_9 : f32} = fadd32 x_2 x_2",
        "{y_9 : f64} = sitofp64(n_1)",
        "{y_9 : f64} = sitofp x_2",
        "{y_9 : [n_1]i32} = cp(xs_3)",
        "{y_9 : f32} = x_2*x_2",
        "{y_9 : f32} = x_2/2",
        "{y_9 : f32} = x_2 -1",
        "{y_9 : f32} = -x_2",
        "{y_9 : bool} = !c_4",
        "{y_9 : f32} = add(x_2, x_2)",
        "{y_9 : f32} = abs(x_2)",
        "{y_9 : f32} = abs32 x_2",
        "{y_9 : bool} = eq(n_1, n_1)",
        "{y_9 : bool} = lt64(n_1, 0)",
        "{y_9 : f32} = sitofp n_1 to f32",
        "{y_9 : [n_1]i64} = iota(n_1, 0i64, 1i64)",
        "{y_9 : f32} = x_2 + x_2 * x_2",
        "{y_9 : f32} = fadd32(x_2, fmul32(x_2, x_2))",
    ];
    expect![[r#"
        *: there are no infix operators, and an operation has its type in its name: write `fmul32(x_2, x_2)`
          {y_9 : f32} = fmul32(x_2, x_2)
        +: there are no infix operators, and an operation has its type in its name: write `add64(1i64, n_1)`
          {y_9 : i64} = add64(1i64, n_1)
        >: there are no infix operators, and an operation has its type in its name: write `slt64(0i64, n_1)`
          {y_9 : bool} = slt64(0i64, n_1)
        &&: there are no infix operators, and an operation has its type in its name: write `logand(c_4, c_4)`
          {y_9 : bool} = logand(c_4, c_4)
        !=: there are no infix operators, and an operation has its type in its name: compare with one such as `eq_i32`, and negate that with `neg_bool`
          no fix
        max: an operation has its type in its name: write `fmax32(x_2, 0.0f32)`
          {y_9 : f32} = fmax32(x_2, 0.0f32)
        lt64: `lt64` is for `f64`, and these operands are `i64`: write `slt64`
          {y_9 : bool} = slt64(n_1, n_1)
        add32: `add32` is for `i32`, and these operands are `i64`: write `add64`
          {y_9 : i64} = add64(n_1, 1i64)
        neg_f32: an operation on one value has no parentheses: write `neg_f32 x_2`
          {y_9 : f32} = neg_f32 x_2
        fadd32: an operation on two values has them in parentheses: write `fadd32(x_2, x_2)`
          {y_9 : f32} = fadd32(x_2, x_2)
        sitofp64: a conversion names the types before and after: write `sitofp i64 n_1 to f64`
          {y_9 : f64} = sitofp i64 n_1 to f64
        sitofp: a conversion names the types before and after, as in `sitofp i8 x_1 to f16`
          no fix
        cp: `cp` is not an operation
          no fix
        x_2*x_2: there are no infix operators, and an operation has its type in its name: write `fmul32(x_2, x_2)`
          {y_9 : f32} = fmul32(x_2, x_2)
        x_2/2: there are no infix operators, and an operation has its type in its name: write `fdiv32(x_2, 2.0f32)`
          {y_9 : f32} = fdiv32(x_2, 2.0f32)
        -1: there are no infix operators, and an operation has its type in its name: write `fsub32(x_2, 1.0f32)`
          {y_9 : f32} = fsub32(x_2, 1.0f32)
        -x_2: there are no prefix operators, and an operation has its type in its name: write `neg_f32 x_2`
          {y_9 : f32} = neg_f32 x_2
        !c_4: there are no prefix operators, and an operation has its type in its name: write `neg_bool c_4`
          {y_9 : bool} = neg_bool c_4
        add: an operation has its type in its name: write `fadd32(x_2, x_2)`
          {y_9 : f32} = fadd32(x_2, x_2)
        abs: an operation has its type in its name: write `fabs32 x_2`
          {y_9 : f32} = fabs32 x_2
        abs32: `abs32` is for `i32`, and this operand is `f32`: write `fabs32`
          {y_9 : f32} = fabs32 x_2
        eq: an operation has its type in its name: write `eq_i64(n_1, n_1)`
          {y_9 : bool} = eq_i64(n_1, n_1)
        lt64: an operation has its type in its name: write `slt64(n_1, 0i64)`
          {y_9 : bool} = slt64(n_1, 0i64)
        sitofp: a conversion names the types before and after: write `sitofp i64 n_1 to f32`
          {y_9 : f32} = sitofp i64 n_1 to f32
        iota: `iota` has the width of its elements in its name: write `iota64`
          {y_9 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
        +: a statement does one operation, on variables and constants: give each inner result a `let` of its own
          no fix
        fmul32: a statement does one operation, on variables and constants: give each inner result a `let` of its own
          no fix
    "#]].assert_eq(&statements.map(taught).concat());
}

#[test]
fn numbers_and_branches_state_their_types() {
    let statements = [
        "{y_9 : i32} = 0",
        "{y_9 : f32} = fadd32(x_2, -1.5)",
        "{y_9 : i32} = xs_3[0]",
        "{y_9 : [2]f32} = [x_2, x_2] : []f32",
        "{y_9 : i32} = 0.5",
        "{y_9 : f32} = if c_4 then {x_2} else {0.0f32}",
        "{k_8 : i64, y_9 : [k_8]i32} = match {c_4} case {true} -> {n_1, xs_3} default -> { {n_1, xs_3} }",
        "{y_9 : i32} = slt64(n_1, n_1)",
        "{y_9 : f32} = if c_4 then x_2 else 0",
        "{y_9 : [2i64]f32} = [x_2, x_2]",
    ];
    expect![[r#"
        0: a number needs its type as a suffix, as in `0i32`
          {y_9 : i32} = 0i32
        -1.5: a number needs its type as a suffix, as in `-1.5f32`
          {y_9 : f32} = fadd32(x_2, -1.5f32)
        0: a number needs its type as a suffix, as in `0i64`
          {y_9 : i32} = xs_3[0i64]
        2: a number needs its type as a suffix, as in `2i64`
          {y_9 : [2i64]f32} = [x_2, x_2] : []f32
        0.5: a number needs its type as a suffix, as in `0.5f32`
          no fix
        }: `if` ends with the types of its results, as in `: {f32}`
          {y_9 : f32} = if c_4 then {x_2} else {0.0f32} : {f32}
        }: `match` ends with the types of its results, as in `: {i64, [?0]i32}`
          {k_8 : i64, y_9 : [k_8]i32} = match {c_4} case {true} -> {n_1, xs_3} default -> { {n_1, xs_3} } : {i64, [?0]i32}
        i32: `y_9` is declared as `i32`, but the expression gives `bool`
          {y_9 : bool} = slt64(n_1, n_1)
        x_2: the results of a branch stand in braces, and their types follow: write `if c_4 then {x_2} else {0.0f32} : {f32}`
          {y_9 : f32} = if c_4 then {x_2} else {0.0f32} : {f32}
        ]: an array ends with the type of its elements, as in `: []f32`
          {y_9 : [2i64]f32} = [x_2, x_2] : []f32
    "#]].assert_eq(&statements.map(taught).concat());
}

#[test]
fn a_slip_is_marked_and_mended_where_it_is() {
    let statements = [
        "{y_9 : f32} = iff c_4 then {x_2} else {x_2} : {f32}",
        "{y_9 : f32} = if c_4 then {x_2} esle {x_2} : {f32}",
        "{y_9 : f32} = aply sqrt32(x_2) : {f32}",
        "{y_9 : f32} = neg_32 x_2",
        "{y_9 : [n_1]i32} = xs_3 wiht [0i64] = 1i32",
        "{y_9 : f32} = fadd32(x_2 x_2)",
        "{y_9 : f32} = if c_4 then { let {z_8 : f32} = x_2 return {z_8} } else {x_2} : {f32}",
        "{y_9 : f32} = if c_4 then { \"a.fut:1:1-2\" lt {z_8 : f32} = x_2 in {z_8} } else {x_2} : {f32}",
        "{y_9 : f32} = if c_4 then { \"a.fut:1:1-2\" {z_8 : f32} = x_2 in {z_8} } else {x_2} : {f32}",
    ];
    expect![[r#"
        iff: expected `if`, found `iff`
          {y_9 : f32} = if c_4 then {x_2} else {x_2} : {f32}
        esle: expected `else`, found `esle`
          {y_9 : f32} = if c_4 then {x_2} else {x_2} : {f32}
        aply: expected `apply`, found `aply`
          {y_9 : f32} = apply sqrt32(x_2) : {f32}
        neg_32: `neg_32` is not an operation on one value
          {y_9 : f32} = neg_f32 x_2
        wiht: expected `with`, found `wiht`
          {y_9 : [n_1]i32} = xs_3 with [0i64] = 1i32
        x_2: expected `,`, found `x_2`
          {y_9 : f32} = fadd32(x_2, x_2)
        return: expected `in`, found `return`
          {y_9 : f32} = if c_4 then { let {z_8 : f32} = x_2 in {z_8} } else {x_2} : {f32}
        lt: expected `let`, found `lt`
          {y_9 : f32} = if c_4 then { "a.fut:1:1-2" let {z_8 : f32} = x_2 in {z_8} } else {x_2} : {f32}
        {: expected `let`, found `{`
          {y_9 : f32} = if c_4 then { "a.fut:1:1-2" let {z_8 : f32} = x_2 in {z_8} } else {x_2} : {f32}
    "#]]
    .assert_eq(&statements.map(taught).concat());
}

#[test]
fn a_missing_word_or_comma_is_put_back() {
    let right = "entry(\"main\", {x: i32, k: i32}, i32)\n  entry_main (x_1 : i32, k_2 : i32) : {i32} = {\n  let {y_3 : i32} = add32(x_1, k_2)\n  in {y_3}\n}";
    for (missing, rest) in [("entry(", "("), ("i32, k", "i32 k"), ("in {", "{")] {
        let wrong = right.replacen(missing, rest, 1);
        let (snapshot, file) = fixture::file(&wrong);
        let [error] = &snapshot.diagnostics(file).iter().filter(|it| it.is_error()).collect::<Vec<_>>()[..]
        else {
            panic!("{wrong}")
        };
        let edits = snapshot.fixes(file, error.range).remove(0).edits;
        let fixed = fixture::replace(&wrong, edits.into_iter().map(|it| (it.range, it.new_text)));
        assert_eq!(fixed.replace("entry (", "entry("), right);
    }
}
