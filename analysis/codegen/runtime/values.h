// What the parts of the runtime share.
#pragma once

#include <string.h>

#include "platform.h"

enum { RT_BINARY_VERSION = 2, RT_MAX_RANK = 255 };

static const struct {
  const char *name;
  int size;
} rt_types[] = {{"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8}, {"u8", 1},   {"u16", 2}, {"u32", 4},
                {"u64", 8}, {"f16", 2}, {"f32", 4}, {"f64", 8}, {"bool", 1}, {"unit", 1}};

// The four letters that name a type in the binary format, where Futhark has a `bool` stand for a `unit`.
static inline void rt_binary_name(rt_type type, char name[5]) {
  snprintf(name, 5, "%4s", rt_types[type == RT_UNIT ? RT_BOOL : type].name);
}

static inline void rt_require_binary_rank(int rank) {
  if (rank > RT_MAX_RANK) rt_fail("the binary format cannot hold an array of rank %d", rank);
}

static inline i64 rt_count(int rank, const i64 *shape) {
  i64 count = 1;
  for (int dimension = 0; dimension < rank; dimension++) count = rt_times(count, shape[dimension]);
  return count;
}

// Makes the next two functions read this file, from where it stands.
void rt_read_from(FILE *file);
// Reads a value, as text or binary. `value->shape` has room for the port's rank.
void rt_read(const rt_port *port, rt_value *value);
// Whether the input has only white space and comments left.
boolean rt_input_has_ended(void);

void rt_write_text(FILE *file, rt_type type, int rank, const i64 *shape, const void *data);
void rt_write_binary(FILE *file, rt_type type, int rank, const i64 *shape, const void *data);

// Returns whether any parameter has this name.
static inline boolean rt_set_params_called(rt_param *params, const char *name, i64 value) {
  boolean is_known = 0;
  for (rt_param *param = params; param->name; param++) {
    boolean is_own = !strcmp(param->name, name) || !strcmp(param->short_name, name);
    boolean is_default = !strncmp(name, "default_", 8) && !strcmp(name + 8, param->class);
    if (is_own || (is_default && !param->is_set)) param->value = value;
    param->is_set |= is_own;
    is_known |= is_own || is_default;
  }
  return is_known;
}

boolean rt_parse_i64(const char *text, i64 *value);
// Takes NAME=VALUE.
void rt_set_param(char *assignment);
void rt_load_tuning(const char *path);
void rt_print_params(const char *indent);
