// Counted blocks. Released ones are kept for reuse, so a loop that allocates soon stops calling malloc.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "blocks.h"

// AddressSanitizer can only see a stale pointer if its block is really freed.
#if defined(__SANITIZE_ADDRESS__)
#define RECYCLES 0
#elif defined(__has_feature)
#define RECYCLES !__has_feature(address_sanitizer)
#else
#define RECYCLES 1
#endif

#ifndef RT_LIBRARY
// A block is released by the thread that allocated it, and only that thread counts its references.
static _Thread_local rt_spares spares_of_thread;
#define rt_own_spares() (&spares_of_thread)
// An executable ends when it fails, so it need not know which blocks are in use.
#define rt_enlist(block) (void)0
#define rt_delist(block) (void)0
#define rt_blame_memory() (void)0
#endif

static int power_for(i64 bytes) {
  return bytes <= 1 << RT_LEAST_POWER ? RT_LEAST_POWER : 64 - __builtin_clzll(bytes - 1);
}

static rt_block *resized(rt_block *block, i64 capacity) {
  rt_block *moved = capacity < PTRDIFF_MAX / 2 ? realloc(block, sizeof(rt_block) + capacity) : NULL;
  if (!moved) {
    free(block);
    rt_blame_memory();
    rt_fail("out of memory: cannot allocate %lld bytes", (long long)capacity);
  }
  moved->capacity = capacity;
  return moved;
}

static rt_block *new_block(i64 capacity) {
  return resized(NULL, capacity);
}

static rt_block *small_block(i64 bytes) {
  rt_spares *spares = rt_own_spares();
  int power = power_for(bytes);
  rt_block *block = spares->small[power];
  if (!block) return new_block((i64)1 << power);
  spares->small[power] = block->next_spare;
  return block;
}

static rt_block *large_block(i64 bytes) {
  rt_spares *spares = rt_own_spares();
  for (int index = spares->large_count - 1; index >= 0; index--) {
    rt_block *block = spares->large[index];
    if (block->capacity >= bytes && block->capacity - bytes <= bytes / 8) {
      spares->large[index] = spares->large[--spares->large_count];
      return block;
    }
  }
  // Spares make way for the new block, so that they do not raise the peak.
  for (i64 freed = 0; freed < bytes && spares->large_count > 0;) {
    rt_block *block = spares->large[--spares->large_count];
    freed += block->capacity;
    free(block);
  }
  return new_block(bytes);
}

i64 rt_times(i64 x, i64 y) {
  i64 product;
  if (x <= 0 || y <= 0) return 0;
  return __builtin_mul_overflow(x, y, &product) ? INT64_MAX : product;
}

void *rt_alloc(i64 count, i64 element_size) {
  i64 bytes = rt_times(count, element_size);
  rt_block *block = !RECYCLES ? new_block(bytes) : bytes <= RT_SMALL ? small_block(bytes) : large_block(bytes);
  block->references = 1;
  rt_enlist(block);
  return block + 1;
}

void rt_retain(void *data) {
  if (data) ((rt_block *)data - 1)->references++;
}

static void recycle(rt_block *block) {
  rt_spares *spares = rt_own_spares();
  if (RECYCLES && block->capacity <= RT_SMALL) {
    rt_block **list = &spares->small[power_for(block->capacity)];
    block->next_spare = *list;
    *list = block;
  } else if (RECYCLES && spares->large_count < RT_LARGE_SPARES) {
    spares->large[spares->large_count++] = block;
  } else {
    free(block);
  }
}

void rt_release(void *data) {
  if (!data) return;
  rt_block *block = (rt_block *)data - 1;
  if (--block->references > 0) return;
  rt_delist(block);
  recycle(block);
}

void *rt_grow(void *data, i64 count, i64 element_size) {
  i64 capacity = ((rt_block *)data - 1)->capacity, bytes = rt_times(count, element_size);
  if (bytes <= capacity) return data;
  if (bytes < 2 * capacity) bytes = 2 * capacity;
  // `realloc` can move the pages of a large block without copying them.
  if (capacity > RT_SMALL) {
    rt_block *block = (rt_block *)data - 1;
    rt_delist(block);
    block = resized(block, bytes);
    rt_enlist(block);
    return block + 1;
  }
  void *larger = rt_alloc(bytes, 1);
  memcpy(larger, data, capacity);
  rt_release(data);
  return larger;
}
