//! The `futhark-ir` command: the language server, and the same analyses for the terminal.
//!
//! Only this crate touches files, processes and JSON. It does not know how anything is computed.

mod bounded;
mod cli;
mod compile_error;
mod dap;
mod files;
mod framing;
mod futhark;
mod hunting;
mod lsp;
mod native;
mod output;
mod process;
mod profile;
mod sources;
mod test_bench;
mod tuning;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = cli::Command::parse();
    // The main thread's stack is too small for deeply nested programs.
    match std::thread::Builder::new().stack_size(ide::STACK_SIZE).spawn(|| command.run()) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => {
            cli::Failure::of_work(anyhow::Error::new(error).context("cannot start a thread")).report()
        }
    }
    .into()
}
