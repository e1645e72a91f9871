//! The options of an executable, and the values that it reads and writes.

use crate::{Executable, SANITIZE, programs_folder, text};

fn build(name: &str) -> Executable {
    Executable::build(&programs_folder().join(name), SANITIZE)
}

#[test]
fn binary_values_are_written_and_read_beside_text() {
    let executable = build("values.fut_soacs");
    let binary = executable.output(&["-e", "matrix", "-b"], "[[1, -2]]");
    assert_eq!(binary, b"b\x02\x02 i32\x01\0\0\0\0\0\0\0\x02\0\0\0\0\0\0\0\x01\0\0\0\xfe\xff\xff\xff");
    assert_eq!(text(&executable.output(&["-e", "matrix"], &binary)), "[[1i32, -2i32]]\n");
    let mixed = b"\xef\xbb\xbf-- A comment.\r\n-1\r\n b\x02\x00  u8\xff\t7 true";
    assert_eq!(text(&executable.output(&["-e", "integers"], mixed)), "-1i8\n255u8\n7u64\ntrue\n");
    assert!(executable.error(&["-e", "matrix"], &binary[..binary.len() - 1]).contains("cut short"));
    assert!(executable.error(&["-e", "integers"], &binary).contains("rank 2 and elements of type i32"));
}

#[test]
fn every_run_gets_the_input_as_it_was_read_and_is_timed() {
    let executable = build("arrays.fut_soacs");
    let times = executable.path().with_extension("times");
    let args = ["-e", "increment", "-r", "3", "-t", times.to_str().unwrap()];
    assert_eq!(text(&executable.output(&args, "[1, 2]")), "[2i32, 2i32]\n");
    let times = std::fs::read_to_string(&times).unwrap();
    assert_eq!(times.lines().filter(|line| line.parse::<u64>().is_ok()).count(), 3);
    assert_eq!(executable.output(&["-e", "increment", "-n"], "[1, 2]"), b"");
}

#[test]
fn tuning_parameters_can_be_set() {
    let executable = build("kernels.fut_gpu");
    assert_eq!(text(&executable.output(&["-e", "tile_size", "--param", "tile_1=7"], "")), "7i64\n");
    assert!(executable.error(&["--param", "tile=7"], "").contains("no tuning parameter `tile`"));
    assert!(text(&executable.output(&["--help"], "")).contains("  tile_size.tile_1 (tile_size)\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let executable = build("arrays.fut_soacs");
    let is_clear = |error: &str| error.starts_with("Error: cannot write to ") && error.contains("No space");
    for runs in ["1", "2049", "5000"] {
        assert!(is_clear(&executable.error(&["-e", "increment", "-r", runs, "-t", "/dev/full"], "[1, 2]")));
    }
    let many = format!("[{}]", "1, ".repeat(100_000));
    let in_shell = |script: &str| {
        let output =
            crate::run(std::process::Command::new("sh").args(["-c", script]).arg(executable.path()), &many);
        text(&output.stderr)
    };
    for options in ["-e increment", "-e increment -b", "--help"] {
        let error = in_shell(&format!(r#""$0" {options} >/dev/full; echo $? >&2"#));
        assert!(is_clear(&error) && error.ends_with("\n1\n"), "{error}");
    }
    assert!(in_shell(r#"("$0" -e increment; echo $? >&2) | true"#).ends_with("Broken pipe\n1\n"));
    assert!(in_shell(r#"ulimit -f 1; "$0" -e increment >"$0.out"; echo $? >&2"#).ends_with("too large\n1\n"));
}

#[test]
fn wrong_options_say_why() {
    let executable = build("values.fut_soacs");
    assert!(executable.error(&[], "").contains("  matrix\n"));
    assert!(executable.error(&["-r", "0"], "").contains("at least 1 run"));
    assert!(executable.error(&["-r", "many"], "").contains("not `many`"));
    assert!(executable.error(&["input.txt"], "").contains("read from standard input"));
}
