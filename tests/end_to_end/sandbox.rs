//! A folder to run the binary in.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub(crate) struct Sandbox(TempDir);

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Sandbox {
        Sandbox(tempfile::Builder::new().prefix("blå bær ").tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// A shell writes it. If this process did, a child of another test could hold it open, and it could not be started.
    #[cfg(unix)]
    pub(crate) fn write_script(&self, name: &str, script: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let mut writer = Command::new("sh");
        writer.args(["-c", r#"cat > "$0" && chmod +x "$0""#]).arg(self.path(name));
        assert_eq!(run(&mut writer, &format!("#!/bin/sh\n{script}\n")).status, 0);
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are separated by spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(
            std::env::var_os("FUTHARK_IR_BIN").unwrap_or(env!("CARGO_BIN_EXE_futhark-ir").into()),
        );
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).env_remove("CLICOLOR_FORCE");
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        run(&mut self.command(arguments), "")
    }
}

pub(crate) fn run(command: &mut Command, stdin: &str) -> Outcome {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its arguments never reads.
    _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    Outcome {
        status: output.status.code().expect("it was killed by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub(crate) fn output_of(executable: &Path, stdin: &str) -> String {
    run(&mut Command::new(executable), stdin).stdout.trim().to_owned()
}
