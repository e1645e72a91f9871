// Writes values in Futhark's text and binary formats.

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "values.h"

static boolean reads_back(const char *text, rt_type type, f64 value) {
  if (type == RT_F32) return strtof(text, NULL) == value;
  f64 read = rt_strtod(text, NULL);
  return (type == RT_F16 ? rt_from_half(rt_to_half(read)) : read) == value;
}

// Takes text such as `1.500e+02`. Only very small and very large numbers keep their exponent.
static void write_laid_out(FILE *file, char *text) {
  char *end = strchr(text, 'e');
  int exponent = atoi(end + 1);
  while (end > text + 1 && (end[-1] == '0' || end[-1] == '.')) end--;
  *end = 0;
  const char *fraction = text[1] ? text + 2 : "", *zeros = "000000000000000";
  int length = strlen(fraction);
  if (exponent < -4 || exponent >= 16) fprintf(file, "%se%d", text, exponent);
  else if (exponent < 0) fprintf(file, "0.%.*s%c%s", -exponent - 1, zeros, text[0], fraction);
  else if (length <= exponent) fprintf(file, "%c%s%.*s.0", text[0], fraction, exponent - length, zeros);
  else fprintf(file, "%c%.*s.%s", text[0], exponent, fraction, fraction + exponent);
}

// Adds digits, from the number that the type always holds, until the text gives the same value. The interpreter takes
// the same steps, and so prints the same text.
static void write_float(FILE *file, rt_type type, int sure_digits, f64 least_normal, f64 value) {
  const char *name = rt_types[type].name;
  if (signbit(value) && !isnan(value)) fputc('-', file);
  value = fabs(value);
  if (isnan(value) || isinf(value)) {
    fprintf(file, "%s.%s", name, isnan(value) ? "nan" : "inf");
    return;
  }
  char text[48];
  int decimals = value < least_normal ? 0 : sure_digits - 1;
  do snprintf(text, sizeof text, "%.*e", decimals++, value);
  while (decimals < 17 && !reads_back(text, type, value));
  write_laid_out(file, text);
  fputs(name, file);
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
    case RT_F16: write_float(file, type, 3, 0x1p-14, rt_from_half(x.f16)); break;
    case RT_F32: write_float(file, type, 6, 0x1p-126, x.f32); break;
    case RT_F64: write_float(file, type, 15, 0x1p-1022, x.f64); break;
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
  rt_require_binary_rank(rank);
  char name[5];
  rt_binary_name(type, name);
  fprintf(file, "b%c%c%s", RT_BINARY_VERSION, rank, name);
  fwrite(shape, sizeof(i64), rank, file);
  fwrite(data, rt_types[type].size, rt_count(rank, shape), file);
}

#ifndef RT_LIBRARY
#define rt_log() stderr
#endif

void rt_trace(const char *label, rt_type type, int rank, const i64 *shape, const void *data) {
  FILE *log = rt_log();
  flockfile(log);
  fprintf(log, "%s: ", label);
  rt_write_text(log, type, rank, shape, data);
  fputc('\n', log);
  funlockfile(log);
}
