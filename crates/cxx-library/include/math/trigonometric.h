// The trigonometric functions and their inverses.

template <class T> T sin(T x) {
  T cosine;
  return sincos(x, &cosine);
}

template <class T> T cos(T x) {
  T cosine;
  sincos(x, &cosine);
  return cosine;
}

template <class T> T tan(T x) {
  T cosine, sine = sincos(x, &cosine);
  return sine / cosine;
}

// The sine and cosine of `x`, from those of its magnitude less some quarter turns.
template <class T> T by_quadrant(T s, T c, int quadrant, T x, __private T *cosine) {
  T sine = quadrant & 1 ? c : s, other = quadrant & 1 ? -s : c;
  *cosine = quadrant & 2 ? -other : other;
  return (quadrant >> 1 & 1) != signbit(x) ? -sine : sine;
}

// Cody and Waite's reduction by three parts of pi/2.
float sincos(float x, __private float *cosine) {
  float a = fabs(x), n = rint(a * 0.63661975f);
  float r = fma(n, 1.7151245e-15f, fma(n, 4.371139e-08f, fma(n, -1.5707964f, a)));
  int quadrant = (int)fmin(n, 0x1p20f);
  if (a >= 0x1p16f) r = far_reduced((double)a, &quadrant).x;
  float z = r * r, s = fma(r * z, horner(z, 2.724341e-06f, -0.00019840036f, 0.008333332f, -0.16666667f), r);
  float c = fma(z, horner(z, 2.4456634e-05f, -0.0013887533f, 0.04166665f, -0.5f), 1);
  return by_quadrant(s, c, quadrant, x, cosine);
}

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
  double2 turn = two_sum((long)(high & ~0x7fful), ((high & 0x7ff) << 42 | low >> 22) * 0x1p-42);
  turn =
      times(turn + pair(a - a, (uint)(low & 0x3fffff) * 0x1p-64), pair(8.515303950216386e-20, 3.319411800407449e-36));
  return two_sum(turn.x, turn.y);
}

// The sine and cosine of at most an eighth of a turn.
double2 near_sincos(double2 r) {
  double z = r.x * r.x;
  double sine =
      r.x + fma(r.x * z,
                horner(z, -7.586389554705215e-13, 1.6058526388142101e-10, -2.505210619936182e-08,
                       2.7557319219243677e-06, -0.0001984126984126494, 0.008333333333333331, -0.16666666666666666),
                r.y * fma(z, -0.5, 1));
  return pair(sine, 1 + fma(z,
                            horner(z, 4.740891429280347e-14, -1.1470357338858106e-11, 2.0876754952257515e-09,
                                   -2.755731921807197e-07, 2.480158730157797e-05, -0.001388888888888888,
                                   0.041666666666666664, -0.5),
                            -r.x * r.y));
}

double sincos(double x, __private double *cosine) {
  double a = fabs(x), n = rint(a * 0.6366197723675814);
  int quadrant = (int)fmin(n, 0x1p20);
  double2 r =
      plus(pair(fma(n, -1.5707963267948966, a)), times(pair(n), pair(-6.123233995736766e-17, 1.4973849048591698e-33)));
  if (a >= 0x1p20) r = far_reduced(a, &quadrant);
  double2 both = near_sincos(r);
  return by_quadrant(both.x, both.y, quadrant, x, cosine);
}

// At a zero, the sine has the sign of `x` and the cosine is positive.
double2 both_of_half_turns(double x) {
  double a = 2 * (fabs(x) * 0.5 - floor(fabs(x) * 0.5)), cosine;
  a = fabs(x) < 2 ? fabs(x) : a;
  double n = rint(a + a);
  double2 both = near_sincos(times(pair(fma(n, -0.5, a)), pair(3.141592653589793, 1.2246467991473532e-16)));
  double sine = by_quadrant(both.x, both.y, (int)fmax(n, 0.0), x, &cosine);
  return pair(sine == 0 ? copysign(0.0, x) : sine, cosine + 0);
}

template <class T> T sincospi(T x, __private T *cosine) {
  double2 both = both_of_half_turns(x);
  *cosine = both.y;
  return both.x;
}

double sinpi(double x) { return both_of_half_turns(x).x; }

double cospi(double x) { return both_of_half_turns(x).y; }

double tanpi(double x) {
  double2 both = both_of_half_turns(x);
  return both.x / both.y;
}

// The ratio is brought within an eighth of a turn, and then within a sixteenth.
double atan2(double y, double x) {
  double small = fmin(fabs(x), fabs(y)), large = fmax(fabs(x), fabs(y));
  double q = small == large ? large != 0 : small / large, is_turned = q > 0.4142;
  q = is_turned ? (q - 1) / (q + 1) : q;
  double z = q * q,
         angle = fma(q * z,
                     horner(z, 0.01628357235648259, -0.0345685906686069, 0.045515165635903104, -0.052304374642516874,
                            0.05878926715756726, -0.066664246872465, 0.07692296363979952, -0.09090908753118594,
                            0.11111111105147764, -0.14285714285659748, 0.19999999999999804, -0.3333333333333333),
                     q);
  double eighths = fabs(y) > fabs(x) ? 2 - is_turned : is_turned;
  angle = (fabs(y) > fabs(x)) != signbit(x) ? -angle : angle;
  eighths = signbit(x) ? 4 - eighths : eighths;
  return isunordered(x, y) ? x + y
                           : copysign(fma(eighths, 0.7853981633974483, fma(eighths, 3.061616997868383e-17, angle)), y);
}

double atan(double x) { return atan2(x, 1.0); }

double asin(double x) { return atan2(x, sqrt(fma(-x, x, 1))); }

double acos(double x) { return atan2(sqrt(fma(-x, x, 1)), x); }

double atan2pi(double y, double x) { return atan2(y, x) / 3.141592653589793; }

double atanpi(double x) { return atan(x) / 3.141592653589793; }

double asinpi(double x) { return asin(x) / 3.141592653589793; }

double acospi(double x) { return acos(x) / 3.141592653589793; }
