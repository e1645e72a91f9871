// All that generated code sees of the runtime. It includes no other header, so it is quick to compile.
#pragma once

typedef __INT8_TYPE__ i8;
typedef __INT16_TYPE__ i16;
typedef __INT32_TYPE__ i32;
typedef __INT64_TYPE__ i64;
typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef float f32;
typedef double f64;
// The bits of a half-precision float. Operations widen it, and round their result.
typedef u16 f16;
// Not `_Bool`, since copying an element of `scratch` must be defined whatever it holds.
typedef u8 boolean;
typedef u8 unit;

#if defined(__MINGW32__) && !defined(__clang__)
#define RT_PRINTF gnu_printf
#else
#define RT_PRINTF printf
#endif

// An executable prints `Error: ` and the message, and exits with status 1. A library returns them to its caller.
__attribute__((noreturn, cold, format(RT_PRINTF, 1, 2))) void rt_fail(const char *format, ...);

// Memory. A block is named by the address of its first element. It starts with one reference.
// The null block stands for memory that outlives its users, and is not counted.

__attribute__((malloc, returns_nonnull)) void *rt_alloc(i64 count, i64 element_size);
void rt_retain(void *block);
void rt_release(void *block);
// Gives up `block`, which has no other reference, for one with the same contents and room for `count` elements.
void *rt_grow(void *block, i64 count, i64 element_size);
// The product of two sizes. One that is too large to allocate stays so.
i64 rt_times(i64 x, i64 y);

// Scalars.

#define RT_PI 3.14159265358979323846

__attribute__((const)) f32 rt_from_half(f16 x);
__attribute__((const)) f16 rt_to_half(f32 x);
__attribute__((const)) f16 rt_next_half(f16 from, f16 towards);

// C leaves a divisor of 0 undefined, and one of -1 under the least integer.
#define RT_DIVISIONS(bits, S, U)                                                           \
  static inline U rt_divisor##bits(U y) {                                                  \
    if (y == 0) rt_fail("division by zero");                                               \
    return y;                                                                              \
  }                                                                                        \
  static inline U rt_udiv##bits(U x, U y) { return x / rt_divisor##bits(y); }              \
  static inline U rt_umod##bits(U x, U y) { return x % rt_divisor##bits(y); }              \
  static inline S rt_squot##bits(S x, S y) {                                               \
    return y == -1 ? (S)-(U)x : x / (S)rt_divisor##bits(y);                                \
  }                                                                                        \
  static inline S rt_srem##bits(S x, S y) { return y == -1 ? 0 : x % (S)rt_divisor##bits(y); } \
  static inline S rt_sdiv##bits(S x, S y) {                                                \
    return rt_squot##bits(x, y) - (rt_srem##bits(x, y) != 0 && (x < 0) != (y < 0));        \
  }                                                                                        \
  static inline S rt_smod##bits(S x, S y) {                                                \
    S rest = rt_srem##bits(x, y);                                                          \
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;                           \
  }
RT_DIVISIONS(32, i32, u32)
RT_DIVISIONS(64, i64, u64)

static inline u64 rt_pow(u64 base, u64 exponent) {
  u64 power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base)
    if (exponent & 1) power *= base;
  return power;
}

static inline i32 rt_fptosi32(f64 x) { return x >= -0x1p31 && x < 0x1p31 ? (i32)x : 0; }
static inline i64 rt_fptosi64(f64 x) { return x >= -0x1p63 && x < 0x1p63 ? (i64)x : 0; }
static inline u64 rt_fptoui(f64 x) { return x >= 0x1p63 && x < 0x1p64 ? (u64)x : (u64)rt_fptosi64(x); }

typedef union {
  i8 i8;
  i16 i16;
  i32 i32;
  i64 i64;
  f16 f16;
  f32 f32;
  f64 f64;
  boolean boolean;
  unit unit;
} rt_scalar;

// Loops.

static inline i64 rt_min(i64 x, i64 y) { return x < y ? x : y; }

// Precedes a loop in which no iteration touches memory that another writes.
#ifdef __clang__
#define RT_INDEPENDENT
#else
#define RT_INDEPENDENT _Pragma("GCC ivdep")
#endif

i64 rt_many_chunks(i64 width, f64 work, i64 min_work, f64 copied, boolean has_inner);

// How many chunks to split a loop into. Each but the first needs a copy of `copied` elements, and `has_inner`
// says whether there are loops inside that could be shared instead.
static inline i64 rt_chunks(i64 width, f64 work, i64 min_work, f64 copied, boolean has_inner) {
  return width < 2 || work < min_work ? 1 : rt_many_chunks(width, work, min_work, copied, has_inner);
}

static inline i64 rt_chunk_start(i64 chunk, i64 chunks, i64 width) {
  return chunk == 0 ? 0 : chunk == chunks ? width : width / chunks * chunk + rt_min(chunk, width % chunks);
}

// Starts a function that must not be inlined: a chunk, which has two callers, or a piece of a huge body.
#define RT_APART static __attribute__((noinline)) void

// Calls a function for each chunk, on all threads. A library has its own version, so nothing else may start threads.
#define RT_SHARE(chunks, function, ...)                                    \
  if ((chunks) == 1) {                                                     \
    function(0, __VA_ARGS__);                                              \
  } else if ((chunks) > 1) {                                               \
    _Pragma("omp parallel for schedule(dynamic)")                          \
    for (i64 chunk = 0; chunk < (chunks); chunk++) function(chunk, __VA_ARGS__); \
  }

// Entry points.

typedef enum {
  RT_I8, RT_I16, RT_I32, RT_I64, RT_U8, RT_U16, RT_U32, RT_U64, RT_F16, RT_F32, RT_F64, RT_BOOL, RT_UNIT
} rt_type;

// Describes an input or output.
typedef struct {
  const char *name;
  rt_type type;
  int rank;
  boolean consumed;
} rt_port;

// A scalar, or an array in row-major order with a reference to its block.
typedef struct {
  rt_scalar scalar;
  void *data, *block;
  i64 *shape;
} rt_value;

typedef struct {
  const char *name;
  void (*run)(const rt_value *inputs, rt_value *outputs);
  const rt_port *inputs, *outputs;
} rt_entry;

typedef struct {
  // The name has that of its function before it, as in the compiler's tuning files. The short one is the dump's.
  const char *name, *short_name, *class;
  i64 value;
  boolean is_set;
} rt_param;

// The blocks that `width` threads need: at least 1, and at most `most`.
static inline i64 rt_block_count(i64 width, i64 block_size, i64 most) {
  i64 needed = width <= 0 ? 1 : rt_sdiv64(width - 1, block_size) + 1;
  return most < 1 ? 1 : needed < most ? needed : most;
}

__attribute__((noreturn, cold)) static inline void rt_wrong_size(const char *argument, int dimension, i64 actual, i64 expected) {
  rt_fail("the argument `%s` has size %lld in dimension %d, but its type needs %lld", argument,
          (long long)actual, dimension + 1, (long long)expected);
}

// Prints a labelled value to standard error.
void rt_trace(const char *label, rt_type type, int rank, const i64 *shape, const void *data);

// Generated code defines these. Each list, and each list of ports, ends with a null name.
extern const rt_entry rt_entries[];
extern rt_param rt_params[];
// A library frees the constants' blocks itself, and may compute them again.
void rt_compute_constants(void);
void rt_release_constants(void);
