// Knows who answers for each block: the heap of some work in progress, or the caller's values.

#include "library.h"

// The chunks of a loop may release blocks of the heap that waits for them, several at a time.
static pthread_mutex_t foreign_heap_lock = PTHREAD_MUTEX_INITIALIZER;

static void link_block(rt_block *block, rt_heap *heap) {
  block->heap = heap;
  block->link = &heap->first;
  block->next = heap->first;
  if (block->next) block->next->link = &block->next;
  heap->first = block;
}

static void unlink_block(rt_block *block) {
  *block->link = block->next;
  if (block->next) block->next->link = block->link;
  block->heap = NULL;
}

void rt_enlist(rt_block *block) {
  block->holders = 0;
  link_block(block, rt_running->heap);
}

void rt_delist(rt_block *block) {
  boolean is_foreign = block->heap != rt_running->heap;
  if (is_foreign) pthread_mutex_lock(&foreign_heap_lock);
  unlink_block(block);
  if (is_foreign) pthread_mutex_unlock(&foreign_heap_lock);
}

void rt_move_blocks(rt_heap *from, rt_heap *to) {
  for (rt_block *block; (block = from->first);) {
    unlink_block(block);
    link_block(block, to);
  }
}

boolean rt_is_in_running_heap(const void *data) {
  return data && ((const rt_block *)data - 1)->heap == rt_running->heap;
}

void rt_hold(void *data) {
  if (!data) return;
  rt_block *block = (rt_block *)data - 1;
  if (block->holders++ == 0) unlink_block(block);
}

void rt_let_go(void *data) {
  if (!data) return;
  rt_block *block = (rt_block *)data - 1;
  if (--block->holders == 0) recycle(block);
}

void rt_sweep(void) {
  for (rt_block *block; (block = rt_running->heap->first);) {
    unlink_block(block);
    recycle(block);
  }
}

void rt_free_spares(rt_heap *heap) {
  rt_spares *spares = &heap->spares;
  for (int power = 0; power <= RT_GREATEST_POWER; power++) {
    for (rt_block *block; (block = spares->small[power]); free(block)) spares->small[power] = block->next_spare;
  }
  while (spares->large_count > 0) free(spares->large[--spares->large_count]);
  while (heap->worker_count > 0) rt_free_spares(&heap->workers[--heap->worker_count]);
  free(heap->workers);
  heap->workers = NULL;
}

void rt_free_heap(rt_heap *heap) {
  for (rt_block *block; (block = heap->first); free(block)) unlink_block(block);
  rt_free_spares(heap);
}
