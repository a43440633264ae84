#include <cmath>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <new>
using Complex = std::complex<double>;

static_assert(__is_same(decltype(std::sin(1.0f)), float) && __is_same(decltype(std::sqrt(2)), double));
static_assert(__is_same(decltype(std::fmax(1.0f, 2)), double) && __is_same(decltype(std::abs(1L)), long));

__device__ bool is_near(Complex a, Complex b) { return std::abs(a - b) < 1e-12; }

__device__ int test_real(int one) {
  int exponent;
  CHECK(std::frexp(12.0f * one, &exponent) == 0.75f && exponent == 4 && std::ldexp(one, 3) == 8);
  CHECK(std::lround(-2.5f * one) == -3 && std::fpclassify(1e-310 * one) == FP_SUBNORMAL && !std::isnan(one));
  CHECK(std::lerp(1.0, 3.0, 0.25 * one) == 1.5 && is_near(std::hypot(2.0, 3.0, 6.0 * one), 7));
  return 0;
}

__device__ int test_complex(int one) {
  using namespace std::complex_literals;
  static_assert(__is_same(decltype(2if), std::complex<float>));
  Complex z = 0.5 * one - 0.75i;
  CHECK(is_near(z * z / z, z) && is_near(1.0 / Complex(0, 2 * one), {0, -0.5}) && is_near(pow(z, -2) * z * z, 1));
  CHECK(is_near(sqrt(Complex(-4 * one)), {0, 2}) && is_near(exp(log(z)), z) && is_near(pow(z, 0.5), sqrt(z)));
  CHECK(is_near(asin(sin(z)), z) && is_near(acos(cos(z)), z) && is_near(atan(tan(z)), z));
  CHECK(is_near(asinh(sinh(z)), z) && is_near(acosh(cosh(z)), z) && is_near(atanh(tanh(z)), z));
  return 0;
}

__device__ int test_strings(int one) {
  char text[16];
  std::strcat(std::strcpy(text, "wave"), "smith" + one - 1);
  CHECK(std::strlen(text) == 9 && std::strcmp(text, "wavet") < 0 && std::strstr(text, "es") == text + 3);
  std::memmove(text + one, text, 4);
  CHECK(std::memcmp(text, "wwavem", 6) == 0 && std::strrchr(text, 'w') == text + 1);
  return 0;
}

// All the lanes allocate at once.
__device__ int test_heap(int one) {
  struct alignas(256) Aligned { int value; };
  for (int round = 0; round < 3; ++round) {
    int *numbers = new int[10 * one]();
    Aligned *aligned = new Aligned{int(threadIdx.x)};
    numbers[9] += threadIdx.x;
    __syncthreads();
    CHECK(numbers[9] == threadIdx.x && aligned->value == threadIdx.x && size_t(aligned) % 256 == 0);
    delete aligned;
    delete[] numbers;
  }
  CHECK(!std::malloc(size_t(one) << 40));
  return 0;
}
