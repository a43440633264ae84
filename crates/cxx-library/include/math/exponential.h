// Exponentials, logarithms and the hyperbolic functions.

#define BY_BUILTIN(T, name) \
  T name(T x) { return __builtin_elementwise_##name(x); }
BY_BUILTIN(float, exp)
BY_BUILTIN(float, exp2)
BY_BUILTIN(float, exp10)
BY_BUILTIN(float, log)
BY_BUILTIN(float, log2)
BY_BUILTIN(float, log10)
BY_BUILTIN(half, exp2)
BY_BUILTIN(half, log2)

// For `half`, the approximations in `float` have digits to spare. Only a result near zero loses them, and there it is
// the argument itself.

float rough_exp(float x) { return rough_exp2(x * (float)LOG2_E); }
float rough_log(float x) { return rough_log2(x) * (float)LN2; }
half unless_below(float limit, half x, float result) { return fabs((float)x) < limit ? x : (half)result; }

half exp(half x) { return rough_exp(x); }
half exp10(half x) { return rough_exp2(x * 3.321928f); }
half expm1(half x) { return unless_below(0x1p-11f, x, rough_exp(x) - 1); }
half log(half x) { return rough_log(x); }
half log10(half x) { return rough_log2(x) * 0.30103f; }
half log1p(half x) { return unless_below(0x1p-11f, x, rough_log(1.0f + x)); }
half cosh(half x) { return rough_exp2(fma((float)x, (float)LOG2_E, -1)) + rough_exp2(fma((float)x, (float)-LOG2_E, -1)); }
half tanh(half x) { return unless_below(0x1p-6f, x, fma(reciprocal(rough_exp2(x * (float)(2 * LOG2_E)) + 1), -2, 1)); }
half acosh(half x) { return x < 1 ? NAN : rough_log(x + root(fma((float)x, (float)x, -1))); }
half atanh(half x) { return unless_below(0x1p-6f, x, rough_log2((1.0f + x) * reciprocal(1.0f - x)) * (float)(LN2 / 2)); }

half sinh(half x) {
  float rising = rough_exp2(fma((float)x, (float)LOG2_E, -1)), falling = rough_exp2(fma((float)x, (float)-LOG2_E, -1));
  return unless_below(0x1p-6f, x, rising - falling);
}

half asinh(half x) {
  float a = fabs((float)x);
  return copysign(unless_below(0x1p-6f, x, rough_log(a + root(fma(a, a, 1)))), x);
}

// Beyond this, every exponential overflows or vanishes, even after the scaling that its callers apply.
#define EXP_LIMIT(W) ((W)(IS_DOUBLE(W) ? 800 : 120))

// e^x is (1 + the result) times 2^n.
template <class W> W exp_parts(W x, W x_low, __private int *n) {
  W k = nearest(x, HIGH(LOG2_E), n), high = fma(k, -HIGH(LN2), x), low = fma(k, -LOW(LN2), x_low), r = high + low;
  return high + fma(r * r, exp_series(W(), r), low);
}

// `factor` times e to the power of a pair. Only the result has to be in range.
template <class P, class W> W times_exp(W factor, P x) {
  int n;
  W part = exp_parts(bounded(x.x, EXP_LIMIT(W)), fabs(x.x) > EXP_LIMIT(W) ? 0 : x.y, &n);
  return ldexp(fma(factor, part, factor), n);
}

// e^x times 2^scale.
float scaled_exp(float x, int scale) {
  typedef float W;
  int n;
  x = bounded(x, EXP_LIMIT(W));
  float k = nearest(x, HIGH(LOG2_E), &n);
  return ldexp(rough_exp2(fma(x, LOW(LOG2_E), fma(x, HIGH(LOG2_E), -k))), n + scale);
}

double scaled_exp(double x, int scale) {
  int n;
  x = bounded(x, EXP_LIMIT(double));
  double k = nearest(x, LOG2_E, &n), r = fma(k, -LN2_LOW, fma(k, -LN2, x));
  return ldexp(fma(r, fma(r, exp_series(0.0, r), 1), 1), n + scale);
}

double exp(double x) { return scaled_exp(x, 0); }

double exp2(double x) {
  int n;
  x = bounded(x, 1100.0);
  double r = x - nearest(x, 1.0, &n);
  return ldexp(fma(r, exp2_series(0.0, r), 1), n);
}

#define LOG10_2 0.3010299956639812
#define LOG10_2_LOW -2.8037281277851704e-18

double exp10(double x) {
  int n;
  x = bounded(x, 400.0);
  double k = nearest(x, 1 / LOG10_2, &n), r = fma(k, -(LOG10_2_LOW), fma(k, -LOG10_2, x));
  return ldexp(fma(r, exp10_series(0.0, r), 1), n);
}

// Half the result is computed, since 2^n overflows before the result does. At the bound, `part` is positive.
template <class W> W expm1(W x) {
  int n;
  W part = exp_parts(bounded(x, (W)(IS_DOUBLE(W) ? 710 : 89)), (W)-0.0, &n), power = ldexp((W)0.5, n);
  W result = 2 * fma(power, part, power - (W)0.5);
  return fabs(x) < (W)0x1p-60 ? x : result;
}

// `sign` times e^-a / 2, plus e^a / 2.
template <class W> W hyperbolic(W a, W sign) {
  W rising = scaled_exp(a, -1);
  return fma(reciprocal(IS_DOUBLE(W) ? fmin(rising, (W)0x1p100) : rising), sign / 4, rising);
}

template <class W> W cosh(W x) { return hyperbolic(fabs(x), (W)1); }

template <class W> W sinh(W x) {
  W a = fabs(x), z = x * x, near = fma(a * z, sinh_series(W(), z), a), far = hyperbolic(a, (W)-1);
  return copysign(a < 1 ? near : far, x);
}

float tanh(float x) {
  float a = fabs(x), z = x * x, near = fma(a * z, tanh_series(0.0f, z), a);
  float far = fma(reciprocal(rough_exp2(a * (float)(2 * LOG2_E)) + 1), -2, 1);
  return copysign(a < 0.625f ? near : far, x);
}

double tanh(double x) {
  double t = expm1(2 * bounded(fabs(x), 20.0));
  return copysign(quotient(t, t + 2), x);
}

// A positive finite number is 2^exponent times some m near 1. This gives (m - 1) / (m + 1), whose atanh is half of log m.
template <class W> PAIR(W) log_argument(W x, __private W *exponent) {
  int e = finite_binade(x);
  e -= ldexp(x, -e) < (W)0.7071067811865476;
  *exponent = e;
  W f = ldexp(x, -e) - 1, inverse = reciprocal(f + 2), s = f * inverse;
  return pair(s, fma(-s, f, fma(-2, s, f)) * inverse);
}

// Half of log m.
template <class W> PAIR(W) half_log(W x, __private W *exponent) {
  PAIR(W) s = log_argument(x, exponent);
  W z = s.x * s.x;
  return pair(s.x, fma(s.x * z, atanh_series(W(), z), s.y));
}

// A logarithm that is right for every `x`, given one that is right for those that are positive and finite.
template <class W> W log_or_limit(W x, W ordinary) {
  W limit = x == 0 ? (W)-INFINITY : x < 0 ? (W)NAN : x;
  return __builtin_isfpclass(x, __FPCLASS_POSSUBNORMAL | __FPCLASS_POSNORMAL) ? ordinary : limit;
}

// log(x 2^scale) + `nudge`, which is far smaller.
template <class W> W nudged_log(W x, W scale, W nudge) {
  W e;
  PAIR(W) part = half_log(x, &e);
  e += scale;
  return log_or_limit(x, fma(e, HIGH(LN2), fma(2, part.x, fma(2, part.y, fma(e, LOW(LN2), nudge)))));
}

double log(double x) { return nudged_log(x, -0.0, -0.0); }

double log2(double x) {
  double e;
  double2 part = times(half_log(x, &e), pair(2 * LOG2_E, 2 * LOG2_E_LOW));
  return log_or_limit(x, e + (part.x + part.y));
}

double log10(double x) {
  double e;
  double2 part = times(half_log(x, &e), pair(0.8685889638065036, 2.19663930043353e-17));
  double2 whole = two_product(e, LOG10_2), sum = ordered_sum(whole.x, part.x);
  return log_or_limit(x, sum.x + (sum.y + part.y + fma(e, LOG10_2_LOW, whole.y)));
}

// log((1 + x) 2^scale). What the sum loses to rounding comes back through the slope.
template <class W> W scaled_log1p(W x, W scale) {
  W sum = 1 + x;
  return nudged_log(sum, scale, (x - (sum - 1)) * reciprocal(fmin(sum, (W)0x1p100)));
}

template <class W> W log1p(W x) { return copysign(scaled_log1p(x, (W)-0.0), x); }

// Far out, these two are log(2x).

template <class W> W asinh(W x) {
  W a = fabs(x), near = fma(a * a, reciprocal(1 + root(fma(a, a, 1))), a);
  bool is_far = a > (W)0x1p28;
  return copysign(scaled_log1p(is_far ? a - 1 : near, (W)is_far), x);
}

template <class W> W acosh(W x) {
  W t = x - 1, near = t + root(fma(t, t, t + t));
  bool is_far = x > (W)0x1p28;
  return scaled_log1p(x < 1 ? (W)NAN : is_far ? t : near, (W)is_far);
}

template <class W> W atanh(W x) {
  W a = fabs(x), result = (W)0.5 * scaled_log1p(a == 1 ? (W)INFINITY : quotient(a + a, 1 - a), (W)-0.0);
  return a > 1 ? (W)NAN : a < (W)0x1p-30 ? x : copysign(result, x);
}
