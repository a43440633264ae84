// The functions of C's <math.h>, and those that HIP adds to it, for `float` (`sinf`) and `double` (`sin`).
// It has no overloads and no classification such as `isnan`: those belong to <cmath>.
#pragma once

#include "ocml.h"

#define C_EXACT_UNARY(name)                                 \
  float name##f(float x) { return __builtin_##name##f(x); } \
  double name(double x) { return __builtin_##name(x); }
#define C_EXACT_BINARY(name)                                            \
  float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
  double name(double x, double y) { return __builtin_##name(x, y); }
#define C_EXPONENTIAL(name)                                 \
  float name##f(float x) { return __builtin_##name##f(x); } \
  double name(double x) { return __ocml_##name##_f64(x); }
#define C_RENAMED(name, ocml)                               \
  float name##f(float x) { return __ocml_##ocml##_f32(x); } \
  double name(double x) { return __ocml_##ocml##_f64(x); }
#define C_UNARY(name) C_RENAMED(name, name)
#define C_BINARY(name)                                                  \
  float name##f(float x, float y) { return __ocml_##name##_f32(x, y); } \
  double name(double x, double y) { return __ocml_##name##_f64(x, y); }

// `f` is the suffix of C's names, and `t` that of the device library's.
#define C_IRREGULAR(T, f, t)                                                                                           \
  T fma##f(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }                                               \
  T ldexp##f(T x, int n) { return __builtin_elementwise_ldexp(x, n); }                                                 \
  T scalbn##f(T x, int n) { return __builtin_elementwise_ldexp(x, n); }                                                \
  T scalbln##f(T x, long n) { return __builtin_elementwise_ldexp(x, (int)(n < -9999 ? -9999 : n > 9999 ? 9999 : n)); } \
  T powi##f(T x, int n) { return __ocml_pown_##t(x, n); }                                                              \
  T nan##f(const char *) { return __builtin_nan##f(""); }                                                              \
  int ilogb##f(T x) { return __ocml_ilogb_##t(x); }                                                                    \
  long lrint##f(T x) { return __builtin_elementwise_rint(x); }                                                         \
  long long llrint##f(T x) { return __builtin_elementwise_rint(x); }                                                   \
  long lround##f(T x) { return __builtin_elementwise_round(x); }                                                       \
  long long llround##f(T x) { return __builtin_elementwise_round(x); }                                                 \
  T norm3d##f(T x, T y, T z) { return __ocml_len3_##t(x, y, z); }                                                      \
  T rnorm3d##f(T x, T y, T z) { return __ocml_rlen3_##t(x, y, z); }                                                    \
  T norm4d##f(T x, T y, T z, T w) { return __ocml_len4_##t(x, y, z, w); }                                              \
  T rnorm4d##f(T x, T y, T z, T w) { return __ocml_rlen4_##t(x, y, z, w); }                                            \
  T jn##f(int n, T x) { return __bessel_j(n, x); }                                                                     \
  T yn##f(int n, T x) { return __bessel_y(n, x); }                                                                     \
  T frexp##f(T x, int *exponent) { C_WITH_SECOND(int, exponent, __ocml_frexp_##t, x); }                                \
  T modf##f(T x, T *whole) { C_WITH_SECOND(T, whole, __ocml_modf_##t, x); }                                            \
  T lgamma##f##_r(T x, int *sign) { C_WITH_SECOND(int, sign, __ocml_lgamma_r_##t, x); }                                \
  T remquo##f(T x, T y, int *quotient) { C_WITH_SECOND(int, quotient, __ocml_remquo_##t, x, y); }                      \
  void sincos##f(T x, T *sine, T *cosine) { C_BOTH(T, __ocml_sincos_##t) }                                             \
  void sincospi##f(T x, T *sine, T *cosine) { C_BOTH(T, __ocml_sincospi_##t) }

// The device library writes a second result only to private memory.
#define C_WITH_SECOND(Second, out, function, ...)                  \
  Second second;                                                   \
  auto first = function(__VA_ARGS__, (__private Second *)&second); \
  *out = second;                                                   \
  return first
#define C_BOTH(T, function)                    \
  T second;                                    \
  *sine = function(x, (__private T *)&second); \
  *cosine = second;

extern "C" {
EXACT_UNARY(C_EXACT_UNARY)
C_EXACT_UNARY(sqrt)
EXACT_BINARY(C_EXACT_BINARY)
EXPONENTIAL(C_EXPONENTIAL)
UNARY(C_UNARY)
C_UNARY(erfcinv)
C_UNARY(rcbrt)
C_RENAMED(normcdf, ncdf)
C_RENAMED(normcdfinv, ncdfinv)
C_RENAMED(cyl_bessel_i0, i0)
C_RENAMED(cyl_bessel_i1, i1)
BINARY(C_BINARY)
C_BINARY(rhypot)
C_IRREGULAR(float, f, f32)
C_IRREGULAR(double, , f64)
}

// The recurrence of the Bessel functions, from orders 0 and 1 up to `n`.
inline double __bessel_upwards(int n, double x, double lower, double upper) {
  for (int k = 1; k < n && __builtin_isfinite(upper); k++) {
    double next = 2.0 * k / x * upper - lower;
    lower = upper;
    upper = next;
  }
  return n == 0 ? lower : upper;
}

inline double __bessel_y(int n, double x) {
  return n < 0 ? __builtin_nan("") : __bessel_upwards(n, x, __ocml_y0_f64(x), __ocml_y1_f64(x));
}

// For J the recurrence is unstable past the order |x|. From there on, the ratios of neighbouring orders come from a
// continued fraction.
inline double __bessel_j(int n, double x) {
  if (n < 0) return __builtin_nan("");
  int stable = n < 2 || !(__builtin_fabs(x) < n) ? n : (int)__builtin_fabs(x);
  double result = __bessel_upwards(stable, x, __ocml_j0_f64(x), __ocml_j1_f64(x));
  double ratio = 0;
  for (long k = stable < n ? n + 40l + n / 8 : 0; k > stable; k--) {
    ratio = x / (2.0 * k - x * ratio);
    if (k <= n) result *= ratio;
  }
  return result;
}
