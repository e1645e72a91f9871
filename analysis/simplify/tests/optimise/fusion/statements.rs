//! SOACs of width `n_1` over `i64`, as text.

const SUM: &str = r"\ {p_$2 : i64, q_$3 : i64} : {i64} -> let {r_$4 : i64} = add64(p_$2, q_$3) in {r_$4}";

/// Binds `result`. The variables inside get tags of their own, with the result's tag for each `$`.
fn bind(result: &str, ty: &str, exp: &str) -> String {
    format!("let {{{result} : {ty}}} = {}", exp.replace('$', result.rsplit('_').next().unwrap()))
}

pub(super) fn map(result: &str, input: &str) -> String {
    let lambda = r"\ {x_$0 : i64} : {i64} -> let {y_$1 : i64} = add64(x_$0, 1i64) in {y_$1}";
    bind(result, "[n_1]i64", &format!("map(n_1, {{{input}}}, {lambda})"))
}

pub(super) fn zip(result: &str, left: &str, right: &str) -> String {
    bind(result, "[n_1]i64", &format!("map(n_1, {{{left}, {right}}}, {})", SUM.replace("add64", "sub64")))
}

pub(super) fn nest(result: &str, input: &str) -> String {
    let inner =
        r"map(n_1, {row_$0}, \ {x_$1 : i64} : {i64} -> let {y_$2 : i64} = mul64(x_$1, x_$1) in {y_$2})";
    let lambda =
        format!(r"\ {{row_$0 : [n_1]i64}} : {{[n_1]i64}} -> let {{r_$3 : [n_1]i64}} = {inner} in {{r_$3}}");
    bind(result, "[n_1][n_1]i64", &format!("map(n_1, {{{input}}}, {lambda})"))
}

/// A nest with an input along each dimension, and one along both.
pub(super) fn table(result: &str) -> String {
    let exp = r"map(n_1, {xs_2, grid_5}, \ {x_$0 : i64, row_$1 : [n_1]i64} : {[n_1]i64} ->
        let {r_$2 : [n_1]i64} = map(n_1, {row_$1, ys_3}, \ {g_$3 : i64, y_$4 : i64} : {i64} ->
          let {p_$5 : i64} = mul64(x_$0, g_$3) let {q_$6 : i64} = mul64(p_$5, y_$4) in {q_$6})
        in {r_$2})";
    bind(result, "[n_1][n_1]i64", exp)
}

fn fold(keyword: &str, input: &str) -> String {
    format!(r"{keyword}(n_1, {{{input}}}, \ {{x_$0 : i64}} : {{i64}} -> {{x_$0}}, {{{SUM}, {{0i64}}}})")
}

pub(super) fn reduce(result: &str, input: &str) -> String {
    bind(result, "i64", &fold("redomap", input))
}

pub(super) fn scan(result: &str, input: &str) -> String {
    bind(result, "[n_1]i64", &fold("scanomap", input))
}

pub(super) fn hist(result: &str, dest: &str, input: &str) -> String {
    let lambda = r"\ {x_$0 : i64} : {i64, i64} -> {x_$0, $i64}";
    bind(
        result,
        "[n_1]i64",
        &format!("hist(n_1, {{{input}}}, {{[n_1], 1i64, {{{dest}}}, {{0i64}}, {SUM}}}, {lambda})"),
    )
}

pub(super) fn scatter(result: &str, dest: &str, input: &str) -> String {
    let lambda = r"\ {x_$0 : i64} : {i64, i64} -> {x_$0, $i64}";
    bind(result, "[n_1]i64", &format!("scatter(n_1, {{{input}}}, ([n_1], 1, {dest}), {lambda})"))
}

pub(super) fn with_acc(result: &str, dest: &str, input: &str) -> String {
    let exp = r"with_acc({([n_1], {DEST})}, \ {c_$0 : unit, acc_$1 : ACC} : {ACC} ->
        let {done_$2 : ACC} = map(n_1, {acc_$1, INPUT}, \ {acc_$3 : ACC, x_$4 : i64} : {ACC} ->
          let {acc_$5 : ACC} = update_acc(acc_$3, {x_$4}, {$i64}) in {acc_$5})
        in {done_$2})";
    let exp = exp.replace("ACC", "acc(c_$0, [n_1], {i64})").replace("DEST", dest).replace("INPUT", input);
    bind(result, "[n_1]i64", &exp)
}
