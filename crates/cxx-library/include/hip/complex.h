// <hip/hip_complex.h>. A complex number is a vector of two lanes.

#define HIP_COMPLEX(Complex, T, f)                                                                              \
  typedef HIP_vector_type<T, 2> Complex;                                                                        \
  constexpr Complex make_##Complex(T re, T im) { return {re, im}; }                                             \
  constexpr T hipCreal##f(Complex z) { return z.x; }                                                            \
  constexpr T hipCimag##f(Complex z) { return z.y; }                                                            \
  constexpr Complex hipConj##f(Complex z) { return {z.x, -z.y}; }                                               \
  constexpr T hipCsqabs##f(Complex z) { return z.x * z.x + z.y * z.y; }                                         \
  T hipCabs##f(Complex z) { return sqrt##f(hipCsqabs##f(z)); }                                                  \
  constexpr Complex hipCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }                         \
  constexpr Complex hipCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }                         \
  constexpr Complex hipCmul##f(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  constexpr Complex hipCfma##f(Complex a, Complex b, Complex c) {                                               \
    return {a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x};                                          \
  }                                                                                                             \
  constexpr Complex hipCdiv##f(Complex a, Complex b) {                                                          \
    Complex product = hipCmul##f(a, hipConj##f(b));                                                             \
    return {product.x / hipCsqabs##f(b), product.y / hipCsqabs##f(b)};                                          \
  }

HIP_COMPLEX(hipFloatComplex, float, f)
HIP_COMPLEX(hipDoubleComplex, double, )

typedef hipFloatComplex hipComplex;
constexpr hipComplex make_hipComplex(float re, float im) { return {re, im}; }
constexpr hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) { return {z.x, z.y}; }
constexpr hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) { return {z.x, z.y}; }
