// Brings the blocks and the first failure of a shared loop back to the thread that started it.

#include "library.h"

#ifdef _OPENMP

#include <omp.h>

int rt_use_threads(int count) {
  int before = omp_get_max_threads();
  if (count > 0) omp_set_num_threads(count);
  return before;
}

#else

// The caller compiles a library, and may have no OpenMP. One thread then does all the work.
#define omp_get_max_threads() 1
#define omp_get_thread_num() 0

int rt_use_threads(int count) {
  (void)count;
  return 1;
}

i64 rt_many_chunks(i64 width, f64 work, i64 min_work, f64 copied, boolean has_inner) {
  (void)width, (void)work, (void)min_work, (void)copied, (void)has_inner;
  return 1;
}

#endif

static pthread_mutex_t chunk_failure_lock = PTHREAD_MUTEX_INITIALIZER;

rt_frame *rt_start_sharing(void) {
  rt_heap *heap = rt_running->heap;
  int threads = omp_get_max_threads();
  if (heap->worker_count < threads) {
    rt_free_spares(heap);
    if (!(heap->workers = calloc(threads, sizeof(rt_heap)))) {
      rt_blame_memory();
      rt_fail("out of memory: cannot start %d threads", threads);
    }
    heap->worker_count = threads;
  }
  rt_running->failed_chunk = INT64_MAX;
  return rt_running;
}

boolean rt_start_chunk(rt_frame *sharer, i64 chunk, rt_frame *frame) {
  if (chunk > __atomic_load_n(&sharer->failed_chunk, __ATOMIC_RELAXED)) return 0;
  rt_push(frame, sharer->context, &sharer->heap->workers[omp_get_thread_num()]);
  return 1;
}

void rt_end_chunk(rt_frame *sharer, i64 chunk, rt_frame *frame) {
  rt_failure failure = rt_pop(frame);
  if (!failure.status) return;
  pthread_mutex_lock(&chunk_failure_lock);
  if (chunk < sharer->failed_chunk) {
    __atomic_store_n(&sharer->failed_chunk, chunk, __ATOMIC_RELAXED);
    free(sharer->failure.message);
    sharer->failure = failure;
  } else {
    free(failure.message);
  }
  pthread_mutex_unlock(&chunk_failure_lock);
}

void rt_end_sharing(rt_frame *sharer) {
  rt_heap *heap = sharer->heap;
  for (int worker = 0; worker < heap->worker_count; worker++) rt_move_blocks(&heap->workers[worker], heap);
  rt_pass_on(sharer->failure);
}
