// Counted blocks. Released ones are kept for reuse, so a loop that allocates soon stops calling malloc.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

// AddressSanitizer can only see a stale pointer if its block is really freed.
#if defined(__SANITIZE_ADDRESS__)
#define RECYCLES 0
#elif defined(__has_feature)
#define RECYCLES !__has_feature(address_sanitizer)
#else
#define RECYCLES 1
#endif

typedef struct header {
  union {
    i64 references;
    struct header *next_spare;
  };
  i64 capacity;
} header;

// Small blocks have a power of two as their capacity, and one list of spares for each.
enum { LEAST_POWER = 5, GREATEST_POWER = 14, SMALL = 1 << GREATEST_POWER, LARGE_SPARES = 16 };

// A block is released by the thread that allocated it, and only that thread counts its references.
static _Thread_local header *small_spares[GREATEST_POWER + 1];
static _Thread_local header *large_spares[LARGE_SPARES];
static _Thread_local int large_spare_count;

static int power_for(i64 bytes) {
  return bytes <= 1 << LEAST_POWER ? LEAST_POWER : 64 - __builtin_clzll(bytes - 1);
}

static header *resized(header *block, i64 capacity) {
  block = capacity < PTRDIFF_MAX / 2 ? realloc(block, sizeof(header) + capacity) : NULL;
  if (!block) rt_fail("out of memory: cannot allocate %lld bytes", (long long)capacity);
  block->capacity = capacity;
  return block;
}

static header *new_block(i64 capacity) {
  return resized(NULL, capacity);
}

static header *small_block(i64 bytes) {
  int power = power_for(bytes);
  header *block = small_spares[power];
  if (!block) return new_block((i64)1 << power);
  small_spares[power] = block->next_spare;
  return block;
}

static header *large_block(i64 bytes) {
  for (int index = large_spare_count - 1; index >= 0; index--) {
    header *block = large_spares[index];
    if (block->capacity >= bytes && block->capacity - bytes <= bytes / 8) {
      large_spares[index] = large_spares[--large_spare_count];
      return block;
    }
  }
  // Spares make way for the new block, so that they do not raise the peak.
  for (i64 freed = 0; freed < bytes && large_spare_count > 0;) {
    header *block = large_spares[--large_spare_count];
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
  header *block = !RECYCLES ? new_block(bytes) : bytes <= SMALL ? small_block(bytes) : large_block(bytes);
  block->references = 1;
  return block + 1;
}

void rt_retain(void *data) {
  if (data) ((header *)data - 1)->references++;
}

void rt_release(void *data) {
  if (!data) return;
  header *block = (header *)data - 1;
  if (--block->references > 0) return;
  if (RECYCLES && block->capacity <= SMALL) {
    header **spares = &small_spares[power_for(block->capacity)];
    block->next_spare = *spares;
    *spares = block;
  } else if (RECYCLES && large_spare_count < LARGE_SPARES) {
    large_spares[large_spare_count++] = block;
  } else {
    free(block);
  }
}

void *rt_grow(void *data, i64 count, i64 element_size) {
  i64 capacity = ((header *)data - 1)->capacity, bytes = rt_times(count, element_size);
  if (bytes <= capacity) return data;
  if (bytes < 2 * capacity) bytes = 2 * capacity;
  // `realloc` can move the pages of a large block without copying them.
  if (capacity > SMALL) return resized((header *)data - 1, bytes) + 1;
  void *larger = rt_alloc(bytes, 1);
  memcpy(larger, data, capacity);
  rt_release(data);
  return larger;
}
