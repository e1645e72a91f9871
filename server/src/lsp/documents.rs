//! The open buffers, and views of them for workers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ide::line_index::{LineIndex, Unit};
use ide::{File, Host, MAX_TEXT_LEN, Release, Rep, Snapshot, TextRange, TextSize};
use rustc_hash::FxHashMap;
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{Position, Range, TextDocumentContentChangeEvent, Url};

use super::{changes, convert};

#[derive(Default)]
pub(super) struct Documents {
    pub(super) unit: Unit,
    /// What buffers that are opened from now on are judged by.
    pub(super) release: Option<Release>,
    open: FxHashMap<Url, Document>,
    last_revision: Revision,
    detached: u64,
}

/// Tells one text of a buffer from every other. A version does not, as it starts anew on opening.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Revision(u64);

/// Dumps know nothing of each other, so each has its own database. An edit then cancels no work on another
/// buffer, and closing one frees all that was known of it.
struct Document {
    host: Host,
    file: File,
    version: i32,
    revision: Revision,
    lines: Arc<LineIndex>,
    overridden_rep: Option<Rep>,
    /// The [`Detached::number`] of the run whose values are shown.
    shown_run: u64,
}

/// A buffer as it was, for work that later edits neither cancel nor wait for.
pub(super) struct Detached {
    pub(super) revision: Revision,
    /// Work that began later has a higher one.
    pub(super) number: u64,
    text: String,
    rep: Option<Rep>,
}

/// One version of one buffer.
pub(super) struct View<'a> {
    pub(super) analysis: &'a Snapshot,
    pub(super) file: File,
    pub(super) uri: &'a Url,
    pub(super) version: i32,
    text: &'a str,
    lines: &'a LineIndex,
    unit: Unit,
}

/// What it takes to make a [`View`] on another thread. No edit goes through while this exists.
pub(super) struct Frozen {
    pub(super) revision: Revision,
    lines: Arc<LineIndex>,
    snapshot: Snapshot,
    file: File,
    uri: Url,
    version: i32,
    unit: Unit,
}

/// The buffer counts as closed from then on.
#[derive(Debug, thiserror::Error)]
#[error("this file is larger than {} MiB, so it is not analysed until it is opened again", MAX_TEXT_LEN >> 20)]
pub(super) struct TooLarge;

impl Documents {
    pub(super) fn open(&mut self, uri: &Url, version: i32, text: String) -> Result<(), TooLarge> {
        self.close(uri);
        if text.len() > MAX_TEXT_LEN {
            return Err(TooLarge);
        }
        let (mut host, lines) = (Host::default(), Arc::new(LineIndex::new(&text)));
        let file = host.open(text, rep_of(uri));
        host.declare_release(file, self.release);
        self.last_revision.0 += 1;
        let document = Document {
            host,
            file,
            version,
            revision: self.last_revision,
            lines,
            overridden_rep: None,
            shown_run: 0,
        };
        self.open.insert(uri.clone(), document);
        Ok(())
    }

    /// Changes to a buffer that is not open are ignored.
    pub(super) fn change(
        &mut self,
        uri: &Url,
        version: i32,
        changes: &[TextDocumentContentChangeEvent],
    ) -> Result<(), TooLarge> {
        let Some(document) = self.open.get_mut(uri) else { return Ok(()) };
        let mut is_too_large = false;
        document.host.edit(document.file, |draft| {
            changes::apply(draft, Arc::make_mut(&mut document.lines), changes, self.unit);
            is_too_large = draft.text().len() > MAX_TEXT_LEN;
            if is_too_large {
                draft.replace(0..draft.text().len(), "");
            }
        });
        self.last_revision.0 += 1;
        (document.version, document.revision) = (version, self.last_revision);
        if is_too_large {
            self.close(uri);
            return Err(TooLarge);
        }
        Ok(())
    }

    pub(super) fn close(&mut self, uri: &Url) {
        if let Some(document) = self.open.remove(uri) {
            document.host.close();
        }
    }

    /// In no particular order.
    pub(super) fn uris(&self) -> Vec<Url> {
        self.open.keys().cloned().collect()
    }

    pub(super) fn version(&self, uri: &Url) -> Option<i32> {
        Some(self.open.get(uri)?.version)
    }

    pub(super) fn revision(&self, uri: &Url) -> Option<Revision> {
        Some(self.open.get(uri)?.revision)
    }

    /// Changes what is known about a buffer, and not its text.
    pub(super) fn annotate(&mut self, uri: &Url, change: impl FnOnce(&mut Host, File)) {
        if let Some(document) = self.open.get_mut(uri) {
            change(&mut document.host, document.file);
        }
    }

    pub(super) fn overridden_rep(&self, uri: &Url) -> Option<Rep> {
        self.open.get(uri)?.overridden_rep
    }

    /// It lasts until the buffer is closed.
    pub(super) fn override_rep(&mut self, uri: &Url, rep: Option<Rep>) {
        if let Some(document) = self.open.get_mut(uri) {
            document.overridden_rep = rep;
            document.host.declare_rep(document.file, rep.or_else(|| rep_of(uri)));
        }
    }

    /// The text of the buffer of a file. Clients differ in how they spell a URI.
    pub(super) fn text_at(&self, path: &Path) -> Option<&str> {
        let (_, document) =
            self.open.iter().find(|(uri, _)| path_of(uri).is_some_and(|open| open == path))?;
        Some(document.host.text(document.file))
    }

    /// Whether the run with this [`Detached::number`] may show its values: it may unless a later one has.
    pub(super) fn admit_run(&mut self, uri: &Url, number: u64) -> bool {
        self.open.get_mut(uri).is_some_and(|document| {
            document.shown_run = document.shown_run.max(number);
            document.shown_run == number
        })
    }

    pub(super) fn detach(&mut self, uri: &Url) -> jsonrpc::Result<Detached> {
        let document = self.open.get(uri).ok_or_else(|| not_open(uri))?;
        self.detached += 1;
        Ok(Detached {
            number: self.detached,
            revision: document.revision,
            text: document.host.text(document.file).to_owned(),
            rep: document.overridden_rep.or_else(|| rep_of(uri)),
        })
    }

    pub(super) fn freeze(&self, uri: &Url) -> Option<Frozen> {
        let &Document { ref host, file, version, revision, ref lines, .. } = self.open.get(uri)?;
        let (lines, snapshot) = (lines.clone(), host.snapshot());
        Some(Frozen { revision, lines, snapshot, file, uri: uri.clone(), version, unit: self.unit })
    }
}

impl Detached {
    /// Puts it into a database of its own.
    pub(super) fn open(self) -> (Snapshot, File) {
        let mut host = Host::default();
        let file = host.open(self.text, self.rep);
        (host.snapshot(), file)
    }
}

impl Frozen {
    pub(super) fn cancellation_token(&self) -> ide::CancellationToken {
        self.snapshot.cancellation_token()
    }

    pub(super) fn run<T>(self, work: impl FnOnce(&View<'_>) -> T) -> Result<T, ide::Cancelled> {
        let Frozen { snapshot, lines, file, uri, version, unit, .. } = self;
        snapshot.run(move |analysis| {
            work(&View { analysis, file, uri: &uri, version, text: analysis.text(file), lines: &lines, unit })
        })
    }
}

impl View<'_> {
    pub(super) fn offset(&self, position: Position) -> TextSize {
        self.text_range(Range::new(position, position)).start()
    }

    pub(super) fn text_range(&self, range: Range) -> TextRange {
        let bytes = changes::byte_range(self.lines, self.text, range, self.unit);
        TextRange::new(TextSize::new(bytes.start as u32), TextSize::new(bytes.end as u32))
    }

    pub(super) fn position(&self, offset: TextSize) -> Position {
        // Every long answer is converted through here.
        self.analysis.unwind_if_cancelled();
        let position = self.lines.position(self.text, offset.into(), self.unit);
        Position::new(position.line as u32, position.column as u32)
    }

    pub(super) fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }
}

pub(super) fn not_open(uri: &Url) -> jsonrpc::Error {
    convert::refusal(format!("{uri} is not open"))
}

pub(super) fn path_of(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

pub(super) fn rep_of(uri: &Url) -> Option<Rep> {
    Rep::from_extension(uri.path().rsplit_once('.')?.1)
}
