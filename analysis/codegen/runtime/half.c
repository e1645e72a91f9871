// Half-precision floats, in software, so that every C compiler and processor gives the same bits.

#include "runtime.h"

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_FRACTION = 0x3ff };
// How a single-precision float differs.
enum { EXTRA_BITS = 13, EXTRA_BIAS = 112 << 23, SINGLE_INFINITY = 0x7f800000, SINGLE_NAN = 0x7fc00000 };

f32 rt_from_half(f16 x) {
  i32 magnitude = x & ~HALF_SIGN;
  rt_scalar wide;
  if (magnitude > HALF_INFINITY) wide.i32 = SINGLE_NAN | magnitude << EXTRA_BITS;
  else if (magnitude == HALF_INFINITY) wide.i32 = SINGLE_INFINITY;
  else if (magnitude > HALF_FRACTION) wide.i32 = (magnitude << EXTRA_BITS) + EXTRA_BIAS;
  else wide.f32 = magnitude * 0x1p-24f;
  return x & HALF_SIGN ? -wide.f32 : wide.f32;
}

f16 rt_to_half(f32 x) {
  rt_scalar magnitude = {.f32 = __builtin_fabsf(x)};
  f16 sign = __builtin_signbit(x) ? HALF_SIGN : 0;
  if (x != x) return sign | HALF_NAN | (magnitude.i32 >> EXTRA_BITS & HALF_FRACTION);
  if (magnitude.f32 >= 0x1p16f) return sign | HALF_INFINITY;
  if (magnitude.f32 < 0x1p-14f) return sign | (f16)__builtin_rintf(magnitude.f32 * 0x1p24f);
  // Adding just under half a step, and one more to an odd value, rounds ties to even.
  i32 bits = magnitude.i32 - EXTRA_BIAS;
  return sign | (bits + (1 << (EXTRA_BITS - 1)) - 1 + (bits >> EXTRA_BITS & 1)) >> EXTRA_BITS;
}

f16 rt_next_half(f16 from, f16 towards) {
  f32 x = rt_from_half(from), y = rt_from_half(towards);
  if (x != x || y != y) return HALF_NAN;
  if (x == y) return towards;
  if (x == 0) return (towards & HALF_SIGN) | 1;
  return (x < y) == (x > 0) ? from + 1 : from - 1;
}
