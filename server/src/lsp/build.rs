//! The commands that compile a buffer natively: to build it, to run it, and to show its assembly.

mod assembly;
mod run;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ide::{BuildOptions, File, Snapshot};
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{TextDocumentIdentifier, Url};

pub(super) use self::assembly::{ASSEMBLY_ACTION, ASSEMBLY_COMMAND, assembly, assembly_action};
pub(super) use self::run::{RUN_COMMAND, build_and_run};
use super::convert;
use super::documents::path_of;
use super::progress::{Audience, Job, Jobs};
use super::workspace::{CancelOnDrop, Workspace};
use crate::native::{self, Program};
use crate::{compile_error, output};

pub(super) const COMMAND: &str = "futhark-ir.build";

/// A buffer as it was when a command arrived. It has a database of its own, so typing neither cancels the
/// work nor waits for it.
struct Build<'a> {
    uri: Url,
    snapshot: &'a Snapshot,
    file: File,
    options: BuildOptions,
    job: Job,
}

pub(super) async fn build(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let TextDocumentIdentifier { uri } = convert::argument(COMMAND, r#"{"uri": …}"#, arguments)?;
    let building = start(workspace, jobs, audience, "Building".to_owned(), uri, |build| build.executable());
    let executable = building.await?.map_err(convert::refusal)?;
    Ok(json!({ "executable": executable.to_string_lossy() }))
}

/// Does `work` as a job. Cancelling that stops the optimiser too.
async fn start<T: Send + 'static>(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    title: String,
    uri: Url,
    work: impl FnOnce(Build<'_>) -> T + Send + 'static,
) -> jsonrpc::Result<T> {
    let buffer = workspace.documents().detach(&uri)?;
    let path = path_of(&uri).map_or_else(|| uri.path().to_owned(), |path| path.display().to_string());
    let options = workspace.settings().build.options(path);
    let (snapshot, file) = buffer.open();

    let _guard = CancelOnDrop(snapshot.cancellation_token());
    let running = jobs.run(title, audience, Some(uri.clone()), move |job| {
        snapshot.run(|snapshot| work(Build { uri, snapshot, file, options, job }))
    });
    running.await?.map_err(|_| jsonrpc::Error::request_cancelled())
}

impl Build<'_> {
    fn executable(&self) -> Result<PathBuf> {
        let link = || -> Result<PathBuf> {
            let program = self.translate(self.options.clone())?;
            let output = self.executable_path()?;
            program.link(&output, &|| self.job.is_cancelled())?;
            Ok(output)
        };
        link().context("cannot build")
    }

    fn translate(&self, options: BuildOptions) -> Result<Program> {
        self.job.report("generating C".to_owned());
        let program = Program::new(
            self.snapshot,
            self.file,
            options,
            &native::default_passes(self.options.line_directives),
        )
        .map_err(|error| compile_error::explain(error, self.snapshot.text(self.file)))?;
        if !program.warnings.is_empty() {
            self.job.warn(format!("Not all of the program was built: {}.", program.warnings.join("; ")));
        }
        self.job.report("compiling C".to_owned());
        Ok(program)
    }

    /// Beside the file, or in the cache folder if there is no file, or no extension to drop.
    fn executable_path(&self) -> Result<PathBuf> {
        match path_of(&self.uri) {
            Some(source) if source.extension().is_some() && source.parent().is_some_and(Path::is_dir) => {
                output::executable_beside(&source)
            }
            _ => output::cached_build(self.uri.as_str(), std::env::consts::EXE_EXTENSION),
        }
    }
}
