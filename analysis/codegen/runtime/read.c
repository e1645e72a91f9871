// Reads values in Futhark's text and binary formats.

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "values.h"

// The shape of a binary value may lie, so its block grows with the bytes that really come, from this size.
enum { FIRST_READ = 1 << 16 };
// The size of a dimension of which no row has ended yet.
enum { UNKNOWN = -1 };

typedef struct {
  const rt_port *port;
  rt_value *value;
  i64 count;
  // Whether one of its integers was out of range.
  boolean has_warned;
  // A block that holds the last word.
  char *word;
} reader;

static FILE *input_file;

__attribute__((noreturn, format(RT_PRINTF, 2, 3))) static void reject(const reader *r, const char *format, ...) {
  char reason[256], brackets[2 * RT_MAX_RANK + 1] = "";
  va_list args;
  va_start(args, format);
  vsnprintf(reason, sizeof reason, format, args);
  va_end(args);
  for (int dimension = 0; dimension < r->port->rank && dimension < RT_MAX_RANK; dimension++)
    strcat(brackets, "[]");
  rt_fail("cannot read the argument `%s` of type %s%s: %s", r->port->name, brackets,
          rt_types[r->port->type].name, reason);
}

// After a `-`: skips the rest of the comment, if that starts one.
static boolean skip_comment(void) {
  int c = getc_unlocked(input_file);
  if (c != '-') return ungetc(c, input_file), 0;
  while (c != '\n' && c != EOF) c = getc_unlocked(input_file);
  return 1;
}

// Telling a comment from a minus sign takes two bytes, and `ungetc` only promises to hold one.
static boolean holds_minus;

// The next byte that is not white space, a comment or a byte-order mark. It stays unread.
static int peek(void) {
  while (!holds_minus) {
    int c = getc_unlocked(input_file);
    if (c == '-') {
      holds_minus = !skip_comment();
    } else if (c == 0xef) {
      if (getc_unlocked(input_file) != 0xbb || getc_unlocked(input_file) != 0xbf) rt_fail("the input has a stray byte 0xef");
    } else if (!isspace(c)) {
      return ungetc(c, input_file);
    }
  }
  return '-';
}

static boolean accept(char wanted) {
  return peek() == wanted && getc_unlocked(input_file) == wanted;
}

__attribute__((noreturn)) static void reject_next(const reader *r, const char *wanted) {
  int c = peek();
  if (c == EOF) reject(r, "expected %s, but the input has ended", wanted);
  reject(r, isprint(c) ? "expected %s, but found `%c`" : "expected %s, but found the byte 0x%02x", wanted, c);
}

static void expect(const reader *r, char wanted) {
  if (!accept(wanted)) reject_next(r, (char[]){'`', wanted, '`', 0});
}

// Reads a number or a name, without its underscores. The next call overwrites it.
static const char *read_word(reader *r, const char *wanted) {
  char *word = r->word;
  i64 length = 0;
  if (peek() == '-') word[length++] = '-';
  holds_minus = 0;
  for (;;) {
    int c = getc_unlocked(input_file);
    boolean may_be_sign = length == 0 || strchr("eEpP", word[length - 1]);
    if (c == '_' && length > 0) continue;
    if (!isalnum(c) && c != '.' && !(may_be_sign && (c == '+' || c == '-'))) {
      ungetc(c, input_file);
      break;
    }
    if (c == '-' && skip_comment()) break;
    word = r->word = rt_grow(word, length + 2, 1);
    word[length++] = c;
  }
  if (length == 0) reject_next(r, wanted);
  word[length] = 0;
  return word;
}

static boolean is_suffix(const char *text, rt_type type) {
  return !*text || !strcmp(text, rt_types[type].name);
}

// Hexadecimal and binary digits spell bits, so `0xff` is in the range of an `i8`.
static boolean parse_integer(const char *word, rt_type type, rt_scalar *scalar, boolean *wraps) {
  boolean negative = *word == '-';
  const char *digits = word + (negative || *word == '+');
  int base = digits[0] != '0' ? 10 : tolower(digits[1]) == 'x' ? 16 : tolower(digits[1]) == 'b' ? 2 : 10;
  if (base != 10) digits += 2;
  // `strtoull` would take a sign or a second prefix.
  if (!isxdigit(digits[0]) || tolower(digits[1]) == (base == 16 ? 'x' : 'b')) return 0;
  char *end;
  errno = 0;
  u64 magnitude = strtoull(digits, &end, base), greatest = (u64)-1 >> (64 - 8 * rt_types[type].size);
  // The low bytes come first, so this sets the narrower members too.
  scalar->i64 = negative ? -magnitude : magnitude;
  if (type >= RT_U8) *wraps = magnitude > (negative ? 0 : greatest);
  else *wraps = magnitude > (negative ? greatest / 2 + 1 : base == 10 ? greatest / 2 : greatest);
  return end != digits && !errno && is_suffix(end, type);
}

static boolean parse_float(const char *word, rt_type type, rt_scalar *scalar) {
  const char *digits = word + (*word == '-' || *word == '+');
  char *end = "";
  f64 value;
  if (isdigit(*digits) || *digits == '.') {
    value = type == RT_F32 ? strtof(word, &end) : rt_strtod(word, &end);
  } else {
    if (!strncmp(digits, rt_types[type].name, 3) && digits[3] == '.') digits += 4;
    if (!strcasecmp(digits, "nan")) value = NAN;
    else if (!strcasecmp(digits, "inf") || !strcasecmp(digits, "infinity")) value = *word == '-' ? -INFINITY : INFINITY;
    else return 0;
  }
  if (type == RT_F16) scalar->f16 = rt_to_half(value);
  else if (type == RT_F32) scalar->f32 = value;
  else scalar->f64 = value;
  return is_suffix(end, type);
}

static rt_scalar read_scalar(reader *r) {
  rt_type type = r->port->type;
  rt_scalar scalar = {.i64 = 0};
  if (type == RT_UNIT) {
    expect(r, '(');
    expect(r, ')');
    return scalar;
  }
  const char *word = read_word(r, "a scalar");
  if (type == RT_BOOL) scalar.boolean = !strcmp(word, "true");
  boolean wraps = 0;
  boolean valid = type == RT_BOOL  ? scalar.boolean || !strcmp(word, "false")
                  : type >= RT_F16 ? parse_float(word, type, &scalar)
                                   : parse_integer(word, type, &scalar, &wraps);
  if (!valid) reject(r, "`%.80s` is not a value of type %s", word, rt_types[type].name);
  if (wraps && !r->has_warned) {
    r->has_warned = 1;
    fprintf(stderr, "Warning: `%.80s` in the argument `%s` is out of range, and is read as ", word, r->port->name);
    rt_write_text(stderr, type, 0, NULL, &scalar);
    fputc('\n', stderr);
  }
  return scalar;
}

static void read_rows(reader *r, int dimension) {
  rt_value *value = r->value;
  if (dimension == r->port->rank) {
    int size = rt_types[r->port->type].size;
    rt_scalar element = read_scalar(r);
    value->block = rt_grow(value->block, r->count + 1, size);
    memcpy((char *)value->block + r->count++ * size, &element, size);
    return;
  }
  expect(r, '[');
  i64 length = 0;
  for (boolean goes_on = 1; goes_on && peek() != ']'; goes_on = accept(',')) {
    read_rows(r, dimension + 1);
    length++;
  }
  if (!accept(']')) reject_next(r, "`,` or `]`");
  if (value->shape[dimension] != UNKNOWN && value->shape[dimension] != length)
    reject(r, "its rows have different lengths, %lld and %lld", (long long)value->shape[dimension], (long long)length);
  value->shape[dimension] = length;
}

// The dimensions inside an empty row have size 0.
static void read_array(reader *r) {
  i64 *shape = r->value->shape;
  for (int dimension = 0; dimension < r->port->rank; dimension++) shape[dimension] = UNKNOWN;
  read_rows(r, 0);
  for (int dimension = 0; dimension < r->port->rank; dimension++)
    if (shape[dimension] == UNKNOWN) shape[dimension] = 0;
}

static void read_empty(reader *r) {
  const char *word = read_word(r, "`[` or `empty`");
  if (strcmp(word, "empty")) reject(r, "expected `[` or `empty`, but found `%.80s`", word);
  expect(r, '(');
  for (int dimension = 0; dimension < r->port->rank; dimension++) {
    rt_scalar size;
    boolean wraps;
    expect(r, '[');
    word = read_word(r, "a size");
    if (!parse_integer(word, RT_I64, &size, &wraps) || wraps || size.i64 < 0) reject(r, "`%.80s` is not a size", word);
    r->value->shape[dimension] = size.i64;
    expect(r, ']');
  }
  word = read_word(r, "the type of the elements");
  if (strcmp(word, rt_types[r->port->type].name)) reject(r, "its elements have type %.80s", word);
  expect(r, ')');
  if (rt_count(r->port->rank, r->value->shape) != 0) reject(r, "`empty` needs a dimension of size 0");
}

static void read_bytes(const reader *r, void *bytes, i64 count) {
  if (fread(bytes, 1, count, input_file) != (size_t)count) reject(r, "the binary value is cut short");
}

static void *read_block(const reader *r, i64 count) {
  void **block = &r->value->block;
  *block = rt_alloc(0, 1);
  for (i64 done = 0, next; done < count; done = next) {
    next = rt_min(count, done == 0 ? FIRST_READ : 2 * done);
    *block = rt_grow(*block, next, 1);
    read_bytes(r, (char *)*block + done, next - done);
  }
  return *block;
}

static void read_binary(const reader *r) {
  rt_value *value = r->value;
  int rank = r->port->rank, size = rt_types[r->port->type].size;
  u8 version_and_rank[2];
  char type[5] = "", expected_type[5];
  read_bytes(r, version_and_rank, 2);
  if (version_and_rank[0] != RT_BINARY_VERSION)
    reject(r, "the binary format has version %d, not %d", version_and_rank[0], RT_BINARY_VERSION);
  read_bytes(r, type, 4);
  rt_binary_name(r->port->type, expected_type);
  if (version_and_rank[1] != rank || strcmp(type, expected_type)) {
    for (int index = 0; index < 4; index++) type[index] = isprint((u8)type[index]) ? type[index] : '?';
    reject(r, "the binary value has rank %d and elements of type %s", version_and_rank[1], type + strspn(type, " "));
  }
  read_bytes(r, value->shape, rank * sizeof(i64));
  for (int dimension = 0; dimension < rank; dimension++)
    if (value->shape[dimension] < 0) reject(r, "the binary value has a negative size");
  i64 count = rt_count(rank, value->shape);
  u8 *bytes = rank == 0 ? (void *)&value->scalar : read_block(r, rt_times(count, size));
  if (rank == 0) read_bytes(r, bytes, size);
  if (r->port->type >= RT_BOOL)
    for (i64 index = 0; index < count; index++) bytes[index] = r->port->type == RT_BOOL && bytes[index] != 0;
}

void rt_read_from(FILE *file) {
  input_file = file;
  holds_minus = 0;
}

void rt_read(const rt_port *port, rt_value *value) {
  reader r = {port, value, 0, 0, rt_alloc(2, 1)};
  if (accept('b')) {
    read_binary(&r);
  } else if (port->rank == 0) {
    value->scalar = read_scalar(&r);
  } else {
    value->block = rt_alloc(0, 1);
    if (peek() == '[') read_array(&r);
    else read_empty(&r);
  }
  value->data = value->block;
  rt_release(r.word);
}

boolean rt_input_has_ended(void) {
  return peek() == EOF;
}
