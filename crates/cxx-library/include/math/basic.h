// The functions that are exact, or short, in every floating type.

template <class T> T fdim(T x, T y) { return x <= y ? (T)0 : x - y; }

template <class T> T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }

template <class T> T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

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
  typedef __signed_of<T> Bits;
  Bits bits = AS(Bits, x), magnitude = AS(Bits, fabs(x));
  bool rises = x < y, falls = x > y;
  Bits moved = magnitude == 0 ? AS(Bits, copysign(AS(T, (Bits)1), y)) : (Bits)(bits + (rises == (bits < 0) ? -1 : 1));
  return rises | falls ? AS(T, moved) : isnan(x) ? x : y;
}

// Long division of magnitudes, with many bits to a digit. A digit is only estimated, but the remainder that it leaves is
// exact and smaller than the divisor, though it may be negative. The quotient's low bits are kept.
template <class W> W divided(W x, W y, __private uint *quotient) {
  constexpr int digit_bits = IS_DOUBLE(W) ? 31 : 19;
  int scale = binade(y), gap = binade(x) - scale;
  W divisor = ldexp(y, -scale), inverse = reciprocal(divisor), rest = ldexp(x, -gap - scale);
  uint digits = 0;
  do {
    int step = clamp(gap, 0, digit_bits), digit;
    rest = ldexp(rest, step);
    rest = fma(nearest(rest, inverse, &digit), -divisor, rest);
    digits = (digits << step) + digit;
    gap -= step;
  } while (gap > 0);
  bool is_over = rest < 0, is_small = x < y;
  *quotient = is_small ? 0 : digits - is_over;
  rest = ldexp(is_over ? rest + divisor : rest, scale);
  return is_small ? x : rest;
}

FUNCTION fmod(T x, T y) {
  uint quotient;
  return copysign((T)divided<W>(fabs(x), fabs(y), &quotient), x);
}

FUNCTION remquo(T x, T y, __private int *low_bits) {
  uint quotient;
  W divisor = fabs(y), rest = divided<W>(fabs(x), divisor, &quotient);
  bool rounds_up = (rest + rest > divisor) | ((rest + rest == divisor) & (quotient & 1));
  rest = rounds_up ? rest - divisor : rest;
  quotient = isnan(rest) ? 0 : (quotient + rounds_up) & 127;
  *low_bits = signbit(x) != signbit(y) ? -quotient : quotient;
  return times_sign(rest, (W)x);
}

template <class T> T remainder(T x, T y) {
  int low_bits;
  return remquo(x, y, &low_bits);
}

// The length of a vector, or its reciprocal. The lanes are scaled so that their squares neither overflow nor vanish.
template <bool is_inverse, class T, class... Others> T norm(T first, Others... others) {
  typedef working<T> W;
  T largest = fabs(first);
  ((largest = fmax(largest, fabs(others))), ...);
  int scale = __is_same(T, half) ? 0 : finite_binade((W)largest);
  W lane = ldexp((W)first, -scale), squares = lane * lane;
  ((lane = ldexp((W)others, -scale), squares = fma(lane, lane, squares)), ...);
  T result = is_inverse ? ldexp(inverse_root(squares), -scale) : ldexp(root(squares), scale);
  return isinf(largest) ? (T)(is_inverse ? 0 : INFINITY) : result;
}

template <class T> T hypot(T x, T y) { return norm<false>(x, y); }
template <class T> T rhypot(T x, T y) { return norm<true>(x, y); }
template <class T> T len3(T x, T y, T z) { return norm<false>(x, y, z); }
template <class T> T rlen3(T x, T y, T z) { return norm<true>(x, y, z); }
template <class T> T len4(T x, T y, T z, T w) { return norm<false>(x, y, z, w); }
template <class T> T rlen4(T x, T y, T z, T w) { return norm<true>(x, y, z, w); }
