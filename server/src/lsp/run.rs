//! The commands that interpret a buffer: one runs an entry point, and one runs test blocks.

mod entry_point;
mod test_blocks;

use ide::{File, Runnable, Snapshot, TextRange};
use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;

pub(super) use self::entry_point::{RUN_COMMAND, run};
pub(super) use self::test_blocks::{TEST_COMMAND, test};
use super::convert;
use super::documents::Detached;
use crate::compile_error;
use ide::line_index::{LineIndex, Unit};

pub(super) const MAX_OUTPUT_LEN: usize = 16 << 20;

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
        self.lines.position(self.snapshot.text(self.file), range.start().into(), Unit::Utf8).line
    }
}

pub(super) fn default_entry() -> String {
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
