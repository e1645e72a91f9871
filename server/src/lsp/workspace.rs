//! Runs work on the open buffers off the main thread, and keeps their diagnostics published.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::Shared;
use ide::{CancellationToken, File, Host, Release};
use rustc_hash::FxHashMap;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{self, Error};
use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{
    ApplyWorkspaceEditResponse, ClientCapabilities, Diagnostic, MessageType, PublishDiagnosticsParams,
    ShowDocumentParams, Url, WorkspaceEdit,
};

use super::documents::{Documents, Frozen, Revision, TooLarge, View};
use super::settings::Settings;
use super::{convert, memory, session};

#[derive(Clone)]
pub(super) struct Workspace {
    client: Client,
    pub(super) client_capabilities: Arc<OnceLock<ClientCapabilities>>,
    documents: Arc<Mutex<Documents>>,
    settings: Arc<Mutex<Settings>>,
    publishers: Arc<Mutex<FxHashMap<Url, Publisher>>>,
    turns: Arc<Semaphore>,
}

/// The task that is to publish the diagnostics of a buffer.
struct Publisher {
    task: AbortHandle,
    /// Ready once the task has ended, in whichever way.
    done: Shared<oneshot::Receiver<()>>,
}

/// The buffer changed while it was being worked on.
struct Interrupted;

/// Cancelling a request only drops its future. This passes that on to the worker.
pub(super) struct CancelOnDrop(pub(super) CancellationToken);

impl Workspace {
    pub(super) fn new(client: Client) -> Workspace {
        let spare_cores = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        Workspace {
            client,
            client_capabilities: Arc::default(),
            documents: Arc::default(),
            settings: Arc::default(),
            publishers: Arc::default(),
            turns: Arc::new(Semaphore::new(spare_cores.max(1))),
        }
    }

    pub(super) fn documents(&self) -> MutexGuard<'_, Documents> {
        lock(&self.documents)
    }

    /// Opens, changes or closes a buffer, and publishes its new diagnostics in place of any on the way.
    pub(super) fn update(&self, uri: Url, change: impl FnOnce(&mut Documents, &Url) -> Result<(), TooLarge>) {
        let outcome = change(&mut self.documents(), &uri);
        let mut publishers = lock(&self.publishers);
        publishers.retain(|_, publisher| !publisher.task.is_finished());
        let (sender, done) = oneshot::channel();
        let task = tokio::spawn(self.clone().publish(uri.clone(), outcome, sender)).abort_handle();
        if let Some(earlier) = publishers.insert(uri, Publisher { task, done: done.shared() }) {
            earlier.task.abort();
        }
    }

    /// Shows what came of a run, unless the buffer has changed since it began.
    pub(super) fn annotate(&self, uri: Url, revision: Revision, change: impl FnOnce(&mut Host, File)) {
        if self.documents().revision(&uri) != Some(revision) {
            return;
        }
        self.update(uri, |documents, uri| {
            documents.annotate(uri, change);
            Ok(())
        });
        self.refresh_hints();
    }

    /// Takes the settings that a client sent. If they are wrong, it is told, and the earlier ones stay.
    pub(super) fn configure(&self, value: &Value) {
        match self.settings().updated(value) {
            Ok(settings) => {
                self.declare_release(settings.release);
                *lock(&self.settings) = settings;
            }
            Err(error) => self.warn(format!("futhark-ir ignores its settings: {error:#}")),
        }
    }

    pub(super) fn warn(&self, message: String) {
        let client = self.client.clone();
        tokio::spawn(async move { client.show_message(MessageType::WARNING, message).await });
    }

    fn declare_release(&self, release: Option<Release>) {
        if std::mem::replace(&mut self.documents().release, release) == release {
            return;
        }
        let uris = self.documents().uris();
        for uri in uris {
            self.update(uri, |documents, uri| {
                documents.annotate(uri, |host, file| host.declare_release(file, release));
                Ok(())
            });
        }
    }

    pub(super) fn settings(&self) -> Settings {
        lock(&self.settings).clone()
    }

    pub(super) fn refresh_hints(&self) {
        let capabilities = self.client_capabilities.get();
        if capabilities.and_then(|it| it.workspace.as_ref()?.inlay_hint.as_ref()?.refresh_support)
            == Some(true)
        {
            // A client may be waiting for the run's result before it answers.
            let client = self.client.clone();
            tokio::spawn(async move { client.inlay_hint_refresh().await });
        }
    }

    pub(super) fn can_show_documents(&self) -> bool {
        let capabilities = self.client_capabilities.get();
        capabilities.and_then(|it| it.window.as_ref()?.show_document.as_ref()).is_some_and(|it| it.support)
    }

    pub(super) async fn apply_edit(&self, edit: WorkspaceEdit) -> jsonrpc::Result<()> {
        match self.client.apply_edit(edit).await? {
            ApplyWorkspaceEditResponse { applied: true, .. } => Ok(()),
            ApplyWorkspaceEditResponse { failure_reason, .. } => Err(convert::refusal(
                failure_reason.as_deref().unwrap_or("the editor did not apply the edit"),
            )),
        }
    }

    pub(super) fn show_document(&self, params: ShowDocumentParams) {
        let client = self.client.clone();
        tokio::spawn(async move { client.show_document(params).await });
    }

    /// Answers a question about a position, which an edit of the buffer makes meaningless. A buffer that is
    /// not open has no answer.
    pub(super) async fn ask<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl Fn(&View<'_>) -> Option<T> + Clone + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let asked_of = self.documents().revision(uri);
        loop {
            let Some(frozen) = self.documents().freeze(uri).filter(|it| Some(it.revision) == asked_of) else {
                return if asked_of.is_some() { Err(Error::content_modified()) } else { Ok(None) };
            };
            // The end of a run cancels it too, though the text stays.
            if let Ok(answer) = memory::releasing(attempt(frozen, work.clone())).await {
                return Ok(answer);
            }
        }
    }

    /// As [`Workspace::ask_latest`], for questions whose work grows with the buffer. Clients ask many after every
    /// edit, so they take turns, and leave a core for the next edit.
    pub(super) async fn ask_in_turn<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl Fn(&View<'_>) -> T + Clone + Send + 'static,
    ) -> Option<T> {
        let _turn = self.turns.acquire().await;
        self.ask_latest(uri, work).await
    }

    /// Lets the diagnostics go first, starts again after an edit, and answers for the text as it is then.
    pub(super) async fn ask_latest<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl Fn(&View<'_>) -> T + Clone + Send + 'static,
    ) -> Option<T> {
        loop {
            let published = lock(&self.publishers).get(uri).map(|publisher| publisher.done.clone());
            if let Some(done) = published {
                let _ = done.await;
            }
            if let Ok(answer) = memory::releasing(self.ask_now(uri, work.clone())).await {
                return answer;
            }
        }
    }

    async fn ask_now<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&View<'_>) -> T + Send + 'static,
    ) -> Result<Option<T>, Interrupted> {
        let Some(frozen) = self.documents().freeze(uri) else { return Ok(None) };
        let revision = frozen.revision;
        let answer = attempt(frozen, work).await?;
        if self.documents().revision(uri) == Some(revision) { Ok(Some(answer)) } else { Err(Interrupted) }
    }

    async fn diagnostics(&self, uri: &Url) -> (Vec<Diagnostic>, Option<i32>) {
        loop {
            if let Ok(answer) = self.ask_now(uri, versioned_diagnostics).await {
                return answer.unwrap_or_default();
            }
        }
    }

    async fn publish(self, uri: Url, outcome: Result<(), TooLarge>, _done: oneshot::Sender<()>) {
        let analysed = match outcome {
            Ok(()) => {
                let answer = AssertUnwindSafe(self.diagnostics(&uri)).catch_unwind();
                answer.await.map_err(|panic| convert::bug_message(&*panic))
            }
            Err(too_large) => Err(too_large.to_string()),
        };
        let (diagnostics, version) = match analysed {
            Ok(answer) => answer,
            Err(reason) => (vec![convert::failure_diagnostic(reason)], self.documents().version(&uri)),
        };
        session::notify::<PublishDiagnostics>(PublishDiagnosticsParams { uri, diagnostics, version });
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// A panic on the worker goes on in the caller.
pub(super) async fn on_worker<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop the caller.
        Err(Err(_)) => std::future::pending().await,
    }
}

async fn attempt<T: Send + 'static>(
    frozen: Frozen,
    work: impl FnOnce(&View<'_>) -> T + Send + 'static,
) -> Result<T, Interrupted> {
    let _guard = CancelOnDrop(frozen.cancellation_token());
    on_worker(|| frozen.run(work)).await.map_err(|_| Interrupted)
}

fn versioned_diagnostics(view: &View<'_>) -> (Vec<Diagnostic>, Option<i32>) {
    let diagnostics = view.analysis.diagnostics(view.file).iter();
    (diagnostics.map(|diagnostic| convert::diagnostic(view, diagnostic)).collect(), Some(view.version))
}

/// A panic in one handler must not lock the others out.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
