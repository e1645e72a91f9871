//! `--checked` and `--unsafe`.

use crate::{Executable, SANITIZE};

const EDITED: &str = r#"-- Each entry point lacks a check.
fun get (n_1 : i64, xs_2 : [n_1]i32, i_3 : i64) : {i32} = {
  "prog.fut:7:1-5"
  let {x_4 : i32} = xs_2[i_3]
  in {x_4} }
entry("index", {xs: []i32, i: i64}, {i32}) index (n_1 : i64, xs_2 : [n_1]i32, i_3 : i64) : {i32} = {
  let {x_4 : i32} = apply <unsafe> get(n_1, xs_2, i_3) : {i32}
  in {x_4} }
entry("back", {xs: []i32, k: i64}, {[]i32}) back (n_1 : i64, xs_2 : [n_1]i32, k_3 : i64) : {[k_3]i32#([1], [0])} = {
  let {ys_4 : [k_3]i32} = xs_2[1i64 :+ k_3 * -1i64]
  in {ys_4} }
entry("update", {xs: *[]i32, i: i64}, {[]i32}) update (n_1 : i64, xs_2 : *[n_1]i32, i_3 : i64) : {[n_1]i32} = {
  let {ys_4 : [n_1]i32} = xs_2 with [i_3] = 0i32
  in {ys_4} }
entry("divide", {x: i32}, {i32}) divide (x_1 : i32) : {i32} = {
  let {q_2 : i32} = sdiv32(12i32, x_1)
  in {q_2} }
entry("square", {xs: []i32, k: i64}, {i32}) square (n_1 : i64, xs_2 : [n_1]i32, k_3 : i64) : {i32} = {
  let {grid_4 : [k_3][k_3]i32} = reshape(xs_2, (0::1=>[k_3][k_3]; [k_3][k_3]))
  let {x_5 : i32} = grid_4[1i64, 1i64]
  in {x_5} }
"#;

const ASSERTING: &str = r#"entry("main", {x: i32}, {i32}) main (x_1 : i32) : {i32} = {
  let {ok_2 : bool} = slt32(x_1, 0i32)
  let {cert_3 : unit} = assert(ok_2, {"not negative"})
  let {y_4 : i32} = #{cert_3} add32(x_1, 1i32)
  in {y_4} }"#;

const NAME: &str = "100%s \"edited\".fut_soacs";

#[test]
fn a_checked_executable_fails_with_the_line() {
    let cases = [
        ("index", "[5, 6] 1", Ok("6i32")),
        ("index", "[5, 6] 2", Err("4: `xs_2[2]` is out of bounds for an array of shape [2]")),
        ("back", "[5, 6] 2", Ok("[6i32, 5i32]")),
        ("back", "[5] 0", Ok("empty([0]i32)")),
        ("back", "[5, 6] 3", Err("10: `xs_2[1 :+ 3 * -1]` is out of bounds for an array of shape [2]")),
        ("back", "[5, 6] -1", Err("10: the size of an array is negative: -1")),
        ("update", "[5, 6] -1", Err("13: `xs_2[-1]` is out of bounds for an array of shape [2]")),
        ("divide", "0", Err("16: division by zero: sdiv32(12, 0)")),
        ("square", "[1, 2, 3, 4] 2", Ok("4i32")),
        ("square", "[1, 2, 3] 2", Err("19: `xs_2` has shape [3], so it cannot be given the shape [2][2]")),
        // The product of the sizes wraps to 0.
        (
            "square",
            "empty([0]i32) 4294967296",
            Err("19: `xs_2` has shape [0], so it cannot be given the shape [4294967296][4294967296]"),
        ),
    ];
    for flags in [&["--checked"][..], &["--checked", "--passes", "none"]] {
        let executable = build(&EDITED.replace('\n', "\r\n"), flags);
        for (entry, input, expected) in cases {
            match expected {
                Ok(value) => {
                    assert_eq!(executable.output(&["-e", entry], input), format!("{value}\n").as_bytes())
                }
                Err(message) => {
                    let error = executable.error(&["-e", entry], input);
                    let first_line = error.lines().next().unwrap();
                    assert!(first_line.ends_with(&format!("{NAME}:{message}")), "{flags:?}: {error}");
                }
            }
        }
    }
}

#[test]
fn only_an_unsafe_executable_ignores_an_assert() {
    assert_eq!(build(ASSERTING, &["--checked"]).error(&[], "1"), "Error: not negative\n");
    for flags in [&["--unsafe"][..], &["--unsafe", "--passes", "none"]] {
        assert_eq!(build(ASSERTING, flags).output(&[], "1"), b"2i32\n");
    }
}

fn build(text: &str, flags: &[&str]) -> Executable {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join(NAME);
    std::fs::write(&source, text).unwrap();
    Executable::build_with(&source, flags, SANITIZE)
}
