// <hip/hip_fp16.h>, <hip/hip_bf16.h> and <hip/hip_bfloat16.h>: the floats of 16 bits, and their pairs.

typedef _Float16 _Float16_2 __attribute__((ext_vector_type(2)));
typedef __bf16 __bf16_2 __attribute__((ext_vector_type(2)));

struct __half_raw {
  union {
    _Float16 data;
    unsigned short x;
  };
};

struct __half2_raw {
  union {
    struct {
      __half_raw x, y;
    };
    _Float16_2 data;
  };
};

struct __hip_bfloat16_raw {
  unsigned short x;
};

struct alignas(4) __hip_bfloat162_raw {
  unsigned short x, y;
};

// The operators of a class `T`, where `native(a)` is an arithmetic value or vector.
#define NARROW_OPERATOR(T, native, op)                                               \
  friend T operator op(const T &a, const T &b) { return T(native(a) op native(b)); } \
  T &operator op## = (const T &other) { return *this = T(native((*this)) op native(other)); }

#define NARROW_STEP(T, op)                              \
  T &operator op##op() { return *this op## = __one(); } \
  T operator op##op(int) {                              \
    T old = *this;                                      \
    *this op## = __one();                               \
    return old;                                         \
  }

#define NARROW_ARITHMETIC(T, native)           \
  NARROW_OPERATOR(T, native, +)                \
  NARROW_OPERATOR(T, native, -)                \
  NARROW_OPERATOR(T, native, *)                \
  NARROW_OPERATOR(T, native, /)                \
  NARROW_STEP(T, +)                            \
  NARROW_STEP(T, -)                            \
  friend T operator+(const T &a) { return a; } \
  friend T operator-(const T &a) { return T(-native(a)); }

#define DATA(value) value.data
#define NARROW_COMPARISON(op) \
  friend bool operator op(const __self &a, const __self &b) { return a.data op b.data; }

// It converts only to `float`. That holds each of its values, and converts on to any other number.
#define NARROW_FLOAT(T, Native, Raw)                                                       \
  struct T {                                                                               \
    Native data;                                                                           \
                                                                                           \
    T() = default;                                                                         \
    ARITHMETIC(U) constexpr T(U value) : data(value) {}                                    \
    T(const Raw &raw) : data(__builtin_bit_cast(Native, raw.x)) {}                         \
    constexpr operator float() const { return data; }                                      \
    operator float() const volatile { return data; }                                       \
    /* As templates, these two leave the class its trivial copies. */                      \
    template <class U>                                                                     \
      requires(__is_same(U, T))                                                            \
    T(const volatile U &other) : data(other.data) {}                                       \
    template <class = void> void operator=(const T &other) volatile { data = other.data; } \
    operator Raw() const {                                                                 \
      Raw raw;                                                                             \
      raw.x = __builtin_bit_cast(unsigned short, data);                                    \
      return raw;                                                                          \
    }                                                                                      \
                                                                                           \
    using __self = T;                                                                      \
    static constexpr T __one() { return 1; }                                               \
    NARROW_ARITHMETIC(T, DATA)                                                             \
    FOR_EACH_COMPARISON(NARROW_COMPARISON)                                                 \
  };

NARROW_FLOAT(__half, _Float16, __half_raw)
NARROW_FLOAT(__hip_bfloat16, __bf16, __hip_bfloat16_raw)

// A comparison of pairs holds if it does in both halves, but for `!=`.
#define PAIR_COMPARISON(op) \
  friend bool operator op(const __self &a, const __self &b) { return a.x.data op b.x.data && a.y.data op b.y.data; }

#define NARROW_PAIR(Pair, T, Vector, Raw)                                      \
  struct Pair {                                                                \
    union {                                                                    \
      struct {                                                                 \
        T x, y;                                                                \
      };                                                                       \
      Vector data;                                                             \
    };                                                                         \
                                                                               \
    Pair() = default;                                                          \
    constexpr Pair(const T &low, const T &high) : x(low), y(high) {}           \
    template <class U>                                                         \
      requires(__is_same(U, Vector))                                           \
    Pair(U both) : data(both) {}                                               \
    Pair(const Raw &raw) : data(__builtin_bit_cast(Vector, raw)) {}            \
    operator Raw() const { return __builtin_bit_cast(Raw, data); }             \
    operator Vector() const { return data; }                                   \
                                                                               \
    using __self = Pair;                                                       \
    static constexpr Pair __one() { return {1, 1}; }                           \
    NARROW_ARITHMETIC(Pair, DATA)                                              \
    PAIR_COMPARISON(==)                                                        \
    PAIR_COMPARISON(<)                                                         \
    PAIR_COMPARISON(>)                                                         \
    PAIR_COMPARISON(<=)                                                        \
    PAIR_COMPARISON(>=)                                                        \
    friend bool operator!=(const Pair &a, const Pair &b) { return !(a == b); } \
  };

NARROW_PAIR(__half2, __half, _Float16_2, __half2_raw)
NARROW_PAIR(__hip_bfloat162, __hip_bfloat16, __bf16_2, __hip_bfloat162_raw)

using half = __half;
using half2 = __half2;

// The older type of rocBLAS, whose member is its bits.
#define WIDENED(value) float(value)
#define WIDE_COMPARISON(op) \
  friend bool operator op(const hip_bfloat16 &a, const hip_bfloat16 &b) { return float(a) op float(b); }

struct hip_bfloat16 {
  unsigned short data;

  enum truncate_t { truncate };

  hip_bfloat16() = default;
  constexpr explicit hip_bfloat16(float value) : data(__builtin_bit_cast(unsigned short, __bf16(value))) {}
  // A NaN whose payload is all in the low half must stay a NaN.
  constexpr explicit hip_bfloat16(float value, truncate_t)
      : data(__builtin_bit_cast(unsigned, value) >> 16 | __builtin_isnan(value) << 6) {}
  constexpr operator float() const { return __builtin_bit_cast(float, unsigned(data) << 16); }
  hip_bfloat16 &operator=(const float &value) { return *this = hip_bfloat16(value); }
  static hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }
  static hip_bfloat16 round_to_bfloat16(float value, truncate_t) { return hip_bfloat16(value, truncate); }

  static constexpr hip_bfloat16 __one() { return hip_bfloat16(1); }
  NARROW_ARITHMETIC(hip_bfloat16, WIDENED)
  FOR_EACH_COMPARISON(WIDE_COMPARISON)
};

// Conversions. `name` is the type's word in the functions' names.

#define NARROW_CONVERSIONS(name, T, Pair, Native)                                     \
  INTEGER_CONVERSIONS(name, T, Native, float)                                         \
  INTEGER_CONVERSION(short, short, name, T, Native, float)                            \
  INTEGER_CONVERSION(ushort, unsigned short, name, T, Native, float)                  \
  TO_FLOAT(__float2##name, T, float, Native)                                          \
  constexpr T __float2##name(float x) { return x; }                                   \
  constexpr T __double2##name(double x) { return x; }                                 \
  constexpr float __##name##2float(T x) { return x.data; }                            \
  SAME_BITS(short, __##name##_as_short, T)                                            \
  SAME_BITS(unsigned short, __##name##_as_ushort, T)                                  \
  SAME_BITS(T, __short_as_##name, short)                                              \
  SAME_BITS(T, __ushort_as_##name, unsigned short)                                    \
  T __low2##name(Pair both) { return both.x; }                                        \
  T __high2##name(Pair both) { return both.y; }                                       \
  float __low2float(Pair both) { return both.x.data; }                                \
  float __high2float(Pair both) { return both.y.data; }                               \
  constexpr Pair make_##name##2(T low, T high) { return {low, high}; }                \
  constexpr Pair __halves2##name##2(T low, T high) { return {low, high}; }            \
  constexpr Pair __##name##2##name##2(T x) { return {x, x}; }                         \
  constexpr Pair __float2##name##2_rn(float x) { return {x, x}; }                     \
  constexpr Pair __floats2##name##2_rn(float low, float high) { return {low, high}; } \
  Pair __float22##name##2_rn(float2 both) { return {both.x, both.y}; }                \
  float2 __##name##22float2(Pair both) { return {both.x.data, both.y.data}; }         \
  Pair __low2##name##2(Pair both) { return {both.x, both.x}; }                        \
  Pair __high2##name##2(Pair both) { return {both.y, both.y}; }                       \
  Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }                        \
  Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }                       \
  Pair __lowhigh2highlow(Pair both) { return {both.y, both.x}; }

NARROW_CONVERSIONS(half, __half, __half2, _Float16)
NARROW_CONVERSIONS(bfloat16, __hip_bfloat16, __hip_bfloat162, __bf16)

// Arithmetic, on one value or on a pair. `two` is the `2` in the names of the latter.

#define NARROW_BINARY(T, two, name, op)                        \
  T __h##name##two(T a, T b) { return a.data op b.data; }      \
  T __h##name##two##_rn(T a, T b) { return a.data op b.data; } \
  T __h##name##two##_sat(T a, T b) { return __hip::saturated(a.data op b.data); }

#define NARROW_FUNCTIONS(T, two)                                                                           \
  NARROW_BINARY(T, two, add, +)                                                                            \
  NARROW_BINARY(T, two, sub, -)                                                                            \
  NARROW_BINARY(T, two, mul, *)                                                                            \
  T __h##two##div(T a, T b) { return a.data / b.data; }                                                    \
  T __hneg##two(T a) { return -a.data; }                                                                   \
  T __habs##two(T a) { return __builtin_elementwise_abs(a.data); }                                         \
  T __hfma##two(T a, T b, T c) { return __builtin_elementwise_fma(a.data, b.data, c.data); }               \
  T __hfma##two##_sat(T a, T b, T c) { return __hip::saturated(__hfma##two(a, b, c).data); }               \
  T __hfma##two##_relu(T a, T b, T c) {                                                                    \
    return __builtin_elementwise_maximum(__hfma##two(a, b, c).data, decltype(a.data)(0));                  \
  }                                                                                                        \
  T __hmin##two(T a, T b) { return __builtin_elementwise_minnum(a.data, b.data); }                         \
  T __hmax##two(T a, T b) { return __builtin_elementwise_maxnum(a.data, b.data); }                         \
  T __hmin##two##_nan(T a, T b) { return __builtin_elementwise_minimum(a.data, b.data); }                  \
  T __hmax##two##_nan(T a, T b) { return __builtin_elementwise_maximum(a.data, b.data); }                  \
  DEVICE T unsafeAtomicAdd(T *address, T value) {                                                          \
    return __scoped_atomic_fetch_add(&address->data, value.data, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
  }

namespace __hip {

template <class T> T saturated(T x) {
  return __builtin_elementwise_minnum(__builtin_elementwise_maxnum(x, T(0)), T(1));
}

} // namespace __hip

// A function of one value, from an expression in the float `x`, and its form for pairs.
#define NARROW_MATH(T, Pair, name, value) \
  T h##name(T a) {                        \
    float x = a.data;                     \
    return value;                         \
  }                                       \
  Pair h2##name(Pair a) { return {h##name(a.x), h##name(a.y)}; }

// The same, by a builtin on the type itself.
#define NATIVE_MATH(T, Pair, name)                                \
  T h##name(T a) { return __builtin_elementwise_##name(a.data); } \
  Pair h2##name(Pair a) { return __builtin_elementwise_##name(a.data); }

// A test of two values, and its forms for pairs: as 1.0 or 0.0 in each half, as a mask, and of both halves.
#define NARROW_TEST(T, Pair, name, ...)                                                    \
  bool __h##name(T first, T second) {                                                      \
    auto a = first.data, b = second.data;                                                  \
    return __VA_ARGS__;                                                                    \
  }                                                                                        \
  Pair __h##name##2(Pair a, Pair b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
  unsigned __h##name##2_mask(Pair a, Pair b) {                                             \
    return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0);  \
  }                                                                                        \
  bool __hb##name##2(Pair a, Pair b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }

#define NARROW_FAMILY(T, Pair)                                      \
  NARROW_FUNCTIONS(T, )                                             \
  NARROW_FUNCTIONS(Pair, 2)                                         \
  NATIVE_MATH(T, Pair, floor)                                       \
  NATIVE_MATH(T, Pair, ceil)                                        \
  NATIVE_MATH(T, Pair, trunc)                                       \
  NATIVE_MATH(T, Pair, rint)                                        \
  NATIVE_MATH(T, Pair, sqrt)                                        \
  NATIVE_MATH(T, Pair, exp)                                         \
  NATIVE_MATH(T, Pair, exp2)                                        \
  NATIVE_MATH(T, Pair, exp10)                                       \
  NATIVE_MATH(T, Pair, log)                                         \
  NATIVE_MATH(T, Pair, log2)                                        \
  NATIVE_MATH(T, Pair, log10)                                       \
  NARROW_MATH(T, Pair, sin, sinf(x))                                \
  NARROW_MATH(T, Pair, cos, cosf(x))                                \
  NARROW_MATH(T, Pair, tanh, tanhf(x))                              \
  NARROW_MATH(T, Pair, rsqrt, rsqrtf(x))                            \
  NARROW_MATH(T, Pair, rcp, 1 / x)                                  \
  NARROW_TEST(T, Pair, eq, a == b)                                  \
  NARROW_TEST(T, Pair, equ, !(a < b || a > b))                      \
  NARROW_TEST(T, Pair, ne, (a < b) || (a > b))                      \
  NARROW_TEST(T, Pair, neu, a != b)                                 \
  NARROW_TEST(T, Pair, lt, a < b)                                   \
  NARROW_TEST(T, Pair, ltu, !(a >= b))                              \
  NARROW_TEST(T, Pair, le, a <= b)                                  \
  NARROW_TEST(T, Pair, leu, !(a > b))                               \
  NARROW_TEST(T, Pair, gt, a > b)                                   \
  NARROW_TEST(T, Pair, gtu, !(a <= b))                              \
  NARROW_TEST(T, Pair, ge, a >= b)                                  \
  NARROW_TEST(T, Pair, geu, !(a < b))                               \
  bool __hisnan(T a) { return a.data != a.data; }                   \
  int __hisinf(T a) { return __builtin_isinf_sign(float(a.data)); } \
  Pair __hisnan2(Pair a) { return {__hisnan(a.x), __hisnan(a.y)}; } \
  Pair __hisinf2(Pair a) { return {__hisinf(a.x) != 0, __hisinf(a.y) != 0}; }

NARROW_FAMILY(__half, __half2)
NARROW_FAMILY(__hip_bfloat16, __hip_bfloat162)

// As a template, it loses to the overload that many programs write for themselves, and loads nothing until it is used.
template <class T> DEVICE T atomicAdd(T *address, typename T::__self value) {
  return ::unsafeAtomicAdd(address, value);
}
