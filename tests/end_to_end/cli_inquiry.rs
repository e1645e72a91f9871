//! `run --show` and `run --why`

use expect_test::expect;

use crate::dap::SQUARES;
use crate::sandbox::{Outcome, Sandbox, run};

fn call(options: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("sum.fut_soacs", SQUARES);
    run(&mut sandbox.command(&format!("run sum.fut_soacs {options}")), "[2, 3, 4]")
}

#[test]
fn show_prints_each_value_of_a_binding() {
    let Outcome { status, stdout, stderr } = call("--show w --show ys_3");
    assert_eq!((status, &*stdout), (0, "29i64\n"));
    expect![[r#"
        note: the program has warnings, which `futhark-ir check` shows
        w_13 = 4i64  (map, element 0 of 3 › square)
        w_13 = 9i64  (map, element 1 of 3 › square)
        w_13 = 16i64  (map, element 2 of 3 › square)
        ys_3 = [4i64, 9i64, 16i64]
        total: 29i64
    "#]]
    .assert_eq(&stderr);
}

#[test]
fn why_prints_the_causes_of_a_result_or_of_a_variable() {
    expect![[r#"
        seen_11 = 29i64  ←  add64(a_8, b_9)
        │ line 11, in redomap, element 2 of 3
        ├─ a_8 = 13i64  ←  add64(a_8, b_9) …
        │    line 11, in redomap, element 1 of 3
        └─ b_9 = 16i64  ←  mul64(v_12, v_12)
           │ line 18, in map, element 2 of 3 › square
           └─ v_12 = 4i64, which is xs_2[2] of the input
    "#]]
    .assert_eq(&call("--why 0").stdout);
    assert_eq!(call("--why result").stdout, call("--why 0").stdout);
    expect![[r#"
        ys_3[1] = 9i64  ←  mul64(v_12, v_12)
        │ line 18, in map, element 1 of 3 › square
        └─ v_12 = 3i64, which is xs_2[1] of the input
    "#]]
    .assert_eq(&call("--why ys_3[1]").stdout);
    assert!(call("--why w").stdout.starts_with("w_13 = 16i64"));
}

#[test]
fn a_question_without_an_answer_is_a_wrong_call() {
    for (options, cause) in [
        ("--show nothing", "no scalar or array `nothing`"),
        ("--why 1", "there is no result 1"),
        ("--why ys_3[3]", "out of bounds"),
        ("--why 0[0]", "takes no more indices"),
    ] {
        let outcome = call(options);
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

/// The compiler starts the last, partial tile of this program at a wrong offset.
#[test]
#[ignore = "needs FUTHARK_IR_CORPUS, and Futhark 0.25.32 as FUTHARK_IR_COMPILER"]
fn why_leads_to_the_wrong_offset_of_a_real_compiler_bug() {
    let [corpus, compiler] =
        ["FUTHARK_IR_CORPUS", "FUTHARK_IR_COMPILER"].map(|name| std::env::var_os(name).unwrap());
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("run --pipeline gpu-mem --why 0[1] --futhark");
    command
        .arg(compiler)
        .arg(std::path::Path::new(&corpus).join("bugs/tiling-tiling_1d_partial-gpu-mem/prog.fut"));
    let rows: Vec<[f32; 2]> = (0..20).map(|row| [row as f32; 2]).collect();
    let tree = run(&mut command, &format!("{rows:?} {:?}", [1.0f32; 20])).stdout;
    let line = tree.lines().find(|line| line.contains("─ slice_offset")).unwrap_or_else(|| panic!("{tree}"));
    let steps = line.chars().position(|c| c == 's').unwrap() / 3 + 1;
    assert!(steps <= 10 && line.contains("= 4i64  ←  mul_nw64(num_whole_tiles"), "{tree}");
}

#[test]
fn why_shows_the_statements_that_a_derivative_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "sine.fut_soacs",
        r#"entry("main", {x: f64}, f64) main (x_1 : f64) : {f64} = {
  let {y_2 : f64, slope_3 : f64} = jvp({x_1}, {2.0f64}, \ {a_4 : f64} : {f64} ->
    let {b_5 : f64} = apply sin64(a_4) : {f64}
    in {b_5})
  in {slope_3} }"#,
    );
    let answer = run(&mut sandbox.command("run sine.fut_soacs --why 0"), "0").stdout;
    let lines: Vec<&str> = answer.lines().collect();
    assert!(
        lines[0].contains("= 2.0f64  ←  fmul64(") && lines[1].contains("derived from line 3"),
        "{answer}"
    );
    assert!(answer.contains("←  apply cos64("), "{answer}");
}
