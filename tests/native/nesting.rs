//! Every kind of body, nested as deep as the parser admits.

use crate::{Executable, Source, text};

/// The function and the innermost types take the rest of the 500 levels.
const DEEPEST: usize = 495;
/// Work that doubled at each level would not end.
const DEEP: usize = 40;

/// Each binds `r_1@` to `v_2@`, which `INNER` computes. `@` is the level, and `x_1` is 1.
const IN_SOACS: &[&str] = &[
    "let {r_1@ : i64} = if c_3 then { INNER in {v_2@} } else {0i64} : {i64}",
    "let {r_1@ : i64} = match {x_1} case {0i64} -> {0i64} default -> { INNER in {v_2@} } : {i64}",
    "let {r_1@ : i64} = loop {s_3@ : i64} = {x_1} for i_4@:i64 < x_1 do { INNER in {v_2@} }",
    "let {r_1@ : i64, e_5@ : bool} =
       loop {s_3@ : i64, c_4@ : bool} = {x_1, c_3} while c_4@ do { INNER in {v_2@, false} }",
    r"let {a_3@ : [x_1]i64} = map(x_1, {is_2}, \ {i_4@ : i64} : {i64} -> INNER in {v_2@})
      let {r_1@ : i64} = a_3@[0i64]",
    r"let {r_1@ : i64} = redomap(x_1, {is_2}, \ {i_3@ : i64} : {i64} -> {i_3@},
        {\ {a_4@ : i64, b_5@ : i64} : {i64} -> INNER in {v_2@}, {0i64}})",
    r"let {a_6@ : [x_1]i64} = scanomap(x_1, {is_2}, \ {i_3@ : i64} : {i64} -> {i_3@},
        {\ {a_4@ : i64, b_5@ : i64} : {i64} -> INNER in {v_2@}, {0i64}})
      let {r_1@ : i64} = a_6@[0i64]",
    r"let {a_6@ : [x_1]i64} = scanomap(x_1, {is_2}, \ {i_3@ : i64} : {i64} -> INNER in {v_2@},
        {\ {a_4@ : i64, b_5@ : i64} : {i64} -> {b_5@}, {0i64}})
      let {r_1@ : i64} = a_6@[0i64]",
    r"let {a_3@ : [x_1]i64} = replicate([x_1], 0i64)
      let {a_4@ : [x_1]i64} = hist(x_1, {is_2},
        {[x_1], 1i64, {a_3@}, {0i64}, \ {a_5@ : i64, b_6@ : i64} : {i64} -> INNER in {v_2@}},
        \ {i_7@ : i64} : {i64, i64} -> {i_7@, i_7@})
      let {r_1@ : i64} = a_4@[0i64]",
    r"let {a_3@ : [x_1]i64} = replicate([x_1], 0i64)
      let {a_4@ : [x_1]i64} =
        scatter(x_1, {is_2}, ([x_1], 1, a_3@), \ {i_5@ : i64} : {i64, i64} -> INNER in {i_5@, v_2@})
      let {r_1@ : i64} = a_4@[0i64]",
    r"let {r_1@ : i64} = streamSeq(x_1, {is_2}, {0i64},
        \ {n_3@ : i64, s_4@ : i64, a_5@ : [n_3@]i64} : {i64} -> INNER in {v_2@})",
    r"let {n_3@ : i64, a_4@ : [x_1]i64, a_5@ : [n_3@]bool, a_6@ : [x_1]i64, a_7@ : [x_1]i64} =
        flatmap(x_1, {is_2}, \ {i_8@ : i64} : {i64, i64} -> INNER in {x_1, v_2@})
      let {r_1@ : i64} = a_7@[0i64]",
    r"let {a_3@ : [x_1]i64} = replicate([x_1], 0i64)
      let {a_4@ : [x_1]i64, r_1@ : i64} = with_acc({([x_1], {a_3@})},
        \ {c_5@ : unit, a_6@ : acc(c_5@, [x_1], {i64})} : {acc(c_5@, [x_1], {i64}), i64} ->
          INNER in {a_6@, v_2@})",
    r"let {a_3@ : [x_1]i64} = replicate([x_1], 0i64)
      let {a_4@ : [x_1]i64} = with_acc(
        {([x_1], {a_3@}, (\ {i_5@ : i64, a_6@ : i64, b_7@ : i64} : {i64} -> INNER in {v_2@}, {0i64}))},
        \ {c_8@ : unit, a_9@ : acc(c_8@, [x_1], {i64})} : {acc(c_8@, [x_1], {i64})} ->
          let {a_10@ : acc(c_8@, [x_1], {i64})} = update_acc(a_9@, {0i64}, {0i64}) in {a_10@})
      let {r_1@ : i64} = a_4@[0i64]",
];

/// Only multicore kernels may nest at will.
const IN_KERNELS: &[&str] = &[
    "let {a_3@ : [x_1]i64} = segmap() (i_4@ < x_1) (~t_5@) : {i64} { INNER return {returns v_2@} }
     let {r_1@ : i64} = a_3@[0i64]",
    r"let {r_1@ : i64} = segred() (i_3@ < x_1) (~t_4@) : {i64} { return {returns i_3@} }
        ({0i64}, , \ {a_5@ : i64, b_6@ : i64} : {i64} -> INNER in {v_2@})",
    r"let {a_7@ : [x_1]i64} = segscan() (i_3@ < x_1) (~t_4@) : {i64} { return {returns i_3@} }
        ({0i64}, , \ {a_5@ : i64, b_6@ : i64} : {i64} -> {b_6@})
        \ {s_8@ : i64} : {i64} -> INNER in {v_2@}
      let {r_1@ : i64} = a_7@[0i64]",
    r"let {a_7@ : [x_1]i64} = replicate([x_1], 0i64)
      let {a_8@ : [x_1]i64} =
        seghist() (i_3@ < x_1) (~t_4@) : {i64, i64} { return {returns i_3@, returns i_3@} }
        ([x_1], 1i64, {a_7@}, {0i64}, , \ {a_5@ : i64, b_6@ : i64} : {i64} -> INNER in {v_2@})
      let {r_1@ : i64} = a_8@[0i64]",
];

#[test]
fn no_kind_of_body_takes_exponential_time() {
    IN_SOACS.iter().for_each(|kind| check("fut_soacs", &[kind], DEEP));
    IN_KERNELS.iter().for_each(|kind| check("fut_mc", &[kind], DEEP));
}

#[test]
fn the_deepest_nesting_overflows_no_stack() {
    check("fut_mc", IN_KERNELS, DEEPEST);
    let source = Source::new("fut_soacs", &nested(IN_SOACS, DEEPEST));
    let expected = format!("{DEEPEST}i64\n");
    assert_eq!(text(&source.interpret(&[], "1").stdout), expected);
    let executable = Executable::build_with(source.path(), &["--passes=none"], "-O0");
    assert_eq!(text(&executable.output(&[], "1")), expected);
}

/// The program must run, and its C must be in proportion to it.
fn check(extension: &str, kinds: &[&str], depth: usize) {
    let program = nested(kinds, depth);
    let source = Source::new(extension, &program);
    let output = source.interpret(&[], "1");
    assert_eq!(text(&output.stdout), format!("{depth}i64\n"), "{kinds:?}: {:.900}", text(&output.stderr));
    // Threads make the most copies of a body.
    assert!(source.c(&["--threads"]).unwrap().len() < 100 * program.len(), "{kinds:?}");
}

/// A program that takes the kinds in turn, and gives its depth.
fn nested(kinds: &[&str], depth: usize) -> String {
    let innermost = format!("let {{r_1{depth:03} : i64}} = 0i64");
    let body = (0..depth).rev().fold(innermost, |inner, level| {
        let inner = format!("\n{inner}\nlet {{v_2{level:03} : i64}} = add64(r_1{:03}, x_1)\n", level + 1);
        kinds[level % kinds.len()].replace('@', &format!("{level:03}")).replace("INNER", &inner)
    });
    format!(
        r#"entry("main", {{x: i64}}, {{i64}}) main (x_1 : i64) : {{i64}} = {{
          let {{is_2 : [x_1]i64}} = iota64(x_1, 0i64, 1i64)
          let {{c_3 : bool}} = slt64(0i64, x_1)
          {body} in {{r_1000}} }}"#
    )
}
