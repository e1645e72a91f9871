//! Builds that cannot be done.

use std::fs;

use crate::{build_command, text};

const IDENTITY: &str = r#"entry("main", {x: f32}, f32) entry_main (x_1 : f32) : {f32} = { {x_1} }"#;

/// The build must fail with this message, and leave the folder as it was.
#[track_caller]
fn check(source: &str, environment: &[(&str, &str)], message: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (input, executable) = (folder.path().join("program.fut_soacs"), folder.path().join("program"));
    fs::write(&input, source).unwrap();
    fs::write(&executable, "an earlier build").unwrap();
    let output = build_command(&input, &executable).envs(environment.iter().copied()).output().unwrap();
    assert!(!output.status.success() && text(&output.stderr).contains(message), "{}", text(&output.stderr));
    assert_eq!(fs::read_to_string(executable).unwrap(), "an earlier build");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_missing_compiler_is_named() {
    check(IDENTITY, &[("CC", "no-such-cc")], "the C compiler `no-such-cc` was not found");
}

#[test]
fn a_failing_compiler_is_quoted() {
    check(IDENTITY, &[("CFLAGS", "'-lno such library'")], "no such library");
    check(IDENTITY, &[("CFLAGS", "'-O2")], "CFLAGS has an unclosed quote");
}

#[test]
fn a_program_needs_an_entry_point() {
    check("fun id (x_1 : f32) : {f32} = { {x_1} }", &[], "no entry point");
}
