// The values of the API, and how records and sums are put together and taken apart.

#include "library.h"

rt_object *rt_new_object(const rt_api_type *type) {
  static i64 no_elements;
  i64 bytes = sizeof(rt_object) + type->leaf_count * sizeof(rt_value);
  for (int leaf = 0; leaf < type->leaf_count; leaf++) bytes += type->leaves[leaf].rank * sizeof(i64);
  rt_object *object = memset(rt_alloc(bytes, 1), 0, bytes);
  object->type = type;
  i64 *shape = (i64 *)&object->leaves[type->leaf_count];
  for (int leaf = 0; leaf < type->leaf_count; shape += type->leaves[leaf++].rank) {
    object->leaves[leaf].shape = shape;
    object->leaves[leaf].data = &no_elements;
  }
  return object;
}

void rt_keep(rt_object *object) {
  rt_hold(object);
  for (int leaf = 0; leaf < object->type->leaf_count; leaf++) rt_hold(object->leaves[leaf].block);
}

void rt_drop(rt_object *object) {
  for (int leaf = 0; leaf < object->type->leaf_count; leaf++) rt_let_go(object->leaves[leaf].block);
  rt_let_go(object);
}

void *rt_leaf_data(const rt_object *object, int leaf) {
  const rt_value *value = &object->leaves[leaf];
  return object->type->leaves[leaf].rank == 0 ? (void *)&value->scalar : value->data;
}

i64 rt_leaf_bytes(const rt_object *object, int leaf) {
  const rt_leaf *layout = &object->type->leaves[leaf];
  return rt_times(rt_count(layout->rank, object->leaves[leaf].shape), rt_types[layout->type].size);
}

void *rt_make_room(rt_object *object, int leaf) {
  rt_value *value = &object->leaves[leaf];
  if (object->type->leaves[leaf].rank > 0) value->data = value->block = rt_alloc(rt_leaf_bytes(object, leaf), 1);
  return rt_leaf_data(object, leaf);
}

static void alias_leaf(rt_object *to, int to_leaf, const rt_value *from) {
  i64 *shape = to->leaves[to_leaf].shape;
  to->leaves[to_leaf] = *from;
  to->leaves[to_leaf].shape = memcpy(shape, from->shape, to->type->leaves[to_leaf].rank * sizeof(i64));
}

rt_object *rt_construct(const rt_api_type *type, int variant, rt_object *const *members) {
  rt_object *object = rt_new_object(type);
  // The low bytes come first, so this sets a narrower tag too.
  if (type->variant_count > 1) object->leaves[0].scalar.i64 = variant;
  for (int index = 0; index < type->variants[variant].member_count; index++) {
    const rt_member *member = &type->variants[variant].members[index];
    for (int leaf = 0; leaf < member->type->leaf_count; leaf++)
      alias_leaf(object, member->positions[leaf], &members[index]->leaves[leaf]);
  }
  if (type->kind == RT_ARRAY) rt_require_one_shape(object);
  return object;
}

int rt_variant_of(const rt_object *object) {
  u64 tag = 0, last = object->type->variant_count - 1;
  if (last > 0) memcpy(&tag, rt_leaf_data(object, 0), rt_leaf_bytes(object, 0));
  // Restored bytes may hold any tag, and a `match` takes its last case for those.
  return tag < last ? tag : last;
}

rt_object *rt_project(const rt_object *object, int variant, int index) {
  const rt_member *member = &object->type->variants[variant].members[index];
  rt_object *part = rt_new_object(member->type);
  for (int leaf = 0; leaf < member->type->leaf_count; leaf++) alias_leaf(part, leaf, &object->leaves[member->positions[leaf]]);
  return part;
}
