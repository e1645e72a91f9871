//! Feeds the client's messages to the tower-lsp service, in place of the library's own loop.
//!
//! That loop runs only a few handlers at a time, lets a panic end the server, and reads on after `exit`.

use std::io::{self, Write};
use std::panic::AssertUnwindSafe;

use anyhow::Context;
use futures::{FutureExt, SinkExt, StreamExt};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tower_lsp::jsonrpc::{Error, ErrorCode, Request, Response};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::{ClientSocket, ExitedError};
use tower_service::Service;

use super::framing::{self, Incoming};
use super::{client_process, convert, leniency};

#[derive(Clone, Copy)]
pub(crate) enum Ending {
    AfterShutdown,
    Abrupt,
}

/// `None` says that the client has gone.
type Inbox = mpsc::UnboundedSender<Option<Incoming>>;

pub(super) async fn run<S>(mut service: S, socket: ClientSocket, questions: &Handle) -> anyhow::Result<Ending>
where
    S: Service<Request, Response = Option<Response>, Error = ExitedError, Future: Send> + 'static,
{
    // The queue has no bound, so a client that writes much before it reads cannot deadlock with us.
    let (inbox, mut incoming) = mpsc::unbounded_channel();
    read_in_background(inbox.clone()).context("cannot start a thread")?;
    #[cfg(unix)]
    end_on_signal(inbox.clone()).context("cannot watch for signals")?;
    let (requests_to_client, mut responses_from_client) = socket.split();
    tokio::spawn(requests_to_client.for_each(async |request| send(Some(request))));

    let mut ending = Ending::Abrupt;
    let mut pending = JoinSet::new();
    while let Some(Some(message)) = incoming.recv().await {
        while pending.try_join_next().is_some() {}
        match message {
            Incoming::Request(request) if request.method() == "exit" => break,
            Incoming::Request(mut request) => {
                match request.method() {
                    "initialize" => {
                        end_with_client(&request, inbox.clone());
                        request = leniency::without_unknown_values(request);
                    }
                    "shutdown" => ending = Ending::AfterShutdown,
                    _ => {}
                }
                let is_question = request.id().is_some() && request.method().starts_with("textDocument/");
                let runtime = if is_question { questions.clone() } else { Handle::current() };
                std::future::poll_fn(|context| service.poll_ready(context)).await?;
                // Each handler runs up to its first wait before the next message is looked at. That is where
                // it applies its edit or takes its snapshot.
                let _entered = runtime.enter();
                let mut answer = Box::pin(answer(&mut service, request));
                match answer.as_mut().now_or_never() {
                    Some(response) => send(response),
                    None => drop(pending.spawn(answer.map(send))),
                }
            }
            Incoming::Response(response) => responses_from_client.send(response).await?,
            Incoming::Invalid(response) => send(Some(response)),
        }
    }
    // This cancels their workers. The runtime would drop them only after it has waited for those.
    pending.shutdown().await;
    Ok(ending)
}

/// Calls the service, and turns a panic into an error for this request alone.
fn answer<S>(service: &mut S, request: Request) -> impl Future<Output = Option<Response>> + use<S>
where
    S: Service<Request, Response = Option<Response>>,
{
    let id = request.id().cloned();
    AssertUnwindSafe(service.call(request)).catch_unwind().map(|outcome| {
        let error = match outcome {
            Ok(Ok(Some(response))) => return Some(response),
            // The service leaves an unknown `$/` request unanswered, as if it were a notification.
            Ok(_) => Error::method_not_found(),
            Err(panic) => convert::error(ErrorCode::InternalError, convert::bug_message(&*panic)),
        };
        Some(Response::from_error(id?, error))
    })
}

fn read_in_background(inbox: Inbox) -> io::Result<()> {
    std::thread::Builder::new().spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(Some(message)) = framing::read(&mut stdin)
            && inbox.send(Some(message)).is_ok()
        {}
        inbox.send(None)
    })?;
    Ok(())
}

/// Dying at once would leave the C compiler or an executable running, and their temporary files behind.
#[cfg(unix)]
fn end_on_signal(inbox: Inbox) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, TERM_SIGNALS};
    let mut signals = signal_hook::iterator::Signals::new(TERM_SIGNALS.iter().chain([&SIGHUP]))?;
    std::thread::Builder::new().spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        _ = inbox.send(None);
        // The session may be stuck writing to a client that no longer reads.
        std::thread::sleep(super::GRACE * 4);
        _ = signal_hook::low_level::emulate_default_handler(signal);
    })?;
    Ok(())
}

fn end_with_client(initialize: &Request, inbox: Inbox) {
    if let Some(process) = initialize.params().and_then(|it| it["processId"].as_i64()?.try_into().ok()) {
        client_process::watch(process, move || drop(inbox.send(None)));
    }
}

/// Past tower-lsp, which would first make a tree of JSON values. For a thousand diagnostics, that takes a quarter of the
/// time from an edit to the answer.
pub(super) fn notify<N: Notification>(params: N::Params) {
    #[derive(serde::Serialize)]
    struct Message<P> {
        jsonrpc: &'static str,
        method: &'static str,
        params: P,
    }
    send(Some(Message { jsonrpc: "2.0", method: N::METHOD, params }));
}

/// A client that no longer reads has gone, and the end of its input ends the session.
fn send(message: Option<impl serde::Serialize>) {
    // A long message is put into bytes before it gets in the way of others.
    if let Some(Ok(frame)) = message.as_ref().map(crate::framing::frame) {
        let mut stdout = io::stdout().lock();
        let _ = stdout.write_all(frame.as_bytes()).and_then(|()| stdout.flush());
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp::lsp_types::{InitializeParams, InitializeResult};
    use tower_lsp::{LanguageServer, LspService, jsonrpc};

    use super::*;

    struct Faulty;

    #[tower_lsp::async_trait]
    impl LanguageServer for Faulty {
        async fn initialize(&self, params: InitializeParams) -> jsonrpc::Result<InitializeResult> {
            params.process_id.expect("no process");
            Ok(InitializeResult::default())
        }

        async fn shutdown(&self) -> jsonrpc::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_panic_fails_only_its_own_request() {
        let (mut service, _socket) = LspService::new(|_| Faulty);
        let mut initialize = |id: i64, process: Option<u32>| {
            let params = serde_json::json!({ "processId": process, "capabilities": {} });
            let request = Request::build("initialize").id(id).params(params).finish();
            answer(&mut service, request).now_or_never().flatten().unwrap()
        };
        assert_eq!(initialize(1, None).error().unwrap().message, "futhark-ir has a bug: no process");
        assert!(initialize(2, Some(1)).is_ok());
    }
}
