//! The command that builds a buffer into an executable.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use ide::{BuildOptions, File, Host, Snapshot};
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{TextDocumentIdentifier, Url};

use super::workspace::{CancelOnDrop, Workspace, on_worker};
use super::{convert, documents};
use crate::{compile_error, executable, native};

pub(super) const COMMAND: &str = "futhark-ir.build";

pub(super) async fn run(workspace: &Workspace, arguments: Vec<Value>) -> jsonrpc::Result<Value> {
    let TextDocumentIdentifier { uri } = convert::argument(COMMAND, r#"{"uri": …}"#, arguments)?;
    let text = workspace.documents().text(&uri).map(str::to_owned);
    let text = text.ok_or_else(|| convert::refusal(format!("{uri} is not open")))?;
    let executable = build(uri, text).await.context("cannot build").map_err(convert::refusal)?;
    Ok(json!({ "executable": executable.to_string_lossy() }))
}

/// The build has a database of its own, so typing neither cancels it nor waits for it.
async fn build(uri: Url, text: String) -> anyhow::Result<PathBuf> {
    let rep = documents::rep_of(&uri);
    let (snapshot, file) = on_worker(move || {
        let mut host = Host::default();
        let file = host.open(text, rep);
        (host.snapshot(), file)
    })
    .await;

    let _guard = CancelOnDrop(snapshot.cancellation_token());
    let c_source = on_worker(move || snapshot.run(|snapshot| c_source(snapshot, file))).await??;

    let wanted = Arc::new(());
    let still_wanted = Arc::downgrade(&wanted);
    on_worker(move || {
        let output = output_path(&uri)?;
        native::compile(&c_source, &[], &output, &|| still_wanted.strong_count() == 0)?;
        Ok(output)
    })
    .await
}

fn c_source(snapshot: &Snapshot, file: File) -> anyhow::Result<String> {
    snapshot
        .c_source(file, &BuildOptions::new(String::new()))
        .map_err(|error| compile_error::explain(error, snapshot.text(file)))
}

/// Beside the file, or in the cache folder if there is no file, or no extension to drop.
fn output_path(uri: &Url) -> anyhow::Result<PathBuf> {
    if uri.scheme() == "file"
        && let Ok(source) = uri.to_file_path()
        && source.extension().is_some()
        && source.parent().is_some_and(std::path::Path::is_dir)
    {
        return executable::beside(&source);
    }
    let folder = dirs::cache_dir().context("there is no cache folder")?.join("futhark-ir").join("builds");
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    // The hash keeps two buffers of one name apart.
    let name = uri.path().rsplit('/').next().unwrap_or_default();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    let hash = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, uri) as u32;
    Ok(folder.join(format!("{name}_{hash:08x}{}", std::env::consts::EXE_SUFFIX)))
}
