//! A C compiler that never finishes, with a child process as cc1 is.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::sandbox::Sandbox;

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct StalledCompiler(Sandbox);

impl StalledCompiler {
    pub(crate) fn new() -> StalledCompiler {
        let folder = Sandbox::new();
        folder.write("cc", "touch \"$TMPDIR/cc.s\"\nsleep 600 &\necho $! > \"$0.child\"\nwait\n");
        fs::create_dir(folder.path("tmp")).unwrap();
        StalledCompiler(folder)
    }

    pub(crate) fn serve(&self, command: &mut Command) {
        command.env("CC", format!("sh '{}'", self.0.path("cc").display())).env("TMPDIR", self.0.path("tmp"));
    }

    pub(crate) fn wait_until_running(&self) {
        eventually("the compiler starts", || self.has_child());
    }

    pub(crate) fn wait_until_gone(&self) {
        eventually("the compiler's child ends", || !self.has_child());
        eventually("temporary files go", || self.0.names_in("tmp").is_empty());
    }

    fn has_child(&self) -> bool {
        fs::read_to_string(self.0.path("cc.child")).is_ok_and(|pid| is_running(pid.trim()))
    }
}

/// An orphan that has ended may stay listed, with the state Z.
pub(crate) fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

pub(crate) fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
