//! Long work on a worker, with work-done progress and both ways of cancelling it.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use futures::future::{AbortHandle, Abortable};
use rustc_hash::FxHashMap;
use tokio::sync::{Semaphore, watch};
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, jsonrpc};

use super::workspace::{lock, on_worker};

/// Further jobs wait, so that endless ones cannot take the workers that typing needs.
const MAX_RUNNING: usize = super::MAX_WORKERS / 4;

pub(super) struct Jobs {
    client: Client,
    slots: Semaphore,
    started: AtomicU32,
    cancellers: Arc<Mutex<FxHashMap<ProgressToken, Canceller>>>,
}

struct Canceller {
    handle: AbortHandle,
    /// The buffer that the job works on.
    buffer: Option<Url>,
}

/// Where the progress of a job goes.
pub(super) enum Audience {
    Nobody,
    /// The request came with a token.
    Requester(ProgressToken),
    /// The client lets the server make a token.
    Window,
}

/// The worker's end of a job.
#[derive(Clone)]
pub(super) struct Job {
    status: watch::Sender<String>,
    wanted: std::sync::Weak<()>,
    client: Client,
    runtime: tokio::runtime::Handle,
}

impl Job {
    pub(super) fn report(&self, status: String) {
        self.status.send_replace(status);
    }

    /// Shows the user a message that outlasts the job.
    pub(super) fn warn(&self, message: String) {
        let client = self.client.clone();
        self.runtime.spawn(async move { client.show_message(MessageType::WARNING, message).await });
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.wanted.strong_count() == 0
    }
}

impl Jobs {
    pub(super) fn new(client: Client) -> Jobs {
        Jobs { client, slots: Semaphore::new(MAX_RUNNING), started: 0.into(), cancellers: Arc::default() }
    }

    /// `$/cancelRequest` drops this future, and [`Jobs::cancel`] ends it. Either way the job learns of it.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        title: String,
        audience: Audience,
        buffer: Option<Url>,
        work: impl FnOnce(Job) -> T + Send + 'static,
    ) -> jsonrpc::Result<T> {
        let (status, mut statuses) = watch::channel(String::new());
        let (handle, cancellation) = AbortHandle::new_pair();
        let token = match &audience {
            Audience::Requester(token) => token.clone(),
            _ => {
                ProgressToken::String(format!("futhark-ir/{}", self.started.fetch_add(1, Ordering::Relaxed)))
            }
        };
        let reporter = Reporter { client: self.client.clone(), token: token.clone() };
        let cancellers = self.cancellers.clone();
        lock(&cancellers).insert(token.clone(), Canceller { handle, buffer });
        let must_end_first = matches!(audience, Audience::Requester(_));
        // This is detached because tower-lsp panics on the answer to a request whose future was dropped.
        let reporting = tokio::spawn(async move {
            reporter.follow(title, audience, statuses.clone()).await;
            while statuses.changed().await.is_ok() {}
            lock(&cancellers).remove(&token);
        });

        let running = async {
            let wanted = Arc::new(());
            let (client, runtime) = (self.client.clone(), tokio::runtime::Handle::current());
            let job = Job { status, wanted: Arc::downgrade(&wanted), client, runtime };
            let _slot = self.slots.acquire().await;
            on_worker(|| work(job)).await
        };
        let result = Abortable::new(running, cancellation).await;
        if must_end_first {
            // A request's token is valid only until the response. The yield lets the queue be written.
            let _ = reporting.await;
            tokio::task::yield_now().await;
        }
        result.map_err(|_| jsonrpc::Error::request_cancelled())
    }

    pub(super) fn cancel(&self, token: &ProgressToken) {
        if let Some(canceller) = lock(&self.cancellers).get(token) {
            canceller.handle.abort();
        }
    }

    pub(super) fn cancel_all_on(&self, buffer: &Url) {
        let cancellers = lock(&self.cancellers);
        cancellers.values().filter(|it| it.buffer.as_ref() == Some(buffer)).for_each(|it| it.handle.abort());
    }
}

struct Reporter {
    client: Client,
    token: ProgressToken,
}

impl Reporter {
    /// Passes on each status until the job is over.
    async fn follow(&self, title: String, audience: Audience, mut statuses: watch::Receiver<String>) {
        let is_heard = match audience {
            Audience::Nobody => false,
            Audience::Requester(_) => true,
            Audience::Window => {
                let params = WorkDoneProgressCreateParams { token: self.token.clone() };
                self.client.send_request::<WorkDoneProgressCreate>(params).await.is_ok()
            }
        };
        if !is_heard {
            return;
        }
        let begin = WorkDoneProgressBegin { title, cancellable: Some(true), ..Default::default() };
        self.send(WorkDoneProgress::Begin(begin)).await;
        while statuses.changed().await.is_ok() {
            let message = Some(statuses.borrow_and_update().clone());
            self.send(WorkDoneProgress::Report(WorkDoneProgressReport { message, ..Default::default() }))
                .await;
        }
        self.send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
    }

    async fn send(&self, progress: WorkDoneProgress) {
        let params =
            ProgressParams { token: self.token.clone(), value: ProgressParamsValue::WorkDone(progress) };
        self.client.send_notification::<Progress>(params).await;
    }
}
