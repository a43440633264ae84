// The functions of the device library, by their parameters. Each list calls `X(name)` for its members.
// The plain lists leave out the functions of shortcuts.h.
#pragma once

// `T (T)`, with a builtin that is exact.
#define EXACT_UNARY(X) X(fabs) X(floor) X(ceil) X(trunc) X(rint) X(nearbyint) X(round)

// `T (T)`, with a builtin for `float`.
#define EXPONENTIAL(X) X(exp) X(exp2) X(exp10) X(log) X(log2) X(log10)

// The other `T (T)` that C, HIP and OpenCL all have.
#define UNARY(X) TRIGONOMETRIC(X) PLAIN_UNARY(X)
#define TRIGONOMETRIC(X) X(cos) X(sin) X(tan)
#define PLAIN_UNARY(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(cosh) X(cospi) X(erf) X(erfc) X(erfcx) \
  X(erfinv) X(expm1) X(j0) X(j1) X(lgamma) X(log1p) X(logb) X(rsqrt) X(sinh) X(sinpi) X(tanh) \
  X(tanpi) X(tgamma) X(y0) X(y1)
#define OPENCL_UNARY(X) X(acospi) X(asinpi) X(atanpi) X(i0) X(i1)
#define HIP_UNARY(X) X(erfcinv) X(ncdf) X(ncdfinv) X(rcbrt)

// `T (T, T)`.
#define EXACT_BINARY(X) X(copysign) X(fmin) X(fmax)
#define BINARY(X) X(pow) PLAIN_BINARY(X)
#define PLAIN_BINARY(X) X(atan2) X(fdim) X(fmod) X(hypot) X(nextafter) X(remainder)
#define OPENCL_BINARY(X) X(powr) PLAIN_OPENCL_BINARY(X)
#define PLAIN_OPENCL_BINARY(X) X(atan2pi) X(maxmag) X(minmag)

// Calls `X(operation, direction, parameters, arguments, T, t)` for the arithmetic that rounds in a stated direction.
#define DIRECTED(X, T, t) DIRECTED_TOWARD(X, rte, T, t) DIRECTED_TOWARD(X, rtn, T, t) \
  DIRECTED_TOWARD(X, rtp, T, t) DIRECTED_TOWARD(X, rtz, T, t)
#define DIRECTED_TOWARD(X, toward, T, t) \
  X(add, toward, (T x, T y), (x, y), T, t) \
  X(sub, toward, (T x, T y), (x, y), T, t) \
  X(mul, toward, (T x, T y), (x, y), T, t) \
  X(div, toward, (T x, T y), (x, y), T, t) \
  X(sqrt, toward, (T x), (x), T, t) \
  X(fma, toward, (T x, T y, T z), (x, y, z), T, t)

// `T (T)` by the hardware's approximation.
#define NATIVE(X) X(cos) X(sin) X(exp) X(exp2) X(exp10) X(log) X(log2) X(log10) X(sqrt)

// Calls `X(result, name, parameters, arguments)` for each function that is in none of those lists.
#define IRREGULAR(X, T) \
  X(T, sqrt, (T x), (x)) \
  X(T, min, (T x, T y), (x, y)) \
  X(T, max, (T x, T y), (x, y)) \
  X(T, rhypot, (T x, T y), (x, y)) \
  X(T, fma, (T x, T y, T z), (x, y, z)) \
  X(T, mad, (T x, T y, T z), (x, y, z)) \
  X(T, fmuladd, (T x, T y, T z), (x, y, z)) \
  X(T, len3, (T x, T y, T z), (x, y, z)) \
  X(T, rlen3, (T x, T y, T z), (x, y, z)) \
  X(T, len4, (T x, T y, T z, T w), (x, y, z, w)) \
  X(T, rlen4, (T x, T y, T z, T w), (x, y, z, w)) \
  X(T, ldexp, (T x, int n), (x, n)) \
  X(T, scalbn, (T x, int n), (x, n)) \
  X(T, pown, (T x, int n), (x, n)) \
  X(T, rootn, (T x, int n), (x, n)) \
  X(T, native_recip, (T x), (x)) \
  X(T, native_rsqrt, (T x), (x)) \
  X(int, ilogb, (T x), (x)) \
  X(int, isnan, (T x), (x)) \
  X(int, isinf, (T x), (x)) \
  X(int, isfinite, (T x), (x)) \
  X(int, isnormal, (T x), (x)) \
  X(int, signbit, (T x), (x)) \
  X(T, fract, (T x, __private T *second), (x, second)) \
  X(T, modf, (T x, __private T *second), (x, second)) \
  X(T, sincos, (T x, __private T *second), (x, second)) \
  X(T, sincospi, (T x, __private T *second), (x, second)) \
  X(T, frexp, (T x, __private int *second), (x, second)) \
  X(T, lgamma_r, (T x, __private int *second), (x, second)) \
  X(T, remquo, (T x, T y, __private int *second), (x, y, second))
