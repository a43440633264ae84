// Bessel functions of order n, which is 0 or 1: their power series below 25, in sums of two doubles because
// the terms cancel, and Hankel's expansions beyond.

// J for a `sign` of -1 and I for 1. In `weighted` each term is times the harmonic numbers of k and k + n.
double2 bessel_series(double x, int n, double sign, __private double2 *weighted) {
  double2 step = times(pair(0.25 * sign * x), pair(x)), term = pair(n ? 0.5 * x : 1);
  double2 sum = term, weight = pair(n);
  *weighted = term * (double)n;
  for (int k = 1; k < 12 + 2 * x; k++) {
    double2 inverse = over(1, pair(k * (k + n)));
    term = times(term, times(step, inverse));
    term = two_sum(term.x, term.y);
    sum = plus(sum, term);
    weight = plus(weight, times(inverse, pair(2 * k + n)));
    *weighted = plus(*weighted, times(weight, term));
  }
  return sum;
}

// The sums of the even and the odd terms; for J and Y, the signs in each alternate.
double2 hankel(double x, int n, double sign) {
  double2 sums = pair(0);
  double inverse = 0.125 / x;
  for (int k = 24; k > 0; k--) {
    double ratio = (4 * n - (2 * k - 1) * (2 * k - 1)) * inverse / k;
    sums = pair(sign * ratio * sums.y, ratio * (1 + sums.x));
  }
  return pair(1 + sums.x, sums.y);
}

// J and Y, for an `x` that is not negative.
double2 bessel(double x, int n) {
  if (x < 25) {
    double2 weighted, j = bessel_series(x, n, -1, &weighted);
    double2 y = times(plus(pair_log(pair(x)), pair(-0.11593151565841245, -3.7780767526472776e-19)), j);
    y = plus(y, -0.5 * weighted);
    double second = fma(0.6366197723675814, y.x, n ? -0.6366197723675814 / x : 0);
    return pair(j.x, x == 0 ? -HUGE_VAL : second);
  }
  double cosine, sine = sincos(x, &cosine);
  double2 sums = hankel(x, n, -1), phase = pair(sine + cosine, sine - cosine);
  phase = n ? pair(phase.y, -phase.x) : phase;
  double2 both = pair(sums.x * phase.x - sums.y * phase.y, sums.x * phase.y + sums.y * phase.x);
  return isinf(x) ? pair(0) : both * (0.5641895835477563 / sqrt(x));
}

double modified_bessel(double x, int n) {
  double2 unused, sums = hankel(x, n, 1);
  if (x < 25) return bessel_series(x, n, 1, &unused).x;
  return x > 800 ? HUGE_VAL : 256 * (scaled_exp(pair(x), -8) * (0.3989422804014327 * (sums.x - sums.y) / sqrt(x)));
}

double j0(double x) { return bessel(fabs(x), 0).x; }

double j1(double x) { return bessel(fabs(x), 1).x * copysign(1.0, x); }

double y0(double x) { return x < 0 ? NAN : bessel(fabs(x), 0).y; }

double y1(double x) { return x < 0 ? NAN : bessel(fabs(x), 1).y; }

double i0(double x) { return modified_bessel(fabs(x), 0); }

double i1(double x) { return copysign(modified_bessel(fabs(x), 1), x); }
