// The trigonometric functions and their inverses.

// Payne and Hanek's reduction: the significand times the 192 bits of 2/pi that matter, modulo 4.
double2 far_reduced(double a, __private int *quadrant) {
  static __constant ulong two_over_pi[] = {0,
                                           0xa2f9836e4e441529,
                                           0xfc2757d1f534ddc0,
                                           0xdb6295993c439041,
                                           0xfe5163abdebbc561,
                                           0xb7246e3a424dd2e0,
                                           0x06492eea09d1921c,
                                           0xfe1deb1cb129a73e,
                                           0xe88235f52ebb4484,
                                           0xe99c7026b45f7e41,
                                           0x3991d639835339f4,
                                           0x9c845f8bbdf9283b,
                                           0x1ff897ffde05980f,
                                           0xef2f118b5a0a6d1f,
                                           0x6d367ecf27cb09b7,
                                           0x4f463f669e5fea2d,
                                           0x7527bac7ebe5f17b,
                                           0x3d0739f78a5292ea,
                                           0x6bfb5fb11f8d5d08,
                                           0x56033046fc7b6bab};
  ulong bits = __builtin_astype(a, ulong), significand = (bits & 0xfffffffffffff) | 1ul << 52, window[3];
  uint first = min((uint)(bits >> 52), 2046u) - 1013, shift = first % 64;
#pragma unroll
  for (int i = 0; i < 3; i++)
    window[i] = two_over_pi[first / 64 + i] << shift | two_over_pi[first / 64 + i + 1] >> 1 >> (63 - shift);
  ulong middle = significand * window[1], low = middle + mul_hi(significand, window[2]);
  ulong high = significand * window[0] + mul_hi(significand, window[1]) + (low < middle);
  *quadrant = (high + (1ul << 61)) >> 62;
  high = high << 2 | low >> 62;
  low <<= 2;
  double2 turn = two_sum((double)(long)(high & ~0x7fful), ((high & 0x7ff) << 42 | low >> 22) * 0x1p-42);
  turn =
      times(turn + pair(a - a, (uint)(low & 0x3fffff) * 0x1p-64), pair(8.515303950216386e-20, 3.319411800407449e-36));
  return two_sum(turn.x, turn.y);
}

// A magnitude less the nearest multiple of a quarter turn, by Cody and Waite's reduction with three parts of pi/2.
float reduced(float a, __private int *quadrant) {
  float n = nearest(a, 0.63661975f, quadrant);
  float rest = fma(n, 1.7151245e-15f, fma(n, 4.371139e-08f, fma(n, -1.5707964f, a)));
  if (a >= 0x1p16f) rest = far_reduced(a, quadrant).x;
  return rest;
}

double2 reduced(double a, __private int *quadrant) {
  double n = nearest(a, 2 / PI, quadrant), exact = fma(n, -PI / 2, a), high = fma(n, -PI_LOW / 2, exact);
  double2 rest = pair(high, fma(n, 1.4973849048591698e-33, fma(n, -PI_LOW / 2, exact - high)));
  if (a >= 0x1p20) rest = far_reduced(a, quadrant);
  return rest;
}

// Every `half` is small enough for two parts.
float reduced(half a, __private int *quadrant) {
  float n = nearest(a, 0.63661975f, quadrant);
  return fma(n, 4.371139e-08f, fma(n, -1.5707964f, (float)a));
}

// The sine and cosine of an angle, from those of that angle less some quarter turns.
template <class W> PAIR(W) by_quadrant(W sine, W cosine, uint quadrant) {
  bool is_odd = quadrant & 1;
  return pair(flipped(is_odd ? cosine : sine, quadrant << 30), flipped(is_odd ? sine : cosine, (quadrant + 1) << 30));
}

template <class T> T sincos(T x, __private T *cosine) {
  int quadrant;
  float r = reduced(fabs(x), &quadrant), z = r * r;
  float2 both = by_quadrant(fma(r * z, sin_series(T(), z), r), fma(z, cos_series(T(), z), 1), quadrant);
  *cosine = both.y;
  return times_sign(both.x, (float)x);
}

double sincos(double x, __private double *cosine) {
  int quadrant;
  double2 r = reduced(fabs(x), &quadrant);
  double z = r.x * r.x;
  double2 both = by_quadrant(r.x + fma(r.x * z, sin_series(0.0, z), r.y), fma(z, cos_series(0.0, z), 1), quadrant);
  *cosine = both.y;
  return times_sign(both.x, x);
}

template <class T> T sin(T x) {
  T cosine;
  return sincos(x, &cosine);
}

template <class T> T cos(T x) {
  T cosine;
  sincos(x, &cosine);
  return cosine;
}

// The sine of `x` less `n` half turns, negated if `count` is odd. One short polynomial spans half a turn.
half sine_less(float x, float n, uint count) {
  float r = fma(n, -1.509958e-07f, fma(n, -3.1415925f, x));
  return flipped(r * sin_ratio(half(), r * r), count << 31);
}

half sin(half x) {
  int count;
  float n = nearest(x, 0.31830987f, &count);
  return sine_less(x, n, count);
}

half cos(half x) {
  int count;
  float n = nearest((float)x + 1.5707964f, 0.31830987f, &count);
  return sine_less(x, n - 0.5f, count);
}

template <class T> T tan(T x) {
  int quadrant;
  float r = reduced(fabs(x), &quadrant), z = r * r, near = fma(r * z, tan_series(T(), z), r), far = -reciprocal(near);
  return times_sign(quadrant & 1 ? far : near, (float)x);
}

double tan(double x) {
  double cosine, sine = sincos(x, &cosine);
  return x == 0 ? x : quotient(sine, cosine);
}

// At a zero, the sine has the sign of `x` and the cosine is positive.
template <class T, class W = working<T>> PAIR(W) of_half_turns(W x) {
  int quadrant;
  W a = fma(trunc(fabs(x) * (W)0.5), -2, fabs(x));
  W r = fma(nearest(a, (W)2, &quadrant), (W)-0.5, a), z = r * r;
  W sine = fma(r, HIGH(PI), r * fma(z, sinpi_series(T(), z), LOW(PI)));
  PAIR(W) both = by_quadrant(sine, fma(z, cospi_series(T(), z), 1), quadrant);
  return pair(times_sign(both.x + 0, x), both.y + 0);
}

FUNCTION sincospi(T x, __private T *cosine) {
  PAIR(W) both = of_half_turns<T>((W)x);
  *cosine = both.y;
  return both.x;
}

FUNCTION sinpi(T x) { return of_half_turns<T>((W)x).x; }
FUNCTION cospi(T x) { return of_half_turns<T>((W)x).y; }

FUNCTION tanpi(T x) {
  PAIR(W) both = of_half_turns<T>((W)x);
  if constexpr (IS_DOUBLE(T)) return both.x / both.y;
  else return both.x * reciprocal(both.y);
}

// The inverses give radians or half turns, and these two macros give the unit's numbers.
#define INVERSE template <bool in_half_turns, class T, class W = working<T>>
#define HALF_TURN ((W)(in_half_turns ? 1 : PI))
#define IN_UNIT(radians) (in_half_turns ? (radians) * (W)(1 / PI) : (radians))

// The arcsine of a magnitude up to 1/2. Beyond, it is half the arccosine.
INVERSE W folded_arcsine(T x) {
  W a = fabs((W)x), beyond = fma(a, (W)-0.5, (W)0.5), beyond_root = root(beyond);
  bool is_far = a > (W)0.5;
  W z = is_far ? beyond : a * a, sine = IN_UNIT(is_far ? beyond_root : a);
  return fma(sine * z, asin_series(T(), z), sine);
}

INVERSE T arcsine(T x) {
  W angle = folded_arcsine<in_half_turns>(x);
  return copysign((T)(fabs((W)x) > (W)0.5 ? fma(angle, -2, HALF_TURN / 2) : angle), x);
}

INVERSE T arccosine(T x) {
  W angle = copysign(folded_arcsine<in_half_turns>(x), (W)x);
  W far = fma(angle, 2, signbit(x) ? HALF_TURN : 0);
  return fabs((W)x) > (W)0.5 ? far : HALF_TURN / 2 - angle;
}

// The angle whose tangent is `ratio`, or the reciprocal of that if it `is_steep`. The ratio is at most 1.
INVERSE W first_quadrant(T, W ratio, bool is_steep) {
  W z = ratio * ratio, first = IN_UNIT(ratio), angle = fma(first * z, atan_series(T(), z), first);
  return is_steep ? HALF_TURN / 2 - angle : angle;
}

INVERSE T arctangent(T x) {
  W a = fabs((W)x), inverse = reciprocal(IS_DOUBLE(T) ? fmin(a, (W)0x1p100) : a);
  return copysign((T)first_quadrant<in_half_turns>(T(), a > 1 ? inverse : a, a > 1), x);
}

float ratio(half small, half large) { return (float)small * reciprocal((float)large); }
double ratio(double small, double large) { return small / large; }

// The scale keeps the reciprocal normal. Where it makes `small` vanish, so would the ratio.
float ratio(float small, float large) {
  float scale = large > 0x1p100f ? 0x1p-24f : 0x1p24f;
  return small * scale * reciprocal(large * scale);
}

INVERSE T angle_of(T y, T x) {
  bool is_steep = fabs(y) > fabs(x);
  T small = is_steep ? x : y, large = is_steep ? y : x;
  W tangent = ratio(fabs(small), fabs(large));
  tangent = fabs(y) == fabs(x) ? (W)(y == 0 ? 0 : 1) : tangent;
  W angle = first_quadrant<in_half_turns>(T(), tangent, is_steep);
  return copysign((T)(signbit(x) ? HALF_TURN - angle : angle), y);
}

template <class T> T asin(T x) { return arcsine<false>(x); }
template <class T> T asinpi(T x) { return arcsine<true>(x); }
template <class T> T acos(T x) { return arccosine<false>(x); }
template <class T> T acospi(T x) { return arccosine<true>(x); }
template <class T> T atan(T x) { return arctangent<false>(x); }
template <class T> T atanpi(T x) { return arctangent<true>(x); }
template <class T> T atan2(T y, T x) { return angle_of<false>(y, x); }
template <class T> T atan2pi(T y, T x) { return angle_of<true>(y, x); }
