// Exponentials, logarithms, powers and the hyperbolic functions.

#define BY_BUILTIN(name) \
  float name(float x) { return __builtin_elementwise_##name(x); }
BY_BUILTIN(exp)
BY_BUILTIN(exp2)
BY_BUILTIN(exp10)
BY_BUILTIN(log)
BY_BUILTIN(log2)
BY_BUILTIN(log10)

half exp2(half x) { return __builtin_elementwise_exp2(x); }

half log2(half x) { return __builtin_elementwise_log2(x); }

// The instruction takes a denormal for zero.
float rsqrt(float x) { return x < 0x1p-126f ? __builtin_amdgcn_rsqf(x * 0x1p24f) * 0x1p12f : __builtin_amdgcn_rsqf(x); }

float tanh(float x) {
  float a = fabs(x), z = x * x;
  float small = fma(a * z, horner(z, -0.006096714f, 0.02099718f, -0.053850908f, 0.1333277f, -0.33333328f), a);
  return copysign(a < 0.625f ? small : fma(__builtin_amdgcn_rcpf(exp(a + a) + 1), -2, 1), x);
}

// e^x is (1 + the result) times 2^n.
double exp_parts(double2 x, __private int *n) {
  x = fabs(x.x) > 800 ? pair(copysign(800.0, x.x)) : x;
  double k = rint(x.x * 1.4426950408889634),
         r = fma(k, -0.6931471805599453, x.x) + fma(k, -2.3190468138462996e-17, x.y);
  *n = (int)fmax(k, -2000.0);
  return fma(r * r,
             horner(r, 2.091479665457699e-09, 2.5105246725855422e-08, 2.755727335284493e-07, 2.7557255328775363e-06,
                    2.4801587325811654e-05, 0.00019841269874876956, 0.0013888888888883653, 0.008333333333326119,
                    0.04166666666666667, 0.1666666666666667, 0.5),
             r);
}

double scaled_exp(double2 x, int scale) {
  int n;
  double part = exp_parts(x, &n);
  return ldexp(1 + part, n + scale);
}

double exp(double x) { return scaled_exp(pair(x), 0); }

double exp2(double x) { return scaled_exp(times(pair(x), pair(0.6931471805599453, 2.3190468138462996e-17)), 0); }

double exp10(double x) { return scaled_exp(times(pair(x), pair(2.302585092994046, -2.1707562233822494e-16)), 0); }

double expm1(double x) {
  int n;
  double part = exp_parts(pair(x), &n), power = ldexp(1.0, n);
  return x == 0 ? x : n > 60 ? ldexp(1 + part, n) : fma(power, part, power - 1);
}

double sinh(double x) {
  double a = fabs(x);
  if (a > 40) return copysign(scaled_exp(pair(a), -1), x);
  double t = expm1(a);
  return copysign(0.5 * (t + t / (t + 1)), x);
}

double cosh(double x) {
  double half_power = scaled_exp(pair(fabs(x)), -1);
  return half_power + 0.25 / half_power;
}

double tanh(double x) {
  double t = expm1(2 * fabs(x));
  return copysign(fabs(x) > 20 ? 1 : t / (t + 2), x);
}

// With m near 1 and s = (m - 1) / (m + 1), log m = 2 s + 2/3 s^3 + ….
double2 pair_log(double2 x) {
  int e = binade(x.x);
  e -= ldexp(x.x, -e) < 0.7071067811865476;
  double m = ldexp(x.x, -e);
  double2 s = over(m - 1, two_sum(m, 1)), z = times(s, s);
  double tail = z.x * horner(z.x, 0.11725771221811145, 0.11705988156500907, 0.13334813971292003, 0.15384594791762352,
                             0.1818181833699257, 0.2222222222164882, 0.2857142857142938, 0.4);
  double2 cubic = times(times(z, s), plus(pair(0.6666666666666666, 3.700743415417188e-17), pair(tail)));
  return plus(plus(times(pair(e), pair(0.6931471805599453, 2.3190468138462996e-17)), s + s),
              cubic + pair(0, x.y / x.x));
}

// A logarithm that is right for every `x`, given one that is right for those that are positive and finite.
double log_or_limit(double x, double2 y) { return x == 0 ? -HUGE_VAL : x < 0 ? NAN : isfinite(x) ? y.x + y.y : x; }

double log(double x) { return log_or_limit(x, pair_log(pair(x))); }

double log2(double x) {
  return log_or_limit(x, times(pair_log(pair(x)), pair(1.4426950408889634, 2.0355273740931033e-17)));
}

double log10(double x) {
  return log_or_limit(x, times(pair_log(pair(x)), pair(0.4342944819032518, 1.098319650216765e-17)));
}

double log1p(double x) { return x == 0 ? x : log_or_limit(1 + x, pair_log(two_sum(1, x))); }

double asinh(double x) {
  double a = fabs(x), is_far = a > 0x1p28;
  return copysign(log1p(is_far ? a - 1 : a + a * a / (1 + sqrt(fma(a, a, 1)))) + is_far * 0.6931471805599453, x);
}

double acosh(double x) {
  double t = x - 1, is_far = x > 0x1p28;
  return x < 1 ? NAN : log1p(is_far ? t : t + sqrt(fma(t, t, t + t))) + is_far * 0.6931471805599453;
}

double atanh(double x) {
  double a = fabs(x);
  return copysign(0.5 * log1p((a + a) / (1 - a)), x);
}

double magnitude_power(double x, double2 y) {
  double a = fabs(x);
  double2 logarithm = pair_log(pair(a));
  return scaled_exp(times(a == 0 || !isfinite(a) ? pair(a == 0 ? -HUGE_VAL : a) : logarithm, y), 0);
}

double pow(double x, double y) {
  bool is_whole = y == rint(y), is_odd = is_whole && y * 0.5 != rint(y * 0.5);
  double power = y == 0 || x == 1 || (x == -1 && is_whole) ? 1 : magnitude_power(x, pair(y));
  return x < 0 && isfinite(x) && !is_whole ? NAN : is_odd ? copysign(power, x) : power;
}

double powr(double x, double y) { return x < 0 ? NAN : magnitude_power(x, pair(y)); }

double pown(double x, int n) { return pow(x, (double)n); }

double rootn(double x, int n) {
  double root = magnitude_power(x, over(1, pair(n)));
  return n & 1 ? copysign(root, x) : n == 0 || x < 0 ? NAN : root;
}

double cbrt(double x) { return copysign(magnitude_power(x, pair(0.3333333333333333, 1.850371707708594e-17)), x); }

double rsqrt(double x) { return 1 / sqrt(x); }

double rcbrt(double x) { return rootn(x, -3); }
