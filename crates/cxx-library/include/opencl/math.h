// The math and common functions. What is no instruction is a call of the device library for each lane.

#include "../math/shortcuts.h"

#define EXACT_1(name) \
  template <class T> T name(T x) { return __builtin_elementwise_##name(x); }
#define EXACT_2(name) \
  template <class A, class B> auto name(A x, B y) { return __builtin_elementwise_##name(x, y); }
EXACT_UNARY(EXACT_1)
EXACT_BINARY(EXACT_2)

template <class A, class B, class C> auto fma(A a, B b, C c) { return __builtin_elementwise_fma(a, b, c); }
template <class A, class B, class C> auto mad(A a, B b, C c) { return __builtin_elementwise_mad(a, b, c); }
template <class T, class N> T ldexp(T x, N n) { return __builtin_elementwise_ldexp(x, n); }
template <class T, class N> T scalbn(T x, N n) { return __builtin_elementwise_ldexp(x, n); }

// Has the type in which a math function takes its argument. An integer becomes a `float`.
template <class T> using __real = __type_pack_element<__is_integral(T), T, float>;

template <class T> auto sqrt(T x) { return __builtin_opencl_sqrt((__real<T>)x); }

// The device library's functions for the three types, as one set of overloads named `__ocml_NAME`.
#define OCML(name, SIGNATURE)                                      \
  SIGNATURE(half, __ocml_##name) __asm__("__ocml_" #name "_f16");  \
  SIGNATURE(float, __ocml_##name) __asm__("__ocml_" #name "_f32"); \
  SIGNATURE(double, __ocml_##name) __asm__("__ocml_" #name "_f64");
// The same, with a shortcut for `float`.
#define SHORTCUT(name, SIGNATURE)                                                     \
  SIGNATURE(half, __ocml_##name) __asm__("__ocml_" #name "_f16");                     \
  SIGNATURE(float, __ocml_##name) { return __shortcut_##name(SIGNATURE##_ARGUMENTS); } \
  SIGNATURE(double, __ocml_##name) __asm__("__ocml_" #name "_f64");
#define TAKES_1_ARGUMENTS x
#define TAKES_2_ARGUMENTS x, y
#define TAKES_INT_ARGUMENTS x, y
#define WRITES_SAME_ARGUMENTS x, y
#define TAKES_1(T, name) T name(T x)
#define TAKES_2(T, name) T name(T x, T y)
#define TAKES_INT(T, name) T name(T x, int y)
#define GIVES_INT(T, name) int name(T)
#define WRITES_SAME(T, name) T name(T x, __private T *y)
#define WRITES_INT(T, name) T name(T, __private int *)
#define TAKES_2_WRITES_INT(T, name) T name(T, T, __private int *)

// GCC's `__builtin_NAMEf` stands for the function of C.
#define LANEWISE_1_BY(DECLARE, name)                                                               \
  DECLARE(name, TAKES_1)                                                                        \
  template <class T> auto name(T x) { return __builtin_lanewise(__ocml_##name, (__real<T>)x); } \
  float __builtin_##name##f(float x) { return __ocml_##name(x); }
#define LANEWISE_2_BY(DECLARE, name)                         \
  DECLARE(name, TAKES_2)                                  \
  template <class A, class B> auto name(A x, B y) {       \
    typedef __real<SHARED(x, y)> T;                       \
    return __builtin_lanewise(__ocml_##name, (T)x, (T)y); \
  }                                                       \
  float __builtin_##name##f(float x, float y) { return __ocml_##name(x, y); }
#define LANEWISE_WITH_INT(name) \
  SHORTCUT(name, TAKES_INT)     \
  template <class T, class N> auto name(T x, N n) { return __builtin_lanewise(__ocml_##name, (__real<T>)x, n); }

#define LANEWISE_1(name) LANEWISE_1_BY(OCML, name)
#define LANEWISE_2(name) LANEWISE_2_BY(OCML, name)
#define SHORTCUT_1(name) LANEWISE_1_BY(SHORTCUT, name)
#define DOUBLE_SHORTCUT(name, SIGNATURE)                              \
  SIGNATURE(half, __ocml_##name) __asm__("__ocml_" #name "_f16");     \
  SIGNATURE(float, __ocml_##name) { return __shortcut_##name(x, y); } \
  SIGNATURE(double, __ocml_##name) { return __shortcut_##name(x, y); }

EXPONENTIAL(SHORTCUT_1)
TRIGONOMETRIC(SHORTCUT_1)
PLAIN_UNARY(LANEWISE_1)
OPENCL_UNARY(LANEWISE_1)
PLAIN_BINARY(LANEWISE_2)
PLAIN_OPENCL_BINARY(LANEWISE_2)
LANEWISE_2_BY(DOUBLE_SHORTCUT, pow)
LANEWISE_2_BY(SHORTCUT, powr)
LANEWISE_WITH_INT(pown)
LANEWISE_WITH_INT(rootn)

OCML(ilogb, GIVES_INT)
template <class T> auto ilogb(T x) { return __builtin_lanewise(__ocml_ilogb, (__real<T>)x); }

// The body of a function with a second result, whose lanes have the type `Second`. The device library writes that
// only to private memory.
#define WITH_SECOND(Second, function, ...)                                    \
  T first;                                                                    \
  __like<Second, T> second;                                                   \
  if constexpr (LANES(T) == 1) {                                              \
    first = function(EACH(, __VA_ARGS__), (__private Second *)&second);       \
  } else {                                                                    \
    _Pragma("unroll") for (int i = 0; i < LANES(T); i++) {                    \
      Second lane;                                                            \
      first[i] = function(EACH([i], __VA_ARGS__), (__private Second *)&lane); \
      second[i] = lane;                                                       \
    }                                                                         \
  }                                                                           \
  *out = second;                                                              \
  return first;
#define EACH(suffix, x, ...) x suffix __VA_OPT__(, __VA_ARGS__ suffix)

#define WITH_SAME(DECLARE, name) \
  DECLARE(name, WRITES_SAME)     \
  template <class T, class Out> T name(T x, Out *out) { WITH_SECOND(ELEMENT(T), __ocml_##name, x) }
#define WITH_INT(name)   \
  OCML(name, WRITES_INT) \
  template <class T, class Out> T name(T x, Out *out) { WITH_SECOND(int, __ocml_##name, x) }

WITH_SAME(OCML, fract)
WITH_SAME(OCML, modf)
WITH_SAME(SHORTCUT, sincos)
WITH_INT(frexp)
WITH_INT(lgamma_r)

OCML(remquo, TAKES_2_WRITES_INT)
template <class T, class B, class Out> T remquo(T x, B divisor, Out *out) {
  T y = divisor;
  WITH_SECOND(int, __ocml_remquo, x, y)
}

template <class T> auto nan(T) {
  NEEDS_INTEGERS(T);
  return (__like<__type_pack_element<BITS(T) / 32, half, float, double>, T>)NAN;
}

// Math of reduced accuracy. Scalars other than `half` are taken as `float`.

template <class T> using __reduced = __type_pack_element<(LANES(T) == 1 && !__is_same(T, half)), T, float>;

#define REDUCED_1(name, result)              \
  template <class A> auto name(A argument) { \
    __reduced<A> x = argument;               \
    return result;                           \
  }
#define REDUCED_2(name, result)                              \
  template <class A, class B> auto name(A first, B second) { \
    __reduced<SHARED(first, second)> x = first, y = second;  \
    return result;                                           \
  }
#define BY_HARDWARE(name) REDUCED_1(native_##name, __builtin_native_##name(x))
#define HALF_BY_HARDWARE(name) REDUCED_1(half_##name, __builtin_native_##name(x))

NATIVE(BY_HARDWARE)
REDUCED_1(native_tan, __builtin_native_divide(__builtin_native_sin(x), __builtin_native_cos(x)))
REDUCED_1(native_recip, __builtin_native_divide(1, x))
REDUCED_1(native_rsqrt, __builtin_native_divide(1, __builtin_native_sqrt(x)))
REDUCED_2(native_divide, __builtin_native_divide(x, y))
REDUCED_2(native_powr, __builtin_native_exp2(y *__builtin_native_log2(x)))

EXPONENTIAL(HALF_BY_HARDWARE)
HALF_BY_HARDWARE(sqrt)
REDUCED_1(half_cos, cos(x))
REDUCED_1(half_sin, sin(x))
REDUCED_1(half_tan, tan(x))
REDUCED_1(half_recip, __builtin_native_divide(1, x))
REDUCED_1(half_rsqrt, __builtin_native_divide(1, __builtin_native_sqrt(x)))
REDUCED_2(half_divide, __builtin_native_divide(x, y))
REDUCED_2(half_powr, powr(x, y))

// The common functions.

// Division as accurate as these and the geometric functions need it. The library's own `/` is always exact.
template <class T> T __quotient(T x, T y) {
  if constexpr (BITS(T) == 32) return __builtin_native_divide(x, y);
  else return x / y;
}

template <class T> auto degrees(T x) { return x * (ELEMENT(__real<T>))57.29577951308232; }

template <class T> auto radians(T x) { return x * (ELEMENT(__real<T>))0.017453292519943295; }

template <class A, class B, class C> auto mix(A x, B y, C part) {
  typedef SHARED(__builtin_elementwise_max(x, y), part) T;
  return __builtin_elementwise_mad((T)y - (T)x, (T)part, (T)x);
}

template <class A, class B> auto step(A edge, B x) {
  typedef __real<SHARED(edge, x)> T;
  return (T)x < (T)edge ? (T)0 : (T)1;
}

template <class A, class B, class C> auto smoothstep(A low, B high, C x) {
  typedef __real<SHARED(__builtin_elementwise_max(low, high), x)> T;
  T t = clamp(__quotient<T>((T)x - (T)low, (T)high - (T)low), (T)0, (T)1);
  return t * t * __builtin_elementwise_mad(t, (T)-2, (T)3);
}

template <class T> T sign(T x) { return x != x ? (T)0 : __builtin_elementwise_copysign(x == (T)0 ? (T)0 : (T)1, x); }
