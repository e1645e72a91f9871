// What the generated functions of a library call. Each is one request.
//
// A caller's value comes as a pointer to a scalar or to an object. It goes back through a pointer to a scalar, or to a
// pointer to an object.

#include "library.h"

// A program needs only some of these.
#define RT_API __attribute__((unused)) static

// A wrong use of a value has an error code that a failure of the program has not.
RT_API int rt_api_misuse(int status) {
  return status == FUTHARK_PROGRAM_ERROR ? 1 : status;
}

static rt_object *take_in(const rt_api_type *type, const void *value) {
  if (!value) rt_fail("a null pointer stands for a value of type %s", type->name);
  if (type->kind != RT_PRIMITIVE) return (rt_object *)value;
  rt_object *scalar = rt_new_object(type);
  memcpy(rt_leaf_data(scalar, 0), value, rt_leaf_bytes(scalar, 0));
  return scalar;
}

static void hand_out(void *out, rt_object *object) {
  if (object->type->kind == RT_PRIMITIVE) {
    memcpy(out, rt_leaf_data(object, 0), rt_leaf_bytes(object, 0));
  } else {
    rt_keep(object);
    memcpy(out, &object, sizeof object);
  }
}

static void call_entry_for_caller(int entry, void *const *outs, const void *const *values) {
  const rt_signature *signature = &rt_signatures[entry];
  rt_object **arguments = rt_alloc(signature->input_count, sizeof *arguments);
  for (int index = 0; index < signature->input_count; index++) arguments[index] = take_in(signature->inputs[index].type, values[index]);
  rt_object **results = rt_call(entry, arguments);
  for (int index = 0; index < signature->output_count; index++) hand_out(outs[index], results[index]);
}

RT_API int rt_api_call(struct futhark_context *context, int entry, void *const *outs, const void *const *values) {
  RT_REQUEST(context, call_entry_for_caller(entry, outs, values));
}

RT_API int rt_api_free(struct futhark_context *context, void *object) {
  RT_REQUEST(context, if (object) rt_drop(object));
}

// Arrays.

static rt_object *array_of_scalars(const rt_api_type *type, const i64 *shape, const void *data, boolean borrows) {
  rt_object *array = rt_new_array(type, shape);
  i64 bytes = rt_leaf_bytes(array, 0);
  if (bytes > 0 && !data) rt_fail("a null pointer stands for the elements of an array of type %s", type->name);
  if (borrows && data) array->leaves[0].data = (void *)data;
  else if (bytes > 0) memcpy(rt_make_room(array, 0), data, bytes);
  return array;
}

RT_API int rt_api_new(struct futhark_context *context, void *out, const rt_api_type *type, const i64 *shape, const void *data,
                      boolean borrows) {
  RT_REQUEST(context, hand_out(out, array_of_scalars(type, shape, data, borrows)));
}

RT_API void *rt_api_data(const void *array) {
  return rt_leaf_data(array, 0);
}

RT_API const i64 *rt_api_shape(const void *array) {
  return ((const rt_object *)array)->leaves[0].shape;
}

RT_API int rt_api_values(const void *array, void *data) {
  i64 bytes = rt_leaf_bytes(array, 0);
  if (bytes > 0) memmove(data, rt_leaf_data(array, 0), bytes);
  return FUTHARK_SUCCESS;
}

RT_API int rt_api_index(struct futhark_context *context, void *out, const rt_api_type *type, const void *array, const i64 *indices) {
  RT_REQUEST(context, hand_out(out, rt_get_element(take_in(type, array), indices)));
}

RT_API int rt_api_set(struct futhark_context *context, const rt_api_type *type, void *array, const i64 *indices, const void *element) {
  RT_REQUEST(context, rt_set_element(take_in(type, array), indices, take_in(type->element, element)));
}

// `values` is a C array of scalars, or of pointers to objects.
static rt_object *gather_for_caller(const rt_api_type *type, const i64 *shape, const void *values) {
  i64 count = rt_count(type->rank, shape);
  rt_object **elements = rt_alloc(count, sizeof *elements);
  for (i64 index = 0; index < count; index++) {
    const void *value = (const u8 *)values + index * rt_types[type->leaves[0].type].size;
    if (type->element->kind != RT_PRIMITIVE) memcpy(&value, (const u8 *)values + index * sizeof value, sizeof value);
    elements[index] = take_in(type->element, value);
  }
  return rt_gather(type, shape, elements);
}

RT_API int rt_api_gather(struct futhark_context *context, void *out, const rt_api_type *type, const i64 *shape, const void *values) {
  RT_REQUEST(context, hand_out(out, gather_for_caller(type, shape, values)));
}

// Records and sums.

static rt_object *construct_for_caller(const rt_api_type *type, int variant, const void *const *values) {
  const rt_variant *form = &type->variants[variant];
  rt_object **members = rt_alloc(form->member_count, sizeof *members);
  for (int index = 0; index < form->member_count; index++) members[index] = take_in(form->members[index].type, values[index]);
  return rt_construct(type, variant, members);
}

RT_API int rt_api_construct(struct futhark_context *context, void *out, const rt_api_type *type, int variant, const void *const *values) {
  RT_REQUEST(context, hand_out(out, construct_for_caller(type, variant, values)));
}

RT_API int rt_api_project(struct futhark_context *context, void *out, const rt_api_type *type, const void *record, int field) {
  RT_REQUEST(context, hand_out(out, rt_project(take_in(type, record), 0, field)));
}

static void destruct_for_caller(void *const *outs, const rt_object *sum, int variant) {
  const rt_variant *wanted = &sum->type->variants[variant], *actual = &sum->type->variants[rt_variant_of(sum)];
  if (actual != wanted) rt_fail("the value of type %s is a #%s, not a #%s", sum->type->name, actual->name, wanted->name);
  rt_object **payloads = rt_alloc(wanted->member_count, sizeof *payloads);
  for (int index = 0; index < wanted->member_count; index++) payloads[index] = rt_project(sum, variant, index);
  for (int index = 0; index < wanted->member_count; index++) hand_out(outs[index], payloads[index]);
}

RT_API int rt_api_destruct(struct futhark_context *context, void *const *outs, const rt_api_type *type, const void *sum, int variant) {
  RT_REQUEST(context, destruct_for_caller(outs, take_in(type, sum), variant));
}

// Opaque values as bytes.

static void store_for_caller(const rt_object *object, void **bytes, size_t *size) {
  i64 needed = rt_stored_size(object);
  if (size) *size = needed;
  if (!bytes) return;
  if (!*bytes && !(*bytes = malloc(needed))) {
    rt_blame_memory();
    rt_fail("out of memory: cannot store %lld bytes", (long long)needed);
  }
  rt_store(object, *bytes);
}

RT_API int rt_api_store(struct futhark_context *context, const rt_api_type *type, const void *object, void **bytes, size_t *size) {
  RT_REQUEST(context, store_for_caller(take_in(type, object), bytes, size));
}

RT_API int rt_api_restore(struct futhark_context *context, void *out, const rt_api_type *type, const void *bytes) {
  RT_REQUEST(context, hand_out(out, rt_restore(type, bytes)));
}
