//! The user's Futhark compiler.

pub(crate) mod dumps;
pub(crate) mod suspect;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use ide::Rep;

use crate::output::Staging;
use crate::process::{SharedIsCancelled, Tool};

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
    pub(crate) is_cancelled: SharedIsCancelled<'a>,
}

impl Pipeline {
    pub(crate) fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).expect("none is skipped").get_name().to_owned()
    }

    pub(crate) fn flag(self) -> Option<String> {
        match self {
            Pipeline::Soacs => None,
            Pipeline::Standard => Some("-s".to_owned()),
            _ => Some(format!("--{}", self.name())),
        }
    }

    pub(crate) fn rep(self) -> Rep {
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

/// Provenance has the path as it is given, and `error:` in a test block may match that.
fn as_argument(source: &Path) -> PathBuf {
    let is_like_option = source.as_os_str().as_encoded_bytes().starts_with(b"-");
    Path::new(if is_like_option { "." } else { "" }).join(source)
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

    fn as_tool<T>(&self, work: impl FnOnce(Tool<'_>) -> T) -> T {
        let title = &format!("the Futhark compiler `{}`", self.program.display());
        work(Tool { title, advice: &format!("install it, or set `{}`", self.chosen_by) })
    }

    /// Gives what the compiler printed.
    fn compile(&self, command: &mut Command, source: &Path) -> Result<Vec<u8>> {
        ensure!(source.is_file(), "there is no file {}", source.display());
        let program = self.program.display();
        let output =
            self.as_tool(|tool| tool.run(command.arg(as_argument(source)), b"", self.is_cancelled))?;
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
