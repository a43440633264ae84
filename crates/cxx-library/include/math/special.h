// The error and gamma functions.

float erf(float x) {
  float a = fabs(x) > 4 ? 4 : fabs(x);
  float small = fma(a,
                    horner(a * a, 7.875875e-05f, -0.00080168643f, 0.0051890872f, -0.026854211f, 0.11283594f,
                           -0.37612626f, 0.12837917f),
                    a);
  float large = 1 - __builtin_amdgcn_exp2f(horner(a - 1, 2.3619102e-06f, -4.755243e-05f, 0.00046200803f, -0.00296373f,
                                                  0.014539204f, -0.059981115f, -1.216343f, -3.8072257f, -2.6684167f));
  return copysign(a < 1 ? small : large, x);
}

// (1 + 2a) e^(a^2) erfc a is smooth in (a - 4) / (a + 4), as Shepherd and Laframboise found.
double scaled_erfc(double a) {
  double scaled =
      horner((a - 4) / (a + 4), 1.263782858042137e-09, 1.868487385473519e-09, -1.4091982822555755e-08,
             -1.799947545903142e-08, 1.1005996198640057e-07, 7.471952780500971e-08, -8.254699744871162e-07,
             2.9377854943443786e-07, 5.709784760966506e-06, -1.1222046316669005e-05, -2.439924428312988e-05,
             0.00015062169704678355, -0.00019925668432389153, -0.0007577732973669146, 0.005031969975753176,
             -0.01619773405599449, 0.03716751553777026, -0.0663303658124095, 0.09373283499833023, -0.10103906603629459,
             0.06809705425469323, 0.015379652102619558, -0.13962111684056253, 1.2329951186255526);
  return scaled / (1 + 2 * a);
}

double erfc(double x) {
  double a = fabs(x) > 28 ? 28 : fabs(x);
  double tail = scaled_exp(times(pair(-a), pair(a)), 0) * scaled_erfc(a);
  return x == 0 ? 1 : x < 0 ? 2 - tail : tail;
}

// Far out, the asymptotic series.
double erfcx(double x) {
  double a = fabs(x), far = horner(0.5 / a / a, -135135.0, 10395.0, -945.0, 105.0, -15.0, 3.0, -1.0, 1.0);
  double scaled = a > 28 ? 0.5641895835477563 * far / a : a == 0 ? 1 : scaled_erfc(a);
  return x < -28 ? HUGE_VAL : x < 0 ? scaled_exp(times(pair(a), pair(a)), 1) - scaled : scaled;
}

// Winitzki's estimate, then Halley's method. Near 1, the residual comes from erfc.
double erfinv(double x) {
  double a = fabs(x), logarithm = log((1 - a) * (1 + a)), middle = 4.330746750799873 + 0.5 * logarithm;
  double y = a < 0.1 ? 0.886226925452758 * a : sqrt(sqrt(middle * middle - logarithm / 0.147) - middle);
  for (int step = 0; step < 4; step++) {
    double r = (a < 0.5 ? erf(y) - a : (1 - a) - erfc(y)) * 0.886226925452758 * exp(y * y);
    y -= r / (1 + y * r);
  }
  return copysign(a == 1 ? HUGE_VAL : y, x);
}

double erf(double x) {
  if (!(fabs(x) < 1)) return copysign(1 - erfc(fabs(x)), x);
  return fma(x,
             horner(x * x, 5.957176147748911e-11, -1.1372848856791674e-09, 1.4659775274047436e-08,
                    -1.6350312701054695e-07, 1.6461000484121368e-06, -1.4925595266831182e-05, 0.0001205533111164271,
                    -0.000854832698083379, 0.0052239776248180145, -0.026866170645076792, 0.11283791670954879,
                    -0.3761263890318375, 0.1283791670955126),
             x);
}

// In the tails, Winitzki's estimate and then Newton's method on the logarithm of erfc.
double erfcinv(double x) {
  double a = x > 1 ? 2 - x : x;
  if (!(a < 0.5)) return erfinv(1 - x);
  double logarithm = log(a * (2 - a)), middle = 4.330746750799873 + 0.5 * logarithm, wanted = log(a);
  double y = sqrt(sqrt(middle * middle - logarithm / 0.147) - middle);
  for (int step = 0; step < 4; step++) {
    double scaled = erfcx(y);
    y += (log(scaled) - fma(y, y, wanted)) * 0.886226925452758 * scaled;
  }
  return copysign(a == 0 ? HUGE_VAL : y, 1 - x);
}

// The normal distribution, and its inverse.
double ncdf(double x) { return 0.5 * erfc(x * -0.7071067811865476); }

double ncdfinv(double x) { return 0 - 1.4142135623730951 * erfcinv(x + x); }

// Stirling's series from 12 on, the recurrence below that, and reflection below 0.
double2 log_gamma(double x, __private int *sign) {
  double sine = x < 0 ? sinpi(x) : 1;
  double2 z = pair(fabs(x)), product = pair(1);
  for (; z.x < 12; z = plus(z, pair(1))) product = times(product, z);
  double series =
      horner(1 / (z.x * z.x), -0.029550653594771242, 0.00641025641025641, -0.0019175269175269176, 0.0008417508417508417,
             -0.0005952380952380953, 0.0007936507936507937, -0.002777777777777778, 0.08333333333333333) /
      z.x;
  double2 result =
      plus(times(plus(z, pair(-0.5)), plus(pair_log(z), pair(-1))), pair(0.4189385332046727, 1.6728209650585413e-17));
  result = plus(plus(result, pair(series)), -pair_log(product));
  if (x < 0)
    result = plus(plus(pair(1.1447298858494002, 1.0265951162707826e-17), -pair_log(pair(fabs(sine)))),
                  -plus(result, pair_log(pair(-x))));
  *sign = sine < 0 || (x == 0 && signbit(x)) ? -1 : 1;
  return x == 1 || x == 2 ? pair(0) : x == 0 || sine == 0 || (x == x && !isfinite(result.x)) ? pair(HUGE_VAL) : result;
}

double lgamma_r(double x, __private int *sign) { return log_gamma(x, sign).x; }

double tgamma(double x) {
  int sign;
  double magnitude = scaled_exp(log_gamma(x, &sign), 0);
  return x < 0 && x == rint(x) ? NAN : sign * magnitude;
}

template <class T> T lgamma(T x) {
  int sign;
  return lgamma_r(x, &sign);
}
