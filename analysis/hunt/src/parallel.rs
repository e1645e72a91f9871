//! Work on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Stop;

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Each thread has the stack that a pass over the IR needs.
pub(crate) fn map<T: Sync, U: Send>(
    items: &[T],
    f: impl Fn(&T) -> Result<U, Stop> + Sync,
) -> Result<Vec<U>, Stop> {
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<(usize, U)>, Stop> {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some(f(items.get(index)?).map(|result| (index, result)))).collect()
    };
    let mut results = std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().stack_size(ir::STACK_SIZE).spawn_scoped(scope, work);
        // If the system has no more threads, this one does all the work.
        let helpers: Vec<_> = (1..cores().min(items.len())).flat_map(start).collect();
        let mut results = work()?;
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })?;
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
