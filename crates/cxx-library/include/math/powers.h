// Powers and roots.

// log x, to about ten bits more than a `W` has.
template <class W> PAIR(W) precise_log(W x) {
  // Its product with any exponent is exact.
  constexpr double short_ln2 = 0x1.62e4p-1;
  W e;
  PAIR(W) s = log_argument(x, &e), z = two_product(s.x, s.x), cube = times_one(z, s.x);
  PAIR(W) rest = times(cube, pair(HIGH(THIRD), fma(z.x, atanh_tail(W(), z.x), LOW(THIRD))));
  // The slope of atanh is 1 + z + z^2 + ….
  W low = fma(s.y, fma(z.x, z.x, z.x), s.y) + rest.y;
  PAIR(W) part = ordered_sum(s.x, rest.x), sum = ordered_sum(e * (W)short_ln2, 2 * part.x);
  return ordered_sum(sum.x, fma(2, part.y + low, fma(e, (W)(LN2 - short_ln2 + LN2_LOW), sum.y)));
}

// |x| to the power of a pair. It is NaN where the exponent and the logarithm are a zero and an infinity.
template <class W, class P> W magnitude_power(W x, P y) {
  W a = fabs(x);
  P logarithm = precise_log(a);
  logarithm.x = a == 0 ? (W)-INFINITY : isfinite(a) ? logarithm.x : a;
  return times_exp((W)1, times(logarithm, y));
}

half magnitude_power(half x, float2 y) { return rough_exp2(y.x * rough_log2(fabs((float)x))); }

FUNCTION pow(T x, T y) {
  W exponent = y, halved = exponent * (W)0.5;
  bool is_whole = exponent == trunc(exponent), is_odd = is_whole & (halved != trunc(halved));
  T power = magnitude_power(x, pair(exponent, (W)-0.0));
  power = (y == 0) | (x == 1) | ((x == -1) & is_whole) ? (T)1 : power;
  bool is_negative = __builtin_isfpclass(x, __FPCLASS_NEGNORMAL | __FPCLASS_NEGSUBNORMAL);
  return is_negative & !is_whole ? (T)NAN : copysign(power, is_odd ? x : (T)0);
}

FUNCTION powr(T x, T y) {
  T power = magnitude_power(x, pair((W)y, (W)-0.0));
  return x < 0 ? (T)NAN : power;
}

// A `float` does not hold every `int`.
template <class T, class W = working<T>> PAIR(W) exactly(int n) {
  if constexpr (__is_same(T, float)) return ordered_sum((float)(n & ~255), (float)(n & 255));
  else return pair((W)n, (W)-0.0);
}

FUNCTION pown(T x, int n) {
  T power = magnitude_power(x, exactly<T>(n));
  return copysign(n == 0 ? (T)1 : power, n & 1 ? x : (T)0);
}

FUNCTION rootn(T x, int n) {
  PAIR(W) degree = exactly<T>(n);
  W inverse = reciprocal(degree.x);
  T root = magnitude_power(x, pair(inverse, fma(-inverse, degree.y, fma(-inverse, degree.x, 1)) * inverse));
  return n & 1 ? copysign(root, x) : (n == 0) | (x < 0) ? (T)NAN : root;
}

half rsqrt(half x) { return inverse_root((float)x); }
double rsqrt(double x) { return inverse_root(x); }

float rsqrt(float x) {
  bool is_tiny = x < 0x1p-126f;
  return inverse_root(x * (is_tiny ? 0x1p24f : 1)) * (is_tiny ? 0x1p12f : 1);
}

// A cube root starts from the hardware's estimate of its reciprocal, and takes Newton's steps.

float rough_rcbrt(float a) { return rough_exp2(rough_log2(a) * (float)-THIRD); }

half cbrt(half x) { return copysign((half)rough_exp2(rough_log2(fabs((float)x)) * (float)THIRD), x); }
half rcbrt(half x) { return copysign((half)rough_rcbrt(fabs((float)x)), x); }

// Scales a magnitude by 2^(-3 thirds), so that the estimate and the residuals are normal.
float without_cubes(float x, __private int *thirds) {
  bool is_tiny = fabs(x) < 0x1p-64f;
  *thirds = is_tiny ? -32 : 0;
  return fabs(x) * (is_tiny ? 0x1p96f : 1);
}

double without_cubes(double x, __private int *thirds) {
  *thirds = mul24(binade(x), 21845) >> 16;
  return ldexp(fabs(x), mul24(*thirds, -3));
}

template <class W> W cbrt(W x) {
  int thirds;
  W a = without_cubes(x, &thirds);
  float inverse = rough_rcbrt(a), square = inverse * inverse;
  W root = (float)a * square, slope = square * (float)THIRD;
  root = fma(fma(-root * root, root, a), slope, root);
  if constexpr (IS_DOUBLE(W)) root = fma(fma(-root * root, root, a), slope, root);
  return isnormal(inverse) ? copysign(ldexp(root, thirds), x) : x;
}

template <class W> W rcbrt(W x) {
  int thirds;
  W a = without_cubes(x, &thirds);
  float rough = rough_rcbrt(a);
  W estimate = rough, error = fma(-a * estimate, estimate * estimate, 1);
  W slope = IS_DOUBLE(W) ? fma(error, (W)(2.0 / 9), (W)THIRD) : (W)THIRD;
  W refined = ldexp(fma(estimate * error, slope, estimate), -thirds);
  return copysign(isnormal(rough) ? refined : estimate, x);
}
