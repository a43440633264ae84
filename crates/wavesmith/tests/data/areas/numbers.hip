using Ints = int __attribute__((ext_vector_type(4)));
using Floats = float __attribute__((vector_size(16)));
struct Halves { unsigned short low, high; };
FN unsigned __int128 product(unsigned long a, unsigned long b) { return (unsigned __int128)a * b; }

KERNEL {
  unsigned __int128 wide = product(~0ul * one, ~0ul);
  CHECK(wide >> 64 == ~1ul && (unsigned long)wide == 1 && wide / ~0ul == ~0ul);
  CHECK(double(-(__int128)one << 100) == -0x1p100);
  signed char narrow = 127;
  narrow += one;
  CHECK(narrow == -128 && --narrow == 127);
  int sum;
  unsigned char byte;
  long large;
  CHECK(__builtin_add_overflow(2147483647, one, &sum) && sum == -2147483647 - 1);
  CHECK(__builtin_sub_overflow(0u, one, &byte) && byte == 255);
  CHECK(!__builtin_mul_overflow(-one, 1ul << 63, &large) && __builtin_mul_overflow(one, 1ul << 63, &large));
  CHECK(__builtin_clzll(one) == 63 && __builtin_ffs(8 * one) == 4 && __builtin_parity(7 * one) && __builtin_clrsb(-one) == 31);
  CHECK(__builtin_bswap32(one) == 1 << 24 && __builtin_rotateright8(one, 1) == 128);
  float huge = __builtin_inff() * one;
  CHECK(__builtin_isinf_sign(-huge) == -1 && __builtin_isnan(huge - huge) && __builtin_fpclassify(0, 1, 2, 3, 4, 1e-40f * one) == 3);
  CHECK(__builtin_bit_cast(Halves, 1.0f * one).high == 0x3f80 && __builtin_bit_cast(int, Halves{2, 1}) == 65538);
  Ints ints = {one, 2, 3, 4};
  ints.zx = ints.xy + 10;
  ints[one]++;
  CHECK(ints.x == 12 && ints.y == 3 && ints.z == 11 && __builtin_reduce_add(ints) == 30 && (ints > 5).w == 0);
  Floats floats = __builtin_convertvector(ints, Floats) / 2;
  CHECK(floats[one] == 1.5f);
}
