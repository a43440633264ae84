// The device library: `__ocml_NAME_TYPE` is the first entry for NAME whose class has that type, or
// else OpenCL's function of that name. src/parse/library.rs explains the notation.
//
// Polynomials are Chebyshev fits on the stated ranges, highest power last. A `double2` is a sum of
// two doubles, the second far smaller, which carries about 100 bits.

// Functions that are exact, or short, in every type.

//: fmuladd : float
T F(T a, T b, T c) { return mad(a, b, c); }

//: fdim : float
T F(T x, T y) { return x <= y ? (T)0 : x - y; }

//: maxmag : float
T F(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }

//: minmag : float
T F(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

// The power of two that scales a finite number into [1/2, 1).
//: __binade : float
int F(T x) { return !isfinite(x) ? 0 : BITS == 64 ? __builtin_amdgcn_frexp_exp(x) :
      __builtin_amdgcn_frexp_expf(x); }

//: frexp : float
T F(T x, private int *exponent) { *exponent = __binade(x); return ldexp(x, -*exponent); }

//: ilogb : float
int F(T x) { return x == 0 ? -0x7fffffff - 1 : isfinite(x) ? __binade(x) - 1 : 0x7fffffff; }

//: logb : float
T F(T x) { return x == 0 ? (T)-__builtin_inff() : isfinite(x) ? (T)(__binade(x) - 1) : fabs(x); }

//: fract : float
T F(T x, private T *whole) {
  T below_one = __builtin_astype((I)(__builtin_astype((T)1, I) - 1), T), part = x - floor(x);
  *whole = floor(x);
  return isinf(x) || x == 0 ? copysign((T)0, x) : part > below_one ? below_one : part;
}

//: modf : float
T F(T x, private T *whole) { *whole = trunc(x); return copysign(isinf(x) ? (T)0 : x - trunc(x), x); }

//: nextafter : float
T F(T x, T y) {
  I moved = __builtin_astype(x, I) + ((x < y) == (x > 0) ? 1 : -1);
  return isunordered(x, y) ? x + y : x == y ? y : x == 0 ? copysign(__builtin_astype((I)1, T), y) :
      __builtin_astype(moved, T);
}

// Long division of magnitudes, in which each subtraction is exact. It keeps the quotient's low bits.
//: __divided : float
T F(T x, T y, private uint *quotient) {
  *quotient = 0;
  if (!isfinite(x) || !(y > 0)) return __builtin_nanf("");
  for (int shift = x < y ? -1 : __binade(x) - __binade(y); shift >= 0; shift--) {
    T multiple = ldexp(y, shift);
    *quotient = 2 * *quotient + (x >= multiple);
    x = x >= multiple ? x - multiple : x;
  }
  return x;
}

//: fmod : float
T F(T x, T y) { uint quotient; return copysign(__divided(fabs(x), fabs(y), &quotient), x); }

//: remquo : float
T F(T x, T y, private int *low_bits) {
  uint quotient;
  T rest = __divided(fabs(x), fabs(y), &quotient);
  bool rounds_up = rest + rest > fabs(y) || (rest + rest == fabs(y) && (quotient & 1));
  rest = rounds_up ? rest - fabs(y) : rest;
  quotient = (quotient + rounds_up) & 127;
  *low_bits = signbit(x) != signbit(y) ? -quotient : quotient;
  return signbit(x) ? -rest : rest;
}

//: remainder : float
T F(T x, T y) { int low_bits; return remquo(x, y, &low_bits); }

//: lgamma : float
T F(T x) { int sign; return lgamma_r(x, &sign); }

//: sin : wide
T F(T x) { T cosine; return sincos(x, &cosine); }

//: cos : wide
T F(T x) { T cosine; sincos(x, &cosine); return cosine; }

//: tan : wide
T F(T x) { T cosine, sine = sincos(x, &cosine); return sine / cosine; }

//: hypot : wide
T F(T x, T y) {
  int scale = __binade(fmax(fabs(x), fabs(y)));
  T a = ldexp(x, -scale), b = ldexp(y, -scale);
  return isinf(x) || isinf(y) ? (T)__builtin_inff() : ldexp(sqrt(fma(a, a, b * b)), scale);
}

// The `float` functions that kernels use most are computed in `float`.

//: exp exp2 exp10 log log2 log10 : f32
T F(T x) { return __builtin_own(x); }

//: exp2 log2 : f16
T F(T x) { return __builtin_own(x); }

// The instruction takes a denormal for zero.
//: rsqrt : f32
T F(T x) { return x < 0x1p-126f ? __builtin_amdgcn_rsqf(x * 0x1p24f) * 0x1p12f : __builtin_amdgcn_rsqf(x); }

//: tanh : f32
T F(T x) {
  T a = fabs(x), z = x * x;
  T small = fma(a * z, __builtin_horner(z, -0.33333328f, 0.1333277f, -0.053850908f, 0.02099718f,
      -0.006096714f), a);
  return copysign(a < 0.625f ? small : fma(__builtin_amdgcn_rcpf(exp(a + a) + 1), -2, 1), x);
}

//: erf : f32
T F(T x) {
  T a = fabs(x) > 4 ? 4 : fabs(x);
  T small = fma(a, __builtin_horner(a * a, 0.12837917f, -0.37612626f, 0.11283594f, -0.026854211f,
      0.0051890872f, -0.00080168643f, 7.875875e-05f), a);
  T large = 1 - __builtin_amdgcn_exp2f(__builtin_horner(a - 1, -2.6684167f, -3.8072257f, -1.216343f,
      -0.059981115f, 0.014539204f, -0.00296373f, 0.00046200803f, -4.755243e-05f, 2.3619102e-06f));
  return copysign(a < 1 ? small : large, x);
}

// Cody and Waite's reduction by three parts of pi/2.
//: sincos : f32
T F(T x, private T *cosine) {
  T a = fabs(x), n = rint(a * 0.63661975f);
  T r = fma(n, 1.7151245e-15f, fma(n, 4.371139e-08f, fma(n, -1.5707964f, a)));
  int quadrant = (int)fmin(n, 0x1p20f);
  if (a >= 0x1p16f) r = __far_reduced((double)a, &quadrant).x;
  T z = r * r, s = fma(r * z, __builtin_horner(z, -0.16666667f, 0.008333332f, -0.00019840036f, 2.724341e-06f),
      r);
  T c = fma(z, __builtin_horner(z, -0.5f, 0.04166665f, -0.0013887533f, 2.4456634e-05f), 1);
  return __by_quadrant(s, c, quadrant, x, cosine);
}

// The sine and cosine of `x`, from those of its magnitude less some quarter turns.
//: __by_quadrant : float
T F(T s, T c, int quadrant, T x, private T *cosine) {
  T sine = quadrant & 1 ? c : s, other = quadrant & 1 ? -s : c;
  *cosine = quadrant & 2 ? -other : other;
  return (quadrant >> 1 & 1) != signbit(x) ? -sine : sine;
}

// The other functions of `half` and `float` are computed in the next wider type.

//: acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp10 expm1 : short
T F(T x) { return __builtin_ocml(Wider, (Wider)x); }

//: log log10 log1p rsqrt sin sinh sinpi tan tanh tanpi tgamma : short
T F(T x) { return __builtin_ocml(Wider, (Wider)x); }

//: erfcx erfinv i0 i1 j0 j1 y0 y1 : short
T F(T x) { return __builtin_ocml(Wider, (Wider)x); }

//: atan2 atan2pi hypot pow powr : short
T F(T x, T y) { return __builtin_ocml(Wider, (Wider)x, (Wider)y); }

//: pown rootn : short
T F(T x, int n) { return __builtin_ocml(Wider, (Wider)x, n); }

//: lgamma_r : short
T F(T x, private int *sign) { return lgamma_r((Wider)x, sign); }

//: sincos : f16
T F(T x, private T *cosine) { float wide, sine = sincos((float)x, &wide); *cosine = wide; return sine; }

// Arithmetic on sums of two doubles, after Knuth and Dekker.

//: __sum : any
double2 F(double a, double b) { double sum = a + b, part = sum - a; return (double2)(sum, (a - (sum - part)) +
      (b - part)); }

//: __plus : any
double2 F(double2 a, double2 b) { double2 sum = __sum(a.x, b.x); return __sum(sum.x, sum.y + (a.y + b.y)); }

//: __times : any
double2 F(double2 a, double2 b) {
  double product = a.x * b.x;
  return (double2)(product, fma(a.x, b.x, -product) + fma(a.x, b.y, a.y * b.x));
}

//: __over : any
double2 F(double a, double2 b) {
  double inverse = 1 / b.x, quotient = a * inverse;
  return (double2)(quotient, (fma(-quotient, b.x, a) - quotient * b.y) * inverse);
}

// Exponentials: e^x is (1 + the result) times 2^n.

//: __exp_parts : any
double F(double2 x, private int *n) {
  x = fabs(x.x) > 800 ? (double2)(copysign(800.0, x.x), 0) : x;
  double k = rint(x.x * 1.4426950408889634), r = fma(k, -0.6931471805599453, x.x) + fma(k,
      -2.3190468138462996e-17, x.y);
  *n = (int)fmax(k, -2000.0);
  return fma(r * r, __builtin_horner(r, 0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326119,
      0.0013888888888883653, 0.00019841269874876956, 2.4801587325811654e-05, 2.7557255328775363e-06,
      2.755727335284493e-07, 2.5105246725855422e-08, 2.091479665457699e-09), r);
}

//: __exp : any
double F(double2 x, int scale) { int n; double part = __exp_parts(x, &n); return ldexp(1 + part, n + scale); }

//: exp : f64
T F(T x) { return __exp((double2)(x, 0), 0); }

//: exp2 : f64
T F(T x) { return __exp(__times((double2)(x, 0), (double2)(0.6931471805599453, 2.3190468138462996e-17)), 0); }

//: exp10 : f64
T F(T x) { return __exp(__times((double2)(x, 0), (double2)(2.302585092994046, -2.1707562233822494e-16)), 0); }

//: expm1 : f64
T F(T x) {
  int n;
  T part = __exp_parts((double2)(x, 0), &n), power = ldexp(1.0, n);
  return x == 0 ? x : n > 60 ? ldexp(1 + part, n) : fma(power, part, power - 1);
}

//: sinh : f64
T F(T x) {
  T a = fabs(x);
  if (a > 40) return copysign(__exp((double2)(a, 0), -1), x);
  T t = expm1(a);
  return copysign(0.5 * (t + t / (t + 1)), x);
}

//: cosh : f64
T F(T x) { T half_power = __exp((double2)(fabs(x), 0), -1); return half_power + 0.25 / half_power; }

//: tanh : f64
T F(T x) { T t = expm1(2 * fabs(x)); return copysign(fabs(x) > 20 ? 1 : t / (t + 2), x); }

// Logarithms: with m near 1 and s = (m - 1) / (m + 1), log m = 2 s + 2/3 s^3 + ….

//: __log : any
double2 F(double2 x) {
  int e = __binade(x.x);
  e -= ldexp(x.x, -e) < 0.7071067811865476;
  double m = ldexp(x.x, -e);
  double2 s = __over(m - 1, __sum(m, 1)), z = __times(s, s);
  double tail = z.x * __builtin_horner(z.x, 0.4, 0.2857142857142938, 0.2222222222164882, 0.1818181833699257,
      0.15384594791762352, 0.13334813971292003, 0.11705988156500907, 0.11725771221811145);
  double2 cubic = __times(__times(z, s), __plus((double2)(0.6666666666666666, 3.700743415417188e-17),
      (double2)(tail, 0)));
  return __plus(__plus(__times((double2)(e, 0), (double2)(0.6931471805599453, 2.3190468138462996e-17)), s +
      s), cubic + (double2)(0, x.y / x.x));
}

// A logarithm that is right for every `x`, given one that is right for those that are positive and finite.
//: __log_or_limit : any
double F(double x, double2 y) { return x == 0 ? -__builtin_inf() : x < 0 ? __builtin_nan("") : isfinite(x) ?
      y.x + y.y : x; }

//: log : f64
T F(T x) { return __log_or_limit(x, __log((double2)(x, 0))); }

//: log2 : f64
T F(T x) { return __log_or_limit(x, __times(__log((double2)(x, 0)), (double2)(1.4426950408889634,
      2.0355273740931033e-17))); }

//: log10 : f64
T F(T x) { return __log_or_limit(x, __times(__log((double2)(x, 0)), (double2)(0.4342944819032518,
      1.098319650216765e-17))); }

//: log1p : f64
T F(T x) { return x == 0 ? x : __log_or_limit(1 + x, __log(__sum(1, x))); }

//: asinh : f64
T F(T x) {
  T a = fabs(x), is_far = a > 0x1p28;
  return copysign(log1p(is_far ? a - 1 : a + a * a / (1 + sqrt(fma(a, a, 1)))) + is_far * 0.6931471805599453,
      x);
}

//: acosh : f64
T F(T x) {
  T t = x - 1, is_far = x > 0x1p28;
  return x < 1 ? __builtin_nan("") : log1p(is_far ? t : t + sqrt(fma(t, t, t + t))) + is_far *
      0.6931471805599453;
}

//: atanh : f64
T F(T x) { T a = fabs(x); return copysign(0.5 * log1p((a + a) / (1 - a)), x); }

// Powers.

//: __magnitude_power : any
double F(double x, double2 y) {
  double a = fabs(x);
  double2 logarithm = __log((double2)(a, 0));
  return __exp(__times(a == 0 || !isfinite(a) ? (double2)(a == 0 ? -__builtin_inf() : a, 0) : logarithm, y),
      0);
}

//: pow : f64
T F(T x, T y) {
  bool is_whole = y == rint(y), is_odd = is_whole && y * 0.5 != rint(y * 0.5);
  T power = y == 0 || x == 1 || (x == -1 && is_whole) ? 1 : __magnitude_power(x, (double2)(y, 0));
  return x < 0 && isfinite(x) && !is_whole ? __builtin_nan("") : is_odd ? copysign(power, x) : power;
}

//: powr : f64
T F(T x, T y) { return x < 0 ? __builtin_nan("") : __magnitude_power(x, (double2)(y, 0)); }

//: pown : f64
T F(T x, int n) { return pow(x, (T)n); }

//: rootn : f64
T F(T x, int n) {
  T root = __magnitude_power(x, __over(1, (double2)(n, 0)));
  return n & 1 ? copysign(root, x) : n == 0 || x < 0 ? __builtin_nan("") : root;
}

//: cbrt : f64
T F(T x) { return copysign(__magnitude_power(x, (double2)(0.3333333333333333, 1.850371707708594e-17)), x); }

//: rsqrt : f64
T F(T x) { return 1 / sqrt(x); }

// Trigonometry.

// Payne and Hanek's reduction: the significand times the 192 bits of 2/pi that matter, modulo 4.
//: __far_reduced : any
double2 F(double a, private int *quadrant) {
  static constant ulong two_over_pi[] = { 0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
      0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f,
      0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
      0x56033046fc7b6bab };
  ulong bits = as_ulong(a), significand = (bits & 0xfffffffffffff) | 1ul << 52, window[3];
  uint first = min((uint)(bits >> 52), 2046u) - 1013, shift = first % 64;
  __unroll() for (int i = 0; i < 3; i++)
    window[i] = two_over_pi[first / 64 + i] << shift | two_over_pi[first / 64 + i + 1] >> 1 >> (63 - shift);
  ulong middle = significand * window[1], low = middle + mul_hi(significand, window[2]);
  ulong high = significand * window[0] + mul_hi(significand, window[1]) + (low < middle);
  *quadrant = (high + (1ul << 61)) >> 62;
  high = high << 2 | low >> 62;
  low <<= 2;
  double2 turn = __sum((long)(high & ~0x7fful), ((high & 0x7ff) << 42 | low >> 22) * 0x1p-42);
  turn = __times(turn + (double2)(a - a, (uint)(low & 0x3fffff) * 0x1p-64), (double2)(8.515303950216386e-20,
      3.319411800407449e-36));
  return __sum(turn.x, turn.y);
}

// The sine and cosine of at most an eighth of a turn.
//: __near_sincos : any
double2 F(double2 r) {
  double z = r.x * r.x;
  double sine = r.x + fma(r.x * z, __builtin_horner(z, -0.16666666666666666, 0.008333333333333331,
      -0.0001984126984126494, 2.7557319219243677e-06, -2.505210619936182e-08, 1.6058526388142101e-10,
      -7.586389554705215e-13), r.y * fma(z, -0.5, 1));
  return (double2)(sine, 1 + fma(z, __builtin_horner(z, -0.5, 0.041666666666666664, -0.001388888888888888,
      2.480158730157797e-05, -2.755731921807197e-07, 2.0876754952257515e-09, -1.1470357338858106e-11,
      4.740891429280347e-14), -r.x * r.y));
}

//: sincos : f64
T F(T x, private T *cosine) {
  T a = fabs(x), n = rint(a * 0.6366197723675814);
  int quadrant = (int)fmin(n, 0x1p20);
  double2 r = __plus((double2)(fma(n, -1.5707963267948966, a), 0), __times((double2)(n, 0),
      (double2)(-6.123233995736766e-17, 1.4973849048591698e-33)));
  if (a >= 0x1p20) r = __far_reduced(a, &quadrant);
  double2 both = __near_sincos(r);
  return __by_quadrant(both.x, both.y, quadrant, x, cosine);
}

// At a zero, the sine has the sign of `x` and the cosine is positive.
//: __sincospi : any
double2 F(double x) {
  double a = 2 * (fabs(x) * 0.5 - floor(fabs(x) * 0.5)), cosine;
  a = fabs(x) < 2 ? fabs(x) : a;
  double n = rint(a + a);
  double2 both = __near_sincos(__times((double2)(fma(n, -0.5, a), 0), (double2)(3.141592653589793,
      1.2246467991473532e-16)));
  double sine = __by_quadrant(both.x, both.y, (int)fmax(n, 0.0), x, &cosine);
  return (double2)(sine == 0 ? copysign(0.0, x) : sine, cosine + 0);
}

//: sinpi : f64
T F(T x) { return __sincospi(x).x; }

//: cospi : f64
T F(T x) { return __sincospi(x).y; }

//: tanpi : f64
T F(T x) { double2 both = __sincospi(x); return both.x / both.y; }

// The ratio is brought within an eighth of a turn, and then within a sixteenth.
//: atan2 : f64
T F(T y, T x) {
  T small = fmin(fabs(x), fabs(y)), large = fmax(fabs(x), fabs(y));
  T q = small == large ? large != 0 : small / large, is_turned = q > 0.4142;
  q = is_turned ? (q - 1) / (q + 1) : q;
  T z = q * q, angle = fma(q * z, __builtin_horner(z, -0.3333333333333333, 0.19999999999999804,
      -0.14285714285659748, 0.11111111105147764, -0.09090908753118594, 0.07692296363979952,
      -0.066664246872465, 0.05878926715756726, -0.052304374642516874, 0.045515165635903104,
      -0.0345685906686069, 0.01628357235648259), q);
  T eighths = fabs(y) > fabs(x) ? 2 - is_turned : is_turned;
  angle = (fabs(y) > fabs(x)) != signbit(x) ? -angle : angle;
  eighths = signbit(x) ? 4 - eighths : eighths;
  return isunordered(x, y) ? x + y : copysign(fma(eighths, 0.7853981633974483, fma(eighths,
      3.061616997868383e-17, angle)), y);
}

//: atan : f64
T F(T x) { return atan2(x, 1.0); }

//: asin : f64
T F(T x) { return atan2(x, sqrt(fma(-x, x, 1))); }

//: acos : f64
T F(T x) { return atan2(sqrt(fma(-x, x, 1)), x); }

//: atan2pi : f64
T F(T y, T x) { return atan2(y, x) / 3.141592653589793; }

//: atanpi : f64
T F(T x) { return atan(x) / 3.141592653589793; }

//: asinpi : f64
T F(T x) { return asin(x) / 3.141592653589793; }

//: acospi : f64
T F(T x) { return acos(x) / 3.141592653589793; }

// The error function. (1 + 2a) e^(a^2) erfc a is smooth in (a - 4) / (a + 4), as Shepherd and Laframboise found.

//: __scaled_erfc : any
double F(double a) {
  double scaled = __builtin_horner((a - 4) / (a + 4), 1.2329951186255526, -0.13962111684056253,
      0.015379652102619558, 0.06809705425469323, -0.10103906603629459, 0.09373283499833023,
      -0.0663303658124095, 0.03716751553777026, -0.01619773405599449, 0.005031969975753176,
      -0.0007577732973669146, -0.00019925668432389153, 0.00015062169704678355, -2.439924428312988e-05,
      -1.1222046316669005e-05, 5.709784760966506e-06, 2.9377854943443786e-07, -8.254699744871162e-07,
      7.471952780500971e-08, 1.1005996198640057e-07, -1.799947545903142e-08, -1.4091982822555755e-08,
      1.868487385473519e-09, 1.263782858042137e-09);
  return scaled / (1 + 2 * a);
}

//: erfc : f64
T F(T x) {
  T a = fabs(x) > 28 ? 28 : fabs(x);
  T tail = __exp(__times((double2)(-a, 0), (double2)(a, 0)), 0) * __scaled_erfc(a);
  return x == 0 ? 1 : x < 0 ? 2 - tail : tail;
}

// Far out, the asymptotic series.
//: erfcx : f64
T F(T x) {
  T a = fabs(x), far = __builtin_horner(0.5 / a / a, 1.0, -1.0, 3.0, -15.0, 105.0, -945.0, 10395.0, -135135.0);
  T scaled = a > 28 ? 0.5641895835477563 * far / a : a == 0 ? 1 : __scaled_erfc(a);
  return x < -28 ? __builtin_inf() : x < 0 ? __exp(__times((double2)(a, 0), (double2)(a, 0)), 1) - scaled : scaled;
}

// Winitzki's estimate, then Halley's method. Near 1, the residual comes from erfc.
//: erfinv : f64
T F(T x) {
  T a = fabs(x), logarithm = log((1 - a) * (1 + a)), middle = 4.330746750799873 + 0.5 * logarithm;
  T y = a < 0.1 ? 0.886226925452758 * a : sqrt(sqrt(middle * middle - logarithm / 0.147) - middle);
  for (int step = 0; step < 4; step++) {
    T r = (a < 0.5 ? erf(y) - a : (1 - a) - erfc(y)) * 0.886226925452758 * exp(y * y);
    y -= r / (1 + y * r);
  }
  return copysign(a == 1 ? __builtin_inf() : y, x);
}

//: erf : f64
T F(T x) {
  if (!(fabs(x) < 1)) return copysign(1 - erfc(fabs(x)), x);
  return fma(x, __builtin_horner(x * x, 0.1283791670955126, -0.3761263890318375, 0.11283791670954879,
      -0.026866170645076792, 0.0052239776248180145, -0.000854832698083379, 0.0001205533111164271,
      -1.4925595266831182e-05, 1.6461000484121368e-06, -1.6350312701054695e-07, 1.4659775274047436e-08,
      -1.1372848856791674e-09, 5.957176147748911e-11), x);
}

// The gamma function: Stirling's series from 12 on, the recurrence below that, and reflection below 0.

//: __log_gamma : any
double2 F(double x, private int *sign) {
  double sine = x < 0 ? sinpi(x) : 1;
  double2 z = (double2)(fabs(x), 0), product = (double2)(1, 0);
  for (; z.x < 12; z = __plus(z, (double2)(1, 0))) product = __times(product, z);
  double series = __builtin_horner(1 / (z.x * z.x), 0.08333333333333333, -0.002777777777777778,
      0.0007936507936507937, -0.0005952380952380953, 0.0008417508417508417, -0.0019175269175269176,
      0.00641025641025641, -0.029550653594771242) / z.x;
  double2 result = __plus(__times(__plus(z, (double2)(-0.5, 0)), __plus(__log(z), (double2)(-1, 0))),
      (double2)(0.4189385332046727, 1.6728209650585413e-17));
  result = __plus(__plus(result, (double2)(series, 0)), -__log(product));
  if (x < 0) result = __plus(__plus((double2)(1.1447298858494002, 1.0265951162707826e-17),
      -__log((double2)(fabs(sine), 0))), -__plus(result, __log((double2)(-x, 0))));
  *sign = sine < 0 || (x == 0 && signbit(x)) ? -1 : 1;
  return x == 1 || x == 2 ? (double2)0 : x == 0 || sine == 0 || (x == x && !isfinite(result.x)) ?
      (double2)(__builtin_inf(), 0) : result;
}

//: lgamma_r : f64
T F(T x, private int *sign) { return __log_gamma(x, sign).x; }

//: tgamma : f64
T F(T x) {
  int sign;
  T magnitude = __exp(__log_gamma(x, &sign), 0);
  return x < 0 && x == rint(x) ? __builtin_nan("") : sign * magnitude;
}

// Bessel functions of order n, which is 0 or 1: their power series below 25, in sums of two doubles because
// the terms cancel, and Hankel's expansions beyond.

// J for a `sign` of -1 and I for 1. In `weighted` each term is times the harmonic numbers of k and k + n.
//: __bessel_series : any
double2 F(double x, int n, double sign, private double2 *weighted) {
  double2 step = __times((double2)(0.25 * sign * x, 0), (double2)(x, 0)), term = (double2)(n ? 0.5 * x : 1, 0);
  double2 sum = term, weight = (double2)(n, 0);
  *weighted = term * n;
  for (int k = 1; k < 12 + 2 * x; k++) {
    double2 inverse = __over(1, (double2)(k * (k + n), 0));
    term = __times(term, __times(step, inverse));
    term = __sum(term.x, term.y);
    sum = __plus(sum, term);
    weight = __plus(weight, __times(inverse, (double2)(2 * k + n, 0)));
    *weighted = __plus(*weighted, __times(weight, term));
  }
  return sum;
}

// The sums of the even and the odd terms; for J and Y, the signs in each alternate.
//: __hankel : any
double2 F(double x, int n, double sign) {
  double2 sums = 0;
  double inverse = 0.125 / x;
  for (int k = 24; k > 0; k--) {
    double ratio = (4 * n - (2 * k - 1) * (2 * k - 1)) * inverse / k;
    sums = (double2)(sign * ratio * sums.y, ratio * (1 + sums.x));
  }
  return (double2)(1 + sums.x, sums.y);
}

// J and Y, for an `x` that is not negative.
//: __bessel : any
double2 F(double x, int n) {
  if (x < 25) {
    double2 weighted, j = __bessel_series(x, n, -1, &weighted);
    double2 y = __times(__plus(__log((double2)(x, 0)), (double2)(-0.11593151565841245, -3.7780767526472776e-19)), j);
    y = __plus(y, -0.5 * weighted);
    double second = fma(0.6366197723675814, y.x, n ? -0.6366197723675814 / x : 0);
    return (double2)(j.x, x == 0 ? -__builtin_inf() : second);
  }
  double cosine, sine = sincos(x, &cosine);
  double2 sums = __hankel(x, n, -1), phase = (double2)(sine + cosine, sine - cosine);
  phase = n ? (double2)(phase.y, -phase.x) : phase;
  double2 both = (double2)(sums.x * phase.x - sums.y * phase.y, sums.x * phase.y + sums.y * phase.x);
  return isinf(x) ? (double2)0 : both * (0.5641895835477563 / sqrt(x));
}

//: __modified_bessel : any
double F(double x, int n) {
  double2 unused, sums = __hankel(x, n, 1);
  if (x < 25) return __bessel_series(x, n, 1, &unused).x;
  return x > 800 ? __builtin_inf() : 256 * (__exp((double2)(x, 0), -8) * (0.3989422804014327 * (sums.x - sums.y) / sqrt(x)));
}

//: j0 : f64
T F(T x) { return __bessel(fabs(x), 0).x; }

//: j1 : f64
T F(T x) { return __bessel(fabs(x), 1).x * copysign(1.0, x); }

//: y0 : f64
T F(T x) { return x < 0 ? __builtin_nan("") : __bessel(fabs(x), 0).y; }

//: y1 : f64
T F(T x) { return x < 0 ? __builtin_nan("") : __bessel(fabs(x), 1).y; }

//: i0 : f64
T F(T x) { return __modified_bessel(fabs(x), 0); }

//: i1 : f64
T F(T x) { return copysign(__modified_bessel(fabs(x), 1), x); }

// Reserves room in the printf buffer, whose first words are the bytes used and its size. Its address is a
// hidden argument. An addition would count records that do not fit, and the runtime would read them.
//: __printf_alloc : any
global char *F(uint bytes) {
  global uint *heading = ((global uint *constant *)__builtin_amdgcn_implicitarg_ptr())[9];
  uint used = __scoped_atomic_load_n(heading, 0, 1), size = heading[1];
  do {
    if (8ul + used + bytes > size) return 0;
  } while (!__scoped_atomic_compare_exchange_n(heading, &used, used + bytes, 0, 0, 0, 1));
  return (global char *)(heading + 2) + used;
}

// `__ockl_NAME_TYPE`.

//: lane : any
uint F() { return __lane_id(); }

//: activelane : any
uint F() { return __builtin_amdgcn_mbcnt_hi(__builtin_amdgcn_read_exec_hi(),
      __builtin_amdgcn_mbcnt_lo(__builtin_amdgcn_read_exec_lo(), 0)); }

//: bitrev : int
T F(T x) { return __builtin_elementwise_bitreverse(x); }
