// `amd_mixed_dot`: a dot product of narrow lanes, added to a wide sum.

// Where the chip lacks the instruction, the sum is exact in 64 bits.
#define INTEGER_DOT(Sum, Vector, Operand, builtin, products)                                                     \
  DEVICE Sum amd_mixed_dot(Vector a, Vector b, Sum sum, bool saturates) {                                        \
    if (__builtin_amdgcn_is_invocable(builtin)) {                                                                \
      auto x = __builtin_bit_cast(Operand, a.data), y = __builtin_bit_cast(Operand, b.data);                     \
      return saturates ? builtin(x, y, sum, true) : builtin(x, y, sum, false);                                   \
    }                                                                                                            \
    long exact = long(sum) + products;                                                                           \
    return saturates ? std::clamp<long>(exact, std::numeric_limits<Sum>::min(), std::numeric_limits<Sum>::max()) \
                     : exact;                                                                                    \
  }

#define TWO_PRODUCTS long(a.x) * b.x + long(a.y) * b.y
#define FOUR_PRODUCTS (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)
INTEGER_DOT(int, short2, short2::Native_vec_, __builtin_amdgcn_sdot2, TWO_PRODUCTS)
INTEGER_DOT(unsigned, ushort2, ushort2::Native_vec_, __builtin_amdgcn_udot2, TWO_PRODUCTS)
INTEGER_DOT(int, char4, int, __builtin_amdgcn_sdot4, FOUR_PRODUCTS)
INTEGER_DOT(unsigned, uchar4, unsigned, __builtin_amdgcn_udot4, FOUR_PRODUCTS)

DEVICE float amd_mixed_dot(__half2 a, __half2 b, float sum, bool saturates) {
  if (__builtin_amdgcn_is_invocable(__builtin_amdgcn_fdot2)) sum = __builtin_amdgcn_fdot2(a.data, b.data, sum, false);
  else sum = fmaf(a.y, b.y, fmaf(a.x, b.x, sum));
  return saturates ? __saturatef(sum) : sum;
}
