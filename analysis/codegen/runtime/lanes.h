// Values with a lane for each of several iterations of a loop, in the vector extensions of GCC and Clang.
#pragma once

#include "runtime.h"

#if defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define RT_REGISTER_BYTES 64
#elif defined(__AVX2__)
#define RT_REGISTER_BYTES 32
#else
#define RT_REGISTER_BYTES 16
#endif

#define RT_VECTOR_OF(element, name) typedef element name __attribute__((vector_size(sizeof(element) * RT_LANES), unused))

// Starts a block with as many lanes as a register has room for values of this integer type. A mask has that type.
#define RT_TYPES_OF_LANES(word)                                            \
  enum { RT_LANES = RT_REGISTER_BYTES / sizeof(word) };                    \
  RT_VECTOR_OF(word, vmask); RT_VECTOR_OF(i8, vi8); RT_VECTOR_OF(i16, vi16); \
  RT_VECTOR_OF(i32, vi32); RT_VECTOR_OF(u32, vu32); RT_VECTOR_OF(f32, vf32); \
  RT_VECTOR_OF(i64, vi64); RT_VECTOR_OF(u64, vu64); RT_VECTOR_OF(f64, vf64)

#define RT_MAY_BE_UNUSED __attribute__((unused))

// The first precedes a loop that must not be unrolled. The second is a statement that keeps a loop from being vectorised.
#define RT_ROLLED _Pragma("GCC unroll 1")
#define RT_KEEP_SCALAR __asm__("")

#define RT_AS(type, lanes) __builtin_convertvector(lanes, type)
// A sum with 0 would lose the sign of -0.0.
#define RT_SPLAT(type, scalar) ((scalar) - (type){0})
#define RT_LOAD(type, address) ({ type loaded; __builtin_memcpy(&loaded, address, sizeof loaded); loaded; })
#define RT_STORE(address, lanes) ({ __auto_type stored = lanes; __builtin_memcpy(address, &stored, sizeof stored); })
#define RT_SELECT(type, integers, mask, x, y) \
  ({ integers chosen = RT_AS(integers, mask); (type)(((integers)(x) & chosen) | ((integers)(y) & ~chosen)); })

static const u32 rt_lane_numbers[] RT_MAY_BE_UNUSED = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#define RT_RAMP(bits, first, step) \
  (vi##bits)((u##bits)(first) + RT_AS(vu##bits, RT_LOAD(vu32, rt_lane_numbers)) * (u##bits)(step))

// The lanes whose values the expression gives for each `lane`. cc makes one instruction of that where it can.
#define RT_EACH(type, value)                                               \
  ({                                                                       \
    __typeof__((type){0}[0]) each[RT_LANES];                               \
    RT_ROLLED for (int lane = 0; lane < RT_LANES; lane++) each[lane] = value; \
    RT_LOAD(type, each);                                                   \
  })

// Comparisons by the sign or borrow of a difference.
#define RT_MASK_OF_SIGN(lanes) RT_AS(vmask, (vi64)(lanes) >> 63)
#define RT_IS_NONZERO64(x) RT_MASK_OF_SIGN((vu64)(x) | -(vu64)(x))
#define RT_IS_LESS64(x, y) \
  ({ vu64 left = (vu64)(x), right = (vu64)(y); RT_MASK_OF_SIGN((left & ~right) | (~(left ^ right) & (left - right))); })
#define RT_IS_BELOW64(x, y) \
  ({ vu64 left = (vu64)(x), right = (vu64)(y); RT_MASK_OF_SIGN((~left & right) | (~(left ^ right) & (left - right))); })

#define RT_REGISTER_OF(element) element __attribute__((vector_size(RT_REGISTER_BYTES)))
#if RT_REGISTER_BYTES == 64
#define RT_ANY(mask) (__builtin_ia32_cvtd2mask512((RT_REGISTER_OF(int))(mask)) != 0)
#elif RT_REGISTER_BYTES == 32
#define RT_ANY(mask) (__builtin_ia32_movmskps256((RT_REGISTER_OF(float))(mask)) != 0)
#elif defined(__SSE__)
#define RT_ANY(mask) (__builtin_ia32_movmskps((RT_REGISTER_OF(float))(mask)) != 0)
#else
#define RT_ANY(mask) ({ __auto_type halves = (RT_REGISTER_OF(u64))(mask); (halves[0] | halves[1]) != 0; })
#endif
#define RT_ALL(mask) (!RT_ANY(~(mask)))

// Maths functions: on a register of `f64`s or `f32`s, and on half a register of `f32`s.

#define RT_MATHS_BY_LANE(name, type, params, args, value) RT_EACH(type, value)
#define RT_MATHS_CALL(symbol, type, params, args) ({ extern __attribute__((const)) type symbol params; symbol args; })

// glibc has them all, for x86-64, since the release that added this header. `-lm` links them.
#if defined(__x86_64__) && defined(__linux__) && __has_include(<sys/rseq.h>)
#if RT_REGISTER_BYTES == 64
#define RT_MATHS_F64(name, type, params, args, value) RT_MATHS_CALL(_ZGVeN8##name, type, params, args)
#define RT_MATHS_F32(name, type, params, args, value) RT_MATHS_CALL(_ZGVeN16##name, type, params, args)
#define RT_MATHS_FEW_F32(name, type, params, args, value) RT_MATHS_CALL(_ZGVdN8##name, type, params, args)
#elif RT_REGISTER_BYTES == 32
#define RT_MATHS_F64(name, type, params, args, value) RT_MATHS_CALL(_ZGVdN4##name, type, params, args)
#define RT_MATHS_F32(name, type, params, args, value) RT_MATHS_CALL(_ZGVdN8##name, type, params, args)
#define RT_MATHS_FEW_F32(name, type, params, args, value) RT_MATHS_CALL(_ZGVbN4##name, type, params, args)
#else
#define RT_MATHS_F64(name, type, params, args, value) RT_MATHS_CALL(_ZGVbN2##name, type, params, args)
#define RT_MATHS_F32(name, type, params, args, value) RT_MATHS_CALL(_ZGVbN4##name, type, params, args)
#define RT_MATHS_FEW_F32 RT_MATHS_BY_LANE
#endif
#else
#define RT_MATHS_F64 RT_MATHS_BY_LANE
#define RT_MATHS_F32 RT_MATHS_BY_LANE
#define RT_MATHS_FEW_F32 RT_MATHS_BY_LANE
#endif
