//! Shares the first reading of a large text among the cores.

use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, available_parallelism, scope};

use crate::TextSize;

/// A thread costs a few megabytes in the allocator, which is too much for less text than this.
const MIN_LEN_PER_THREAD: usize = 768 << 10;

/// Neither pieces nor cores are all equally fast, so a thread that is done takes another piece.
const PIECES_PER_THREAD: usize = 4;

/// Enough to parse, lower and check what nests [`crate::MAX_NESTING`] deep.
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

/// Gives `work` the items that start in each piece of a text. They come in the order of the text, as do the results.
pub fn map_by_position<T: Sync, R: Send>(
    text_len: usize,
    items: &[T],
    start: impl Fn(&T) -> TextSize,
    work: impl Fn(&[T]) -> R + Sync,
) -> Vec<R> {
    let count = pieces(text_len);
    let piece = |item: &T| usize::from(start(item)) / (text_len / count + 1);
    let shares: Vec<&[T]> = items.chunk_by(|a, b| piece(a) == piece(b)).collect();
    map(count, &shares, |share| work(share))
}

/// Starts the threads for `planned` pieces.
pub(crate) fn map<T: Sync, R: Send>(planned: usize, pieces: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_on(planned.div_ceil(PIECES_PER_THREAD), STACK_SIZE, pieces, work)
}

/// Works on so many threads, of which the caller's is one. In a pool, the caller would take up unrelated work while it
/// waits, which a query of a database must not.
pub fn map_on<T: Sync, R: Send>(
    threads: usize,
    stack_size: usize,
    pieces: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut results: Vec<Option<R>> = pieces.iter().map(|_| None).collect();
    let queue = Mutex::new(pieces.iter().zip(&mut results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).for_each(|(piece, result)| *result = Some(work(piece)));
    scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let start = |_| Builder::new().stack_size(stack_size).spawn_scoped(scope, drain).ok();
        let threads: Vec<_> = (1..threads.min(pieces.len())).filter_map(start).collect();
        drain();
        threads.into_iter().for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
    });
    results.into_iter().flatten().collect()
}
