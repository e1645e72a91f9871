//! Builds programs with the real binary, and runs the executables.

mod command_line;
mod compiler;
mod generated;
mod library;
mod limits;
mod nesting;
mod platforms;
mod primitives;
mod programs;
mod safety;
mod server;
mod shapes;
mod values;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::{NamedTempFile, TempDir};

/// Any report from a sanitizer, a leak included, ends the executable with a failure.
const SANITIZE: &str = "-O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

/// Options for an executable that was built with `--threads`.
const SHARE_EVERYTHING: [&str; 2] = ["--param", "threads.min_work=0"];

struct Executable(TempDir);

impl Executable {
    fn build(source: &Path, cflags: &str) -> Executable {
        Executable::build_with(source, &[], cflags)
    }

    fn build_with(source: &Path, flags: &[&str], cflags: &str) -> Executable {
        Executable::try_build(source, flags, cflags)
            .unwrap_or_else(|error| panic!("{}: {error}", source.display()))
    }

    fn try_build(source: &Path, flags: &[&str], cflags: &str) -> Result<Executable, String> {
        Executable::try_build_in(source, flags, &[("CFLAGS", cflags)])
    }

    fn try_build_in(
        source: &Path,
        flags: &[&str],
        environment: &[(&str, &str)],
    ) -> Result<Executable, String> {
        let executable = Executable(tempfile::Builder::new().prefix("blå bær ").tempdir().unwrap());
        let output = build_command(source, &executable.path())
            .args(flags)
            .envs(environment.iter().copied())
            .output()
            .unwrap();
        if output.status.success() { Ok(executable) } else { Err(text(&output.stderr)) }
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("program")
    }

    fn run(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        // Three threads split a loop unevenly on any machine, and passive ones leave the cores to other tests.
        let threads = [("OMP_NUM_THREADS", "3"), ("OMP_WAIT_POLICY", "passive")];
        run(Command::new(self.path()).args(args).envs(threads), input)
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

/// A program in a file of its own. It is built without passes, so that it keeps its shape.
struct Source(NamedTempFile);

impl Source {
    fn new(extension: &str, program: &str) -> Source {
        let mut file = NamedTempFile::with_suffix(format!(".{extension}")).unwrap();
        file.write_all(program.as_bytes()).unwrap();
        Source(file)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn interpret(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        run(futhark_ir().arg("run").arg(self.path()).args(args), input)
    }

    fn c(&self, flags: &[&str]) -> Result<String, String> {
        let output =
            run(build_command(self.path(), "-".as_ref()).args(["--passes=none", "--emit=c"]).args(flags), "");
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }
}

fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its options never reads.
    _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child.wait_with_output().unwrap()
}

/// `FUTHARK_IR_BIN` names another binary to test.
fn futhark_ir() -> Command {
    let mut command =
        Command::new(std::env::var_os("FUTHARK_IR_BIN").unwrap_or(env!("CARGO_BIN_EXE_futhark-ir").into()));
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

fn build_command(source: &Path, executable: &Path) -> Command {
    let mut command = futhark_ir();
    command.arg("build").arg(source).arg("-o").arg(executable);
    command
}

fn programs_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/programs")
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
