//! The commands that interpret a buffer: one runs an entry point, and one runs test blocks.

mod entry_point;
mod test_blocks;

use ide::line_index::LineIndex;
use ide::{File, Runnable, Snapshot, TextRange};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::Url;

pub(super) use self::entry_point::{RUN_COMMAND, run};
pub(super) use self::test_blocks::{TEST_COMMAND, test};
use super::convert;
use super::documents::Detached;
use super::monitor::Monitor;
use crate::compile_error;

pub(super) const MAX_OUTPUT_LEN: usize = 16 << 20;

/// What to run, by the interpreter or natively.
#[derive(Deserialize)]
pub(super) struct Invocation {
    pub(super) uri: Url,
    #[serde(default = "default_entry")]
    pub(super) entry: String,
    #[serde(default)]
    pub(super) input: String,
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

impl Source {
    fn analyse(buffer: Detached) -> jsonrpc::Result<Source> {
        let (snapshot, file) = buffer.open();
        let lines = LineIndex::new(snapshot.text(file));
        let runnable = snapshot.runnable(file).map_err(|error| {
            convert::refusal(compile_error::explain(error, snapshot.text(file)).context("cannot run"))
        })?;
        Ok(Source { snapshot, file, lines, runnable })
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
