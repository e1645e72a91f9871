//! `futhark-ir completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Command, Failure, Status, print};

pub(super) fn run(shell: Shell) -> Result<Status, Failure> {
    // The generator panics if a write fails, so it gets no stream.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), env!("CARGO_BIN_NAME"), &mut script);
    // For bash it spells a hyphen in the command's name in two ways, so no subcommand's options would be found.
    let script = String::from_utf8_lossy(&script).replace("futhark__subcmd__ir", "futhark__ir");
    print(std::io::stdout(), script)?;
    Ok(Status::Success)
}
