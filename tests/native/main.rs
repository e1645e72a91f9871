//! Builds programs with the real binary, and runs the executables.

mod command_line;
mod compiler;
mod generated;
mod primitives;
mod programs;
mod safety;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// Any report from a sanitizer, a leak included, ends the executable with a failure.
const SANITIZE: &str = "-O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

struct Executable(TempDir);

impl Executable {
    fn build(source: &Path, cflags: &str) -> Executable {
        let executable = Executable(tempfile::Builder::new().prefix("blå bær ").tempdir().unwrap());
        let output = build_command(source, &executable.path()).env("CFLAGS", cflags).output().unwrap();
        assert!(output.status.success(), "{}: {}", source.display(), text(&output.stderr));
        executable
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("program")
    }

    fn run(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        let mut command = Command::new(self.path());
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // An executable that refuses its options never reads.
        _ = child.stdin.take().unwrap().write_all(input.as_ref());
        child.wait_with_output().unwrap()
    }

    #[track_caller]
    fn output(&self, args: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
        let output = self.run(args, input);
        assert!(output.status.success(), "{args:?}: {}", text(&output.stderr));
        output.stdout
    }

    #[track_caller]
    fn error(&self, args: &[&str], input: impl AsRef<[u8]>) -> String {
        let output = self.run(args, input);
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), String::new()), "{args:?}");
        text(&output.stderr)
    }
}

fn build_command(source: &Path, executable: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_futhark-ir"));
    command.arg("build").arg(source).arg("-o").arg(executable);
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

fn programs_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/programs")
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
