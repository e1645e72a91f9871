//! Work that an edit must not wait for.
//!
//! An edit waits for every snapshot, and then frees the results that have been replaced. Stopping the optimiser, or
//! freeing what it has built, takes longer than checking the edit. So both happen on threads that hold no snapshot.

use std::ops::Deref;
use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::Db;

/// How long an edit may have to wait.
const PATIENCE: Duration = Duration::from_millis(1);

static GARBAGE: LazyLock<Sender<Box<dyn Send>>> = LazyLock::new(|| {
    let (sender, garbage) = mpsc::channel();
    spawn(|| garbage.into_iter().for_each(drop));
    sender
});

/// It is `None` only while it is dropped.
pub(crate) struct FreedElsewhere<T: Send + 'static>(Option<T>);

/// Waits for `work`, but unwinds as soon as the snapshot is cancelled. `work` gets a callback that then unwinds too.
pub fn in_background<T: Send + 'static>(
    db: &dyn Db,
    work: impl FnOnce(&dyn Fn()) -> T + Send + 'static,
) -> T {
    let (waiter, (sender, result)) = (Arc::new(()), mpsc::channel());
    let watched = Arc::downgrade(&waiter);
    let thread = spawn(move || {
        let cancel = || {
            if watched.strong_count() == 0 {
                resume_unwind(Box::new(()))
            }
        };
        let _ = sender.send(work(&cancel));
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

impl<T: Send> FreedElsewhere<T> {
    pub(crate) fn new(value: T) -> FreedElsewhere<T> {
        FreedElsewhere(Some(value))
    }
}

impl<T: Send> Deref for FreedElsewhere<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is not being dropped")
    }
}

impl<T: Send> Drop for FreedElsewhere<T> {
    fn drop(&mut self) {
        let _ = GARBAGE.send(Box::new(self.0.take()));
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    thread::Builder::new().stack_size(ir::STACK_SIZE).spawn(work).expect("a thread can be started")
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use salsa::Cancelled;

    use super::*;
    use crate::Database;

    #[test]
    fn an_edit_does_not_wait_for_work_that_is_slow_to_stop() {
        let mut db = Database::default();
        let file = db.open(String::new(), None);
        let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel());
        let snapshot = db.clone();
        let request = thread::spawn(move || {
            Cancelled::catch(AssertUnwindSafe(|| {
                in_background(&snapshot, move |cancel| {
                    started.send(false).unwrap();
                    released.recv().unwrap();
                    started.send(catch_unwind(AssertUnwindSafe(cancel)).is_err()).unwrap();
                })
            }))
        });
        has_started.recv().unwrap();
        db.edit(file, |draft| draft.replace(0..0, " "));
        assert!(request.join().unwrap().is_err());
        release.send(()).unwrap();
        assert!(has_started.recv().unwrap(), "the work is told to stop");
    }

    #[test]
    fn a_panic_reaches_whoever_waits() {
        let run = || in_background(&Database::default(), |_| resume_unwind(Box::new("a bug")));
        let outcome: Result<(), _> = catch_unwind(run);
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"a bug"));
    }
}
