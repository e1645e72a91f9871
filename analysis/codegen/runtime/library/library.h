// What the parts of a library's runtime share.
#pragma once

#include "tables.h"

#include <pthread.h>

#include "blocks.h"
#include "context.h"
#include "values.h"

// Lists the blocks that work in progress has allocated, so that a failure loses none. All zeroes is an empty heap.
typedef struct rt_heap {
  rt_block *first;
  rt_spares spares;
  // One for each thread of a shared loop.
  struct rt_heap *workers;
  int worker_count;
} rt_heap;

// The value of a tuning parameter that a configuration leaves alone.
#define RT_UNSET INT64_MIN

struct futhark_context_config {
  int threads;
  rt_param params[];
};

struct futhark_context {
  struct futhark_context_config *config;
  pthread_mutex_t lock;
  rt_heap heap;
  char *error;
  FILE *log;
};

// A value of the API. Making one counts no reference: it and its new arrays go when the request ends, unless it is kept.
typedef struct {
  const rt_api_type *type;
  rt_value leaves[];
} rt_object;

// frames.c

// The innermost frame of this thread.
static _Thread_local rt_frame *rt_running;

RT_PRIVATE void rt_push(rt_frame *frame, struct futhark_context *context, rt_heap *heap);
RT_PRIVATE rt_failure rt_pop(rt_frame *frame);
// Fails in the running frame, unless the status is 0.
RT_PRIVATE void rt_pass_on(rt_failure failure);

static inline rt_spares *rt_own_spares(void) { return &rt_running->heap->spares; }
static inline void rt_blame_memory(void) { rt_running->failure.status = FUTHARK_OUT_OF_MEMORY; }
static inline FILE *rt_log(void) { return rt_running->context->log; }

// heap.c

RT_PRIVATE void rt_enlist(rt_block *block);
RT_PRIVATE void rt_delist(rt_block *block);
RT_PRIVATE void rt_move_blocks(rt_heap *from, rt_heap *to);
RT_PRIVATE boolean rt_is_in_running_heap(const void *block);
// Lets a block outlive the request, until each hold is undone. Neither can fail.
RT_PRIVATE void rt_hold(void *block);
RT_PRIVATE void rt_let_go(void *block);
// Makes spares of the blocks in the running frame's heap.
RT_PRIVATE void rt_sweep(void);
RT_PRIVATE void rt_free_spares(rt_heap *heap);
RT_PRIVATE void rt_free_heap(rt_heap *heap);

// sharing.c

// Sets how many threads share the loops of this thread, unless `count` is below 1. Returns the number before.
RT_PRIVATE int rt_use_threads(int count);

// admission.c

RT_PRIVATE boolean rt_count_context(void);
RT_PRIVATE void rt_forget_context(void);
// Does the work, if any, while the program has the running context's tuning parameters, and constants to match.
RT_PRIVATE void rt_run(void (*work)(void *), void *data);

// context.c

// A library never calls its own public functions, since those of another library could answer.
RT_PRIVATE int rt_param_count(void);
RT_PRIVATE void rt_begin_request(rt_frame *frame, struct futhark_context *context);
// Returns an error code, and leaves the message in the context.
RT_PRIVATE int rt_end_request(rt_frame *frame);

// The body of a function that does some work for a caller, alone in the context, and returns an error code.
#define RT_REQUEST(context, ...)     \
  rt_frame frame;                    \
  rt_begin_request(&frame, context); \
  if (!setjmp(frame.landing)) {      \
    __VA_ARGS__;                     \
  }                                  \
  return rt_end_request(&frame)

// objects.c

// Its scalars are 0, and its arrays are empty.
RT_PRIVATE rt_object *rt_new_object(const rt_api_type *type);
// Nothing may fail after this in a request, or the object would stay without an owner.
RT_PRIVATE void rt_keep(rt_object *object);
RT_PRIVATE void rt_drop(rt_object *object);
RT_PRIVATE void *rt_leaf_data(const rt_object *object, int leaf);
RT_PRIVATE i64 rt_leaf_bytes(const rt_object *object, int leaf);
// Gives a leaf whose shape is set a block of its own. Returns where its elements go.
RT_PRIVATE void *rt_make_room(rt_object *object, int leaf);
RT_PRIVATE rt_object *rt_construct(const rt_api_type *type, int variant, rt_object *const *members);
RT_PRIVATE int rt_variant_of(const rt_object *object);
RT_PRIVATE rt_object *rt_project(const rt_object *object, int variant, int member);

// arrays.c

// Its leaves have the outer dimensions, and no elements yet.
RT_PRIVATE rt_object *rt_new_array(const rt_api_type *type, const i64 *shape);
RT_PRIVATE void rt_require_one_shape(const rt_object *array);
RT_PRIVATE rt_object *rt_gather(const rt_api_type *type, const i64 *shape, rt_object *const *elements);
RT_PRIVATE rt_object *rt_get_element(const rt_object *array, const i64 *indices);
RT_PRIVATE void rt_set_element(rt_object *array, const i64 *indices, const rt_object *element);

// stored.c

RT_PRIVATE i64 rt_stored_size(const rt_object *object);
RT_PRIVATE void rt_store(const rt_object *object, u8 *bytes);
RT_PRIVATE rt_object *rt_restore(const rt_api_type *type, const u8 *bytes);

// calls.c

RT_PRIVATE rt_object **rt_call(int entry, rt_object *const *arguments);
