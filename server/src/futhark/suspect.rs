//! The user's compiler, as the subject of a hunt.

use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use hunt::{Call, Compiler, Ending, Invocation, Stop, Subject};
use tempfile::TempDir;

use super::{Futhark, as_argument};
use crate::process::{Tool, scratch_folder, stop};

const LIMIT_FOR_HELP: Duration = Duration::from_secs(60);

pub(crate) struct Suspect<'a> {
    pub(crate) futhark: Futhark<'a>,
    pub(crate) file: &'a Path,
}

impl Suspect<'_> {
    fn call(&self, command: &mut Command, limit: Duration) -> Result<Call> {
        self.futhark.as_tool(|tool| tool.run_within(limit, command, b"", self.futhark.is_cancelled))
    }

    fn path_of(&self, subject: Subject<'_>, folder: &TempDir) -> Result<PathBuf> {
        let Subject::Dump(text, rep) = subject else { return Ok(as_argument(self.file)) };
        let path = folder.path().join(format!("program.fut_{}", rep.name()));
        std::fs::write(&path, text).context("cannot write a temporary file")?;
        Ok(path)
    }
}

impl Compiler for Suspect<'_> {
    fn help(&self) -> Result<String, Stop> {
        let call = self
            .call(Command::new(self.futhark.program).args(["dev", "--help"]), LIMIT_FOR_HELP)
            .map_err(stop)?;
        Ok(String::from_utf8_lossy(&call.stdout).into_owned())
    }

    fn dev(&self, subject: Subject<'_>, flags: &[String], limit: Duration) -> Result<Call, Stop> {
        let run = || {
            let folder = scratch_folder()?;
            self.call(self.futhark.command("dev").args(flags).arg(self.path_of(subject, &folder)?), limit)
        };
        run().map_err(stop)
    }

    fn execute(
        &self,
        subject: Subject<'_>,
        flags: &[String],
        backend: &str,
        invocations: &[Invocation],
        limit: Duration,
    ) -> Result<Result<Vec<Call>, Call>, Stop> {
        let run = || {
            let folder = scratch_folder()?;
            let executable = folder.path().join("program").with_extension(EXE_EXTENSION);
            // `futhark dev` would put the executable beside the user's file.
            let mut command =
                self.futhark.command(if let Subject::UsersFile = subject { backend } else { "dev" });
            match subject {
                Subject::UsersFile => command.arg("-o").arg(&executable),
                Subject::Dump(..) => command.args(flags).arg(format!("--backend={backend}")),
            };
            let built =
                self.call(command.arg(self.path_of(subject, &folder)?).env("TMPDIR", folder.path()), limit)?;
            if built.ending != Ending::Success {
                return Ok(Err(built));
            }
            let tool = Tool { title: "the compiler's executable", advice: "the compiler did not make it" };
            let mut calls: Vec<Call> = Vec::new();
            for Invocation { arguments, input, limit, is_simulated } in invocations {
                if calls.last().is_none_or(|call| call.ending != Ending::TimedOut) {
                    let mut command =
                        Command::new(if *is_simulated { Path::new("oclgrind") } else { &executable });
                    command.args(is_simulated.then_some(&executable));
                    calls.push(tool.run_within(
                        *limit,
                        command.args(arguments),
                        input,
                        self.futhark.is_cancelled,
                    )?);
                }
            }
            Ok(Ok(calls))
        };
        run().map_err(stop)
    }
}
