//! What is refused, and how the work grows.

use futhark_ir_ad::differentiate;
use itertools::Itertools;

use crate::{checked, differentiated, floats, gradients, run, run_within};

/// The entry point `main` differentiates the function `f0`, and `other` does not.
fn calling(functions: &str) -> String {
    format!(
        r#"{functions}
        entry("main", {{x: f64}}, f64) main (x_1 : f64) : {{f64}} = {{
          let {{y_2 : f64, d_3 : f64}} = vjp(, {{x_1}}, {{1.0f64}},
            \ {{a_4 : f64}} : {{f64}} -> let {{b_5 : f64}} = apply f0(a_4) : {{f64}} in {{b_5}})
          in {{d_3}} }}
        entry("other", {{x: f64}}, f64) other (x_1 : f64) : {{f64}} = {{ {{x_1}} }}"#
    )
}

#[track_caller]
fn check_refusal(functions: &str, reason: &str) {
    let text = calling(functions);
    let refusals = differentiate(&checked(&text), &|| {}).unwrap().refusals;
    let message = refusals.iter().exactly_one().unwrap().to_string();
    assert!(message.contains(reason), "{message}");
    let program = differentiated(&text);
    assert!(run(&program, "main", "1").unwrap_err().message.contains(&message));
    assert_eq!(floats(&program, "other", "1"), [1.0]);
}

const HALVE: &str = "(x_1 : f64) : {f64} = {
  let {small_2 : bool} = lt64(x_1, 1.0f64)
  let {r_3 : f64} = if small_2 then {x_1} else {
    let {y_4 : f64} = fmul64(x_1, 0.5f64) let {z_5 : f64} = apply halve(y_4) : {f64} in {z_5} } : {f64}
  in {r_3} }";

#[test]
fn recursion_is_refused_only_where_a_derivative_goes_through_it() {
    let f0 = |argument: &str| {
        format!(
            "fun halve {HALVE} fun f0 (x_1 : f64) : {{f64}} = {{
               let {{k_2 : f64}} = apply halve({argument}) : {{f64}} let {{r_3 : f64}} = fmul64(k_2, x_1) in {{r_3}} }}"
        )
    };
    check_refusal(&f0("x_1"), "the recursive function `halve`");
    assert_eq!(floats(&differentiated(&calling(&f0("6.0f64"))), "main", "1"), [0.75]);
}

/// Each function calls the next so many times.
fn chain(length: usize, calls: usize) -> String {
    let function = |level: usize| {
        let call =
            |tag: usize| format!("let {{x_{} : f64}} = apply f{}(x_{tag}) : {{f64}}", tag + 1, level + 1);
        format!(
            "fun f{level} (x_0 : f64) : {{f64}} = {{ {} in {{x_{calls}}} }}\n",
            (0..calls).map(call).join(" ")
        )
    };
    (0..length).map(function).join("") + &format!("fun f{length} (x_0 : f64) : {{f64}} = {{ {{x_0}} }}")
}

#[test]
fn calls_that_multiply_or_nest_without_end_are_refused() {
    let test = || {
        check_refusal(&chain(60, 2), "statements once its calls are inlined");
        check_refusal(&chain(1000, 1), "deep");
    };
    std::thread::Builder::new().stack_size(ir::STACK_SIZE).spawn(test).unwrap().join().unwrap();
}

#[test]
fn reverse_mode_takes_linear_time() {
    const SIZE: u64 = 10_000;
    let square = r"\ {x_20 : f64} : {f64} -> let {y_21 : f64} = fmul64(x_20, x_20) in {y_21}";
    let product = r"\ {a_22 : f64, b_23 : f64} : {f64} -> let {c_24 : f64} = fmul64(a_22, b_23) in {c_24}";
    let identity = r"\ {x_25 : f64} : {f64} -> {x_25}";
    let makes_an_array = [
        format!("map(n_1, {{xs_2}}, {square}, {identity})"),
        format!("scanomap(n_1, {{xs_2}}, {square}, {{{product}, {{1.0f64}}}}, {identity})"),
        format!(r"hist(n_1, {{is_3, xs_2}}, {{[n_1], 1i64, {{own_4}}, {{1.0f64}}, {product}}}, \ {{i_8 : i64, x_9 : f64}} : {{i64, f64}} -> {{i_8, x_9}})"),
        // It reads one element of a large view in each iteration.
        format!(
            r"map(n_1, {{is_3}}, \ {{i_8 : i64}} : {{f64}} ->
                let {{back_9 : [n_1]f64}} = xs_2[last_5 :+ n_1 * -1i64] let {{x_10 : f64}} = back_9[i_8] in {{x_10}}, {identity})"
        ),
        "loop {ys_8 : *[n_1]f64} = {own_4} for i_9 : i64 < n_1 do {
           let {a_10 : f64} = ys_8[i_9] let {b_11 : f64} = ys_8[0i64] let {c_12 : f64} = fmul64(a_10, b_11)
           let {writes_13 : bool} = lt64(0.0f64, c_12)
           let {ys_14 : [n_1]f64} =
             if writes_13 then { let {ys_15 : [n_1]f64} = ys_8 with [i_9] = c_12 in {ys_15} } else {ys_8} : {[n_1]f64}
           in {ys_14} }"
            .to_owned(),
    ];
    let input = format!("{:?}", vec![1.0; SIZE as usize]);
    for exp in makes_an_array {
        let body = format!(
            "let {{is_3 : [n_1]i64}} = iota64(n_1, 0i64, 1i64) let {{own_4 : [n_1]f64}} = copy(xs_2)
             let {{last_5 : i64}} = sub64(n_1, 1i64)
             let {{all_6 : [n_1]f64}} = {exp} let {{r_7 : f64}} = all_6[last_5] in {{r_7}}"
        );
        let outcome = run_within(500 * SIZE, &gradients("", &body), "reverse", &input);
        assert_eq!(outcome.err().map(|failure| failure.message), None, "{exp}");
    }
}
