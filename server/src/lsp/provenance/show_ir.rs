//! The command that has the user's compiler dump a `.fut` file, and finds a line's statements in the dump.

use std::fs;
use std::hash::BuildHasher;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use ide::line_index::{LineIndex, Unit};
use ide::{Host, MAX_TEXT_LEN, Rep, TextSize};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{Position, Range, ShowDocumentParams, Url};

use crate::lsp::convert;
use crate::lsp::documents::path_of;
use crate::lsp::progress::{Audience, Job, Jobs};
use crate::lsp::workspace::Workspace;
use crate::native::process;
use crate::output::{self, Staging};

pub(in crate::lsp) const SHOW_IR_COMMAND: &str = "futhark-ir.showIr";

/// A line of a function that is inlined everywhere may have become most of the dump.
const MAX_RANGES: usize = 1000;
/// After an internal error the compiler may print the whole program.
const MAX_MESSAGE_BYTES: u64 = 8 << 10;

#[derive(Deserialize)]
struct Argument {
    uri: Url,
    line: u32,
    pipeline: Pipeline,
    show: Option<bool>,
}

#[derive(Clone, Copy, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Pipeline {
    Soacs,
    Standard,
    Seq,
    SeqMem,
    Mc,
    McMem,
    Gpu,
    GpuMem,
}

pub(in crate::lsp) async fn show_ir(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let form = r#"{"uri": …, "line": …, "pipeline": …}"#;
    let Argument { uri, line, pipeline, show } = convert::argument(SHOW_IR_COMMAND, form, arguments)?;
    let (compiler, unit) = (workspace.settings().futhark_path, workspace.documents().unit);
    let working = jobs.run("Compiling to IR".to_owned(), audience, move |job| -> Result<(Url, Vec<Range>)> {
        let source = source_path(&uri)?;
        job.report("running futhark dev".to_owned());
        let dump = compile(&compiler, &source, pipeline, &job)?;
        let ranges = statements_from(&source, line, &dump, unit)?;
        Ok((Url::from_file_path(&dump).map_err(|()| anyhow!("{} has no URI", dump.display()))?, ranges))
    });
    let (uri, ranges) = working.await?.map_err(convert::refusal)?;
    if show == Some(true) && workspace.can_show_documents() {
        let selection = ranges.first().map(|best| Range::new(best.start, best.start));
        let params =
            ShowDocumentParams { uri: uri.clone(), external: None, take_focus: Some(true), selection };
        workspace.show_document(params);
    }
    Ok(json!({ "uri": uri, "ranges": ranges }))
}

impl Pipeline {
    fn flag_and_rep(self) -> (Option<&'static str>, Rep) {
        match self {
            Pipeline::Soacs => (None, Rep::Soacs),
            Pipeline::Standard => (Some("-s"), Rep::Soacs),
            Pipeline::Seq => (Some("--seq"), Rep::Seq),
            Pipeline::SeqMem => (Some("--seq-mem"), Rep::SeqMem),
            Pipeline::Mc => (Some("--mc"), Rep::Mc),
            Pipeline::McMem => (Some("--mc-mem"), Rep::McMem),
            Pipeline::Gpu => (Some("--gpu"), Rep::Gpu),
            Pipeline::GpuMem => (Some("--gpu-mem"), Rep::GpuMem),
        }
    }
}

/// It is absolute. So the compiler cannot take it for an option, and provenance leads back from any folder.
fn source_path(uri: &Url) -> Result<PathBuf> {
    let path = path_of(uri).with_context(|| format!("{uri} is not a file on disk: save it first"))?;
    ensure!(path.extension().is_some_and(|it| it == "fut"), "{} is not a `.fut` file", path.display());
    ensure!(path.is_file(), "there is no file {}", path.display());
    Ok(path)
}

/// Gives the path of the dump. If the compiler fails, an earlier dump stays as it was.
fn compile(compiler: &str, source: &Path, pipeline: Pipeline, job: &Job) -> Result<PathBuf> {
    let (flag, rep) = pipeline.flag_and_rep();
    // The hash keeps sources of one name apart, and pipelines of one extension.
    let folder = output::cache_folder(&format!("dumps/{:016x}", FxBuildHasher.hash_one((source, pipeline))))?;
    let dump =
        folder.join(source.file_name().unwrap_or_default()).with_extension(format!("fut_{}", rep.name()));
    let staging = Staging::new(&dump)?;
    let mut log = tempfile::tempfile().context("cannot create a temporary file")?;

    let mut command = Command::new(compiler);
    // Without `-w`, warnings would come before an error and bury it.
    command.args(["dev", "-w"]).args(flag).arg(source);
    command.stdin(Stdio::null()).stdout(fs::File::create(staging.path())?).stderr(log.try_clone()?);
    // The compiler may be a script, whose children must end with it.
    let child = process::spawn_group(&mut command).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            anyhow!(
                "the Futhark compiler `{compiler}` was not found: install it, or set `futhark-ir.futharkPath`"
            )
        }
        _ => anyhow!("cannot start the Futhark compiler `{compiler}`: {error}"),
    })?;
    let status = process::wait(child, &|| job.is_cancelled())?;

    let mut message = Vec::new();
    log.rewind()?;
    log.take(MAX_MESSAGE_BYTES).read_to_end(&mut message)?;
    let message = String::from_utf8_lossy(message.trim_ascii());
    ensure!(status.success(), "`{compiler}` cannot compile {} ({status}):\n{message}", source.display());
    staging.finish()?;
    Ok(dump)
}

/// `line` counts from 0.
fn statements_from(source: &Path, line: u32, dump: &Path, unit: Unit) -> Result<Vec<Range>> {
    let bytes = fs::read(dump).with_context(|| format!("cannot read {}", dump.display()))?;
    let text = String::from_utf8_lossy(&bytes);
    ensure!(text.len() <= MAX_TEXT_LEN, "{} is larger than {} MiB", dump.display(), MAX_TEXT_LEN >> 20);
    let mut host = Host::default();
    let file = host.open(text.to_string(), None);
    let snapshot = host.snapshot();

    let source = output::identity(source);
    let mut verdicts: FxHashMap<&str, bool> = FxHashMap::default();
    let ranges = snapshot.statements_from_line(file, line.saturating_add(1), |path| {
        *verdicts
            .entry(path)
            .or_insert_with(|| source.is_some() && output::identity(Path::new(path)) == source)
    });
    let lines = LineIndex::new(&text);
    let position = |offset: TextSize| {
        let position = lines.position(&text, offset.into(), unit);
        Position::new(position.line as u32, position.column as u32)
    };
    Ok(ranges
        .iter()
        .take(MAX_RANGES)
        .map(|it| Range::new(position(it.start()), position(it.end())))
        .collect())
}
