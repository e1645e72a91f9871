// Writes values in Futhark's text and binary formats.

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "values.h"

static boolean reads_back(const char *text, rt_type type, f64 value) {
  if (type == RT_F32) return strtof(text, NULL) == value;
  f64 read = strtod(text, NULL);
  return (type == RT_F16 ? rt_from_half(rt_to_half(read)) : read) == value;
}

// Adds digits, from the number that the type always holds, until the text gives the same value.
static void write_float(FILE *file, rt_type type, int digits, f64 value) {
  const char *name = rt_types[type].name;
  char text[48];
  if (isnan(value)) {
    fprintf(file, "%s.nan", name);
  } else if (isinf(value)) {
    fprintf(file, "%s%s.inf", value < 0 ? "-" : "", name);
  } else {
    do snprintf(text, sizeof text, "%.*g", digits++, value);
    while (digits <= 17 && !reads_back(text, type, value));
    fprintf(file, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", name);
  }
}

static void write_scalar(FILE *file, rt_type type, const void *data) {
  rt_scalar x = {.i64 = 0};
  memcpy(&x, data, rt_types[type].size);
  switch (type) {
    case RT_I8: fprintf(file, "%di8", x.i8); break;
    case RT_I16: fprintf(file, "%di16", x.i16); break;
    case RT_I32: fprintf(file, "%di32", x.i32); break;
    case RT_I64: fprintf(file, "%lldi64", (long long)x.i64); break;
    case RT_U8:
    case RT_U16:
    case RT_U32:
    case RT_U64: fprintf(file, "%llu%s", (unsigned long long)x.i64, rt_types[type].name); break;
    case RT_F16: write_float(file, type, 3, rt_from_half(x.f16)); break;
    case RT_F32: write_float(file, type, 6, x.f32); break;
    case RT_F64: write_float(file, type, 15, x.f64); break;
    case RT_BOOL: fputs(x.boolean ? "true" : "false", file); break;
    case RT_UNIT: fputs("()", file); break;
  }
}

static void write_brackets(FILE *file, char bracket, int count) {
  while (count-- > 0) fputc(bracket, file);
}

// How many of the innermost dimensions are complete after so many elements.
static int rows_ended(int rank, const i64 *shape, i64 elements) {
  int ended = 0;
  for (; ended < rank && elements % shape[rank - 1 - ended] == 0; ended++) elements /= shape[rank - 1 - ended];
  return ended;
}

void rt_write_text(FILE *file, rt_type type, int rank, const i64 *shape, const void *data) {
  if (rank == 0) {
    write_scalar(file, type, data);
  } else if (rt_count(rank, shape) == 0) {
    fputs("empty(", file);
    for (int dimension = 0; dimension < rank; dimension++) fprintf(file, "[%lld]", (long long)shape[dimension]);
    fprintf(file, "%s)", rt_types[type].name);
  } else {
    i64 count = rt_count(rank, shape);
    write_brackets(file, '[', rank);
    for (i64 position = 0; position < count && !ferror(file); position++) {
      write_scalar(file, type, (const char *)data + position * rt_types[type].size);
      int ended = rows_ended(rank, shape, position + 1);
      write_brackets(file, ']', ended);
      if (ended == rank) break;
      fputs(", ", file);
      write_brackets(file, '[', ended);
    }
  }
}

void rt_write_binary(FILE *file, rt_type type, int rank, const i64 *shape, const void *data) {
  if (rank > RT_MAX_RANK) rt_fail("the binary format cannot hold an array of rank %d", rank);
  char name[5];
  rt_binary_name(type, name);
  fprintf(file, "b%c%c%s", RT_BINARY_VERSION, rank, name);
  fwrite(shape, sizeof(i64), rank, file);
  fwrite(data, rt_types[type].size, rt_count(rank, shape), file);
}

void rt_trace(const char *label, rt_type type, int rank, const i64 *shape, const void *data) {
  flockfile(stderr);
  fprintf(stderr, "%s: ", label);
  rt_write_text(stderr, type, rank, shape, data);
  fputc('\n', stderr);
  funlockfile(stderr);
}
