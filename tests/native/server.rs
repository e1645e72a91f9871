//! `build --server`: dialogues in Futhark's server protocol.

use std::fs;

use crate::library::sample;
use crate::{Executable, SANITIZE, SHARE_EVERYTHING, Source, text};

/// Each command has the lines of its answer joined by `|`. A failure has `!` and a part of its message.
#[track_caller]
fn converse(server: &Executable, args: &[&str], dialogue: &[(&str, &str)]) {
    let commands: String = dialogue.iter().map(|(command, _)| format!("{command}\r\n")).collect();
    let output = text(&server.output(args, commands));
    let answers: Vec<&str> = output.split_terminator("%%% OK\n").collect();
    assert_eq!((answers[0], answers.len()), ("", dialogue.len() + 1), "{output}");
    for ((command, expected), answer) in dialogue.iter().zip(&answers[1..]) {
        let lines = answer.lines().map(|line| if line.starts_with("runtime: ") { "runtime" } else { line });
        match expected.strip_prefix('!') {
            Some(part) => {
                assert!(answer.starts_with("%%% FAILURE\n") && answer.contains(part), "{command}: {answer}")
            }
            None => assert_eq!(lines.collect::<Vec<_>>().join("|"), *expected, "{command}"),
        }
    }
}

/// A quoted path in the server's folder.
fn file(server: &Executable, name: &str, content: &str) -> String {
    let path = server.path().with_file_name(name);
    fs::write(&path, content).unwrap();
    format!("\"{}\"", path.display())
}

fn answers_questions_about_the_program(server: &Executable) {
    let dialogue = [
        ("entry_points", "table|clear|sums|ones|rows|tags"),
        ("inputs clear", "*[]i64"),
        ("output rows", "[]row"),
        ("attributes sums", "costly"),
        ("fields []row", "id []i32|cells [][]i64"),
        ("variants choice", "none|one|- row|size|- u32"),
        ("kind []choice", "array"),
        ("elemtype []choice", "choice"),
        ("rank [][]i64", "2"),
        ("tuning_params table", "step"),
        ("tuning_param_class step", "user"),
        ("pause_profiling", ""),
        ("report", r#"{"memory":{},"events":[]}"#),
    ];
    converse(server, &[], &dialogue);
}

fn calls_and_goes_on_after_a_failure(server: &Executable) {
    let (input, output) = (file(server, "in", "[1, 2, 3] [4, 2000, 3000, 5]"), file(server, "out", ""));
    let dialogue = [
        (&*format!("restore {input} good []i64 bad []i64"), ""),
        ("call out sums bad", "!there is no entry point `out`"),
        ("call sums out bad", "!too large: 2000"),
        ("call sums out good", "runtime"),
        ("call sums out good", "!there is a variable `out` already"),
        ("rename out sums", ""),
        ("free good bad good", ""),
        ("clear", ""),
        ("index last sums 2", ""),
        ("set_tuning_param step 0", ""),
        ("new u ()", ""),
        ("call table xs u", "!the step is not positive"),
        ("set_tuning_param step 5", ""),
        ("call table xs u", "runtime"),
        ("index x xs 3", ""),
        (&*format!("store {output} last x"), ""),
    ];
    converse(server, &SHARE_EVERYTHING, &dialogue);
    let stored = |x: i64| [&b"b\x02\0 i64"[..], &x.to_le_bytes()].concat();
    assert_eq!(fs::read(server.path().with_file_name("out")).unwrap(), [stored(6), stored(15)].concat());
}

fn builds_and_takes_apart_values(server: &Executable) {
    let (input, stored) = (file(server, "in", "7 [1, 2]"), file(server, "out", ""));
    let dialogue = [
        (&*format!("restore {input} id i32 cells []i64"), ""),
        ("new r row id cells", ""),
        ("construct c choice one r", ""),
        ("new_array cs []choice 2 c c", ""),
        ("free id cells r", ""),
        ("set cs c 1", ""),
        (&*format!("store {stored} cs"), ""),
        (&*format!("restore {stored} again []choice"), ""),
        ("index d again 1", ""),
        ("variant d", "one"),
        ("destruct d r", ""),
        ("project cells r cells", ""),
        ("shape cells", "2"),
        ("new_array rs []row 3 r r r", ""),
        ("unzip rs ids rows", ""),
        ("shape rows", "3|2"),
        ("zip zipped []row ids rows", ""),
        ("type zipped", "[]row"),
    ];
    converse(server, &[], &dialogue);
}

fn refuses_what_is_wrong(server: &Executable) {
    let input = file(server, "in", "1 [2, 3]");
    let dialogue = [
        ("", "!no command"),
        ("dance", "!there is no command `dance`"),
        ("inputs", "!takes 1 arguments, not 0"),
        ("free \"x", "!unclosed quote"),
        ("restore nowhere x i32", "!cannot read nowhere"),
        (&*format!("restore {input} x i32"), "!goes on after the last value"),
        (&*format!("restore {input} x i32 xs []bool"), "!there is no type `[]bool`"),
        (&*format!("restore {input} x i32 xs [][]i64"), "!expected `[`"),
        (&*format!("restore {input} x i32 x []i64"), "!there is a variable `x` already"),
        (&*format!("restore {input} x i32 xs []i64"), ""),
        ("call sums out x", "!has type i32, not []i64"),
        ("call sums out", "!expected 2 variables"),
        ("index y xs 2", "!out of bounds"),
        ("index y x 0", "!not a type of arrays"),
        ("new_array ys []i32 -1", "!the size -1"),
        ("new_array ys [][]i64 9223372036854775807 9223372036854775807", "!elements, but found 0"),
        ("project y xs id", "!has no fields"),
        ("construct c choice two", "!has no variant `two`"),
        ("free x y", "!there is no variable `y`"),
        ("type x", "i32"),
    ];
    converse(server, &[], &dialogue);
    assert!(server.error(&["--param", "step=0"], "").contains("the step is not positive"));
    assert!(server.error(&["--num-threads", "many"], "").contains("--num-threads needs an integer"));
}

/// One test, since the build takes nearly all of the time.
#[test]
fn a_server_follows_the_protocol_and_leaks_nothing() {
    let server = Executable::build_with(&sample(), &["--server", "--threads"], SANITIZE);
    answers_questions_about_the_program(&server);
    calls_and_goes_on_after_a_failure(&server);
    builds_and_takes_apart_values(&server);
    refuses_what_is_wrong(&server);
}

#[test]
fn an_older_release_has_several_outputs() {
    let program = r#"entry("both", {b: bool}, {bool, *i32}) f (b_1 : bool) : {bool, i32} = {
        let {c_2 : unit} = assert(b_1, {"no\n%%% OK\n"})
        in {#{c_2} b_1, 1i32}
    }"#;
    let server = Executable::build_with(Source::new("fut_soacs", program).path(), &["--server"], "-O0");
    let input = file(&server, "in", "true false");
    let dialogue = [
        ("outputs both", "bool|*i32"),
        (&*format!("restore {input} yes bool no bool"), ""),
        ("call both b x yes", "runtime"),
        ("type x", "i32"),
    ];
    converse(&server, &[], &dialogue);
    let output = text(&server.output(&[], format!("restore {input} yes bool no bool\ncall both b x no")));
    assert_eq!(output.lines().filter(|&line| line == "%%% OK").count(), 3, "{output}");
}
