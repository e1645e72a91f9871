//! Guards fail just where the interpreter finds a fault, and in its words.

use eval::FailureKind;
use futhark_ir_simplify::{Optimiser, Pass, add_guards, drop_asserts};
use ir::{Exp, Program};
use itertools::Itertools;

use crate::checked;
use crate::running::run;

const EDGES: [i64; 9] = [0, 1, 2, 3, 6, -1, -2, i64::MAX, i64::MIN];
const COUNTS: [i64; 6] = [0, 1, 2, 3, 6, -1];

#[test]
fn indices() {
    agrees("let {r_9 : i64} = xs_5[a_1]", &[&EDGES]);
    agrees("let {r_9 : i64} = grid_6[a_1, b_2]", &[&EDGES, &EDGES]);
}

#[test]
fn slices() {
    agrees("let {r_9 : [b_2]i64} = xs_5[a_1 :+ b_2 * c_3]", &[&EDGES, &COUNTS, &EDGES]);
    agrees("let {r_9 : [b_2]i64} = xs_5[a_1 :+ b_2 * -1i64]", &[&EDGES, &COUNTS]);
    agrees("let {r_9 : [c_3]i64} = grid_6[a_1, b_2 :+ c_3 * 1i64]", &[&EDGES, &EDGES, &COUNTS]);
}

#[test]
fn flat_slices() {
    agrees(
        "let {r_9 : [2i64][b_2]i64} = xs_5[a_1; 2i64 : c_3, b_2 : d_4]",
        &[&[0, 2, 5, -1], &[0, 1, 3, -1], &[0, 3, -2, i64::MIN], &[1, 2, -1, i64::MAX, i64::MIN]],
    );
}

#[test]
fn updates() {
    agrees("let {r_9 : [6i64]i64} = xs_5 with [a_1] = 7i64", &[&EDGES]);
    agrees("let {r_9 : [6i64]i64} = xs_5 with? [a_1] = 7i64", &[&EDGES]);
    let value = "let {v_7 : [b_2]i64} = replicate([b_2], 7i64)";
    for slice in ["a_1 :+ b_2 * c_3", "a_1; b_2 : c_3"] {
        agrees(
            &format!("{value} let {{r_9 : [6i64]i64}} = xs_5 with [{slice}] = v_7"),
            &[&EDGES, &COUNTS, &EDGES],
        );
    }
}

#[test]
fn accumulators() {
    let acc = "acc(cert_7, [6i64], {i64})";
    let stm = format!(
        r"let {{r_9 : [6i64]i64}} = with_acc({{([6i64], {{xs_5}})}}, \ {{cert_7 : unit, acc_8 : {acc}}} : {{{acc}}} ->
            let {{acc_10 : {acc}}} = update_acc_unsafe(acc_8, {{a_1}}, {{7i64}}) in {{acc_10}})"
    );
    agrees(&stm, &[&EDGES]);
}

#[test]
fn shapes() {
    agrees("let {r_9 : [a_1][b_2]i64} = reshape(xs_5, (0::1=>[a_1][b_2]; [a_1][b_2]))", &[&COUNTS, &COUNTS]);
    let coercion = "reshape(grid_6, (0::1=>[a_1], 1::1=>[b_2]; [a_1][b_2]))";
    agrees(&format!("let {{r_9 : [a_1][b_2]i64}} = {coercion}"), &[&COUNTS, &COUNTS]);
    agrees("let {r_9 : [a_1]i64} = concat@0(a_1, xs_5, xs_5)", &[&[0, 6, 12, 13]]);
    agrees("let {r_9 : [a_1]i64} = iota64(a_1, 0i64, 1i64)", &[&COUNTS]);
    agrees(
        "let {r_9 : [a_1]i64} = segmap() (i_7 < a_1) (~flat_8) : {i64} { return {returns i_7} }",
        &[&COUNTS],
    );
}

#[test]
fn divisions() {
    for op in ["sdiv64", "umod64", "squot64", "sdiv_up64", "sdiv_safe64"] {
        agrees(&format!("let {{r_9 : i64}} = {op}(a_1, b_2)"), &[&[7], &EDGES]);
    }
}

#[test]
fn a_view_fails_only_where_it_is_used() {
    let stms = "let {part_7 : [2i64]i64} = xs_5[a_1 :+ 2i64 * 1i64]
        let {same_8 : [2i64]i64} = rearrange(part_7, (0))
        let {used_10 : bool} = slt64(0i64, b_2)
        let {r_9 : i64} = if used_10 then { let {x_11 : i64} = same_8[1i64] in {x_11} } else {0i64} : {i64}";
    agrees(stms, &[&EDGES, &[0, 1]]);
}

#[test]
fn a_certificate_speaks_first_but_is_not_trusted() {
    let stms = r#"let {ok_7 : bool} = slt64(a_1, 9i64)
        let {cert_8 : unit} = assert(ok_7, {"its own"})
        let {r_9 : i64} = #{cert_8} xs_5[a_1]"#;
    for program in guarded(&source(stms)) {
        assert_eq!(run(&program, "9 0 0 0").unwrap_err().message, "its own");
        assert!(run(&program, "8 0 0 0").unwrap_err().message.starts_with("here: `xs_5[8]`"));
    }
}

#[test]
fn guards_that_cannot_fail_are_optimised_away() {
    let stms = "let {r_9 : i64} = loop {sum_7 : i64} = {a_1} for i_8:i64 < 6i64 do {
        let {x_10 : i64} = xs_5[i_8] let {half_11 : i64} = sdiv64(x_10, 2i64)
        let {next_12 : i64} = add64(sum_7, half_11) in {next_12} }";
    assert_eq!(guarded(&source(stms)).each_ref().map(count_asserts), [1, 0]);
}

#[test]
fn without_asserts_their_conditions_die() {
    let mut program = source(
        r#"let {r_9 : i64} = loop {x_7 : i64} = {a_1} for i_8:i64 < b_2 do {
        let {ok_10 : bool} = slt64(x_7, 0i64) let {cert_11 : unit} = assert(ok_10, {"no"})
        let {next_12 : i64} = #{cert_11} mul64(x_7, x_7) in {next_12} }"#,
    );
    drop_asserts(&mut program);
    assert_eq!(run(&program, "3 1 0 0").unwrap()[0].to_string(), "9i64");
    assert!(!ir::print::program(&optimised(&program)).text.contains("slt64"));
}

/// Tries every combination of the values for `a_1`, `b_2` and so on.
#[track_caller]
fn agrees(stms: &str, values: &[&[i64]]) {
    let source = source(stms);
    let programs = guarded(&source);
    for arguments in values.iter().map(|values| values.iter().copied()).multi_cartesian_product() {
        let input = arguments.into_iter().pad_using(4, |_| 0).join(" ");
        let expected = run(&source, &input)
            .map_err(|fault| (FailureKind::Assert, format!("here: {}", fault.message.replace("i64", ""))));
        for program in &programs {
            let found = run(program, &input).map_err(|failure| (failure.kind, failure.message));
            assert_eq!(found, expected, "{input}\n{}", ir::print::program(program).text);
        }
    }
}

/// An entry point that gives `r_9`.
fn source(stms: &str) -> Program {
    let ty = stms.split_once("{r_9 : ").unwrap().1.split_once('}').unwrap().0;
    let text = format!(
        r#"entry("main", {{a: i64, b: i64, c: i64, d: i64}}, {{{}i64}})
           main (a_1 : i64, b_2 : i64, c_3 : i64, d_4 : i64) : {{{ty}}} = {{
           let {{xs_5 : [6i64]i64}} = iota64(6i64, 10i64, 1i64)
           let {{grid_6 : [2i64][3i64]i64}} = xs_5[0i64; 2i64 : 3i64, 3i64 : 1i64]
           {stms} in {{r_9}} }}"#,
        "[]".repeat(ty.matches('[').count())
    );
    checked(&text).0
}

/// Before and after optimisation.
fn guarded(source: &Program) -> [Program; 2] {
    let mut program = source.clone();
    add_guards(&mut program, &|_| "here".to_owned());
    let optimised = optimised(&program);
    [program, optimised].map(|program| checked(&ir::print::program(&program).text).0)
}

fn optimised(program: &Program) -> Program {
    Optimiser::new(program.clone(), program.dialect.rep(), Pass::ALL, Default::default()).program(&|| {})
}

fn count_asserts(program: &Program) -> usize {
    let mut count = 0;
    ir::for_each_statement(program, |stm| count += usize::from(matches!(stm.exp, Exp::Assert(_))));
    count
}
