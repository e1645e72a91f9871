//! The commands that interpret a buffer: they run or profile an entry point, or run test blocks.

mod entry_point;
mod profile;
mod test_blocks;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use ide::line_index::LineIndex;
use ide::{File, Monitor as _, RunOptions, Runnable, Snapshot, TextRange};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{TextDocumentIdentifier, Url};

pub(super) use self::entry_point::{RUN_COMMAND, run};
pub(super) use self::profile::{PROFILE_COMMAND, profile};
pub(super) use self::test_blocks::{CASES_COMMAND, TEST_COMMAND, cases, test};
use super::convert;
use super::documents::{self, Detached, path_of};
use super::monitor::Monitor;
use super::workspace::Workspace;
use crate::{compile_error, files, tuning};

pub(super) const PARAMS_COMMAND: &str = "futhark-ir.params";

pub(super) const MAX_OUTPUT_LEN: usize = 16 << 20;

/// What to run, by the interpreter or natively.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Invocation {
    pub(super) uri: Url,
    #[serde(default = "default_entry")]
    pub(super) entry: String,
    #[serde(default)]
    input: String,
    /// Takes the place of `input`.
    input_file: Option<PathBuf>,
    #[serde(flatten)]
    pub(super) tuning: Tuning,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tuning {
    /// They override the file.
    #[serde(default)]
    pub(super) params: BTreeMap<String, i64>,
    tuning_file: Option<PathBuf>,
}

/// A buffer as it was when a command arrived. It has a database of its own, so typing neither cancels the
/// run nor waits for it.
struct Source {
    snapshot: Snapshot,
    file: File,
    lines: LineIndex,
    runnable: Runnable,
}

/// What goes with a result, and with a failure as its `data`.
#[derive(Serialize)]
pub(super) struct Remarks {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) trace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) note: Option<&'static str>,
}

/// Lists the tuning parameters of a buffer.
pub(super) async fn params(workspace: &Workspace, arguments: Vec<Value>) -> jsonrpc::Result<Value> {
    let TextDocumentIdentifier { uri } = convert::argument(PARAMS_COMMAND, r#"{"uri": …}"#, arguments)?;
    let params = workspace.ask_latest(&uri, |view| view.analysis.tuning_params(view.file)).await;
    let params = params.ok_or_else(|| documents::not_open(&uri))?;
    Ok(params.iter().map(|param| json!({ "name": param.to_string(), "class": param.class })).collect())
}

impl Invocation {
    pub(super) fn values(&self) -> anyhow::Result<Vec<u8>> {
        let Some(file) = &self.input_file else { return Ok(self.input.clone().into_bytes()) };
        files::read_values(&beside(&self.uri, file))
            .with_context(|| format!("cannot read {}", file.display()))
    }
}

impl Tuning {
    pub(super) fn file(&self, buffer: &Url) -> Option<PathBuf> {
        Some(beside(buffer, self.tuning_file.as_ref()?))
    }
}

/// A relative path starts in the folder of the buffer's file.
fn beside(buffer: &Url, path: &Path) -> PathBuf {
    path_of(buffer).and_then(|file| Some(file.parent()?.to_owned())).unwrap_or_else(|| ".".into()).join(path)
}

impl Source {
    fn analyse(buffer: Detached) -> jsonrpc::Result<Source> {
        let (snapshot, file) = buffer.open();
        let lines = LineIndex::new(snapshot.text(file));
        let runnable = snapshot.runnable(file).map_err(|error| {
            convert::refusal(compile_error::explain(error, snapshot.text(file)).context("cannot run"))
        })?;
        Ok(Source { snapshot, file, lines, runnable })
    }

    /// The options for a run, and what to say if it ignores the placement of arrays.
    fn options(
        &self,
        uri: &Url,
        tuning: &Tuning,
        check_memory: bool,
        monitor: &mut Monitor,
    ) -> jsonrpc::Result<(RunOptions, Option<&'static str>)> {
        let from_file = |file: PathBuf| {
            tuning::read_file(&file, &self.runnable.tuning_params(), &mut |warning| monitor.warn(warning))
        };
        let mut params =
            tuning.file(uri).map(from_file).transpose().map_err(convert::refusal)?.unwrap_or_default();
        params.extend(tuning.params.clone());
        let note = (self.runnable.can_check_memory() && !check_memory).then_some(
            "The run ignored where arrays are placed in memory. Turn on checkMemory to check that too.",
        );
        Ok((
            RunOptions {
                params,
                check_memory: check_memory && self.runnable.can_check_memory(),
                record: false,
            },
            note,
        ))
    }

    /// Counts from 0.
    fn line_of(&self, range: TextRange) -> usize {
        self.lines.line_at(range.start().into())
    }

    fn trace(&self, monitor: Monitor) -> Option<String> {
        monitor.into_trace(|operation| Some(self.line_of(self.runnable.range_of(operation.place)?)))
    }
}

fn default_entry() -> String {
    "main".to_owned()
}

pub(super) fn answer(outcome: Result<String, String>, remarks: Remarks) -> jsonrpc::Result<Value> {
    let mut fields = json!(remarks);
    match outcome {
        Ok(output) => {
            fields["output"] = output.into();
            Ok(fields)
        }
        Err(message) => Err(jsonrpc::Error { data: Some(fields), ..convert::refusal(message) }),
    }
}
