// The functions that are exact, or short, in every floating type.
//
// This folder's overloads are those of the device library. Polynomials are Chebyshev fits on the stated ranges.

// These convert their operands to a common type.
#define fabs(...) __builtin_elementwise_fabs(__VA_ARGS__)
#define floor(...) __builtin_elementwise_floor(__VA_ARGS__)
#define ceil(...) __builtin_elementwise_ceil(__VA_ARGS__)
#define trunc(...) __builtin_elementwise_trunc(__VA_ARGS__)
#define rint(...) __builtin_elementwise_rint(__VA_ARGS__)
#define nearbyint(...) __builtin_elementwise_nearbyint(__VA_ARGS__)
#define round(...) __builtin_elementwise_round(__VA_ARGS__)
#define sqrt(...) __builtin_elementwise_sqrt(__VA_ARGS__)
#define copysign(...) __builtin_elementwise_copysign(__VA_ARGS__)
#define fmin(...) __builtin_elementwise_fmin(__VA_ARGS__)
#define fmax(...) __builtin_elementwise_fmax(__VA_ARGS__)
#define fma(...) __builtin_elementwise_fma(__VA_ARGS__)
#define mad(...) __builtin_elementwise_mad(__VA_ARGS__)
#define ldexp(...) __builtin_elementwise_ldexp(__VA_ARGS__)
#define scalbn(...) __builtin_elementwise_scalbn(__VA_ARGS__)
#define fmuladd(...) mad(__VA_ARGS__)

#define isnan(...) ((bool)__builtin_isnan(__VA_ARGS__))
#define isinf(...) ((bool)__builtin_isinf(__VA_ARGS__))
#define isfinite(...) ((bool)__builtin_isfinite(__VA_ARGS__))
#define isnormal(...) ((bool)__builtin_isnormal(__VA_ARGS__))
#define isunordered(...) ((bool)__builtin_isunordered(__VA_ARGS__))
#define signbit(...) ((bool)__builtin_signbit(__VA_ARGS__))

// A polynomial in `x`, from the coefficient of its highest power down.
template <class T, class... Lower> T horner(T x, T sum, Lower... lower) {
  ((sum = fma(sum, x, lower)), ...);
  return sum;
}

template <class T> T fdim(T x, T y) { return x <= y ? (T)0 : x - y; }

template <class T> T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }

template <class T> T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

// The power of two that scales a finite number into [1/2, 1).
int binade(float x) { return isfinite(x) ? __builtin_amdgcn_frexp_expf(x) : 0; }
int binade(half x) { return binade((float)x); }
int binade(double x) { return isfinite(x) ? __builtin_amdgcn_frexp_exp(x) : 0; }

template <class T> T frexp(T x, __private int *exponent) {
  *exponent = binade(x);
  return ldexp(x, -*exponent);
}

template <class T> int ilogb(T x) { return x == 0 ? -0x7fffffff - 1 : isfinite(x) ? binade(x) - 1 : 0x7fffffff; }

template <class T> T logb(T x) { return x == 0 ? (T)-INFINITY : isfinite(x) ? (T)(binade(x) - 1) : fabs(x); }

template <class T> T fract(T x, __private T *whole) {
  T below_one = __builtin_astype((__signed_of<T>)(__builtin_astype((T)1, __signed_of<T>) - 1), T), part = x - floor(x);
  *whole = floor(x);
  return isinf(x) || x == 0 ? copysign((T)0, x) : part > below_one ? below_one : part;
}

template <class T> T modf(T x, __private T *whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? (T)0 : x - trunc(x), x);
}

template <class T> T nextafter(T x, T y) {
  __signed_of<T> moved = __builtin_astype(x, __signed_of<T>) + ((x < y) == (x > 0) ? 1 : -1);
  return isunordered(x, y) ? x + y
         : x == y          ? y
         : x == 0          ? copysign(__builtin_astype((__signed_of<T>)1, T), y)
                           : __builtin_astype(moved, T);
}

// Long division of magnitudes, in which each subtraction is exact. It keeps the quotient's low bits.
template <class T> T divided(T x, T y, __private uint *quotient) {
  *quotient = 0;
  if (!isfinite(x) || !(y > 0)) return NAN;
  for (int shift = x < y ? -1 : binade(x) - binade(y); shift >= 0; shift--) {
    T multiple = ldexp(y, shift);
    *quotient = 2 * *quotient + (x >= multiple);
    x = x >= multiple ? x - multiple : x;
  }
  return x;
}

template <class T> T fmod(T x, T y) {
  uint quotient;
  return copysign(divided(fabs(x), fabs(y), &quotient), x);
}

template <class T> T remquo(T x, T y, __private int *low_bits) {
  uint quotient;
  T rest = divided(fabs(x), fabs(y), &quotient);
  bool rounds_up = rest + rest > fabs(y) || (rest + rest == fabs(y) && (quotient & 1));
  rest = rounds_up ? rest - fabs(y) : rest;
  quotient = (quotient + rounds_up) & 127;
  *low_bits = signbit(x) != signbit(y) ? -quotient : quotient;
  return signbit(x) ? -rest : rest;
}

template <class T> T remainder(T x, T y) {
  int low_bits;
  return remquo(x, y, &low_bits);
}

template <class T> T hypot(T x, T y) {
  int scale = binade(fmax(fabs(x), fabs(y)));
  T a = ldexp(x, -scale), b = ldexp(y, -scale);
  return isinf(x) || isinf(y) ? (T)INFINITY : ldexp(sqrt(fma(a, a, b * b)), scale);
}

template <class T> T rhypot(T x, T y) { return 1 / hypot(x, y); }

template <class T> T len4(T x, T y, T z, T w) {
  int scale = binade(fmax(fmax(fabs(x), fabs(y)), fmax(fabs(z), fabs(w))));
  T a = ldexp(x, -scale), b = ldexp(y, -scale), c = ldexp(z, -scale), d = ldexp(w, -scale);
  T length = ldexp(sqrt(fma(a, a, fma(b, b, fma(c, c, d * d)))), scale);
  return isinf(x) || isinf(y) || isinf(z) || isinf(w) ? (T)INFINITY : length;
}

template <class T> T len3(T x, T y, T z) { return len4(x, y, z, (T)0); }
template <class T> T rlen3(T x, T y, T z) { return 1 / len3(x, y, z); }
template <class T> T rlen4(T x, T y, T z, T w) { return 1 / len4(x, y, z, w); }
