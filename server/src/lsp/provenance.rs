//! The links between a dump and its Futhark source.

mod show_ir;

use std::path::{Path, PathBuf};

use ide::provenance::SourceLocation;
use rustc_hash::FxHashMap;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

pub(super) use self::show_ir::{SHOW_IR_COMMAND, show_ir};
use super::documents::View;
use super::documents::path_of;
use super::workspace::Workspace;

/// A client asks for all the links of a file after each edit.
const MAX_LINKS: usize = 10_000;

pub(super) fn advertise(capabilities: &mut ServerCapabilities) {
    capabilities.document_link_provider = Some(DocumentLinkOptions {
        resolve_provider: Some(false),
        work_done_progress_options: Default::default(),
    });
}

pub(super) async fn document_link(
    workspace: &Workspace,
    params: DocumentLinkParams,
) -> Result<Option<Vec<DocumentLink>>> {
    Ok(workspace.ask_in_turn(&params.text_document.uri, links).await)
}

fn links(view: &View<'_>) -> Vec<DocumentLink> {
    let folders = search_folders(view.uri);
    let mut files: FxHashMap<&str, Option<Url>> = FxHashMap::default();
    let existing = view.analysis.call_chains(view.file).filter_map(|mut chain| {
        chain.retain(|it| {
            !it.is_in_prelude() && files.entry(it.path).or_insert_with(|| find(it.path, &folders)).is_some()
        });
        (!chain.is_empty()).then_some(chain)
    });
    let chains: Vec<Vec<SourceLocation<'_>>> = existing.collect();
    let links = select(&chains).into_iter().map(|location| {
        let mut target = files[location.path].clone();
        let fragment = format!("L{},{}", location.line, location.column);
        target.iter_mut().for_each(|target| target.set_fragment(Some(&fragment)));
        DocumentLink { range: view.range(location.range), target, tooltip: None, data: None }
    });
    links.collect()
}

/// Every location if they are few enough. Otherwise the innermost of each chain, without those that repeat
/// the line before them, and if need be thinned evenly so that all parts of the file keep some.
fn select<'a>(chains: &[Vec<SourceLocation<'a>>]) -> Vec<SourceLocation<'a>> {
    if chains.iter().map(Vec::len).sum::<usize>() <= MAX_LINKS {
        return chains.concat();
    }
    let mut innermost: Vec<SourceLocation<'a>> =
        chains.iter().filter_map(|chain| chain.last().copied()).collect();
    if innermost.len() > MAX_LINKS {
        innermost.dedup_by_key(|location| (location.path, location.line));
    }
    let step = innermost.len().div_ceil(MAX_LINKS);
    innermost.into_iter().step_by(step).collect()
}

/// A relative path starts wherever the compiler ran. Editors start a server in the root of the workspace.
fn search_folders(dump: &Url) -> Vec<PathBuf> {
    let dump = path_of(dump);
    let above = dump.iter().flat_map(|dump| dump.ancestors().skip(1)).map(Path::to_owned);
    above.chain(std::env::current_dir()).collect()
}

fn find(path: &str, folders: &[PathBuf]) -> Option<Url> {
    let found = folders.iter().map(|folder| folder.join(path)).find(|candidate| candidate.is_file())?;
    // Parsing takes out each `..`, which would make an editor open the file a second time.
    Url::parse(Url::from_file_path(found).ok()?.as_str()).ok()
}
