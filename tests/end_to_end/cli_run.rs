//! `futhark-ir run` and `futhark-ir test`

use std::path::Path;

use expect_test::expect;

use crate::sandbox::{Outcome, Sandbox, run};
use crate::{PROGRAM, faulty_program};

/// Sums the first `count` elements, and does not guard the index.
const SUM: &str = r#"entry("sum", {xs: []f32, count: i64}, {f32, []f32})
  entry_sum (n_1 : i64, xs_2 : [n_1]f32, count_3 : i64) : {f32, [n_1]f32#([1], [1])} = {
  let {ok_4 : bool} = sle64(0i64, count_3)
  let {c_5 : unit} = assert(ok_4, {"a	count of ", count_3 : i64, " is <negative>"})
  let {total_6 : f32} = loop {sum_7 : f32} = {0.0f32} for i_8:i64 < count_3 do {
    let {x_9 : f32} = xs_2[i_8]
    let {next_10 : f32} = fadd32(sum_7, x_9)
    in {next_10}
  }
  in {total_6, xs_2}
}
"#;

/// The file's name is the second of the arguments.
fn call(program: &str, arguments: &str, stdin: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write(arguments.split(' ').nth(1).unwrap(), program);
    run(&mut sandbox.command(arguments), stdin)
}

#[track_caller]
fn assert_fails(outcome: Outcome, status: i32, cause: &str) {
    assert!(
        outcome.status == status && outcome.stdout.is_empty() && outcome.stderr.contains(cause),
        "{outcome:?}"
    );
}

#[test]
fn results_are_printed_one_a_line() {
    let outcome = call(SUM, "run a.fut_soacs -e sum", "[0.5, 1, 4] 2");
    assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
    assert_eq!(outcome.stdout, "1.5f32\n[0.5f32, 1.0f32, 4.0f32]\n");
}

#[test]
fn binary_results_can_be_read_again() {
    let binary = call(PROGRAM, "run a.fut_soacs -b", "1").stdout;
    assert_eq!(binary, "b\x02\0 i32\x2b\0\0\0");
    assert_eq!(call(PROGRAM, "run a.fut_soacs", &binary).stdout, "85i32\n");
}

#[test]
fn a_failed_assert_gives_its_message_verbatim() {
    let outcome = call(SUM, "run a.fut_soacs -e sum", "[1] -1");
    assert!(outcome.stderr.starts_with("error: a\tcount of -1 is <negative>\n"), "{outcome:?}");
    assert_fails(outcome, 1, "a.fut_soacs:4:");
}

#[test]
fn a_fault_shows_its_statement_and_the_way_there() {
    let outcome = call(SUM, "run a.fut_soacs -e sum", "[1, 2] 3");
    assert_eq!((outcome.status, &*outcome.stdout), (1, ""));
    expect![[r#"
        error: `xs_2[2]` is out of bounds for an array of shape [2]
          --> a.fut_soacs:6:23
           |
         6 |     let {x_9 : f32} = xs_2[i_8]
           |                       ^^^^^^^^^
           |
          ::: a.fut_soacs:10:7
           |
        10 |   in {total_6, xs_2}
           |       ------- result 0 depends on it
        backtrace, innermost first:
          a.fut_soacs:5: with i_8 = 2
    "#]]
    .assert_eq(&outcome.stderr);
}

#[test]
fn bad_input_and_a_program_with_errors_are_failures() {
    assert_fails(call(PROGRAM, "run a.fut_soacs", "1.5"), 1, "the argument `x` of type i32");
    assert_fails(call(&faulty_program(), "run a.fut_soacs", ""), 1, "a.fut_soacs:4:");
}

#[test]
fn a_wrong_call_says_what_would_be_right() {
    assert_fails(call(SUM, "run a.fut_soacs", ""), 2, "sum");
    assert_fails(call(PROGRAM, "run a.fut_gpu --memory", ""), 2, "needs a seq_mem, mc_mem or gpu_mem dump");
    assert_fails(call(PROGRAM, "run a.fut_soacs --param tile", ""), 2, "NAME=VALUE");
    assert_fails(Sandbox::new().run("run -"), 2, "must be a file");
}

#[test]
fn a_memory_dump_says_once_that_placement_is_ignored() {
    let ignoring = call(PROGRAM, "run a.fut_seq_mem", "0");
    assert_eq!((&*ignoring.stdout, ignoring.stderr.matches("placement").count()), ("42i32\n", 1));
    let checking = call(PROGRAM, "run a.fut_seq_mem --memory", "0");
    assert_eq!((&*checking.stdout, &*checking.stderr), ("42i32\n", ""));
}

#[test]
fn a_tuning_parameter_can_be_set() {
    let program = r#"entry("main", {}, i64) main () : {i64} = {
  let {size_2 : i64} = get_size(tile_1, tile_size)
  in {size_2}
}"#;
    assert_eq!(call(program, "run a.fut_gpu --param tile_1=7", "").stdout, "7i64\n");
    assert_fails(call(program, "run a.fut_gpu --param tlie=7", ""), 1, "tlie");
}

#[test]
fn traces_go_to_standard_error() {
    let program = PROGRAM.replace("mul32(6i32, 7i32)", r#"trace("k", 42i32)"#);
    let outcome = call(&program, "run a.fut_soacs", "1");
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("43i32\n", "k: 42i32\n"));
}

#[test]
fn the_fixtures_and_examples_pass_their_tests() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for folder in ["tests/fixtures/programs", "examples"] {
        let outcome = run(Sandbox::new().command("test").arg(root.join(folder)), "");
        assert!(outcome.status == 0 && outcome.stdout.ends_with(" passed, 0 failed\n"), "{}", outcome.stdout);
    }
}

#[test]
fn each_failed_test_says_what_was_expected_and_found() {
    let cases = r#"-- ==
-- entry: sum
-- input { [1000, 1] 1 } output { 1001.9 [1000, 2.9] }
-- input { [f32.nan, f32.inf] 1 } output { f32.nan [f32.nan, f32.inf] }
-- input { [1] 1 }
-- input { [1] -1 } error: of -[0-9]+ is
-- "far" input { [1, 2] 1 } output { 1 [1, 2.1] }
-- input { [1] 1 } output { f32.nan [1] }
-- input { [1] 1 } output { 1 [1, 1] }
-- input { [1] 1 } output { 1 }
-- input { [1] 1 } error: negative
-- input { [1] -1 } error: positive
-- input { [1] } error:
-- input @ large.in
-- inptu { }
"#;
    let outcome = call(&format!("{cases}{SUM}"), "test a.fut_soacs", "");
    assert_eq!(outcome.status, 1);
    expect![[r#"
        a.fut_soacs:15: the test block failed: expected `input`, but found `inptu`
        a.fut_soacs:7: `sum` on "far" failed: result `1` at [1]: expected 2.1f32, found 2.0f32
        a.fut_soacs:8: `sum` on { [1] 1 } failed: result `0`: expected f32.nan, found 1.0f32
        a.fut_soacs:9: `sum` on { [1] 1 } failed: result `1`: expected [1.0f32, 1.0f32], found [1.0f32]
        a.fut_soacs:10: `sum` on { [1] 1 } failed: the expected output is invalid: cannot read the result `1` of type []f32: expected `[` or `empty`, but the input has ended
        a.fut_soacs:11: `sum` on { [1] 1 } failed: expected an error that matches `negative`, found { 1.0f32 [1.0f32] }
        a.fut_soacs:12: `sum` on { [1] -1 } failed: expected an error that matches `positive`, found the error: a	count of -1 is <negative>
          --> a.fut_soacs:19:22
           |
        19 |   let {c_5 : unit} = assert(ok_4, {"a    count of ", count_3 : i64, " is <negative>"})
           |                      ^^^^^^
        a.fut_soacs:13: `sum` on { [1] } failed: expected the program to fail, found the error: cannot read the argument `count` of type i64: expected a scalar, but the input has ended
        a.fut_soacs:14: `sum` on large.in is skipped: the data file large.in is missing
        4 passed, 8 failed, 1 skipped
    "#]].assert_eq(&outcome.stdout);
}

#[test]
fn a_file_that_cannot_run_fails_its_tests_and_does_not_stop_the_others() {
    let (sandbox, block) = (Sandbox::new(), "-- ==\n-- input { 1 } output { 43 }\n");
    sandbox.write("a.fut_soacs", format!("{block}{}", faulty_program()));
    sandbox.write("more/b.fut_seq", format!("\u{feff}{block}{PROGRAM}").replace('\n', "\r\n"));
    let outcome = sandbox.run("test .");
    assert_eq!((outcome.status, &*outcome.stdout), (1, "1 passed, 1 failed\n"));
    assert!(outcome.stderr.contains("a.fut_soacs:6:"), "{outcome:?}");
}

#[test]
fn having_no_tests_is_no_success() {
    assert_fails(call(PROGRAM, "test a.fut_soacs", ""), 2, "no test cases");
}

#[test]
fn an_operation_that_futhark_leaves_undefined_gets_one_note() {
    let program = r#"-- ==
-- input { 3e10 } output { 0 }
-- input { 4e10 } output { 0 }
entry("main", {x: f64}, i16) entry_main (x_1 : f64) : {i16} = {
  let {y_2 : i16} = fptosi f64 x_1 to i16
  in {y_2}
}"#;
    let note = "note: a.fut_soacs:5: `fptosi f64 3.0e10f64 to i16` gives 0i16 here, \
                but in Futhark it depends on the machine: the float is out of range\n";
    for (arguments, input, stdout, stderr) in [
        ("run a.fut_soacs", "3e10", "0i16\n", note),
        ("run a.fut_soacs", "3e2", "300i16\n", ""),
        ("test a.fut_soacs", "", "2 passed, 0 failed\n", note),
    ] {
        let outcome = call(program, arguments, input);
        assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (0, stdout, stderr));
    }
}

/// Scatters the numbers below `n` to the indices, and then gives one element.
const SCATTER: &str = r#"-- ==
-- input { [1, 0] 0 } output { 1 }
-- input { [0, 0, 2] 2 } output { 2 }
-- input { [0, 0, 2] 0 } output { 1 }
entry("main", {is: []i64, k: i64}, i64) main (n_1 : i64, is_2 : [n_1]i64, k_3 : i64) : {i64} = {
  let {dest_4 : [n_1]i64} = replicate([n_1], 0i64)
  let {vs_5 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
  let {out_6 : [n_1]i64} = with_acc({([n_1], {dest_4})},
    \ {c_7 : unit, a_8 : acc(c_7, [n_1], {i64})} : {acc(c_7, [n_1], {i64})} ->
      let {b_9 : acc(c_7, [n_1], {i64})} = map(n_1, {is_2, vs_5, a_8},
        \ {i_10 : i64, v_11 : i64, d_12 : acc(c_7, [n_1], {i64})} : {acc(c_7, [n_1], {i64})} ->
          let {e_13 : acc(c_7, [n_1], {i64})} = update_acc(d_12, {i_10}, {v_11})
          in {e_13})
      in {b_9})
  let {x_14 : i64} = out_6[k_3]
  in {x_14}
}
"#;

#[test]
fn a_shuffled_run_lets_another_write_win() {
    assert_eq!(call(SCATTER, "run a.fut_soacs", "[0, 0, 0] 0").stdout, "2i64\n");
    assert_eq!(call(SCATTER, "run a.fut_soacs --shuffle 0", "[0, 0, 0] 0").stdout, "0i64\n");
}

#[test]
fn a_shuffled_test_fails_only_where_the_results_change() {
    assert_eq!(call(SCATTER, "test a.fut_soacs", "").stdout, "3 passed, 0 failed\n");
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", SCATTER);
    let outcome = sandbox.run("test --shuffle a.fut_soacs");
    assert_eq!(outcome.status, 1);
    expect![[r#"
        note: a.fut_soacs:8: `out_6` at [0] is 1i64 in the written order, but 0i64 in another: writes with different values collide; the results stay the same
        a.fut_soacs:4: `main` on { [0, 0, 2] 0 } failed: with seed 0, `out_6` at [0] is 1i64 in the written order, but 0i64 in another: writes with different values collide
         --> a.fut_soacs:8:28
          |
        8 |   let {out_6 : [n_1]i64} = with_acc({([n_1], {dest_4})},
          |                            ^^^^^^^^
        2 passed, 1 failed
    "#]].assert_eq(&(outcome.stderr + &outcome.stdout));
    assert!(sandbox.run("test --shuffle 12 a.fut_soacs").stdout.ends_with("2 passed, 1 failed\n"));
    assert_fails(sandbox.run("test --shuffle 12"), 2, "no file or folder");
}
