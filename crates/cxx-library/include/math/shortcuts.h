// What a call in a program may do in place of calling the device library, given its options and its constants.
//
// Under relaxed math, these functions of `float` are the hardware's approximations, as OpenCL allows.
#pragma once

#include "names.h"

#define UNLESS_RELAXED(name, parameters, arguments, relaxed)                   \
  float __accurate_##name parameters __asm__("__ocml_" #name "_f32");          \
  float __shortcut_##name parameters {                                         \
    if (__builtin_relaxed_math()) return relaxed;                              \
    else return __accurate_##name arguments;                                 \
  }
#define NATIVE_IF_RELAXED(name) UNLESS_RELAXED(name, (float x), (x), __builtin_native_##name(x))

NATIVE_IF_RELAXED(sin)
NATIVE_IF_RELAXED(cos)
UNLESS_RELAXED(tan, (float x), (x), __builtin_native_divide(__builtin_native_sin(x), __builtin_native_cos(x)))
UNLESS_RELAXED(sincos, (float x, __private float *cosine), (x, cosine),
               (*cosine = __builtin_native_cos(x), __builtin_native_sin(x)))
UNLESS_RELAXED(powr, (float x, float y), (x, y), __builtin_native_pow(x, y))
UNLESS_RELAXED(pown, (float x, int n), (x, n), __relaxed_pown(x, n))
UNLESS_RELAXED(rootn, (float x, int n), (x, n),
               n & 1 ? __builtin_copysignf(__builtin_native_pow(__builtin_fabsf(x), __builtin_native_divide(1.0f, (float)n)), x)
                     : __builtin_native_pow(x, __builtin_native_divide(1.0f, (float)n)))

// The builtins of these are accurate, so they need no library either way.
#define BUILTIN_OR_NATIVE(name) \
  float __shortcut_##name(float x) { return __builtin_relaxed_math() ? __builtin_native_##name(x) : __builtin_elementwise_##name(x); }
EXPONENTIAL(BUILTIN_OR_NATIVE)

// A constant exponent that is this small is cheaper as multiplications.
#define MAX_MULTIPLIED 16

float __relaxed_pown(float x, int n) {
  if (__builtin_constant_p(n) && n >= -MAX_MULTIPLIED && n <= MAX_MULTIPLIED) return __builtin_powif(x, n);
  return __builtin_copysignf(__builtin_native_pow(__builtin_fabsf(x), (float)n), n & 1 ? x : 0.0f);
}

float __relaxed_pow(float x, float y) {
  if (__builtin_constant_p(y) && y == 0.5f) return __builtin_native_sqrt(x);
  if (__builtin_constant_p(y) && __builtin_fabsf(y) <= MAX_MULTIPLIED && y == (int)y) return __relaxed_pown(x, y);
  float magnitude = __builtin_native_pow(__builtin_fabsf(x), y), halved = 0.5f * y;
  bool is_odd = halved - __builtin_floorf(halved) == 0.5f;
  return __builtin_copysignf(magnitude, is_odd ? x : 0.0f);
}

float __accurate_pow(float, float) __asm__("__ocml_pow_f32");
double __accurate_pow(double, double) __asm__("__ocml_pow_f64");

// A square is one multiplication, which rounds correctly.

float __shortcut_pow(float x, float y) {
  if (__builtin_constant_p(y) && y == 2) return x * x;
  else if (__builtin_relaxed_math()) return __relaxed_pow(x, y);
  else return __accurate_pow(x, y);
}

double __shortcut_pow(double x, double y) {
  if (__builtin_constant_p(y) && y == 2) return x * x;
  else return __accurate_pow(x, y);
}
