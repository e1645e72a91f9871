//! The options that `run`, `profile` and `test` share.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::ValueHint;
use ide::{Runnable, Settings};

use super::input::Input;
use super::{Failure, print_to_stderr};
use crate::tuning::{self, Setting};

#[derive(clap::Args)]
pub(super) struct RunSettings {
    #[command(flatten)]
    pub(super) tuning: Tuning,
    /// Check where arrays lie in memory, and look for races (for seq_mem, mc_mem and gpu_mem)
    #[arg(long)]
    memory: bool,
}

#[derive(clap::Args)]
pub(super) struct Tuning {
    /// Set a tuning parameter, such as a threshold or a tile size
    #[arg(long = "param", value_name = "NAME=VALUE", value_hint = ValueHint::Other, value_parser = tuning::parse_setting)]
    params: Vec<Setting>,
    /// Set tuning parameters from a file, with one NAME=VALUE a line
    #[arg(long = "tuning", id = "tuning", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(super) file: Option<PathBuf>,
}

impl RunSettings {
    /// `inherited` are the settings that the options override.
    pub(super) fn options(
        &self,
        input: &Input,
        runnable: &Runnable,
        inherited: Vec<Setting>,
    ) -> Result<Settings, Failure> {
        if self.memory && !runnable.can_check_memory() {
            let cause = anyhow!(
                "--memory needs a seq_mem, mc_mem or gpu_mem dump, but {} is {}",
                input.name,
                runnable.rep().name()
            );
            return Err(Failure::of_call(cause));
        }
        let params = [inherited, self.tuning.settings(runnable)?].concat();
        let mut settings = Settings::default();
        (settings.options.params, settings.options.check_memory) = (params, self.memory);
        Ok(settings)
    }

    pub(super) fn placement_note(&self, runnable: &Runnable) -> Option<String> {
        (runnable.can_check_memory() && !self.memory)
            .then(|| "note: the placement of arrays in memory is ignored; --memory checks it\n".to_owned())
    }
}

impl Tuning {
    /// Later ones override earlier ones.
    pub(super) fn settings(&self, runnable: &Runnable) -> Result<Vec<Setting>, Failure> {
        let from_file = self.file.as_deref().map(|file| read_tuning_file(file, runnable)).transpose()?;
        Ok([from_file.unwrap_or_default(), self.params.clone()].concat())
    }
}

pub(super) fn read_tuning_file(file: &Path, runnable: &Runnable) -> Result<Vec<Setting>, Failure> {
    let warn = &mut |warning: &str| print_to_stderr(&format!("warning: {warning}\n"));
    tuning::read_file(file, &runnable.tuning_params(), warn).map_err(Failure::of_call)
}
