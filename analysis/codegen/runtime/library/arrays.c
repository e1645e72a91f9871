// The elements of arrays, of scalars and of opaque values alike.

#include "library.h"

rt_object *rt_new_array(const rt_api_type *type, const i64 *shape) {
  for (int dimension = 0; dimension < type->rank; dimension++)
    if (shape[dimension] < 0) rt_fail("an array of type %s cannot have the size %lld", type->name, (long long)shape[dimension]);
  rt_object *array = rt_new_object(type);
  for (int leaf = 0; leaf < type->leaf_count; leaf++) memcpy(array->leaves[leaf].shape, shape, type->rank * sizeof(i64));
  return array;
}

void rt_require_one_shape(const rt_object *array) {
  for (int leaf = 1; leaf < array->type->leaf_count; leaf++)
    if (memcmp(array->leaves[leaf].shape, array->leaves[0].shape, array->type->rank * sizeof(i64)))
      rt_fail("the parts of an array of type %s differ in shape", array->type->name);
}

// In row-major order.
static i64 element_position(const rt_object *array, const i64 *indices) {
  // Restoring does not look inside a value, so its parts may disagree.
  rt_require_one_shape(array);
  const i64 *shape = array->leaves[0].shape;
  // It can only wrap if the elements take no room.
  u64 position = 0;
  for (int dimension = 0; dimension < array->type->rank; dimension++) {
    if (indices[dimension] < 0 || indices[dimension] >= shape[dimension])
      rt_fail("the index %lld is out of bounds in dimension %d, which has size %lld", (long long)indices[dimension],
              dimension + 1, (long long)shape[dimension]);
    position = position * shape[dimension] + indices[dimension];
  }
  return position;
}

static i64 *inner_shape(const rt_object *array, int leaf) {
  return array->leaves[leaf].shape + array->type->rank;
}

static size_t inner_shape_bytes(const rt_object *array, int leaf) {
  return array->type->element->leaves[leaf].rank * sizeof(i64);
}

static void put_element(rt_object *array, i64 position, const rt_object *element) {
  for (int leaf = 0; leaf < array->type->leaf_count; leaf++)
    if (memcmp(inner_shape(array, leaf), element->leaves[leaf].shape, inner_shape_bytes(array, leaf)))
      rt_fail("the elements of an array of type %s must all have one shape", array->type->name);
  for (int leaf = 0; leaf < array->type->leaf_count; leaf++) {
    i64 bytes = rt_leaf_bytes(element, leaf);
    if (bytes > 0) memmove((u8 *)array->leaves[leaf].data + position * bytes, rt_leaf_data(element, leaf), bytes);
  }
}

rt_object *rt_gather(const rt_api_type *type, const i64 *shape, rt_object *const *elements) {
  rt_object *array = rt_new_array(type, shape);
  i64 count = rt_count(type->rank, shape);
  for (int leaf = 0; count > 0 && leaf < type->leaf_count; leaf++) {
    memcpy(inner_shape(array, leaf), elements[0]->leaves[leaf].shape, inner_shape_bytes(array, leaf));
    rt_make_room(array, leaf);
  }
  for (i64 position = 0; position < count; position++) put_element(array, position, elements[position]);
  return array;
}

rt_object *rt_get_element(const rt_object *array, const i64 *indices) {
  i64 position = element_position(array, indices);
  rt_object *element = rt_new_object(array->type->element);
  for (int leaf = 0; leaf < array->type->leaf_count; leaf++) {
    memcpy(element->leaves[leaf].shape, inner_shape(array, leaf), inner_shape_bytes(array, leaf));
    i64 bytes = rt_leaf_bytes(element, leaf);
    if (bytes > 0) memcpy(rt_make_room(element, leaf), (u8 *)array->leaves[leaf].data + position * bytes, bytes);
  }
  return element;
}

void rt_set_element(rt_object *array, const i64 *indices, const rt_object *element) {
  put_element(array, element_position(array, indices), element);
}
