//! Shares the first reading of a large text among the cores.

use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, available_parallelism, scope};

/// A thread is not worth its time and memory for less text than this.
const MIN_LEN_PER_THREAD: usize = 512 << 10;

/// Neither pieces nor cores are all equally fast, so a thread that is done takes another piece.
const PIECES_PER_THREAD: usize = 4;

/// Enough for a walk of a tree that nests [`crate::MAX_NESTING`] deep.
const STACK_SIZE: usize = 64 << 20;

/// How many pieces to cut so many bytes into.
pub fn pieces(text_len: usize) -> usize {
    // Asking for the number of cores reads files, which would take longer than parsing a short text.
    let threads = match text_len / MIN_LEN_PER_THREAD {
        0 | 1 => 1,
        most => most.min(available_parallelism().map_or(1, usize::from)),
    };
    if threads == 1 { 1 } else { threads * PIECES_PER_THREAD }
}

/// Starts threads of its own. In a pool, the caller would take up unrelated work while it waits, which a query of
/// a database must not.
pub fn map<T: Sync, R: Send>(pieces: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = pieces.iter().map(|_| None).collect();
    let queue = Mutex::new(pieces.iter().zip(&mut results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).for_each(|(piece, result)| *result = Some(work(piece)));
    scope(|scope| {
        for _ in 1..pieces.len().div_ceil(PIECES_PER_THREAD) {
            // A thread that cannot start leaves its share to the others.
            drop(Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, drain));
        }
        drain();
    });
    results.into_iter().flatten().collect()
}
