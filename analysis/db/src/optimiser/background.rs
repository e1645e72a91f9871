//! An optimiser that works, and is freed, on threads of its own.
//!
//! An edit waits for every snapshot. Stopping the optimiser and freeing what it has built takes longer than
//! checking the edit, so a snapshot only waits for the result, and can leave at any moment.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use ir::Symbol;
use rustc_hash::FxHashMap;
use simplify::{Optimised, Optimiser};

use crate::Db;

/// How long an edit may have to wait.
const PATIENCE: Duration = Duration::from_millis(1);

/// It is `None` only while it is dropped.
pub struct Background(Option<Arc<State>>);

struct State {
    optimiser: LazyLock<Optimiser, Box<dyn FnOnce() -> Optimiser + Send>>,
    /// Requests may pile up. Those that were given up while they waited then do not start.
    turn: Mutex<()>,
    /// What can be had without starting a thread.
    parts: Mutex<FxHashMap<Option<Symbol>, Option<Arc<Optimised>>>>,
}

impl Background {
    pub(super) fn new(create: impl FnOnce() -> Optimiser + Send + 'static) -> Background {
        let (turn, parts) = Default::default();
        let state = State { optimiser: LazyLock::new(Box::new(create)), turn, parts };
        Background(Some(Arc::new(state)))
    }

    /// See [`super::part`].
    pub(super) fn part(&self, db: &dyn Db, function: Option<Symbol>) -> Option<Arc<Optimised>> {
        let parts = || self.state().parts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(part) = parts().get(&function) {
            return part.clone();
        }
        let part = self.run(db, move |optimiser, cancel| super::part(optimiser, function, cancel));
        parts().insert(function, part.clone());
        part
    }

    /// `work` also gets a callback, which unwinds once nobody waits for the result.
    pub fn run<T: Send + 'static>(
        &self,
        db: &dyn Db,
        work: impl FnOnce(&Optimiser, &dyn Fn()) -> T + Send + 'static,
    ) -> T {
        let (state, waiter, (sender, result)) = (self.state().clone(), Arc::new(()), mpsc::channel());
        let watched = Arc::downgrade(&waiter);
        let thread = spawn(move || {
            let cancel = || {
                if watched.strong_count() == 0 {
                    resume_unwind(Box::new(()))
                }
            };
            let _turn = state.turn.lock().unwrap_or_else(PoisonError::into_inner);
            cancel();
            let _ = sender.send(work(&state.optimiser, &cancel));
        });
        loop {
            match result.recv_timeout(PATIENCE) {
                Ok(value) => return value,
                Err(RecvTimeoutError::Timeout) => db.unwind_if_revision_cancelled(),
                Err(RecvTimeoutError::Disconnected) => {
                    resume_unwind(thread.join().expect_err("only a panic leaves no result"))
                }
            }
        }
    }

    fn state(&self) -> &Arc<State> {
        self.0.as_ref().expect("it is not being dropped")
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let state = self.0.take();
        spawn(|| drop(state));
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    thread::Builder::new().stack_size(ir::STACK_SIZE).spawn(work).expect("a thread can be started")
}
