//! The command that has the user's compiler dump a `.fut` file, and finds a line's statements in the dump.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ide::line_index::{LineIndex, Unit};
use ide::{Host, MAX_TEXT_LEN, TextSize};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{Position, Range, ShowDocumentParams, TextDocumentIdentifier, Url};

use crate::futhark::{self, Futhark, Pipeline, dumps};
use crate::lsp::convert;
use crate::lsp::documents::path_of;
use crate::lsp::progress::{Audience, Jobs};
use crate::lsp::workspace::Workspace;
use crate::output;

pub(in crate::lsp) const SHOW_IR_COMMAND: &str = "futhark-ir.showIr";
pub(in crate::lsp) const PREVIOUS_DUMP_COMMAND: &str = "futhark-ir.previousDump";

/// A line of a function that is inlined everywhere may have become most of the dump.
const MAX_RANGES: usize = 1000;

#[derive(Deserialize)]
struct Argument {
    uri: Url,
    line: u32,
    pipeline: Pipeline,
    show: Option<bool>,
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
    let buffers = workspace.clone();
    let working =
        jobs.run("Compiling to IR".to_owned(), audience, None, move |job| -> Result<(Url, Vec<Range>)> {
            let source = source_path(&uri)?;
            job.report("running futhark dev".to_owned());
            let is_cancelled = &|| job.is_cancelled();
            let futhark =
                Futhark { program: compiler.as_ref(), chosen_by: "futhark-ir.futharkPath", is_cancelled };
            let bytes = futhark.dump(&source, pipeline)?;
            let text = String::from_utf8_lossy(&bytes);
            let has_unsaved_edits =
                |dump: &Path| buffers.documents().text_at(dump).is_some_and(|open| open != text);
            let dump = dumps::save(&source, pipeline, &bytes, has_unsaved_edits)?;
            ensure!(
                text.len() <= MAX_TEXT_LEN,
                "{} is larger than {} MiB",
                dump.display(),
                MAX_TEXT_LEN >> 20
            );
            let ranges = statements_from(&source, line, &text, unit);
            Ok((Url::from_file_path(&dump).map_err(|()| anyhow!("{} has no URI", dump.display()))?, ranges))
        });
    let (uri, ranges) = working.await?.map_err(convert::refusal)?;
    if show == Some(true) && workspace.can_show_documents() {
        let selection = ranges.first().map(|best| Range::new(best.start, best.start));
        let params =
            ShowDocumentParams { uri: uri.clone(), external: None, take_focus: Some(true), selection };
        workspace.show_document(params);
    }
    Ok(json!({ "previous": previous(&uri), "uri": uri, "ranges": ranges }))
}

/// The dump that Show IR made before this one, of the same source and with the same pipeline.
pub(in crate::lsp) fn previous_dump(arguments: Vec<Value>) -> jsonrpc::Result<Value> {
    let TextDocumentIdentifier { uri } =
        convert::argument(PREVIOUS_DUMP_COMMAND, r#"{"uri": …}"#, arguments)?;
    Ok(json!(previous(&uri)))
}

fn previous(dump: &Url) -> Option<Url> {
    Url::from_file_path(dumps::previous(&path_of(dump)?)?).ok()
}

fn source_path(uri: &Url) -> Result<PathBuf> {
    let path = path_of(uri).with_context(|| format!("{uri} is not a file on disk: save it first"))?;
    ensure!(futhark::is_source(&path), "{} is not a `.fut` file", path.display());
    Ok(path)
}

/// `line` counts from 0.
fn statements_from(source: &Path, line: u32, text: &str, unit: Unit) -> Vec<Range> {
    let mut host = Host::default();
    let file = host.open(text.to_owned(), None);
    let snapshot = host.snapshot();

    let source = output::identity(source);
    let mut verdicts: FxHashMap<&str, bool> = FxHashMap::default();
    let ranges = snapshot.statements_from_line(file, line.saturating_add(1), |path| {
        *verdicts
            .entry(path)
            .or_insert_with(|| source.is_some() && output::identity(Path::new(path)) == source)
    });
    let lines = LineIndex::new(text);
    let position = |offset: TextSize| {
        let position = lines.position(text, offset.into(), unit);
        Position::new(position.line as u32, position.column as u32)
    };
    ranges.iter().take(MAX_RANGES).map(|it| Range::new(position(it.start()), position(it.end()))).collect()
}
