// `convert_TYPE`. To round in a direction, a number is rounded to nearest, converted back, and moved one step if it
// went the wrong way.

#define BY_DEFAULT 0
#define TO_EVEN 1
#define TO_ZERO 2
#define UPWARD 3
#define DOWNWARD 4

// Calls `X(suffix, rounding, …)` for each way to round.
#define EACH_ROUNDING(X, ...)   \
  X(, BY_DEFAULT, __VA_ARGS__)  \
  X(_rte, TO_EVEN, __VA_ARGS__) \
  X(_rtz, TO_ZERO, __VA_ARGS__) \
  X(_rtp, UPWARD, __VA_ARGS__)  \
  X(_rtn, DOWNWARD, __VA_ARGS__)

// 1 in the lanes of `Integers` where a relation holds.
#define ONE_IF(Integers, holds) (Integers)(CONVERTED(Integers, holds) & (Integers)1)

// `rose` and `fell` are 1 in the lanes where rounding made the number greater or less.
template <int rounding, class T, class I> T __stepped(T y, I rose, I fell) {
  I bits = AS(I, y);
  I up = bits < (I)0 ? (I)-1 : (I)1;
  if constexpr (rounding == TO_ZERO) bits -= bits < (I)0 ? fell : rose;
  if constexpr (rounding == UPWARD) bits += fell * up;
  if constexpr (rounding == DOWNWARD) bits -= rose * up;
  return AS(T, bits);
}

template <class To, int rounding, class T> To __to_float(T x) {
  typedef __signed_of<To> I;
  To y = CONVERTED(To, x);
  if constexpr (rounding <= TO_EVEN) {
    return y;
  } else if constexpr (IS_FLOAT(T)) {
    T back = CONVERTED(T, y);
    return __stepped<rounding>(y, ONE_IF(I, back > x), ONE_IF(I, back < x));
  } else {
    // A float at the bound of `T` does not convert back, but is known to be too great.
    To bound = (ELEMENT(To))__builtin_ldexp(1.0, BITS(T) - IS_SIGNED(T));
    I over = ONE_IF(I, y >= bound), under = ONE_IF(I, y == (To)-INFINITY);
    T back = CONVERTED(T, (over | under) != (I)0 ? (To)0 : y);
    I rose = (ONE_IF(I, back > x) & ~under) | over;
    I fell = (ONE_IF(I, back < x) & ~over) | under;
    return __stepped<rounding>(y, rose, fell);
  }
}

template <class To, int rounding, bool saturates, class T> To __to_integer(T x) {
  constexpr ulong most = ~0ul >> (64 - BITS(To) + IS_SIGNED(To));
  if constexpr (IS_FLOAT(T)) {
    if constexpr (rounding == TO_EVEN) x = rint(x);
    if constexpr (rounding == UPWARD) x = ceil(x);
    if constexpr (rounding == DOWNWARD) x = floor(x);
    To y = CONVERTED(To, x);
    if constexpr (saturates) {
      typedef __signed_of<To> I;
      T bound = (ELEMENT(T))__builtin_ldexp(1.0, BITS(To) - IS_SIGNED(To));
      y = CONVERTED(I, x >= bound) ? (To)(ELEMENT(To))most : y;
      y = CONVERTED(I, x <= (IS_SIGNED(To) ? (T)-bound : (T)0)) ? (To)(ELEMENT(To)) ~most : y;
      y = CONVERTED(I, x != x) ? (To)0 : y;
    }
    return y;
  } else {
    if constexpr (saturates && BITS(To) - IS_SIGNED(To) < BITS(T) - IS_SIGNED(T)) x = min(x, (T)(ELEMENT(T))most);
    if constexpr (saturates && IS_SIGNED(T) && (!IS_SIGNED(To) || BITS(To) < BITS(T)))
      x = max(x, (T)(ELEMENT(T))(IS_SIGNED(To) ? ~most : 0));
    return CONVERTED(To, x);
  }
}

// The commonest conversions are C's own.
#define TO_FLOAT(suffix, rounding, To)                             \
  template <class T> To convert_##To##suffix(T x) {                \
    if constexpr (rounding == BY_DEFAULT) return CONVERTED(To, x); \
    else return __to_float<To, rounding>(x);                       \
  }
#define TO_INTEGER(suffix, rounding, To)                           \
  template <class T> To convert_##To##suffix(T x) {                \
    if constexpr (rounding == BY_DEFAULT) return CONVERTED(To, x); \
    else return __to_integer<To, rounding, false>(x);              \
  }                                                                \
  template <class T> To convert_##To##_sat##suffix(T x) { return __to_integer<To, rounding, true>(x); }

#define CONVERSIONS_OF_LENGTH(lanes, X, Element) EACH_ROUNDING(X, Element##lanes)
#define CONVERSIONS(X, Element) EACH_ROUNDING(X, Element) EACH_LENGTH(CONVERSIONS_OF_LENGTH, X, Element)

CONVERSIONS(TO_INTEGER, char)
CONVERSIONS(TO_INTEGER, uchar)
CONVERSIONS(TO_INTEGER, short)
CONVERSIONS(TO_INTEGER, ushort)
CONVERSIONS(TO_INTEGER, int)
CONVERSIONS(TO_INTEGER, uint)
CONVERSIONS(TO_INTEGER, long)
CONVERSIONS(TO_INTEGER, ulong)
CONVERSIONS(TO_FLOAT, half)
CONVERSIONS(TO_FLOAT, float)
CONVERSIONS(TO_FLOAT, double)
