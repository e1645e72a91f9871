//! The language server.
//!
//! One thread reads messages. Another applies edits and starts the handlers, in order. Workers compute the
//! answers from snapshots, and an edit cancels them.

mod actions;
mod build;
mod compare;
mod convert;
mod documents;
mod framing;
mod handlers;
mod monitor;
mod optimised;
mod progress;
mod provenance;
mod representation;
mod run;
mod session;
mod settings;
mod structure;
mod workspace;
mod writing;

use std::time::Duration;

use anyhow::Context;

pub(crate) use self::session::Ending;

/// Each worker reserves a large stack, though it seldom touches much of it.
const MAX_WORKERS: usize = 32;

/// How long cancelled workers get to clean up, which for a build means stopping the C compiler.
const GRACE: Duration = Duration::from_millis(500);

/// Serves standard input and output until the client exits or goes away.
pub(crate) fn serve() -> anyhow::Result<Ending> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_stack_size(ide::STACK_SIZE)
        .max_blocking_threads(MAX_WORKERS)
        .build()
        .context("cannot start the server")?;
    let (service, socket) = tower_lsp::LspService::build(handlers::Server::new)
        .custom_method("window/workDoneProgress/cancel", handlers::Server::cancel_progress)
        .finish();
    let ending = runtime.block_on(session::run(service, socket));
    runtime.shutdown_timeout(GRACE);
    ending
}
