//! Programs that are as deep as may be, or that would grow without end.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use check::Severity;
use futhark_ir_simplify::{Optimiser, Pass};
use ir::{Program, count_statements};

use crate::running::{entry, run, same_results};
use crate::{checked, optimiser};

/// In tags, `#` stands for the level and `^` for the one outside. Each level binds `r_#0` and `i_#1`, and has the
/// next one at `@`, whose result is `r_#9`.
const LEVELS: [&str; 11] = [
    "let {i_#1 : i64} = mul64(i_^1, n_1) let {c_#2 : bool} = slt64(i_#1, n_1)
     let {r_#0 : i64} = if c_#2 then { @ in {r_#9} } else {i_#1} : {i64}",
    "let {i_#1 : i64} = mul64(i_^1, n_1)
     let {r_#0 : i64} = match {i_#1} case {1i64} -> {0i64} default -> { @ in {r_#9} } : {i64}",
    "let {r_#0 : i64} = loop {i_#1 : i64} = {i_^1} for j_#2:i64 < n_1 do { @ in {r_#9} }",
    "let {r_#0 : i64} = loop {i_#1 : i64} = {i_^1} for j_#2:i64 < 1i64 do { @ in {r_#9} }",
    "let {r_#0 : i64, d_#3 : bool} = loop {i_#1 : i64, c_#2 : bool} = {i_^1, true} while c_#2 do { @ in {r_#9, false} }",
    r"let {a_#2 : [n_1]i64} = iota64(n_1, i_^1, 1i64)
     let {b_#3 : [n_1]i64} = map(n_1, {a_#2}, \ {i_#1 : i64} : {i64} -> @ in {r_#9})
     let {r_#0 : i64} = redomap(n_1, {b_#3}, \ {x_#4 : i64} : {i64} -> {x_#4},
       {\ {p_#5 : i64, q_#6 : i64} : {i64} -> {q_#6}, {0i64}})",
    r"let {a_#2 : [n_1]i64} = iota64(n_1, i_^1, 1i64)
     let {r_#0 : i64} = redomap(n_1, {a_#2}, \ {x_#4 : i64} : {i64} -> {x_#4},
       {\ {p_#5 : i64, i_#1 : i64} : {i64} -> @ in {r_#9}, {0i64}})",
    r"let {a_#2 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
     let {r_#0 : i64} = streamSeq(n_1, {a_#2}, {i_^1}, \ {m_#3 : i64, i_#1 : i64, b_#4 : [m_#3]i64} : {i64} -> @ in {r_#9})",
    r"let {a_#2 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
     let {b_#3 : [n_1]i64, r_#0 : i64} = with_acc({([n_1], {a_#2})},
       \ {t_#4 : unit, acc_#5 : acc(t_#4, [n_1], {i64})} : {acc(t_#4, [n_1], {i64}), i64} ->
         let {i_#1 : i64} = mul64(i_^1, n_1) @ in {acc_#5, r_#9})",
    "let {a_#2 : [n_1]i64} = segmap() (i_#1 < n_1) (~f_#3) : {i64} { @ return {returns r_#9} }
     let {r_#0 : i64} = a_#2[0i64]",
    "let {a_#2 : [2i64]i64} = [i_^1, n_1] : []i64
     let {b_#3 : [2i64]i64} = loop {p_#4 : [2i64]i64} = {a_#2} for j_#5:i64 < n_1 do {
       let {i_#1 : i64} = p_#4[0i64] @ let {c_#6 : [2i64]i64} = [r_#9, i_#1] : []i64 in {c_#6} }
     let {r_#0 : i64} = b_#3[0i64]",
];

fn nested(level: &str, depth: usize) -> String {
    let numbered = |text: &str, at: usize| {
        let text = text.replace("_#9", &format!("_{}0", at + 1)).replace("_#", &format!("_{at}"));
        text.replace("_^", &format!("_{}", at - 1))
    };
    let (opening, closing) = level.split_once('@').unwrap();
    let levels = 2..depth + 2;
    let openings: String = levels.clone().map(|at| numbered(opening, at)).collect();
    let closings: String = levels.rev().map(|at| numbered(closing, at)).collect();
    let innermost = numbered("let {r_#0 : i64} = xor64(i_^1, 5i64)", depth + 2);
    entry(&format!("let {{i_11 : i64}} = n_1 {openings} {innermost} {closings} in {{r_20}}"))
}

fn with_full_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(ir::STACK_SIZE).spawn(test).unwrap().join().unwrap();
}

fn optimised(text: &str, inputs: &[&str]) -> Program {
    same_results(&checked(text).0, &optimiser(Pass::ALL, text), inputs)
}

/// `f0` has this body, each of the others calls the one before it twice, and `main` calls the last.
fn chain_of_functions(first: &str, length: usize) -> String {
    let function = |index: usize, body: &str| format!("fun f{index} (x_1 : i64) : {{i64}} = {{ {body} }}\n");
    let link = "let {y_2 : i64} = apply @(x_1) : {i64} let {z_3 : i64} = apply @(y_2) : {i64} in {z_3}";
    let links = (1..=length).map(|index| function(index, &link.replace('@', &format!("f{}", index - 1))));
    let main = entry(&format!("let {{r_2 : i64}} = apply f{length}(n_1) : {{i64}} in {{r_2}}"));
    function(0, first) + &links.collect::<String>() + &main
}

#[test]
fn every_kind_of_body_nests_as_deep_as_the_parser_allows() {
    with_full_stack(|| {
        for level in LEVELS {
            let (source, rep) = checked(&nested(level, syntax::MAX_NESTING as usize - 3));
            let optimiser = Optimiser::new(source.clone(), rep, Pass::ALL, Default::default());
            let output = optimiser.program(&|| {});
            assert!(check::check_program(&output, rep).iter().all(|found| found.severity != Severity::Error));
            assert_eq!(run(&output, "1").unwrap(), run(&source, "1").unwrap());
            assert!(ir::print::program(&output).marks.len() > count_statements(&output));
            assert!(!crate::fates_of_main(&optimiser).of(ir::Tag(20)).is_empty());
        }
    });
}

#[test]
fn nested_loops_are_unrolled_only_so_far() {
    let level =
        "let {r_#0 : i64} = #[unroll] loop {i_#1 : i64} = {i_^1} for j_#2:i64 < 20i64 do { @ in {r_#9} }";
    let output = optimiser(Pass::ALL, &nested(level, 12)).program(&|| {});
    assert!((100..10_000).contains(&count_statements(&output)));
}

#[test]
fn a_long_chain_of_calls_takes_no_stack() {
    let output = optimiser(Pass::ALL, &chain_of_functions("{x_1}", 3000)).program(&|| {});
    assert_eq!((output.functions.len(), count_statements(&output)), (1, 0));
}

#[test]
fn a_long_literal_is_not_copied_to_each_call() {
    let elements: Vec<String> = (0..1000).map(|element| format!("{element}i64")).collect();
    let table = format!(
        "let {{t_2 : [1000i64]i64}} = [{}] : []i64 let {{y_3 : i64}} = t_2[x_1] in {{y_3}}",
        elements.join(", ")
    );
    assert!(optimised(&chain_of_functions(&table, 1), &["7"]).function("f0".into()).is_some());
}

#[test]
fn the_certificates_of_a_long_chain_are_bundled() {
    let link = |at: usize| {
        format!(
            r#"let {{p_{at}1 : bool}} = slt64(n_1, {at}i64) let {{c_{at}2 : unit}} = assert(p_{at}1, {{"no"}})
               let {{x_{at}0 : i64}} = #{{c_{at}2}} add64(x_{}0, 1i64)"#,
            at - 1
        )
    };
    let text =
        entry(&format!("let {{x_10 : i64}} = n_1 {} in {{x_3000}}", (2..=300).map(link).collect::<String>()));
    ir::for_each_statement(&optimised(&text, &["1", "2", "150"]), |stm| assert!(stm.certs.len() < 130));
}

#[test]
fn work_that_is_cancelled_anywhere_can_start_again() {
    let text = "let {k_9 : i64} = add64(1i64, 2i64)\n".to_owned()
        + &chain_of_functions("let {y_2 : i64} = mul64(x_1, k_9) in {y_2}", 2);
    let expected = ir::print::program(&optimiser(Pass::ALL, &text).program(&|| {})).text;
    for allowed in 0.. {
        let (optimiser, calls) = (optimiser(Pass::ALL, &text), Cell::new(0));
        let cancel = || {
            if calls.replace(calls.get() + 1) == allowed {
                resume_unwind(Box::new(()));
            }
        };
        let finished = catch_unwind(AssertUnwindSafe(|| optimiser.function("main".into(), &cancel))).is_ok();
        assert_eq!(ir::print::program(&optimiser.program(&|| {})).text, expected);
        if finished {
            return assert!(allowed > 20);
        }
    }
}

#[test]
fn too_long_a_chain_of_opaque_types_is_a_mismatch() {
    let types: String =
        (1..=600).map(|at| format!("type \"t{at}\" = record {{ x: opaque \"t{}\" }}\n", at - 1)).collect();
    let text = format!(
        "types {{ type \"t0\" = record {{ x: i64 }}\n{types} }}
         entry(\"main\", {{n: opaque \"t600\"}}, i64) main (n_1 : i64) : {{i64}} = {{ {{n_1}} }}"
    );
    let failure = eval::interface(&checked(&text).0, "main").unwrap_err();
    assert!(failure.message.contains("nested too deep"), "{failure:?}");
}
