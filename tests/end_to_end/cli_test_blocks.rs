//! Test blocks, tuning parameters and `.fut` files, as the compiler's own tools have them.

use crate::cli_files::gzip;
use crate::sandbox::{Outcome, Sandbox, run};

/// `main` gives the element at 1 of two arrays of one length, and `length` counts bytes.
pub(crate) const SECOND: &str = r#"entry("main", {xs: []i32, ys: []i32}, i32)
  entry_main (n_1 : i64, xs_2 : [n_1]i32, ys_3 : [n_1]i32) : {i32} = {
  "second.fut:4:10-15"
  let {x_4 : i32} = apply at_1(n_1, xs_2) : {i32}
  in {x_4}
}
entry("length", {s: []u8}, i64)
  entry_length (n_1 : i64, s_2 : [n_1]i8) : {i64} = { {n_1} }
fun at_1 (n_1 : i64, xs_2 : [n_1]i32) : {i32} = {
  let {ok_3 : bool} = slt64(1i64, n_1)
  "second.fut:1:20-25"
  let {c_4 : unit} = assert(ok_3, {"Index [1] out of bounds"})
  let {x_5 : i32} = #{c_4} xs_2[1i64]
  in {x_5}
}
"#;

/// Each entry point tells whether its own threshold is at most 100.
pub(crate) const THRESHOLDS: &str = r#"entry("main", {}, bool)
  entry_main () : {bool} = {
  let {big_1 : bool} = cmp_size(suff_0, threshold(def, )) <= 100i64
  in {big_1}
}
entry("other", {}, bool)
  entry_other () : {bool} = {
  let {big_1 : bool} = cmp_size(suff_0, threshold(def, )) <= 100i64
  in {big_1}
}
"#;

fn test(sandbox: &Sandbox, block: &str) -> Outcome {
    let comments: String = block.lines().map(|line| format!("-- {}\n", line.trim())).collect();
    sandbox.write("dumps/a.fut_soacs", format!("-- ==\n{comments}\n{SECOND}"));
    sandbox.run("test dumps/a.fut_soacs")
}

#[test]
fn data_comes_from_files_beside_the_program() {
    let sandbox = Sandbox::new();
    sandbox.write("dumps/data/a.in.gz", gzip("[1, 2] [3, 4]"));
    sandbox.write("dumps/data/a.out", b"b\x02\0 i32\x02\0\0\0");
    sandbox.write("dumps/data/bad.in.gz", "[1, 2] [3, 4]");
    let outcome = test(
        &sandbox,
        "input @ data/a.in.gz output @ data/a.out
         input { [1, 5] [3, 4] } output @ data/a.out
         input @ data/gone.in output @ data/a.out
         input @ data/bad.in.gz",
    );
    expect_test::expect![[r#"
        dumps/a.fut_soacs:3: `main` on { [1, 5] [3, 4] } failed: result `0`: expected 2i32, found 5i32
        dumps/a.fut_soacs:4: `main` on data/gone.in is skipped: the data file data/gone.in is missing
        dumps/a.fut_soacs:5: `main` on data/bad.in.gz failed: cannot read data/bad.in.gz: invalid gzip header
        1 passed, 2 failed, 1 skipped
    "#]]
    .assert_eq(&outcome.stdout);
    assert_eq!(outcome.status, 1);
}

#[test]
fn a_run_that_skips_every_case_is_no_success() {
    let outcome = test(&Sandbox::new(), "input @ gone.in\nnotest input { [1] [1] }");
    assert!(outcome.status == 1 && outcome.stderr.contains("nothing was tested"), "{outcome:?}");
}

#[test]
fn errors_match_what_the_compilers_executable_prints() {
    let outcome = test(
        &Sandbox::new(),
        r"input { [1] [1] } error: ^Error: Index \[1\]
          input { [1] [1] } error: #0  second.fut:1:20-25.*#1  second.fut:4
          input { [1] [1, 2] } error: invalid sizes
          input { [1] [1, 2] } error:
          input { [1] [1] } error: other.fut",
    );
    assert!(outcome.stdout.ends_with("4 passed, 1 failed\n"), "{outcome:?}");
    assert!(outcome.stdout.contains("out of bounds (at second.fut:1:20-25)"), "{outcome:?}");
}

#[test]
fn inputs_may_be_strings_or_random() {
    let outcome = test(
        &Sandbox::new(),
        r#"random input { [2]i32[3]i32 } error: invalid sizes
           random input { [2]f32 [2]i32 }
           entry: length
           input { "é}\n\"" } output { 5 }
           input { "" } output { 0 }
           random input { [1000]u8 } output { 1000 }"#,
    );
    assert!(outcome.stdout.contains("`[2]f32` does not fit the parameter `xs` of type []i32"), "{outcome:?}");
    assert!(outcome.stdout.ends_with("4 passed, 1 failed\n"), "{outcome:?}");
}

#[cfg(unix)]
#[test]
fn the_auto_output_of_a_dump_is_that_of_its_executable() {
    let outcome =
        test(&Sandbox::new(), "random input { [9]i32 [9]i32 } auto output\ninput { [1] [1] } auto output");
    assert!(outcome.stdout.contains("the reference executable failed"), "{outcome:?}");
    assert!(outcome.stdout.contains("Backtrace:\n-> #0  second.fut:1:20-25"), "{outcome:?}");
    assert!(outcome.stdout.ends_with("1 passed, 1 failed\n"), "{outcome:?}");
}

#[cfg(unix)]
#[test]
fn the_interpreter_and_executables_take_the_compilers_options() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_gpu", THRESHOLDS);
    sandbox
        .write("a.tuning", "\u{feff}-- from autotune\r\nmain.suff_0=500\r\n\r\nmain.made_by_codegen_7=1\r\n");
    sandbox.write("bad.tuning", "main.suff_0\n");
    assert_eq!(sandbox.run("build a.fut_gpu").status, 0);
    for (options, stdout, stderr) in [
        ("-D -L -P", "true\n", ""),
        ("--param main.suff_0=500", "false\n", ""),
        ("--param main.suff_0=500 -e other", "true\n", ""),
        ("--param suff_0=500 -e other", "false\n", ""),
        ("--param main.suff_0=1 --param default_threshold=500", "true\n", ""),
        ("--param main.suff_0=1 --param default_threshold=500 -e other", "false\n", ""),
        ("--param nobody.suff_0=500", "", "there is no tuning parameter `nobody.suff_0`"),
        ("--tuning a.tuning", "false\n", "a.tuning:4: there is no tuning parameter `main.made_by_codegen_7`"),
        ("--param main.suff_0=1 --tuning a.tuning", "true\n", ""),
        ("--tuning bad.tuning", "", "bad.tuning:1: expected NAME=VALUE"),
        ("--print-params", "main.suff_0 (threshold)\nother.suff_0 (threshold)\n", ""),
    ] {
        let mut native = std::process::Command::new(sandbox.path("a"));
        native.args(options.split(' ')).current_dir(sandbox.path(""));
        for outcome in [sandbox.run(&format!("run a.fut_gpu {options}")), run(&mut native, "")] {
            assert!(outcome.stdout == stdout && outcome.stderr.contains(stderr), "{options}: {outcome:?}");
        }
    }
}

#[test]
fn test_takes_parameters_and_says_when_it_ignores_placement() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_gpu_mem", format!("-- ==\n-- input {{ }} output {{ false }}\n\n{THRESHOLDS}"));
    let plain = sandbox.run("test a.fut_gpu_mem");
    assert!(
        plain.status == 1 && plain.stderr.contains("placement of arrays in memory is ignored"),
        "{plain:?}"
    );
    assert_eq!(sandbox.run("test a.fut_gpu_mem --param main.suff_0=500").status, 0);
    sandbox.write("a.fut_gpu_mem.tuning", "main.suff_0=500");
    assert_eq!(sandbox.run("test a.fut_gpu_mem").status, 0);

    sandbox.write("b.fut_seq_mem", format!("-- ==\n-- input {{ 1 }} output {{ 43 }}\n\n{}", crate::PROGRAM));
    let checked = sandbox.run("test --memory b.fut_seq_mem");
    assert_eq!((checked.status, &*checked.stderr), (0, ""));
}

#[cfg(unix)]
#[test]
fn source_goes_through_the_users_compiler() {
    let sandbox = Sandbox::new();
    // Its `futhark c` makes an executable that always prints 7.
    let compiler = format!(
        "if [ $1 = c ]; then printf '#!/bin/sh\\necho 7' > \"$4\"; chmod +x \"$4\"; exit; fi\n\
         [ $3 = --seq ] || {{ echo 'No such pipeline here' >&2; exit 1; }}\ncat <<'END'\n{}END",
        crate::PROGRAM
    );
    sandbox.write_script("bin/futhark", &compiler);
    sandbox.write(
        "src/a.fut",
        "-- ==\n-- input @ a.in output { 43 }\n-- input { 1 } auto output\ndef main (x: i32) = x + 42\n",
    );
    sandbox.write("src/a.in", "1");
    let call =
        |arguments: &str| run(&mut sandbox.command(&format!("{arguments} --futhark bin/futhark")), "1");

    assert_eq!(call("run src/a.fut --pipeline seq").stdout, "43i32\n");
    assert!(call("opt src/a.fut --pipeline seq").stdout.contains("42i32"));
    assert_eq!(call("build src/a.fut --pipeline seq").status, 0);
    assert_eq!(crate::sandbox::output_of(&sandbox.path("src/a"), "1"), "43i32");
    expect_test::expect![[r#"
        src/a.fut:3: `main` on { 1 } failed: result `0`: expected 7i32, found 43i32
        1 passed, 1 failed
    "#]]
    .assert_eq(&call("test src --pipeline seq").stdout);
    assert!(call("run src/a.fut --pipeline gpu").stderr.contains("No such pipeline here"));
    assert!(call("run src/a.fut").stderr.contains("--pipeline"));
}
