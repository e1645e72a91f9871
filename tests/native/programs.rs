//! Runs the cases of every program in `fixtures/programs`.

#![allow(deprecated, reason = "only the released form of a case shows its text")]

use ide::Expected;

use crate::{Executable, SANITIZE, SHARE_EVERYTHING, programs_folder, text};

#[test]
fn programs_give_their_results() {
    check_all(&[], "", &[]);
}

#[test]
fn programs_are_clean_under_the_sanitizers() {
    check_all(&["--passes", "none"], SANITIZE, &[]);
}

#[test]
fn programs_give_their_results_with_every_loop_shared() {
    check_all(&["--threads", "--passes", "none"], SANITIZE, &SHARE_EVERYTHING);
}

#[test]
fn an_iota_needs_no_memory() {
    let executable = Executable::build(&programs_folder().join("arrays.fut_soacs"), "");
    assert_eq!(executable.output(&["-e", "huge"], "4000000000000 3000000000000"), b"6000000000001i64\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_loop_that_allocates_runs_in_constant_space() {
    let executable = Executable::build(&programs_folder().join("loops.fut_soacs"), "");
    // The iterations allocate 1.6 GB in all, and the limit is 64 MB.
    let script = r#"ulimit -v 65536 && echo 2000 100000 | "$0" -e churn"#;
    let output =
        std::process::Command::new("sh").args(["-c", script]).arg(executable.path()).output().unwrap();
    assert_eq!(text(&output.stdout), "2000i64\n", "{}", text(&output.stderr));
}

fn check_all(flags: &[&str], cflags: &str, options: &[&str]) {
    let words = |values: &str| values.split_whitespace().collect::<Vec<_>>().join(" ");
    for file in std::fs::read_dir(programs_folder()).unwrap() {
        let path = file.unwrap().path();
        let mut host = ide::Host::default();
        let file = host.open(std::fs::read_to_string(&path).unwrap(), None);
        let blocks = host.snapshot().test_blocks(file);
        assert!(!blocks.is_empty(), "{} has no cases", path.display());
        assert_eq!(blocks.iter().find_map(|block| block.error.as_ref()), None, "{}", path.display());
        let executable = Executable::build_with(&path, flags, cflags);
        for case in blocks.iter().flat_map(|block| &block.cases) {
            let (args, context) = (
                [&["-e", &case.entry], options].concat(),
                format!("{} {} {}", path.display(), case.entry, case.input),
            );
            match &case.expected {
                Expected::Values(values) => assert_eq!(
                    words(&text(&executable.output(&args, &case.input))),
                    words(values),
                    "{context}"
                ),
                Expected::Error(pattern) => {
                    let error = executable.error(&args, &case.input);
                    assert!(error.starts_with("Error: ") && pattern.is_match(&error), "{context}: {error}");
                }
                Expected::Success | Expected::Skipped(_) => panic!("{context} expects nothing"),
            }
        }
    }
}
