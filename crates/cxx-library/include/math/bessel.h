// Bessel functions of orders 0 and 1: series near zero, and Hankel's expansions far from it.

#define OF_ORDER template <int order, class T, class W>
#define SERIES(before, after, z) (order == 0 ? before##0##after(T(), z) : before##1##after(T(), z))

// The function that is (a/2)^order (1 + a^2 series).
#define NEAR(kind) ((order == 0 ? 1 : (W)0.5 * a) * fma(a * a, SERIES(kind, _near, a * a), 1))

// J and Y, for a magnitude of at least 5.
OF_ORDER PAIR(W) hankel(T, W a) {
  W cosine, sine = sincos(a, &cosine), scale = inverse_root(a), inverse = scale * scale, z = inverse * inverse;
  W even = SERIES(hankel, _even, z), odd = inverse * SERIES(hankel, _odd, z);
  // The cosine and sine of a - (2 order + 1) pi/4, times the root of 2.
  W along = order == 0 ? sine + cosine : sine - cosine, across = order == 0 ? sine - cosine : -sine - cosine;
  PAIR(W) both = pair(scale * fma(even, along, -odd * across), scale * fma(even, across, odd * along));
  return isinf(a) ? pair((W)0, (W)0) : both;
}

OF_ORDER W first_kind(T, W a) {
  if (a < 2) return NEAR(j);
  if (a < 5) return SERIES(j, _middle, a);
  return hankel<order>(T(), a).x;
}

OF_ORDER W second_kind(T, W a) {
  if (a >= 5) return hankel<order>(T(), a).y;
  if (a >= 2) return SERIES(y, _middle, a);
  W result = fma((W)(2 / PI) * log(a), NEAR(j), (order == 0 ? 1 : a) * SERIES(y, _near, a * a));
  if constexpr (order == 1) result = a == 0 ? (W)-INFINITY : result - (W)(2 / PI) / a;
  return result;
}

// The exponential alone would overflow before the result does.
OF_ORDER W modified(T, W a) {
  if (a < 8) return NEAR(i);
  W scale = inverse_root(bounded(a, EXP_LIMIT(W)));
  return 256 * (scaled_exp(a, -8) * (scale * SERIES(i, _far, scale * scale)));
}

FUNCTION j0(T x) { return first_kind<0>(T(), fabs((W)x)); }
FUNCTION j1(T x) { return times_sign(first_kind<1>(T(), fabs((W)x)), (W)x); }
FUNCTION y0(T x) { return second_kind<0>(T(), (W)x); }
FUNCTION y1(T x) { return second_kind<1>(T(), (W)x); }
FUNCTION i0(T x) { return modified<0>(T(), fabs((W)x)); }
FUNCTION i1(T x) { return copysign((T)modified<1>(T(), fabs((W)x)), x); }
