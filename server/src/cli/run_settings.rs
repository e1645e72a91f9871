//! The options that `run` and `test` share.

use std::path::PathBuf;

use anyhow::anyhow;
use clap::ValueHint;
use ide::{RunOptions, Runnable};

use super::input::Input;
use super::{Failure, print_to_stderr};
use crate::tuning::{self, Setting};

#[derive(clap::Args)]
pub(super) struct RunSettings {
    /// Set a tuning parameter, such as a threshold or a tile size
    #[arg(long = "param", value_name = "NAME=VALUE", value_hint = ValueHint::Other, value_parser = tuning::parse_setting)]
    params: Vec<Setting>,
    /// Set tuning parameters from a file, with one NAME=VALUE a line
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(super) tuning: Option<PathBuf>,
    /// Check where arrays lie in memory (only for seq_mem and mc_mem)
    #[arg(long)]
    memory: bool,
}

impl RunSettings {
    /// `inherited` are the settings that the options override.
    pub(super) fn options(
        &self,
        input: &Input,
        runnable: &Runnable,
        inherited: Vec<Setting>,
    ) -> Result<RunOptions, Failure> {
        if self.memory && !runnable.can_check_memory() {
            let cause = anyhow!(
                "--memory needs a seq_mem or mc_mem dump, but {} is {}",
                input.name,
                runnable.rep().name()
            );
            return Err(Failure::of_call(cause));
        }
        let mut params = inherited;
        if let Some(file) = &self.tuning {
            let warn = &mut |warning: &str| print_to_stderr(&format!("warning: {warning}\n"));
            params
                .extend(tuning::read_file(file, &runnable.tuning_params(), warn).map_err(Failure::of_call)?);
        }
        params.extend(self.params.iter().cloned());
        Ok(RunOptions { params, check_memory: self.memory, record: false })
    }

    pub(super) fn placement_note(&self, runnable: &Runnable) -> Option<String> {
        let advice = if runnable.can_check_memory() { "; --memory checks it" } else { "" };
        (runnable.rep().has_memory() && !self.memory)
            .then(|| format!("note: the placement of arrays in memory is ignored{advice}\n"))
    }
}
