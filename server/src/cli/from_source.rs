//! Lets a subcommand take a `.fut` file, which the user's compiler turns into a dump.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::ValueHint;

use super::{Failure, interrupt};
use crate::futhark::{self, Futhark, Pipeline, dumps};

#[derive(clap::Args)]
pub(crate) struct FromSource {
    /// Take Futhark source, and have the compiler make this dump of it
    #[arg(long, value_enum)]
    pub(super) pipeline: Option<Pipeline>,
    /// The compiler for --pipeline
    #[arg(long, value_name = "PATH", value_hint = ValueHint::CommandName, default_value = futhark::DEFAULT_PROGRAM)]
    futhark: OsString,
}

impl FromSource {
    /// The file itself, or the dump that is made of it. That stays in the cache folder, since messages name its lines.
    pub(super) fn dump_of(&self, file: &Path) -> Result<PathBuf, Failure> {
        let Some(pipeline) = self.pipeline else { return Ok(file.to_owned()) };
        if !futhark::is_source(file) {
            return Err(Failure::of_call(anyhow!(
                "--pipeline takes a `.fut` file, and {} is none",
                file.display()
            )));
        }
        if !file.is_file() {
            return Err(Failure::of_call(anyhow!("there is no file {}", file.display())));
        }
        self.with_compiler(|futhark| dumps::save(file, pipeline, &futhark.dump(file, pipeline)?, |_| false))
            .map_err(Failure::of_work)
    }

    pub(super) fn with_compiler<T>(&self, work: impl FnOnce(Futhark<'_>) -> Result<T>) -> Result<T> {
        interrupt::deferring(|is_cancelled| {
            work(Futhark { program: &self.futhark, chosen_by: "--futhark", is_cancelled })
        })
    }
}
