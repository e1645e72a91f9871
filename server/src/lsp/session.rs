//! Feeds the client's messages to the tower-lsp service, in place of the library's own loop.
//!
//! That loop runs only a few handlers at a time, lets a panic end the server, and reads on after `exit`.

use std::io;
use std::panic::AssertUnwindSafe;

use anyhow::Context;
use futures::{FutureExt, SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tower_lsp::jsonrpc::{Error, ErrorCode, Request, Response};
use tower_lsp::{ClientSocket, ExitedError};
use tower_service::Service;

use super::convert;
use super::framing::{self, Incoming};

#[derive(Clone, Copy)]
pub(crate) enum Ending {
    AfterShutdown,
    Abrupt,
}

pub(super) async fn run<S>(mut service: S, socket: ClientSocket) -> anyhow::Result<Ending>
where
    S: Service<Request, Response = Option<Response>, Error = ExitedError, Future: Send> + 'static,
{
    let mut incoming = read_in_background().context("cannot start a thread")?;
    let (requests_to_client, mut responses_from_client) = socket.split();
    tokio::spawn(requests_to_client.for_each(async |request| send(Some(request))));

    let mut ending = Ending::Abrupt;
    let mut pending = JoinSet::new();
    while let Some(message) = incoming.recv().await {
        while pending.try_join_next().is_some() {}
        match message {
            Incoming::Request(request) if request.method() == "exit" => break,
            Incoming::Request(request) => {
                if request.method() == "shutdown" {
                    ending = Ending::AfterShutdown;
                }
                std::future::poll_fn(|context| service.poll_ready(context)).await?;
                // Each handler runs up to its first wait before the next message is looked at. That is where
                // it applies its edit or takes its snapshot.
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

/// The queue has no bound, so a client that writes much before it reads cannot deadlock with us.
fn read_in_background() -> io::Result<mpsc::UnboundedReceiver<Incoming>> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::Builder::new().spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(Some(message)) = framing::read(&mut stdin)
            && sender.send(message).is_ok()
        {}
    })?;
    Ok(receiver)
}

/// A client that no longer reads has gone, and the end of its input ends the session.
fn send(message: Option<impl serde::Serialize>) {
    if let Some(message) = message {
        let _ = framing::write(&mut io::stdout().lock(), &message);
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
