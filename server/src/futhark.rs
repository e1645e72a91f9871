//! The user's Futhark compiler.

pub(crate) mod dumps;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use ide::Rep;

use crate::output::Staging;
use crate::process::{IsCancelled, Tool};

pub(crate) const DEFAULT_PROGRAM: &str = "futhark";

/// After an internal error the compiler may print the whole program.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// How far `futhark dev` compiles.
#[derive(Clone, Copy, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pipeline {
    Soacs,
    Standard,
    Seq,
    SeqMem,
    Mc,
    McMem,
    Gpu,
    GpuMem,
}

pub(crate) struct Futhark<'a> {
    /// A path, or a name to look for in `PATH`.
    pub(crate) program: &'a OsStr,
    /// The option or setting that names it.
    pub(crate) chosen_by: &'a str,
    pub(crate) is_cancelled: IsCancelled<'a>,
}

impl Pipeline {
    fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).expect("none is skipped").get_name().to_owned()
    }

    fn flag(self) -> Option<String> {
        match self {
            Pipeline::Soacs => None,
            Pipeline::Standard => Some("-s".to_owned()),
            _ => Some(format!("--{}", self.name())),
        }
    }

    fn rep(self) -> Rep {
        match self {
            Pipeline::Soacs | Pipeline::Standard => Rep::Soacs,
            Pipeline::Seq => Rep::Seq,
            Pipeline::SeqMem => Rep::SeqMem,
            Pipeline::Mc => Rep::Mc,
            Pipeline::McMem => Rep::McMem,
            Pipeline::Gpu => Rep::Gpu,
            Pipeline::GpuMem => Rep::GpuMem,
        }
    }
}

pub(crate) fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "fut")
}

impl Futhark<'_> {
    pub(crate) fn dump(&self, source: &Path, pipeline: Pipeline) -> Result<Vec<u8>> {
        self.compile(self.command("dev").args(pipeline.flag()), source)
    }

    /// Makes an executable with `futhark c`.
    pub(crate) fn build(&self, source: &Path, output: &Path) -> Result<()> {
        let staging = Staging::new(output)?;
        self.compile(self.command("c").arg("-o").arg(staging.path()), source)?;
        staging.finish_executable()
    }

    /// Without `-w`, warnings would come before an error and bury it.
    fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(self.program);
        command.args([subcommand, "-w"]);
        command
    }

    /// Gives what the compiler printed.
    fn compile(&self, command: &mut Command, source: &Path) -> Result<Vec<u8>> {
        ensure!(source.is_file(), "there is no file {}", source.display());
        // Provenance has the path as it is given, and `error:` in a test block may match that.
        let is_like_option = source.as_os_str().as_encoded_bytes().starts_with(b"-");
        command.arg(Path::new(if is_like_option { "." } else { "" }).join(source));
        let program = self.program.display();
        let (title, advice) = (
            &format!("the Futhark compiler `{program}`"),
            &format!("install it, or set `{}`", self.chosen_by),
        );
        let output = Tool { title, advice }.run(command, b"", self.is_cancelled)?;
        let message =
            String::from_utf8_lossy(output.stderr[..output.stderr.len().min(MAX_MESSAGE_BYTES)].trim_ascii());
        ensure!(
            output.status.success(),
            "`{program}` cannot compile {} ({}):\n{message}",
            source.display(),
            output.status
        );
        Ok(output.stdout)
    }
}
