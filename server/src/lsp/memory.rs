//! Hands freed memory back to the system.
//!
//! The optimiser uses several times the memory that its results take. The allocator would give that back only while it is
//! in use itself, and a server is mostly idle.

use std::time::{Duration, Instant};

/// Quicker work has freed too little to be worth a system call.
const LONG_WORK: Duration = Duration::from_millis(10);

/// By default the allocator gives back only whole huge pages, and one small result keeps such a page.
pub(super) fn release_in_small_pieces() {
    const KIBIBYTES: std::ffi::c_long = 64;
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_min_size, KIBIBYTES);
}

/// Interrupted work is about to start again, and so keeps its memory. The answer does not wait for the release.
pub(super) async fn releasing<T, E>(work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let start = Instant::now();
    let answer = work.await?;
    if start.elapsed() > LONG_WORK {
        tokio::task::spawn_blocking(|| mimalloc::collect(true));
    }
    Ok(answer)
}
