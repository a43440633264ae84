// The functions of C's <math.h>, and those that HIP adds to it, for `float` (`sinf`) and `double` (`sin`).
// It has no overloads and no classification such as `isnan`: those belong to <cmath>.
#pragma once

#include "ocml.h"
#include "shortcuts.h"

#define C_EXACT_UNARY(name)                                 \
  float name##f(float x) { return __builtin_##name##f(x); } \
  double name(double x) { return __builtin_##name(x); }
#define C_EXACT_BINARY(name)                                            \
  float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
  double name(double x, double y) { return __builtin_##name(x, y); }
#define C_SHORTCUT(name)                                  \
  float name##f(float x) { return __shortcut_##name(x); } \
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
  T jn##f(int n, T x) { return __bessel_j(n, x, j0##f(x), j1##f(x)); }                                                             \
  T yn##f(int n, T x) { return __bessel_y(n, x, y0##f(x), y1##f(x)); }                                                             \
  T frexp##f(T x, int *exponent) { C_WITH_SECOND(int, exponent, __ocml_frexp_##t, x); }                                \
  T modf##f(T x, T *whole) { C_WITH_SECOND(T, whole, __ocml_modf_##t, x); }                                            \
  T lgamma##f##_r(T x, int *sign) { C_WITH_SECOND(int, sign, __ocml_lgamma_r_##t, x); }                                \
  T remquo##f(T x, T y, int *quotient) { C_WITH_SECOND(int, quotient, __ocml_remquo_##t, x, y); }                      \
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
EXPONENTIAL(C_SHORTCUT)
TRIGONOMETRIC(C_SHORTCUT)
PLAIN_UNARY(C_UNARY)
C_UNARY(erfcinv)
C_UNARY(rcbrt)
C_RENAMED(normcdf, ncdf)
C_RENAMED(normcdfinv, ncdfinv)
C_RENAMED(cyl_bessel_i0, i0)
C_RENAMED(cyl_bessel_i1, i1)
PLAIN_BINARY(C_BINARY)
float powf(float x, float y) { return __shortcut_pow(x, y); }
double pow(double x, double y) { return __shortcut_pow(x, y); }
C_BINARY(rhypot)
float powif(float x, int n) { return __shortcut_pown(x, n); }
double powi(double x, int n) { return __ocml_pown_f64(x, n); }
void sincosf(float x, float *sine, float *cosine) { C_BOTH(float, __shortcut_sincos) }
void sincos(double x, double *sine, double *cosine) { C_BOTH(double, __ocml_sincos_f64) }
C_IRREGULAR(float, f, f32)
C_IRREGULAR(double, , f64)
}

// The recurrence of the Bessel functions, from orders 0 and 1 up to `n`.
template <class T> T __bessel_upwards(int n, T x, T lower, T upper) {
  for (int k = 1; k < n && __builtin_isfinite(upper); k++) {
    T next = (T)2 * k / x * upper - lower;
    lower = upper;
    upper = next;
  }
  return n == 0 ? lower : upper;
}

template <class T> T __bessel_y(int n, T x, T y0, T y1) { return n < 0 ? __builtin_nanf("") : __bessel_upwards(n, x, y0, y1); }

// For J the recurrence is unstable past the order |x|. From there on, the ratios of neighbouring orders come from a
// continued fraction.
template <class T> T __bessel_j(int n, T x, T j0, T j1) {
  if (n < 0) return __builtin_nanf("");
  T a = __builtin_elementwise_fabs(x);
  int stable = n < 2 || !(a < n) ? n : (int)a;
  T result = __bessel_upwards(stable, x, j0, j1);
  T ratio = 0;
  for (long k = stable < n ? n + 40l + n / 8 : 0; k > stable; k--) {
    ratio = x / ((T)2 * k - x * ratio);
    if (k <= n) result *= ratio;
  }
  return result;
}
