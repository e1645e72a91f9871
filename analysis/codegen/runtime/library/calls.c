// Calls an entry point with values of the API.

#include "library.h"

// A leaf that an entry point reads or writes.
typedef struct {
  rt_object *object;
  int leaf;
} passed_leaf;

typedef struct {
  int count;
  passed_leaf *leaves;
  rt_value *values;
} passed_row;

// A `()` is neither read nor written.
static passed_row flatten_objects(int object_count, rt_object *const *objects) {
  i64 most = 0;
  for (int index = 0; index < object_count; index++) most += objects[index]->type->leaf_count;
  passed_row row = {0, rt_alloc(most, sizeof(passed_leaf)), rt_alloc(most, sizeof(rt_value))};
  for (int index = 0; index < object_count; index++) {
    rt_object *object = objects[index];
    for (int leaf = 0; leaf < object->type->leaf_count; leaf++) {
      if (object->type->leaves[leaf].type == RT_UNIT && object->type->leaves[leaf].rank == 0) continue;
      row.leaves[row.count] = (passed_leaf){object, leaf};
      row.values[row.count++] = object->leaves[leaf];
    }
  }
  return row;
}

static rt_value *value_in_object(passed_leaf passed) {
  return &passed.object->leaves[passed.leaf];
}

static boolean is_array_leaf(passed_leaf passed) {
  return passed.object->type->leaves[passed.leaf].rank > 0;
}

// Makes an array that the program returned fit for the caller to keep.
static void take_over_array(passed_leaf output, const passed_row *inputs) {
  rt_value *value = value_in_object(output);
  for (int index = 0; value->block && index < inputs->count; index++) {
    if (value->block == inputs->values[index].block) {
      value->block = value_in_object(inputs->leaves[index])->block;
      return;
    }
  }
  if (rt_is_in_running_heap(value->block)) return;
  // It is a constant or a literal, and the caller may consume what it gets.
  const void *elements = value->data;
  i64 bytes = rt_leaf_bytes(output.object, output.leaf);
  void *copy = rt_make_room(output.object, output.leaf);
  if (bytes > 0) memcpy(copy, elements, bytes);
}

typedef struct {
  const rt_entry *entry;
  passed_row inputs, outputs;
} flat_call;

static void run_flat_call(void *data) {
  const flat_call *call = data;
  // The program counts its references on stand-ins, so a failure leaves no wrong count behind.
  for (int index = 0; index < call->inputs.count; index++)
    if (is_array_leaf(call->inputs.leaves[index])) call->inputs.values[index].block = rt_alloc(0, 1);
  call->entry->run(call->inputs.values, call->outputs.values);
  for (int index = 0; index < call->outputs.count; index++) {
    passed_leaf output = call->outputs.leaves[index];
    *value_in_object(output) = call->outputs.values[index];
    if (is_array_leaf(output)) take_over_array(output, &call->inputs);
  }
}

rt_object **rt_call(int entry, rt_object *const *arguments) {
  const rt_signature *signature = &rt_signatures[entry];
  rt_object **results = rt_alloc(signature->output_count, sizeof *results);
  for (int index = 0; index < signature->output_count; index++) results[index] = rt_new_object(signature->outputs[index].type);
  flat_call call = {&rt_entries[entry], flatten_objects(signature->input_count, arguments),
                    flatten_objects(signature->output_count, results)};
  rt_run(run_flat_call, &call);
  return results;
}
