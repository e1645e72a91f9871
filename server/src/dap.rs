//! The debug adapter.
//!
//! One thread reads requests. The other answers them and runs the program, and looks for new requests as it runs.

mod breakpoints;
mod connection;
mod launch;
mod origins;
mod running;
mod session;
mod variables;

use anyhow::Result;
use serde_json::json;

use self::breakpoints::Wishes;
use self::connection::Connection;
use self::launch::Launch;
use self::session::Session;

/// Serves standard input and output until the client disconnects or goes away.
pub(crate) fn serve() -> Result<()> {
    let connection = Connection::open()?;
    let mut setup = Setup::default();
    while let Some(request) = connection.next() {
        match request.command.as_str() {
            "initialize" => {
                connection.initialize(&request);
                connection.respond(&request, Ok(capabilities()));
                connection.event("initialized", json!({}));
            }
            "launch" => {
                let served = Launch::new(&request).and_then(|launch| {
                    launch.debug(&connection, |debugger| {
                        connection.respond(&request, Ok(json!({})));
                        Session::new(&connection, &launch, debugger, std::mem::take(&mut setup)).serve();
                    })
                });
                match served {
                    Ok(()) => break,
                    Err(error) => connection.respond(&request, Err(error)),
                }
            }
            "setBreakpoints" => connection.respond(&request, setup.wishes.set_before_launch(&request)),
            "configurationDone" => {
                setup.is_done = true;
                connection.respond(&request, Ok(json!({})));
            }
            _ if connection.answer_if_general(&request) => {}
            _ => connection
                .respond(&request, Err(anyhow::anyhow!("`{}` needs a launched program", request.command))),
        }
    }
    Ok(())
}

/// What a client may send before or after `launch`, and what must come before the run starts.
#[derive(Default)]
struct Setup {
    wishes: Wishes,
    is_done: bool,
}

fn capabilities() -> serde_json::Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsConditionalBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsLogPoints": true,
        "supportsStepBack": true,
        "supportsEvaluateForHovers": true,
        "supportsExceptionInfoRequest": true,
        "supportsDelayedStackTraceLoading": true,
    })
}
