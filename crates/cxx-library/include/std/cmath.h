// <cmath>: the overloads of C's functions, and their classification of numbers. HIP has them all globally too.

namespace __hip {

// What a call with other arithmetic types computes in.
template <class... Types>
using promoted = std::conditional_t<((__is_floating_point(Types) && sizeof(Types) <= 4) && ...), float, double>;

} // namespace __hip

#define IN_STD(name) \
  namespace std {    \
  using ::name;      \
  }

#define ARITHMETIC(T) \
  template <class T>  \
    requires(__is_arithmetic(T))
#define BOTH_ARITHMETIC(A, B) \
  template <class A, class B> \
    requires(__is_arithmetic(A) && __is_arithmetic(B))

#define OVERLOAD_TO(Result, Promoted, name)                                  \
  Result name(float x) { return name##f(x); }                                \
  ARITHMETIC(T) Promoted name(T x) { return ::name(__hip::promoted<T>(x)); } \
  IN_STD(name)                                                               \
  IN_STD(name##f)

#define OVERLOAD_UNARY(name) OVERLOAD_TO(float, __hip::promoted<T>, name)

#define OVERLOAD_BINARY(name)                                          \
  float name(float x, float y) { return name##f(x, y); }               \
  BOTH_ARITHMETIC(A, B) __hip::promoted<A, B> name(A x, B y) {         \
    return ::name(__hip::promoted<A, B>(x), __hip::promoted<A, B>(y)); \
  }                                                                    \
  IN_STD(name)                                                         \
  IN_STD(name##f)

#define OVERLOAD_WITH(name, Second)                                                                           \
  float name(float x, Second second) { return name##f(x, second); }                                           \
  ARITHMETIC(T) __hip::promoted<T> name(T x, Second second) { return ::name(__hip::promoted<T>(x), second); } \
  IN_STD(name)                                                                                                \
  IN_STD(name##f)

float pow(float x, int n) { return powif(x, n); }
double pow(double x, int n) { return powi(x, n); }

EXACT_UNARY(OVERLOAD_UNARY)
EXPONENTIAL(OVERLOAD_UNARY)
UNARY(OVERLOAD_UNARY)
OVERLOAD_UNARY(sqrt)
OVERLOAD_UNARY(rcbrt)
OVERLOAD_UNARY(erfcinv)
OVERLOAD_UNARY(normcdf)
OVERLOAD_UNARY(normcdfinv)
OVERLOAD_UNARY(cyl_bessel_i0)
OVERLOAD_UNARY(cyl_bessel_i1)
OVERLOAD_TO(int, int, ilogb)
OVERLOAD_TO(long, long, lrint)
OVERLOAD_TO(long, long, lround)
OVERLOAD_TO(long long, long long, llrint)
OVERLOAD_TO(long long, long long, llround)
EXACT_BINARY(OVERLOAD_BINARY)
BINARY(OVERLOAD_BINARY)
OVERLOAD_BINARY(rhypot)
OVERLOAD_WITH(ldexp, int)
OVERLOAD_WITH(scalbn, int)
OVERLOAD_WITH(scalbln, long)
OVERLOAD_WITH(frexp, int *)

float modf(float x, float *whole) { return modff(x, whole); }
float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }
void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
_Float16 fma(_Float16 x, _Float16 y, _Float16 z) { return __builtin_fmaf16(x, y, z); }

template <class A, class B, class C>
  requires(__is_arithmetic(A) && __is_arithmetic(B) && __is_arithmetic(C))
__hip::promoted<A, B, C> fma(A x, B y, C z) {
  using T = __hip::promoted<A, B, C>;
  return __builtin_elementwise_fma(T(x), T(y), T(z));
}

#define EUCLIDEAN_NORM(T, f)                                                          \
  T norm##f(int count, const T *values) {                                             \
    T sum = 0;                                                                        \
    for (int index = 0; index < count; ++index) sum += values[index] * values[index]; \
    return sqrt##f(sum);                                                              \
  }                                                                                   \
  T rnorm##f(int count, const T *values) { return 1 / norm##f(count, values); }
EUCLIDEAN_NORM(float, f)
EUCLIDEAN_NORM(double, )

constexpr long abs(long value) { return value < 0 ? -value : value; }
constexpr long long abs(long long value) { return value < 0 ? -value : value; }
constexpr __int128 abs(__int128 value) { return value < 0 ? -value : value; }
constexpr float abs(float value) { return __builtin_fabsf(value); }
constexpr double abs(double value) { return __builtin_fabs(value); }
constexpr long double abs(long double value) { return __builtin_fabsl(value); }

IN_STD(abs)
IN_STD(fma)
IN_STD(fmaf)
IN_STD(modf)
IN_STD(modff)
IN_STD(remquo)
IN_STD(remquof)
IN_STD(nan)
IN_STD(nanf)
SHARED_TYPE(float_t, float)
SHARED_TYPE(double_t, double)

// Classification.

#define CLASSIFIER(Result, name, ...)                                      \
  constexpr Result name(float x) { return __VA_ARGS__; }                   \
  constexpr Result name(double x) { return __VA_ARGS__; }                  \
  ARITHMETIC(T) constexpr Result name(T value) {                           \
    auto x = std::conditional_t<__is_floating_point(T), T, double>(value); \
    return __VA_ARGS__;                                                    \
  }                                                                        \
  IN_STD(name)

CLASSIFIER(bool, isnan, __builtin_isnan(x))
CLASSIFIER(bool, isinf, __builtin_isinf(x))
CLASSIFIER(bool, isfinite, __builtin_isfinite(x))
CLASSIFIER(bool, isnormal, __builtin_isnormal(x))
CLASSIFIER(bool, signbit, __builtin_signbit(x))
CLASSIFIER(int, fpclassify, __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x))

#define GLIBC_CLASSIFIER(name, standard)           \
  int __##name##f(float x) { return standard(x); } \
  int __##name(double x) { return standard(x); }
GLIBC_CLASSIFIER(isnan, isnan)
GLIBC_CLASSIFIER(isinf, isinf)
GLIBC_CLASSIFIER(finite, isfinite)
GLIBC_CLASSIFIER(signbit, signbit)

#define QUIET_RELATION(name)                                                     \
  BOTH_ARITHMETIC(A, B) constexpr bool name(A x, B y) {                          \
    return __builtin_##name(__hip::promoted<A, B>(x), __hip::promoted<A, B>(y)); \
  }                                                                              \
  IN_STD(name)
QUIET_RELATION(isgreater)
QUIET_RELATION(isgreaterequal)
QUIET_RELATION(isless)
QUIET_RELATION(islessequal)
QUIET_RELATION(islessgreater)
QUIET_RELATION(isunordered)

namespace std {

float hypot(float x, float y, float z) { return norm3df(x, y, z); }
double hypot(double x, double y, double z) { return norm3d(x, y, z); }

// It is exact at both ends, and monotonic between them.
template <class A, class B, class C> constexpr __hip::promoted<A, B, C> lerp(A from, B to, C fraction) noexcept {
  using T = __hip::promoted<A, B, C>;
  T a = from, b = to, t = fraction;
  if ((a <= 0 && b >= 0) || (a >= 0 && b <= 0)) return t * b + (1 - t) * a;
  T result = a + t * (b - a);
  bool should_be_past = (t > 1) == (b > a);
  return t == 1 || (should_be_past ? result < b : result > b) ? b : result;
}

} // namespace std

// HIP's global `min` and `max`. The plain overloads win over `std::min`, where a program makes both visible.

#define EXTREMUM(name, op)                                                                                     \
  constexpr int name(int a, int b) { return a op b ? a : b; }                                                  \
  constexpr unsigned name(unsigned a, unsigned b) { return a op b ? a : b; }                                   \
  constexpr long name(long a, long b) { return a op b ? a : b; }                                               \
  constexpr unsigned long name(unsigned long a, unsigned long b) { return a op b ? a : b; }                    \
  constexpr long long name(long long a, long long b) { return a op b ? a : b; }                                \
  constexpr unsigned long long name(unsigned long long a, unsigned long long b) { return a op b ? a : b; }     \
  constexpr float name(float a, float b) { return __builtin_f##name##f(a, b); }                                \
  constexpr double name(double a, double b) { return __builtin_f##name(a, b); }                                \
  template <class T> constexpr T name(T a, T b) { return a op b ? a : b; }                                     \
  template <class A, class B>                                                                                  \
    requires(!__is_same(A, B) && (__is_arithmetic(A) || __is_enum(A)) && (__is_arithmetic(B) || __is_enum(B))) \
  constexpr auto name(A a, B b) {                                                                              \
    using T = decltype(a + b);                                                                                 \
    return ::name(T(a), T(b));                                                                                 \
  }                                                                                                            \
  constexpr unsigned u##name(unsigned a, unsigned b) { return a op b ? a : b; }                                \
  constexpr long long ll##name(long long a, long long b) { return a op b ? a : b; }                            \
  constexpr unsigned long long ull##name(unsigned long long a, unsigned long long b) { return a op b ? a : b; }
EXTREMUM(min, <)
EXTREMUM(max, >)
