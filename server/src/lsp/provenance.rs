//! The links between a dump and its Futhark source.

mod show_ir;

use std::path::PathBuf;

use ide::provenance::SourceLocation;
use rustc_hash::FxHashMap;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

pub(super) use self::show_ir::{PREVIOUS_DUMP_COMMAND, SHOW_IR_COMMAND, previous_dump, show_ir};
use super::documents::View;
use super::documents::path_of;
use super::workspace::Workspace;

/// A client asks for all the links of a file after each edit. Go to Definition and hover reach the other locations.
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

/// Where the provenance at `position` points.
pub(super) fn definition(view: &View<'_>, position: Position) -> Option<Location> {
    let location = view.analysis.source_location_at(view.file, view.offset(position))?;
    let start = Position::new(location.line.saturating_sub(1), location.column.saturating_sub(1));
    Some(Location::new(SourceFinder::new(view.uri).find(&location)?.clone(), Range::new(start, start)))
}

fn links(view: &View<'_>) -> Vec<DocumentLink> {
    let mut finder = SourceFinder::new(view.uri);
    let existing = view.analysis.call_chains(view.file).filter_map(|mut chain| {
        chain.retain(|location| finder.find(location).is_some());
        (!chain.is_empty()).then_some(chain)
    });
    let chains: Vec<Vec<SourceLocation<'_>>> = existing.collect();
    let links = select(&chains).into_iter().map(|location| DocumentLink {
        range: view.range(location.range),
        target: finder.link_to(&location),
        tooltip: None,
        data: None,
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

/// Finds the files that the provenance of one dump names.
pub(super) struct SourceFinder {
    dump: Option<PathBuf>,
    files: FxHashMap<String, Option<Url>>,
}

impl SourceFinder {
    pub(super) fn new(dump: &Url) -> SourceFinder {
        SourceFinder { dump: path_of(dump), files: FxHashMap::default() }
    }

    /// An address that editors open at the line and column.
    pub(super) fn link_to(&mut self, location: &SourceLocation<'_>) -> Option<Url> {
        let mut link = self.find(location)?.clone();
        link.set_fragment(Some(&format!("L{},{}", location.line, location.column)));
        Some(link)
    }

    fn find(&mut self, location: &SourceLocation<'_>) -> Option<&Url> {
        if location.is_in_prelude() {
            return None;
        }
        self.file(location.path)
    }

    pub(super) fn file(&mut self, path: &str) -> Option<&Url> {
        if !self.files.contains_key(path) {
            self.files.insert(path.to_owned(), self.search(path));
        }
        self.files[path].as_ref()
    }

    fn search(&self, path: &str) -> Option<Url> {
        let found = crate::sources::find(self.dump.as_deref(), path)?;
        // Parsing takes out each `..`, which would make an editor open the file a second time.
        Url::parse(Url::from_file_path(found).ok()?.as_str()).ok()
    }
}
