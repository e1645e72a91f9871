//! Notices that the client has died, even if some other process keeps our input open.

use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(500);

/// Calls `on_death` when the process has gone. One that cannot be seen to begin with is not watched: the
/// server may be in a container, or on another machine.
pub(super) fn watch(process: i32, on_death: impl FnOnce() + Send + 'static) {
    if is_alive(process) {
        std::thread::spawn(move || {
            while is_alive(process) {
                std::thread::sleep(INTERVAL);
            }
            on_death();
        });
    }
}

#[cfg(unix)]
fn is_alive(process: i32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    process > 0
        && Pid::from_raw(process).is_some_and(|it| test_kill_process(it) != Err(rustix::io::Errno::SRCH))
}

/// Elsewhere, only the end of the input tells.
#[cfg(not(unix))]
fn is_alive(_: i32) -> bool {
    false
}
