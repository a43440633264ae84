// The small steps of which the math functions are made.
//
// This folder's overloads are those of the device library. `T` is the type of a function's result, and `W` the type in
// which it works: `float` for `half`, and else `T` itself.

// These convert their operands to a common type.
#define fabs(...) __builtin_elementwise_fabs(__VA_ARGS__)
#define floor(...) __builtin_elementwise_floor(__VA_ARGS__)
#define ceil(...) __builtin_elementwise_ceil(__VA_ARGS__)
#define trunc(...) __builtin_elementwise_trunc(__VA_ARGS__)
#define rint(...) __builtin_elementwise_rint(__VA_ARGS__)
#define nearbyint(...) __builtin_elementwise_nearbyint(__VA_ARGS__)
#define round(...) __builtin_elementwise_round(__VA_ARGS__)
#define sqrt(...) __builtin_elementwise_sqrt(__VA_ARGS__)
#define copysign(...) __builtin_elementwise_copysign(__VA_ARGS__)
#define fmin(...) __builtin_elementwise_fmin(__VA_ARGS__)
#define fmax(...) __builtin_elementwise_fmax(__VA_ARGS__)
#define fma(...) __builtin_elementwise_fma(__VA_ARGS__)
#define mad(...) __builtin_elementwise_mad(__VA_ARGS__)
#define ldexp(...) __builtin_elementwise_ldexp(__VA_ARGS__)
#define scalbn(...) __builtin_elementwise_scalbn(__VA_ARGS__)
#define fmuladd(...) mad(__VA_ARGS__)

#define isnan(...) ((bool)__builtin_isnan(__VA_ARGS__))
#define isinf(...) ((bool)__builtin_isinf(__VA_ARGS__))
#define isfinite(...) ((bool)__builtin_isfinite(__VA_ARGS__))
#define isnormal(...) ((bool)__builtin_isnormal(__VA_ARGS__))
#define isunordered(...) ((bool)__builtin_isunordered(__VA_ARGS__))
#define signbit(...) ((bool)__builtin_signbit(__VA_ARGS__))

template <class T> using working = __type_pack_element<__is_same(T, half), T, float>;

#define FUNCTION template <class T, class W = working<T>> T
#define IS_DOUBLE(T) (sizeof(T) == 8)

// A constant as the sum of two `W`. The low part of a `double` is given.
#define HIGH(name) ((W)name)
#define LOW(name) ((W)(name - (double)(W)name + name##_LOW))
#define LN2 0.6931471805599453
#define LN2_LOW 2.3190468138462996e-17
#define LOG2_E 1.4426950408889634
#define LOG2_E_LOW 2.0355273740931033e-17
#define PI 3.141592653589793
#define PI_LOW 1.2246467991473532e-16
#define THIRD 0.3333333333333333
#define THIRD_LOW 1.850371707708594e-17

// The hardware's approximations, within an ulp. They take denormals for zero, and give none.
#define rough_exp2(x) __builtin_amdgcn_exp2f(x)
#define rough_log2(x) __builtin_amdgcn_logf(x)

// A polynomial in `x`, from the coefficient of its highest power down.
template <class T, class... Lower> T horner(T x, T sum, Lower... lower) {
  ((sum = fma(sum, x, lower)), ...);
  return sum;
}

// The power of two that scales a finite number into [1/2, 1). For any other, `binade` gives 0.
int finite_binade(float x) { return __builtin_amdgcn_frexp_expf(x); }
int finite_binade(double x) { return __builtin_amdgcn_frexp_exp(x); }
template <class T> int binade(T x) { return isfinite(x) ? finite_binade((working<T>)x) : 0; }

// A NaN stays one.
template <class W> W bounded(W x, W limit) { return fabs(x) > limit ? copysign(limit, x) : x; }

// Negates `x` if the highest bit of `word` is set.
float flipped(float x, uint word) { return AS(float, AS(uint, x) ^ (word & 0x80000000)); }
double flipped(double x, uint word) { return AS(double, AS(ulong, x) ^ (ulong)(word & 0x80000000) << 32); }

float times_sign(float x, float sign) { return flipped(x, AS(uint, sign)); }
double times_sign(double x, double sign) { return flipped(x, AS(uint2, sign).y); }

// The integer nearest to `x * scale`, which is below 2^22 or 2^51. After the addition, its low bits end the significand.
float nearest(float x, float scale, __private int *low_bits) {
  float sum = fma(x, scale, 0x1.8p23f);
  *low_bits = AS(uint, sum) - AS(uint, 0x1.8p23f);
  return sum - 0x1.8p23f;
}

double nearest(double x, double scale, __private int *low_bits) {
  double sum = fma(x, scale, 0x1.8p52);
  *low_bits = AS(int2, sum).x;
  return sum - 0x1.8p52;
}

// These are within about an ulp, and scale nothing: operands and results must be normal numbers, or zero for a root.
// The hardware's estimates for `double` have 23 bits.

float reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

double reciprocal(double x) {
  double estimate = __builtin_amdgcn_rcp(x), error = fma(-x, estimate, 1);
  return fma(estimate, fma(error, error, error), estimate);
}

template <class W> W quotient(W x, W y) {
  W inverse = reciprocal(y), estimate = x * inverse;
  return fma(fma(-y, estimate, x), inverse, estimate);
}

float root(float x) { return __builtin_amdgcn_sqrtf(x); }

double root(double x) {
  double inverse = __builtin_amdgcn_rsq(x + 0x1p-1000), estimate = x * inverse, slope = 0.5 * inverse;
  estimate = fma(estimate, fma(-slope, estimate, 0.5), estimate);
  return fma(fma(-estimate, estimate, x), slope, estimate);
}

float inverse_root(float x) { return __builtin_amdgcn_rsqf(x); }

// This one takes any operand.
double inverse_root(double x) {
  double estimate = __builtin_amdgcn_rsq(x), error = fma(-x * estimate, estimate, 1);
  double refined = fma(estimate * error, fma(error, 0.375, 0.5), estimate);
  return isnormal(estimate) ? refined : estimate;
}

// Sums of two numbers, after Knuth and Dekker. The second is far smaller, so a pair has twice the precision.

#define PAIR(W) typename __vector<W, 2>::Type

float2 pair(float high, float low) { return float2{high, low}; }
double2 pair(double high, double low) { return double2{high, low}; }

template <class W> PAIR(W) two_sum(W a, W b) {
  W sum = a + b, part = sum - a;
  return pair(sum, (a - (sum - part)) + (b - part));
}

// `larger` may also be zero.
template <class W> PAIR(W) ordered_sum(W larger, W smaller) {
  W sum = larger + smaller;
  return pair(sum, smaller - (sum - larger));
}

template <class W> PAIR(W) two_product(W a, W b) {
  W product = a * b;
  return pair(product, fma(a, b, -product));
}

template <class P> P times(P a, P b) {
  P product = two_product(a.x, b.x);
  return pair(product.x, fma(a.x, b.y, fma(a.y, b.x, product.y)));
}

template <class P, class W> P times_one(P a, W b) {
  P product = two_product(a.x, b);
  return pair(product.x, fma(a.y, b, product.y));
}
