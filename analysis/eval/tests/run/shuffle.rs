//! Operators that break the promises of their SOACs.

use expect_test::expect;
use futhark_ir_eval::{Settings, Shuffle};

use crate::shown_with;

const INPUT: &str = "[3, 1, 4, 1, 5, 9, 2, 6]";

fn reduce(flag: &str, operation: &str, neutral: &str) -> String {
    format!(
        r#"entry("main", {{xs: []i64}}, i64) main (n_1 : i64, xs_2 : [n_1]i64) : {{i64}} = {{
        let {{r_3 : i64}} = redomap(n_1, {{xs_2}}, \ {{x_4 : i64}} : {{i64}} -> {{x_4}},
          {{{flag} \ {{a_5 : i64, b_6 : i64}} : {{i64}} -> {operation} in {{c_7}}, {{{neutral}}}}})
        in {{r_3}} }}"#
    )
}

const ADD: &str = "let {c_7 : i64} = add64(a_5, b_6)";
const SUBTRACT: &str = "let {c_7 : i64} = sub64(a_5, b_6)";
/// Associative, with 0 as its neutral element, but not commutative.
const LAST: &str =
    "let {z_8 : bool} = eq_i64(b_6, 0i64) let {c_7 : i64} = if z_8 then {a_5} else {b_6} : {i64}";

fn shuffled(text: &str, shuffle: Shuffle) -> String {
    let mut settings = Settings::default();
    settings.shuffle = Some(shuffle);
    shown_with(text, INPUT, &settings)
}

#[test]
fn lawful_operators_give_one_result_in_any_order() {
    for seed in 0..20 {
        for shuffle in [Shuffle::Run(seed), Shuffle::Compare(seed)] {
            assert_eq!(shuffled(&reduce("commutative", ADD, "0i64"), shuffle), "31i64");
            assert_eq!(shuffled(&reduce("", LAST, "0i64"), shuffle), "6i64");
        }
    }
}

#[test]
fn each_broken_promise_changes_the_result() {
    let broken = [reduce("commutative", LAST, "0i64"), reduce("", SUBTRACT, "0i64"), reduce("", ADD, "1i64")];
    expect![[r#"
        `r_3` is 6i64 in the written order, but 3i64 in another: the operator is not commutative or not associative, or its neutral element is wrong
        6i64
        `r_3` is -31i64 in the written order, but 31i64 in another: the operator is not associative, or its neutral element is wrong
        -31i64
        `r_3` is 32i64 in the written order, but 40i64 in another: the operator is not associative, or its neutral element is wrong
        32i64"#]].assert_eq(&broken.each_ref().map(|text| shuffled(text, Shuffle::Compare(0))).join("\n"));
    assert_eq!(shuffled(&broken[0], Shuffle::Run(0)), "3i64");
}

#[test]
fn a_scan_is_regrouped_but_keeps_its_order() {
    let scan = |operation: &str| {
        format!(
            r#"entry("main", {{xs: []i64}}, []i64) main (n_1 : i64, xs_2 : [n_1]i64) : {{*[n_1]i64}} = {{
            let {{r_3 : [n_1]i64}} = scanomap(n_1, {{xs_2}}, \ {{x_4 : i64}} : {{i64}} -> {{x_4}},
              {{\ {{a_5 : i64, b_6 : i64}} : {{i64}} -> {operation} in {{c_7}}, {{0i64}}}})
            in {{r_3}} }}"#
        )
    };
    assert_eq!(shuffled(&scan(ADD), Shuffle::Run(5)), "[3i64, 4i64, 8i64, 9i64, 14i64, 23i64, 25i64, 31i64]");
    assert!(shuffled(&scan(SUBTRACT), Shuffle::Compare(5)).starts_with("`r_3` at ["));
}

#[test]
fn a_histogram_shows_a_wrong_neutral_element_and_keeps_what_it_consumes() {
    let histogram = |neutral: &str| {
        format!(
            r#"entry("main", {{xs: []i64}}, []i64) main (n_1 : i64, xs_2 : [n_1]i64) : {{*[2i64]i64}} = {{
            let {{bins_8 : [2i64]i64}} = replicate([2i64], 0i64)
            let {{r_3 : [2i64]i64}} = hist(n_1, {{xs_2}},
              {{[2i64], 1i64, {{bins_8}}, {{{neutral}}},
               \ {{a_5 : i64, b_6 : i64}} : {{i64}} -> let {{c_7 : i64}} = add64(a_5, b_6) in {{c_7}}}},
              \ {{x_4 : i64}} : {{i64, i64}} -> let {{i_9 : i64}} = and64(x_4, 1i64) in {{i_9, x_4}})
            in {{r_3}} }}"#
        )
    };
    assert_eq!(shuffled(&histogram("0i64"), Shuffle::Compare(1)), "[12i64, 19i64]");
    expect![[r#"
        `r_3` at [0] is 12i64 in the written order, but 76i64 in another: the operator is not commutative or not associative, or its neutral element is wrong
        [12i64, 19i64]"#]].assert_eq(&shuffled(&histogram("16i64"), Shuffle::Compare(1)));
}

#[test]
fn a_sum_whose_terms_cancel_may_round_differently() {
    let sum = reduce("commutative", ADD, "0.0f32")
        .replace("add64", "fadd32")
        .replace("i64", "f32")
        .replace("n_1 : f32", "n_1 : i64");
    let input = "[1e9, 3, 3, 3, 3, 3, -1e9]";
    let with = |shuffle| {
        let mut settings = Settings::default();
        settings.shuffle = Some(shuffle);
        shown_with(&sum, input, &settings)
    };
    assert!((0..20).any(|seed| with(Shuffle::Run(seed)) != "0.0f32"));
    assert!((0..20).all(|seed| with(Shuffle::Compare(seed)) == "0.0f32"));
}
