// What precedes the elements of a block, and the blocks that wait for reuse.
#pragma once

#include "runtime.h"

typedef struct rt_block {
  union {
    i64 references;
    struct rt_block *next_spare;
  };
  i64 capacity;
#ifdef RT_LIBRARY
  // The heap that lists it, its successor there, and the pointer that leads to it.
  struct rt_heap *heap;
  struct rt_block *next, **link;
  // How many of the caller's values have it. While one does, it is in no heap.
  i64 holders;
#endif
} rt_block;

// Small blocks have a power of two as their capacity, and one list of spares for each.
enum { RT_LEAST_POWER = 5, RT_GREATEST_POWER = 14, RT_SMALL = 1 << RT_GREATEST_POWER, RT_LARGE_SPARES = 16 };

typedef struct {
  rt_block *small[RT_GREATEST_POWER + 1], *large[RT_LARGE_SPARES];
  int large_count;
} rt_spares;
