//! Every subcommand, with output that cannot be written and with files as people save them.

use std::process::{Output, Stdio};

use crate::sandbox::Sandbox;
use crate::{PROGRAM, faulty_program};

/// Each of these prints to standard output, and then ends with this status.
const CALLS: [(&str, i32); 12] = [
    ("check faulty.fut_soacs", 1),
    ("check --format json faulty.fut_soacs", 1),
    ("fmt -", 0),
    ("fmt --check a.fut_soacs", 1),
    ("opt a.fut_soacs", 0),
    ("opt --explain a.fut_soacs", 0),
    ("opt --list-passes", 0),
    ("run constant.fut_soacs", 0),
    ("test a.fut_soacs", 0),
    ("build a.fut_soacs --emit c", 0),
    ("diff a.fut_soacs faulty.fut_soacs", 1),
    ("completions bash", 0),
];

fn with_programs(saved: fn(String) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    let constant =
        r#"entry("main", {}, i32) main () : {i32} = { let {x_1 : i32} = trace("x", 1i32) in {x_1} }"#;
    sandbox.write("a.fut_soacs", saved(format!("-- ==\n-- input {{ 1 }} output {{ 43 }}\n{PROGRAM}")));
    sandbox.write("faulty.fut_soacs", saved(faulty_program()));
    sandbox.write("constant.fut_soacs", saved(constant.to_owned()));
    sandbox
}

/// Only `fmt -` reads its input.
fn call(sandbox: &Sandbox, arguments: &str, stdout: impl Into<Stdio>, stderr: impl Into<Stdio>) -> Output {
    let input = std::fs::File::open(sandbox.path("a.fut_soacs")).unwrap();
    let stdin = if arguments == "fmt -" { input.into() } else { Stdio::null() };
    sandbox.command(arguments).stdin(stdin).stdout(stdout).stderr(stderr).output().unwrap()
}

fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let sandbox = with_programs(|text| text);
    let others = [("--help", 0), ("opt faulty.fut_soacs", 1), ("check absent", 2), ("nonsense", 2)];
    for (arguments, status) in CALLS.into_iter().chain(others) {
        let output = call(&sandbox, arguments, closed_pipe(), closed_pipe());
        assert_eq!(output.status.code(), Some(status), "{arguments}");
    }
    assert_eq!(call(&sandbox, "opt a.fut_soacs", closed_pipe(), Stdio::piped()).stderr, b"");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_behind_standard_output_is_a_failure() {
    let sandbox = with_programs(|text| text);
    let full = || std::fs::File::options().write(true).open("/dev/full").unwrap();
    for (arguments, _) in CALLS {
        let output = call(&sandbox, arguments, full(), Stdio::piped());
        let is_explained =
            String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output");
        assert!(output.status.code() == Some(1) && is_explained, "{arguments}: {output:?}");
        assert_eq!(call(&sandbox, arguments, full(), full()).status.code(), Some(1), "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_does_not_fit_leaves_all_as_it_was() {
    let sandbox = Sandbox::new();
    let (growing, shrinking) = (format!("-- {}\n{PROGRAM}", "x".repeat(9000)), "\n".repeat(9000));
    let files =
        [("a", growing.clone()), ("b", growing.clone()), ("c", growing + &shrinking), ("old", "old".into())];
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    std::fs::hard_link(sandbox.path("b"), sandbox.path("b2")).unwrap();
    std::fs::hard_link(sandbox.path("c"), sandbox.path("c2")).unwrap();
    for arguments in
        ["fmt a", "fmt b", "fmt c", "build a -o old", "build a --emit c -o old", "build a -o new"]
    {
        let mut limited = std::process::Command::new("sh");
        limited.args(["-c", "ulimit -f 2 && exec \"$@\"", "sh"]).arg(sandbox.command("").get_program());
        limited.args(arguments.split(' ')).current_dir(sandbox.path("")).env("TMPDIR", ".");
        let outcome = crate::sandbox::run(&mut limited, "");
        assert!(outcome.status == 1 && outcome.stderr.contains("cannot write"), "{arguments}: {outcome:?}");
        assert_eq!(sandbox.names_in(""), ["a", "b", "b2", "c", "c2", "old"], "{arguments}");
        assert!(files.iter().all(|(name, text)| sandbox.read(name) == *text), "{arguments}");
    }
}

#[test]
fn line_ends_a_byte_order_mark_and_tabs_change_no_result() {
    let plain = with_programs(|text| text);
    let saved =
        with_programs(|text| format!("\u{feff}{}", text.replace('\n', "\r\n").replace("} = ", "} =\t")));
    for (arguments, status) in CALLS {
        let [plain, saved] = [&plain, &saved].map(|sandbox| {
            let output = call(sandbox, arguments, Stdio::piped(), Stdio::null());
            assert_eq!(output.status.code(), Some(status), "{arguments}");
            // What quotes the file shows its white space.
            let stdout = String::from_utf8(output.stdout).unwrap();
            stdout.replace(|c: char| c.is_whitespace() || c == '\u{feff}', "")
        });
        assert_eq!(plain, saved, "{arguments}");
    }
}
