// An opaque value as bytes in memory: its leaves in a row, each in Futhark's binary format.

#include "library.h"

// A `b`, the version, the rank, and four letters for the type.
enum { PREAMBLE_BYTES = 7 };

static void spell_preamble(const rt_leaf *leaf, char preamble[PREAMBLE_BYTES + 1]) {
  rt_require_binary_rank(leaf->rank);
  preamble[0] = 'b';
  preamble[1] = RT_BINARY_VERSION;
  preamble[2] = leaf->rank;
  rt_binary_name(leaf->type, preamble + 3);
}

i64 rt_stored_size(const rt_object *object) {
  i64 size = 0;
  for (int leaf = 0; leaf < object->type->leaf_count; leaf++) {
    int rank = object->type->leaves[leaf].rank;
    rt_require_binary_rank(rank);
    size += PREAMBLE_BYTES + rank * sizeof(i64) + rt_leaf_bytes(object, leaf);
  }
  return size;
}

static u8 *put_bytes(u8 *to, const void *from, i64 count) {
  if (count > 0) memcpy(to, from, count);
  return to + count;
}

void rt_store(const rt_object *object, u8 *bytes) {
  for (int leaf = 0; leaf < object->type->leaf_count; leaf++) {
    const rt_leaf *layout = &object->type->leaves[leaf];
    char preamble[PREAMBLE_BYTES + 1];
    spell_preamble(layout, preamble);
    bytes = put_bytes(bytes, preamble, PREAMBLE_BYTES);
    bytes = put_bytes(bytes, object->leaves[leaf].shape, layout->rank * sizeof(i64));
    bytes = put_bytes(bytes, rt_leaf_data(object, leaf), rt_leaf_bytes(object, leaf));
  }
}

static const u8 *take_bytes(const u8 *from, void *to, i64 count) {
  memcpy(to, from, count);
  return from + count;
}

rt_object *rt_restore(const rt_api_type *type, const u8 *bytes) {
  rt_object *object = rt_new_object(type);
  for (int leaf = 0; leaf < type->leaf_count; leaf++) {
    const rt_leaf *layout = &type->leaves[leaf];
    char preamble[PREAMBLE_BYTES + 1];
    spell_preamble(layout, preamble);
    // The API gives no length, so nothing is read beyond the first byte that is wrong.
    for (int index = 0; index < PREAMBLE_BYTES; index++)
      if (*bytes++ != (u8)preamble[index]) rt_fail("the bytes are not a stored value of type %s", type->name);
    i64 *shape = object->leaves[leaf].shape;
    bytes = take_bytes(bytes, shape, layout->rank * sizeof(i64));
    for (int dimension = 0; dimension < layout->rank; dimension++)
      if (shape[dimension] < 0) rt_fail("the stored value of type %s has a negative size", type->name);
    bytes = take_bytes(bytes, rt_make_room(object, leaf), rt_leaf_bytes(object, leaf));
  }
  return object;
}
