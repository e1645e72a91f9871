//! Runs the cases of every program in `fixtures/programs`.

use crate::cases::cases;
use crate::{Executable, SANITIZE, programs_folder, text};

#[test]
fn programs_give_their_results() {
    check_all("");
}

#[test]
fn programs_are_clean_under_the_sanitizers() {
    check_all(SANITIZE);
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

fn check_all(cflags: &str) {
    let words = |values: &str| values.split_whitespace().collect::<Vec<_>>().join(" ");
    for file in std::fs::read_dir(programs_folder()).unwrap() {
        let path = file.unwrap().path();
        let cases = cases(&std::fs::read_to_string(&path).unwrap());
        assert!(!cases.is_empty(), "{} has no cases", path.display());
        let executable = Executable::build(&path, cflags);
        for case in cases {
            let (args, context) =
                (["-e", &case.entry], format!("{} {} {}", path.display(), case.entry, case.input));
            match case.expected {
                Ok(values) => assert_eq!(
                    words(&text(&executable.output(&args, &case.input))),
                    words(&values),
                    "{context}"
                ),
                Err(message) => {
                    let error = executable.error(&args, &case.input);
                    assert!(error.starts_with("Error: ") && error.contains(&message), "{context}: {error}");
                }
            }
        }
    }
}
