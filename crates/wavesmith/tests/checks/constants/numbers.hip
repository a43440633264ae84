#include <type_traits>

// Whether `f()` is a constant expression.
template <auto f> constexpr bool is_constant = requires { typename std::integral_constant<int, (f(), 0)>; };
#define REFUSED(...) static_assert(!is_constant<[] { __VA_ARGS__; }>)

static_assert(is_constant<[] { unsigned x = ~0u; x += 1; }>);
REFUSED(int x = 0x7fffffff; x += 1);
REFUSED(int x = -0x7fffffff - 1; x %= -1);
REFUSED(int x = 0; x = 1 / x);
REFUSED(int x = 32; x = 1 << x);
REFUSED(float x = 3e9f; int y = x);
REFUSED(double x = __builtin_inf(); x -= x);
REFUSED(int x; int y = x);
REFUSED(unsigned x = 0; __builtin_clz(x));

constexpr int test_integers(int one) {
  signed char small = 127 * one;
  CHECK(++small == -128 && (small >>= 2) == -32 && -7 * one / 2 == -3 && -7 * one % 2 == -1 && (-one << 31) < 0);
  unsigned __int128 huge = ~(unsigned __int128)(one - 1);
  CHECK(huge > 1 && huge >> 127 == 1 && huge / 5 % 256 == 0x33);
  struct { int low : 3; unsigned high : 2; } fields = {one, 3};
  CHECK((fields.low += 3) == -4 && ++fields.high == 0);
  return 0;
}

constexpr int test_floats(int one) {
  CHECK(0.1f * one + 0.2f == 0.3f && 0.1 * one + 0.2 != 0.3 && _Float16(2049 * one) == 2048);
  CHECK(float(0x8000008000000001ul * one) == 0x1.000002p63f && int(-2.9 * one) == -2 && __builtin_signbit(-(0.0 * one)));
  CHECK(__builtin_fmax(__builtin_nan(""), one) == 1 && __builtin_isinf_sign(-1e308 * one * 10) == -1);
  return 0;
}

constexpr int test_builtins(int one) {
  CHECK(__builtin_popcount(0xf0 * one) == 4 && __builtin_clrsb(-2 * one) == 30 && __builtin_bswap16(0x1234 * one) == 0x3412);
  unsigned char narrow = 0;
  CHECK(__builtin_sub_overflow(one, 2ul, &narrow) && narrow == 255 && !__builtin_mul_overflow(-one, -200, &narrow));
  CHECK(__builtin_rotateright8(one, 9) == 128 && __builtin_elementwise_add_sat(0x7ffffffe, 5 * one) == 0x7fffffff);
  struct Halves { short low; unsigned char bytes[2]; };
  Halves halves = __builtin_bit_cast(Halves, 0x1234ffff * one);
  CHECK(halves.low == -1 && halves.bytes[1] == 0x12);
  return 0;
}

constexpr int test_vectors(int one) {
  typedef int Four __attribute__((ext_vector_type(4)));
  Four a = Four{one, 2, 3, 4} * 2 + 1;
  CHECK(a[3] == 9 && (a > 4)[0] == 0 && (a > 4)[1] == -1 && __builtin_reduce_add(a) == 24);
  return 0;
}

constexpr int test_control(int one) {
  int trace = 0;
  for (int round = 0; round < 5; ++round) {
    switch (round * one) {
      int unset;
    case 0: unset = 1; trace = trace * 10 + unset; break;
    case 1: continue;
    default: trace = trace * 10 + 2;
      do { case 3: trace = trace * 10 + 3; } while (false);
    }
  }
  CHECK(trace == 123323);
  return 0;
}
