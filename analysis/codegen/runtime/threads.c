// How many chunks a loop is shared in.

#ifdef _OPENMP

#include <omp.h>

#include "runtime.h"

// Several chunks for each thread even out iterations that take different times.
enum { CHUNKS_PER_THREAD = 8, WORK_PER_COPIED_ELEMENT = 4 };

i64 rt_many_chunks(i64 width, f64 work, i64 min_work, f64 copied, boolean has_inner) {
  if (omp_in_parallel()) return 1;
  i64 threads = omp_get_max_threads();
  if (threads == 1 || (has_inner && width <= threads / 2)) return 1;
  if (copied == 0) return rt_min(width, CHUNKS_PER_THREAD * threads);
  f64 affordable = 1 + work / (WORK_PER_COPIED_ELEMENT * copied);
  return rt_min(width, min_work > 0 && affordable < threads ? (i64)affordable : threads);
}

#endif
