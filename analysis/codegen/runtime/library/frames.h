// Comes before a program that is part of a library, where a failure jumps back to a frame and does not end the process.
#pragma once

#define RT_LIBRARY 1
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif
#define __USE_MINGW_ANSI_STDIO 1

#include <setjmp.h>

#include "runtime.h"

// A shared object must use its own state, even if the process has another such library.
#ifdef _WIN32
#define RT_PRIVATE
#else
#define RT_PRIVATE __attribute__((visibility("hidden")))
#endif
#define RT_MAKE_PRIVATE(name) extern RT_PRIVATE __typeof__(name) name
RT_MAKE_PRIVATE(rt_fail);
RT_MAKE_PRIVATE(rt_alloc);
RT_MAKE_PRIVATE(rt_retain);
RT_MAKE_PRIVATE(rt_release);
RT_MAKE_PRIVATE(rt_grow);
RT_MAKE_PRIVATE(rt_many_chunks);
RT_MAKE_PRIVATE(rt_trace);
RT_MAKE_PRIVATE(rt_entries);
RT_MAKE_PRIVATE(rt_params);
RT_MAKE_PRIVATE(rt_compute_constants);
RT_MAKE_PRIVATE(rt_release_constants);

typedef struct {
  // One of the API's error codes, or 0.
  int status;
  // From `malloc`. It is null if that failed too.
  char *message;
} rt_failure;

// The place that a failure jumps to, and what the work inside it allocates from.
typedef struct rt_frame {
  jmp_buf landing;
  struct rt_frame *outer;
  struct futhark_context *context;
  struct rt_heap *heap;
  rt_failure failure;
  // While the frame shares a loop: the first chunk that has failed.
  i64 failed_chunk;
} rt_frame;

RT_PRIVATE rt_frame *rt_start_sharing(void);
// It refuses a chunk that comes after one that has failed.
RT_PRIVATE boolean rt_start_chunk(rt_frame *sharer, i64 chunk, rt_frame *frame);
RT_PRIVATE void rt_end_chunk(rt_frame *sharer, i64 chunk, rt_frame *frame);
// Fails as the first chunk that failed.
RT_PRIVATE void rt_end_sharing(rt_frame *sharer);

// No jump may leave an OpenMP loop, so each chunk has a frame.
#undef RT_SHARE
#define RT_SHARE(chunks, function, ...)                                  \
  if ((chunks) == 1) {                                                   \
    function(0, __VA_ARGS__);                                            \
  } else if ((chunks) > 1) {                                             \
    rt_frame *rt_sharer = rt_start_sharing();                            \
    _Pragma("omp parallel for schedule(dynamic)")                        \
    for (i64 rt_chunk = 0; rt_chunk < (chunks); rt_chunk++) {            \
      rt_frame rt_inner;                                                 \
      if (!rt_start_chunk(rt_sharer, rt_chunk, &rt_inner)) continue;     \
      if (!setjmp(rt_inner.landing)) function(rt_chunk, __VA_ARGS__);    \
      rt_end_chunk(rt_sharer, rt_chunk, &rt_inner);                      \
    }                                                                    \
    rt_end_sharing(rt_sharer);                                           \
  }
