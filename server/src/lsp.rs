//! The language server.
//!
//! One thread reads messages. Another applies edits, starts the handlers in order, and publishes diagnostics.
//! Workers compute from snapshots, and an edit cancels them. Questions about a buffer have a runtime of their
//! own, so that neither their number nor the size of their answers holds up diagnostics.

mod actions;
mod build;
mod changes;
mod client_process;
mod compare;
mod compiler_passes;
mod convert;
mod documents;
mod framing;
mod graph;
mod handlers;
mod hover;
mod leniency;
mod memory;
mod monitor;
mod optimised;
mod progress;
mod provenance;
mod releases;
mod representation;
mod run;
mod session;
mod settings;
mod structure;
mod workspace;
mod writing;

use std::time::Duration;

use anyhow::Context;
use tokio::runtime::{Builder, Runtime};

pub(crate) use self::session::Ending;

/// Each worker reserves a large stack, though it seldom touches much of it.
const MAX_WORKERS: usize = 32;

/// How long cancelled workers get to clean up, which for a build means stopping the C compiler.
const GRACE: Duration = Duration::from_millis(500);

/// Serves standard input and output until the client exits or goes away.
pub(crate) fn serve() -> anyhow::Result<Ending> {
    memory::release_in_small_pieces();
    let runtime = start(&mut Builder::new_current_thread())?;
    let questions = start(Builder::new_multi_thread().worker_threads(2))?;
    let (service, socket) = tower_lsp::LspService::build(handlers::Server::new)
        .custom_method("window/workDoneProgress/cancel", handlers::Server::cancel_progress)
        .finish();
    let ending = runtime.block_on(session::run(service, socket, questions.handle()));
    questions.shutdown_background();
    runtime.shutdown_timeout(GRACE);
    ending
}

fn start(builder: &mut Builder) -> anyhow::Result<Runtime> {
    builder.thread_stack_size(ide::STACK_SIZE).max_blocking_threads(MAX_WORKERS);
    builder.build().context("cannot start the server")
}
