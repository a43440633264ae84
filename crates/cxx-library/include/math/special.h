// The error and gamma functions.

// e^(a^2) erfc a, for a magnitude. Times 1 + 2a, it is smooth in (a - 4) / (a + 4), as Shepherd and Laframboise found.
template <class T, class W> W scaled_erfc(T, W a) {
  W finite = fmin(a, (W)0x1p100), z = fma(finite, reciprocal(fma(finite, (W)0.5, 2)), -1);
  return erfcx_series(T(), z) * reciprocal(fma(a, (W)0.25, (W)0.125));
}

// Beyond this, erfc vanishes in any type.
#define TAIL_LIMIT ((W)40)

FUNCTION erfc(T x) {
  W a = bounded(fabs((W)x), TAIL_LIMIT), tail = times_exp(scaled_erfc(T(), a), two_product(-a, a));
  return x == 0 ? 1 : x < 0 ? 2 - tail : tail;
}

// The normal distribution. Its exponent is squared before anything is rounded.
FUNCTION ncdf(T x) {
  W a = bounded(fabs((W)x), TAIL_LIMIT);
  W tail = times_exp((W)0.5 * scaled_erfc(T(), a * (W)0.7071067811865476), two_product(a * (W)-0.5, a));
  return x == 0 ? (W)0.5 : x < 0 ? tail : 1 - tail;
}

FUNCTION erfcx(T x) {
  W a = fabs((W)x), result = scaled_erfc(T(), a);
  result = x == 0 ? 1 : isinf(x) ? 0 : result;
  if (x < 0) result = times_exp((W)2, two_product(a, a)) - result;
  return result;
}

FUNCTION erf(T x) {
  W a = fabs((W)x), result;
  if constexpr (IS_DOUBLE(T)) {
    if (a < 1) result = fma(a, erf_near(T(), a * a), a);
    else result = 1 - exp(-a * a) * scaled_erfc(T(), fmin(a, 6));
  } else {
    W near = fma(a, erf_near(T(), a * a), a), far = 1 - rough_exp2(log2_erfc(T(), a > 4 ? 4 : a));
    result = a < 1 ? near : far;
  }
  return copysign((T)result, x);
}

// erfinv x, given 1 - x^2 as well. It is smooth in the logarithm of that, and far out in the logarithm's root.
template <class T, class W> W inverse_erf(T, W x, W complement) {
  W z = -log2(complement);
  if (z < 8) return x * erfinv_near(T(), z);
  return x * (complement == 0 ? (W)INFINITY : erfinv_far(T(), root(z)));
}

FUNCTION erfinv(T x) { return inverse_erf(T(), (W)x, fma(-(W)x, (W)x, 1)); }
FUNCTION erfcinv(T x) { return inverse_erf(T(), 1 - (W)x, (W)x * (2 - (W)x)); }

FUNCTION ncdfinv(T x) {
  W twice = 2 * (W)x;
  return (W)1.4142135623730951 * inverse_erf(T(), twice - 1, twice * (2 - twice));
}

// The gamma functions take Stirling's series from here on, the recurrence below it, and reflection below zero.
#define STIRLING_FROM 16

// The product of a - 1, a - 2 and so on, down to the last that is at least `least`. Each factor is exact.
template <class W> W falling_product(W a, W least) {
  W product = 1;
  for (W factor = a - 1; factor >= least; factor -= 1) product *= factor;
  return product;
}

FUNCTION tgamma(T argument) {
  W x = argument, a = fabs(x), result;
  if (a < STIRLING_FROM) {
    // Gamma is top / bottom. Within 1/2 of zero, this holds for either sign.
    bool is_near = a < (W)0.5;
    W z = is_near ? x : a - floor(a + (W)0.5);
    W top = falling_product(a, (W)0.5), bottom = fma(z, inverse_gamma(T(), z), 1);
    result = quotient(top, bottom);
    if (is_near) result /= x;
    else if (x < 0) result = quotient((W)PI * bottom, sinpi(x) * a * top);
  } else {
    a = bounded(a, (W)200);
    PAIR(W) power = times_one(precise_log(a), a - (W)0.5), exponent = ordered_sum(power.x, -a);
    exponent.y += power.y;
    W factor = stirling_factor(T(), reciprocal(a));
    if (x < 0) factor = quotient((W)PI, sinpi(x) * a * factor);
    result = times_exp(factor, x < 0 ? -exponent : exponent);
  }
  return (x < 0) & (x == trunc(x)) ? (W)NAN : result;
}

FUNCTION lgamma_r(T argument, __private int *sign) {
  W x = argument, a = fabs(x), result;
  bool is_near = a < (W)0.5;
  W logarithm = log(is_near | (a >= STIRLING_FROM) ? a : falling_product(fmin(a, STIRLING_FROM), (W)1.5));
  if (a < (W)1.5) {
    W z = is_near ? x : a - 1;
    result = fma(z, lgamma_near_1(T(), z), 0 - logarithm);
  } else if (a < STIRLING_FROM) {
    W z = a - floor(a + (W)0.5);
    result = fma(z, lgamma_near_2(T(), z), logarithm);
  } else {
    result = fma(a - (W)0.5, logarithm - 1, stirling_term(T(), reciprocal(fmin(a, (W)0x1p100))));
  }
  *sign = is_near & signbit(x) ? -1 : 1;
  if (x <= (W)-0.5) {
    W sine = sinpi(x);
    *sign = sine < 0 ? -1 : 1;
    result = x == trunc(x) ? (W)INFINITY : -log(fabs(sine * a) * (W)(1 / PI)) - result;
  }
  return isnan(x) ? x : result;
}

template <class T> T lgamma(T x) {
  int sign;
  return lgamma_r(x, &sign);
}
