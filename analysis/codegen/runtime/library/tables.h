// Describes the types and entry points of a library, so that one set of functions serves them all.
#pragma once

#include "frames.h"

// A value of any type is a row of leaves, which are scalars and arrays of scalars.
typedef struct {
  rt_type type;
  int rank;
} rt_leaf;

// A field or a payload, with the positions of its leaves among those of the whole.
typedef struct {
  const char *name;
  const struct rt_api_type *type;
  const int *positions;
} rt_member;

typedef struct {
  const char *name;
  int member_count;
  const rt_member *members;
} rt_variant;

typedef enum { RT_PRIMITIVE, RT_ARRAY, RT_RECORD, RT_SUM, RT_OPAQUE } rt_kind;

typedef struct rt_api_type {
  const char *name;
  rt_kind kind;
  int leaf_count;
  const rt_leaf *leaves;
  // A record, and an array of records, has one variant. If there are more, the first leaf tells them apart.
  int variant_count;
  const rt_variant *variants;
  // Each leaf of an array is that of its element, with `rank` dimensions before it.
  int rank;
  const struct rt_api_type *element;
} rt_api_type;

typedef struct {
  const rt_api_type *type;
  boolean unique;
} rt_api_port;

typedef struct {
  int input_count;
  const rt_api_port *inputs;
  int output_count;
  const rt_api_port *outputs;
  // Each of these ends with null.
  const char *const *attributes, *const *params;
} rt_signature;

// Generated code defines these. The types end with a null name, and the signatures are those of `rt_entries`.
extern RT_PRIVATE const rt_api_type rt_api_types[];
extern RT_PRIVATE const rt_signature rt_signatures[];
